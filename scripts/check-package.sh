#!/usr/bin/env bash
# Installs spectacles in each of three ways, and uses each binary in an empty folder outside the checkout.
# The git install takes HEAD, so commit first. The three share CARGO_TARGET_DIR, which defaults to target/.
set -euo pipefail
cd "$(dirname "$0")/.."

checkout=$PWD
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Installs with the arguments after $1 into a folder of that name.
install_as() {
    printf '\n== cargo install %s\n' "${*:2}"
    # Cargo takes the three sources for one package, and a package's files have old dates, so it could reuse a build.
    cargo clean --quiet --package spectacles
    cargo install --debug --locked --root "$scratch/$1" "${@:2}"
}

try() (
    mkdir "$scratch/$1/project" && cd "$scratch/$1/project"
    spectacles() { env -i PATH="$PATH" HOME="$scratch/home" "$binary" "$@"; }
    binary=$scratch/$1/bin/spectacles
    spectacles init >/dev/null
    spectacles new first >/dev/null
    spectacles check
    spectacles run scenarios --sandbox 2>/dev/null
    spectacles replay run --all --sandbox --fail-on-change
)

cargo package --locked --allow-dirty --no-verify --target-dir "$scratch/crate"
mkdir "$scratch/unpacked"
tar -xzf "$scratch"/crate/package/spectacles-*.crate -C "$scratch/unpacked" --strip-components 1
install_as package --path "$scratch/unpacked"
rm -rf "$scratch/unpacked"
try package

install_as git --git "file://$checkout" --rev "$(git rev-parse HEAD)" spectacles
try git

# Last, so that what stays in the target folder is the checkout's own build.
install_as path --path .
try path

printf '\nAll three installs work.\n'
