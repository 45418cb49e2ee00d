//! Links the newer of two SPIRV-Tools: the system's, and the one that `scripts/judge.sh` installs.

use std::env;
use std::path::PathBuf;

const PACKAGE: &str = "SPIRV-Tools";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let system = pkg_config::Config::new().cargo_metadata(false).probe(PACKAGE);
    let is_newer = |version: &str| {
        system.as_ref().map_or(true, |system| numbers(version) > numbers(&system.version))
    };
    let (version, include, libraries) = match installed_judge() {
        Some((folder, version)) if is_newer(&version) => {
            println!("cargo::rustc-link-search={}", folder.join("lib").display());
            println!("cargo::rustc-link-lib={PACKAGE}");
            (version, folder.join("include"), folder.join("lib"))
        }
        _ => {
            let library = pkg_config::probe_library(PACKAGE).unwrap_or_else(|error| {
                panic!("SPIRV-Tools is missing; run scripts/setup.sh\n{error}")
            });
            println!("cargo::rustc-link-lib=stdc++");
            let folder = |name| pkg_config::get_variable(PACKAGE, name).unwrap_or_default().into();
            (library.version, folder("includedir"), folder("libdir"))
        }
    };
    println!("cargo::rustc-env=SPIRV_TOOLS_VERSION={version}");
    println!(
        "cargo::rustc-env=GLSLANG_BESIDE_TOOLS={}",
        include.with_file_name("bin/glslang").display()
    );
    // The checker looks for glslang in these.
    println!("cargo::metadata=include={}", include.display());
    println!("cargo::metadata=libraries={}", libraries.display());
}

/// Its folder and its version.
fn installed_judge() -> Option<(PathBuf, String)> {
    let variable = |name| {
        println!("cargo::rerun-if-env-changed={name}");
        env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
    };
    let data = variable("XDG_DATA_HOME").or_else(|| Some(env::home_dir()?.join(".local/share")));
    let folder = variable("SPVHUNT_JUDGE").or_else(|| Some(data?.join("spvhunt/judge")))?;
    let file = folder.join("version");
    let version = std::fs::read_to_string(&file).ok()?.trim().to_owned();
    println!("cargo::rerun-if-changed={}", file.display());
    Some((folder, version))
}

fn numbers(version: &str) -> Vec<u32> {
    version.split('.').map_while(|part| part.parse().ok()).collect()
}
