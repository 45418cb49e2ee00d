//! Running campaigns from a benchmark.

use std::path::Path;
use std::process::{Command, Stdio};

/// A silent, seeded campaign that writes to `folder`.
pub(crate) fn fuzz(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spvhunt"));
    command.args(["fuzz", "--seed", "1", "--out"]).arg(folder);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// What follows `--` on cargo's command line.
pub(crate) fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|argument| argument != "--bench").collect()
}
