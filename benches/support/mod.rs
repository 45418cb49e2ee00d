//! Running campaigns from a benchmark.

use std::path::Path;
use std::process::{Command, Stdio};

pub(crate) const SPVHUNT: &str = env!("CARGO_BIN_EXE_spvhunt");

/// A silent, seeded campaign that writes to `folder`.
pub(crate) fn fuzz(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(["fuzz", "--seed", "1", "--out"]).arg(folder);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}
