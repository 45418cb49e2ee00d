//! Reducing LLVM IR that makes `llc` fail, to a lit test.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io};
use wait_timeout::ChildExt;
use which::which;

/// Its arguments are the text to look for and a command, so nothing of theirs is read as shell.
/// The CPU limit ends a candidate that makes llc hang.
const TEST_SCRIPT: &str = r#"failure=$1
shift
ulimit -c 0
ulimit -t 10
output=$("$@" 2>&1) && exit 1
case $output in *"$failure"*) exit 0 ;; esac
exit 1
"#;

/// These take off most of a shader, and llvm-reduce would come to them last.
const QUICK_PASSES: &str =
    "--delta-passes=functions,basic-blocks,instructions,operands-zero,instructions,arguments";

/// An `llc` and how to run it.
#[derive(Clone, Debug)]
pub struct Llc {
    /// A path, or a name to look for on the PATH.
    pub program: PathBuf,
    /// Such as `-mtriple=amdgcn`, `-mcpu=gfx1030` and `-global-isel`; no file names.
    pub arguments: Vec<String>,
}

/// Why there is no lit test.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LlvmReduceError {
    #[error("llc does not fail in that way on this IR")]
    NotInteresting,
    #[error("{0} is not installed")]
    Missing(String),
    #[error("cannot reduce the LLVM IR: {0}")]
    Io(#[from] io::Error),
}

/// Shrinks `ir` while `llc` fails with `failure` in its output, and returns a lit test.
///
/// It uses the llvm-reduce that was installed with that `llc`, else the one on the PATH. At the time
/// limit, the smallest IR so far is the result.
pub fn reduce_llvm_ir(
    ir: &str,
    llc: &Llc,
    failure: &str,
    time_limit: Duration,
) -> Result<String, LlvmReduceError> {
    let started = Instant::now();
    let missing = |program: &Path| LlvmReduceError::Missing(program.display().to_string());
    let program = which(&llc.program).map_err(|_| missing(&llc.program))?;
    let reducer = llvm_reduce_for(&program).ok_or_else(|| missing("llvm-reduce".as_ref()))?;
    let folder = tempfile::tempdir()?;
    let mut test = Test::new(folder.path(), &program, llc, failure)?;
    // Naming the frames of a stack dump takes far longer than the crash, so it is a last resort.
    if !test.fails_on(ir)? {
        test.needs_symbols = true;
        if !test.fails_on(ir)? {
            return Err(LlvmReduceError::NotInteresting);
        }
    }

    let mut best = ir.to_owned();
    for options in [&[QUICK_PASSES][..], &[]] {
        let reduced = test.reduce(&reducer, options, &best, started + time_limit)?;
        // A kill may have cut the output short.
        if !reduced.is_empty() && test.fails_on(&reduced)? {
            best = reduced;
        }
    }
    // The bug may need the lines that a test leaves out.
    for candidate in [without_declarations(&without_preamble(&best)), without_preamble(&best)] {
        if test.fails_on(&candidate)? {
            return Ok(lit_test(&candidate, llc));
        }
    }
    Ok(lit_test(&best, llc))
}

struct Test<'f> {
    folder: &'f Path,
    /// For `/bin/sh`; the path of the IR follows them.
    arguments: Vec<OsString>,
    needs_symbols: bool,
}

impl<'f> Test<'f> {
    fn new(folder: &'f Path, program: &Path, llc: &Llc, failure: &str) -> io::Result<Self> {
        let script = folder.join("test.sh");
        fs::write(&script, TEST_SCRIPT)?;
        let mut arguments = vec![script.into(), failure.into(), program.into()];
        arguments.extend(llc.arguments.iter().map(OsString::from));
        arguments.extend(["-o".into(), "/dev/null".into()]);
        Ok(Self { folder, arguments, needs_symbols: false })
    }

    fn fails_on(&self, ir: &str) -> io::Result<bool> {
        let path = self.folder.join("candidate.ll");
        fs::write(&path, ir)?;
        Ok(self.quiet("/bin/sh".as_ref()).args(&self.arguments).arg(path).status()?.success())
    }

