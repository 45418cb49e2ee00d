//! Embeds the cases of `seeds/` and `regressions/`, so that an installed spvhunt has them.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    for name in ["seeds", "regressions"] {
        println!("cargo::rerun-if-changed={name}");
        fs::write(out.join(format!("{name}.rs")), table(&root.join(name)))
            .expect("OUT_DIR is writable");
    }
}

fn table(folder: &Path) -> String {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut modules: Vec<_> = entries.map(|entry| entry.path()).collect();
    modules.retain(|path| path.extension().is_some_and(|extension| extension == "spvasm"));
    modules.sort();
    let mut rows = String::new();
    for module in modules {
        let name = module.file_stem().expect("it has an extension").to_string_lossy();
        let inputs = module.with_extension("inputs.json");
        let inputs = match inputs.exists() {
            true => format!("Some(include_str!({inputs:?}))"),
            false => "None".to_owned(),
        };
        let assembly = format!("include_str!({module:?})");
        writeln!(rows, "Stored {{ name: {name:?}, assembly: {assembly}, inputs: {inputs} }},")
            .expect("a String takes any write");
    }
    format!("&[{rows}]")
}
