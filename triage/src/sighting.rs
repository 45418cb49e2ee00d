//! A failure that has not been investigated yet.

use crate::FORMAT;
use serde::{Deserialize, Serialize};
use spvhunt_case::Case;
use spvhunt_checker::{Failure, Settings};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sighting {
    format: u32,
    pub settings: Settings,
    pub failure: Failure,
    pub case: Case,
    /// The campaign or file that it came from, under which it is counted.
    pub origin: String,
    pub found_after_seconds: f64,
}

impl Sighting {
    pub fn new(
        settings: Settings,
        failure: Failure,
        case: Case,
        origin: String,
        after: f64,
    ) -> Self {
        Self { format: FORMAT, settings, failure, case, origin, found_after_seconds: after }
    }

    pub(crate) fn file_name(&self) -> String {
        let (subject, signature) = (&self.settings.subject, &self.failure.signature);
        let key = format!("{subject}\0{signature}\0{}", self.case.module_hash());
        format!("{:016x}.json", crate::hash(&key))
    }
}
