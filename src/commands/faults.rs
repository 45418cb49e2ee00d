//! `spvhunt faults`.

use anyhow::Result;
use spvhunt_compiler::Fault;
use std::io::Write;
use std::process::ExitCode;

/// List the bugs that --inject can put into our own compiler
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  spvhunt fuzz --subject compiler --time 20 --inject $(spvhunt faults | head -1)"
)]
pub(crate) struct Faults {
    /// After each name give its site, its symptom and what it does, separated by tabs
    #[arg(long)]
    long: bool,
}

impl Faults {
    pub(super) fn run(self) -> Result<ExitCode> {
        let mut out = std::io::stdout().lock();
        for fault in Fault::ALL {
            if self.long {
                let symptom = if fault.is_wrong_result() { "wrong-result" } else { "failure" };
                writeln!(out, "{fault}\t{}\t{symptom}\t{}", fault.site(), fault.description())?;
            } else {
                writeln!(out, "{fault}")?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
