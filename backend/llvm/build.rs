fn main() {
    // Program binaries and the cache tell compiler builds apart by this note.
    println!("cargo:rustc-link-arg-bins=-Wl,--build-id=sha1");
    println!("cargo:rerun-if-changed=build.rs");
}
