//! `spvhunt compile`.

use anyhow::{Result, bail};
use std::process::ExitCode;

#[derive(clap::Args)]
pub(crate) struct Compile {}

impl Compile {
    pub(super) fn run(self) -> Result<ExitCode> {
        bail!("not built yet")
    }
}