    /// What llvm-reduce has written by the deadline, which is nothing if it made no step.
    fn reduce(
        &self,
        program: &Path,
        options: &[&str],
        ir: &str,
        deadline: Instant,
    ) -> io::Result<String> {
        let input = self.folder.join("input.ll");
        let output = self.folder.join(format!("reduced-{}.ll", options.len()));
        fs::write(&input, ir)?;
        let mut command = self.quiet(program);
        command.args(["--test=/bin/sh", "--preserve-debug-environment"]).args(options);
        command.arg(input).arg("-o").arg(&output);
        for argument in &self.arguments {
            command.arg(OsString::from_iter(["--test-arg=".as_ref(), argument.as_os_str()]));
        }
        let mut child = command.spawn()?;
        if child.wait_timeout(deadline.saturating_duration_since(Instant::now()))?.is_none() {
            child.kill()?;
            child.wait()?;
        }
        // It writes nothing until it has made progress.
        if output.exists() { fs::read_to_string(output) } else { Ok(String::new()) }
    }

    fn quiet(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command.env("TMPDIR", self.folder).env("LLVM_DISABLE_CRASH_REPORT", "1");
        command.envs((!self.needs_symbols).then_some(("LLVM_DISABLE_SYMBOLIZATION", "1")));
        command
    }
}

fn llvm_reduce_for(llc: &Path) -> Option<PathBuf> {
    let sibling = |llc: &Path| {
        let suffix = llc.file_name()?.to_str()?.strip_prefix("llc").unwrap_or_default();
        Some(llc.with_file_name(format!("llvm-reduce{suffix}")))
    };
    let real = llc.canonicalize().ok().and_then(|real| sibling(&real));
    let on_path = ["llvm-reduce-22", "llvm-reduce"].map(PathBuf::from);
    real.into_iter().chain(sibling(llc)).chain(on_path).find_map(|program| which(program).ok())
}

/// The RUN line gives the target, and comments would only name a temporary file.
fn without_preamble(ir: &str) -> String {
    let is_preamble = |line: &&str| {
        [";", "source_filename", "target "].iter().any(|start| line.starts_with(start))
    };
    let kept: String = ir.split_inclusive('\n').filter(|line| !is_preamble(line)).collect();
    kept.trim_start().to_owned()
}

/// Since LLVM 19 an intrinsic needs no declaration.
fn without_declarations(ir: &str) -> String {
    let is_kept = |line: &&str| {
        !(line.starts_with("declare ") && line.contains("@llvm.")
            || line.starts_with("uselistorder"))
    };
    let lines: Vec<_> = ir.lines().filter(is_kept).collect();
    let is_unused_group = |line: &str| {
        let group = line.strip_prefix("attributes ").and_then(|rest| rest.split(' ').next());
        let mentions =
            |group| lines.iter().filter(|line| line.split(' ').any(|w| w == group)).count();
        group.is_some_and(|group| mentions(group) == 1)
    };
    let mut kept: Vec<_> = lines.iter().copied().filter(|line| !is_unused_group(line)).collect();
    kept.dedup_by(|a, b| a.is_empty() && b.is_empty());
    kept.join("\n").trim_end().to_owned() + "\n"
}

/// It passes once the bug is fixed.
fn lit_test(ir: &str, llc: &Llc) -> String {
    let quote =
        |word: &String| match word.chars().all(|c| c.is_alphanumeric() || "-+=_.,/".contains(c)) {
            true => word.clone(),
            false => shlex::try_quote(word).expect("llc ran, so no NUL").replace('%', "%%"),
        };
    let mut arguments = llc.arguments.iter().map(quote).collect::<Vec<_>>().join(" ");
    // LLVM's default may change.
    if !arguments.contains("-global-isel") {
        arguments.insert_str(0, "-global-isel=0 ");
    }
    // An object file has no label for FileCheck to find.
    if arguments.contains("-filetype=obj") {
        return format!("; RUN: llc {arguments} -o %t < %s\n\n{ir}");
    }
    let definitions = ir.lines().filter_map(|line| line.strip_prefix("define "));
    let mut names = definitions.filter_map(|rest| Some(rest.split_once('@')?.1.split_once('(')?.0));
    match names.find(|name| name.starts_with(|first: char| first.is_ascii_alphabetic())) {
        Some(name) => {
            format!("; RUN: llc {arguments} < %s | FileCheck %s\n\n; CHECK-LABEL: {name}:\n{ir}")
        }
        None => format!("; RUN: llc {arguments} -filetype=null < %s\n\n{ir}"),
    }
}
