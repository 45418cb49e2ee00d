//! Reading the tests' inputs.

use spvhunt_compiler::{Options, entry_points};
use spvhunt_spirv::Module;
use std::path::{Path, PathBuf};

pub(crate) fn module(assembly: &str) -> Module {
    spvhunt_spirv::decode(&spvhunt_case::assemble(assembly).unwrap()).unwrap()
}

/// `folder` is relative to the crate, and must hold such files.
pub(crate) fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    assert!(!paths.is_empty(), "{folder} has no .{extension} files");
    paths
}

/// The text of each of the workspace's small cases.
pub(crate) fn cases() -> Vec<String> {
    let read = |path| std::fs::read_to_string(path).unwrap();
    files_in("../tests/cases", "spvasm").into_iter().map(read).collect()
}

/// Default options for each entry point.
pub(crate) fn each_entry_point(module: &Module) -> impl Iterator<Item = Options> + use<> {
    entry_points(module).into_iter().map(|entry| {
        let mut options = Options::default();
        (options.entry, options.stage) = (Some(entry.name), entry.stage);
        options
    })
}
