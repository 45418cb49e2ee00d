//! Finds naga's version in the lock file, and links glslang where it is installed.

use std::path::{Path, PathBuf};

/// Users before what they use. Newer releases have merged most of these.
const GLSLANG_LIBRARIES: [&str; 9] = [
    "glslang-default-resource-limits",
    "SPIRV",
    "glslang",
    "MachineIndependent",
    "HLSL",
    "OGLCompiler",
    "OSDependent",
    "GenericCodeGen",
    "SPIRV-Tools-opt",
];

fn main() {
    export_naga_version();
    println!("cargo::rustc-check-cfg=cfg(glslang_library)");
    if link_glslang().is_some() {
        println!("cargo::rustc-cfg=glslang_library");
    }
}

/// Only a glslang beside the linked SPIRV-Tools is sure to fit it.
fn link_glslang() -> Option<()> {
    let folder = |name| std::env::var_os(format!("DEP_SPIRV_TOOLS_{name}")).map(PathBuf::from);
    // Releases that have this header have all of the C interface that is used.
    let header = folder("INCLUDE")?.join("glslang/Public/resource_limits_c.h");
    let libraries = folder("LIBRARIES").filter(|_| header.exists())?;
    println!("cargo::rerun-if-changed={}", header.display());
    let about = std::fs::read_to_string(folder("INCLUDE")?.join("glslang/build_info.h")).ok()?;
    let part = |name| about.split_once(&format!("VERSION_{name} "))?.1.split_whitespace().next();
    let version = [part("MAJOR")?, part("MINOR")?, part("PATCH")?].join(".");
    println!("cargo::rustc-env=GLSLANG_VERSION={version}");
    println!("cargo::rustc-link-search={}", libraries.display());
    for name in GLSLANG_LIBRARIES {
        if ["a", "so"].iter().any(|kind| libraries.join(format!("lib{name}.{kind}")).exists()) {
            println!("cargo::rustc-link-lib={name}");
        }
    }
    Some(())
}

fn export_naga_version() {
    let lock = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../Cargo.lock");
    println!("cargo::rerun-if-changed={}", lock.display());
    let locked = || {
        let text = std::fs::read_to_string(&lock).ok()?;
        let after_name = text.split_once("name = \"naga\"\nversion = \"")?.1;
        Some(after_name.split_once('"')?.0.to_owned())
    };
    let version = locked();
    println!(
        "cargo::rustc-env=NAGA_VERSION={}",
        version.as_deref().unwrap_or("of unknown version")
    );
}
