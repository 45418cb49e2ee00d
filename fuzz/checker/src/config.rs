//! `spvhunt.toml`: the user's own subjects and settings for the built-in ones.

use crate::SetupError;
use std::path::Path;

#[derive(Debug, Default, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {}

impl Config {
    pub(crate) fn load(path: Option<&Path>) -> Result<Self, SetupError> {
        let Some(path) = path else { return Ok(Self::default()) };
        let failed = |error: String| SetupError(format!("{}: {error}", path.display()));
        let text = std::fs::read_to_string(path).map_err(|error| failed(error.to_string()))?;
        toml::from_str(&text).map_err(|error| failed(error.to_string()))
    }
}
