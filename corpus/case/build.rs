//! Links the system's SPIRV-Tools.

fn main() {
    let library = pkg_config::Config::new()
        .probe("SPIRV-Tools")
        .unwrap_or_else(|error| panic!("SPIRV-Tools is missing; run scripts/setup.sh\n{error}"));
    println!("cargo::rustc-link-lib=stdc++");
    println!("cargo::rustc-env=SPIRV_TOOLS_VERSION={}", library.version);
}
