//! File tests. `passes/PASS[-TOPIC][.GPU].ir` holds a pass's input and, below the marker, its output.
//! `frontend/*.spvasm` has the front end's output beside it. `SPVHUNT_BLESS=1` rewrites them all.

use crate::support::{files_in, module};
use spvhunt_compiler::{Fault, Observer, Options, PassRun, Shader, lower, testing};
use std::fs;
use std::path::Path;

const MARKER: &str = "// ---- becomes ----\n";

fn check(path: &Path, content: &str) {
    if std::env::var_os("SPVHUNT_BLESS").is_some() {
        fs::write(path, content).unwrap();
    }
    let expected = fs::read_to_string(path).unwrap_or_default();
    assert!(
        expected == content,
        "{} differs (SPVHUNT_BLESS=1 accepts this):\n{content}",
        path.display()
    );
}

fn input_of(path: &Path) -> String {
    fs::read_to_string(path).unwrap().split(MARKER).next().unwrap().to_owned()
}

fn pass_of(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap().split(['.', '-']).next().unwrap()
}

/// The printed result of the file's pass, or its error.
fn run_pass(path: &Path, fault: Option<Fault>) -> String {
    let mut options = Options::default();
    options.fault = fault;
    if let Some(gpu) = Path::new(path.file_stem().unwrap()).extension() {
        options.gpu = gpu.to_str().unwrap().parse().unwrap();
    }
    let mut shader = testing::parse(&input_of(path)).unwrap_or_else(|e| panic!("{path:?}: {e}"));
    testing::validate(&shader).unwrap_or_else(|e| panic!("{path:?}: {e}"));
    match testing::run_pass(pass_of(path), &mut shader, &options) {
        Ok(progress) => {
            assert!(progress || fault.is_some(), "{path:?} makes no progress");
            shader.to_string()
        }
        Err(error) if fault.is_some() => error.to_string(),
        Err(error) => panic!("{path:?}: {error}"),
    }
}

fn run_frontend(path: &Path, fault: Option<Fault>) -> String {
    struct First(Option<String>);
    impl Observer for First {
        fn after_pass(&mut self, _: PassRun, _: bool, shader: &Shader) {
            self.0.get_or_insert_with(|| shader.to_string());
        }
    }
    let (mut options, mut first) = (Options::default(), First(None));
    options.fault = fault;
    let result = lower(&module(&fs::read_to_string(path).unwrap()), &options, &mut first);
    assert!(result.is_ok() || fault.is_some(), "{path:?}: {result:?}");
    first.0.unwrap()
}

#[test]
fn each_pass_gives_what_its_files_expect() {
    let files = files_in("tests/passes", "ir");
    for path in &files {
        check(path, &format!("{}{MARKER}{}", input_of(path), run_pass(path, None)));
    }
    for pass in testing::passes() {
        assert!(files.iter().any(|path| pass_of(path) == pass), "{pass} has no file");
    }
}

#[test]
fn the_front_end_gives_what_its_files_expect() {
    for path in files_in("tests/frontend", "spvasm") {
        check(&path.with_extension("ir"), &run_frontend(&path, None));
    }
}

#[test]
fn each_fault_changes_the_result_of_a_file_for_its_site() {
    // These two need modules of their own, which the founding cases are.
    let elsewhere = [Fault::KeepDeadIo, Fault::SampledImageAsImage];
    for &fault in Fault::ALL
        .iter()
        .filter(|f| !matches!(f.site(), "backend" | Fault::MACHINE_CODE) && !elsewhere.contains(f))
    {
        let shows = if fault.site() == "frontend" {
            let files = files_in("tests/frontend", "spvasm");
            files.iter().any(|path| run_frontend(path, Some(fault)) != run_frontend(path, None))
        } else {
            let files = files_in("tests/passes", "ir");
            let mut own = files.iter().filter(|path| pass_of(path) == fault.site());
            own.any(|path| run_pass(path, Some(fault)) != run_pass(path, None))
        };
        assert!(shows, "no file test notices {fault}");
    }
}
