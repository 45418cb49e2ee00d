//! The table of subjects.

mod naga;
mod reference;

use crate::config::Config;
use crate::subject::Subject;
use crate::{Settings, SetupError};
use std::path::Path;

/// Starts a subject. An error says what is missing and how to install it.
type Open = fn(&Settings, &Config) -> Result<Box<dyn Subject>, SetupError>;

const BUILT_IN: &[(&str, Open)] = &[("naga", naga::open), ("reference", reference::open)];

/// The built-in subjects, then those that the configuration file declares.
pub fn subject_names(config: Option<&Path>) -> Result<Vec<String>, SetupError> {
    Config::load(config)?;
    Ok(BUILT_IN.iter().map(|(name, _)| (*name).to_owned()).collect())
}

pub(crate) fn open(settings: &Settings) -> Result<Box<dyn Subject>, SetupError> {
    let config = Config::load(settings.config.as_deref())?;
    match BUILT_IN.iter().find(|(name, _)| *name == settings.subject) {
        Some((_, open)) => open(settings, &config),
        None => {
            let names = subject_names(settings.config.as_deref())?.join(", ");
            Err(SetupError(format!("there is no subject {:?}; try {names}", settings.subject)))
        }
    }
}
