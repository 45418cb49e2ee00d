//! Lets a target that has been moved find its shared libraries in `lib/` beside it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // An RPATH, unlike a RUNPATH, also holds for the libraries' own dependencies.
    println!("cargo::rustc-link-arg-bins=-Wl,--disable-new-dtags,-rpath,$ORIGIN/lib");
}
