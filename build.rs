fn main() {
    // `include_dir!` does not tell cargo about the folders it embeds.
    for folder in ["stdlib", "fixtures", "scenarios", "templates"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
