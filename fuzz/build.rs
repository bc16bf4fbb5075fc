fn main() {
    // The included modules embed folders by their path from the main crate.
    println!("cargo::rustc-env=CARGO_MANIFEST_DIR={}/..", env!("CARGO_MANIFEST_DIR"));
}
