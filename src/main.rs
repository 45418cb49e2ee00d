//! The `spvhunt` command.

/// Takes the place of the standard macro, which panics if standard error is full or closed.
macro_rules! eprintln {
    ($($message:tt)*) => {{
        use std::io::Write as _;
        let _ = writeln!(std::io::stderr(), $($message)*);
    }};
}

mod campaign;
mod changes;
mod commands;
mod input_search;
mod inputs;
mod interrupt;
mod options;
mod settle;
mod stages;
mod summary;

use clap::Parser;
use std::process::ExitCode;

/// Finds bugs in SPIR-V shader compilers, and hands each back as a small reproducer.
#[derive(Parser)]
#[command(
    version,
    after_help = "\
Example:
  spvhunt fuzz --subject naga --time 60 --out hunt

Exit status: 0 done; 1 a finding; 2 bad usage, bad input or a missing tool."
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

const EXIT_FINDING: u8 = 1;
const EXIT_ERROR: u8 = 2;

fn main() -> ExitCode {
    let is_worker =
        std::env::args_os().nth(1).is_some_and(|a| a == spvhunt_checker::WORKER_ARGUMENT);
    let result = match is_worker {
        true => spvhunt_checker::serve().map(|()| ExitCode::SUCCESS).map_err(Into::into),
        false => Cli::parse().command.run(),
    };
    result.unwrap_or_else(|error| {
        // Whoever closed the pipe, such as `head`, has read all that it wants.
        let cause = error.downcast_ref::<std::io::Error>().map(std::io::Error::kind);
        if cause != Some(std::io::ErrorKind::BrokenPipe) {
            eprintln!("spvhunt: {error:#}");
        }
        ExitCode::from(EXIT_ERROR)
    })
}
