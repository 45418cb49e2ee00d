//! Finds the version of the naga that is linked, which naga itself does not export.

use std::path::Path;

fn main() {
    println!("cargo::rerun-if-env-changed=SPVHUNT_NAGA_VERSION");
    let lock = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../Cargo.lock");
    println!("cargo::rerun-if-changed={}", lock.display());
    let locked = || {
        let text = std::fs::read_to_string(&lock).ok()?;
        let after_name = text.split_once("name = \"naga\"\nversion = \"")?.1;
        Some(after_name.split_once('"')?.0.to_owned())
    };
    // A build against a checkout passes its path and commit.
    let version = std::env::var("SPVHUNT_NAGA_VERSION").ok().or_else(locked);
    println!(
        "cargo::rustc-env=NAGA_VERSION={}",
        version.as_deref().unwrap_or("of unknown version")
    );
}
