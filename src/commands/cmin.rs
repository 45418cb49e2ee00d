//! `spvhunt cmin`.

use anyhow::{Result, bail};
use std::process::ExitCode;

#[derive(clap::Args)]
pub(crate) struct Cmin {}

impl Cmin {
    pub(super) fn run(self) -> Result<ExitCode> {
        bail!("not built yet")
    }
}
