//! The subcommands, one to a file.

mod check;
mod cmin;
mod compile;
mod doctor;
mod faults;
mod fuzz;
mod generate;
mod line;
mod recheck;
mod reduce;
mod report;
mod run;
mod triage;

use anyhow::Result;
use clap::{CommandFactory, Subcommand};
use std::io::Write;
use std::process::ExitCode;

#[derive(Subcommand)]
pub(crate) enum Command {
    Fuzz(fuzz::Fuzz),
    Gen(generate::Gen),
    Check(check::Check),
    Run(run::Run),
    Compile(compile::Compile),
    Reduce(reduce::Reduce),
    Cmin(cmin::Cmin),
    Triage(triage::Triage),
    Report(report::Report),
    Faults(faults::Faults),
    Doctor(doctor::Doctor),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(spvhunt completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub(crate) fn run(self) -> Result<ExitCode> {
        match self {
            Self::Fuzz(command) => command.run(),
            Self::Gen(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Run(command) => command.run(),
            Self::Compile(command) => command.run(),
            Self::Reduce(command) => command.run(),
            Self::Cmin(command) => command.run(),
            Self::Triage(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Faults(command) => command.run(),
            Self::Doctor(command) => command.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::Cli::command(), "spvhunt", &mut script);
                std::io::stdout().write_all(&script)?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}
