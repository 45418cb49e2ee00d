//! `spvhunt reduce`.

use crate::inputs::load_valid;
use crate::interrupt::Interrupt;
use crate::options::SubjectArgs;
use anyhow::{Result, bail};
use spvhunt_checker::{Checker, Scope};
use spvhunt_reducer::Reducer;
use spvhunt_triage::reduce_failure;
use std::path::PathBuf;
use std::process::ExitCode;

/// Shrink a case while it keeps its failure
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spvhunt reduce big.spv -o small.spv --subject naga")]
pub(crate) struct Reduce {
    file: PathBuf,
    #[arg(short, long)]
    output: PathBuf,
    #[command(flatten)]
    subjects: SubjectArgs,
}

impl Reduce {
    pub(super) fn run(self) -> Result<ExitCode> {
        let case = load_valid(&self.file, &self.subjects.validator.options()?)?;
        let interrupt = Interrupt::install()?;
        for settings in self.subjects.settings()? {
            let mut checker = Checker::start(settings)?;
            if let Some(failure) = checker.check(&case, &Scope::Every)?.failures().first() {
                let stop = || interrupt.is_raised();
                let reduced = reduce_failure(
                    &mut [checker],
                    &case,
                    failure,
                    Reducer::new().stop_when(&stop),
                )??;
                reduced.case.save(&self.output)?;
                return Ok(ExitCode::SUCCESS);
            }
        }
        bail!("{}: the input is not interesting: it has no finding", self.file.display())
    }
}
