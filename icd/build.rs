fn main() {
    // The driver's threads outlive its last object by a moment, so `dlclose` must not unmap their code.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
