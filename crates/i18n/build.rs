fn main() {
    // The loader's macro sees edits to the files that it read, but not a new file.
    println!("cargo::rerun-if-changed=locales");
}
