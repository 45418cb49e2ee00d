//! What the subjects that are programs share.

use crate::stop::Stop;
use crate::trial::Trial;
use crate::verdict::UNKNOWN_VARIANT;
use crate::{Failure, Kind, ToolCommand};
use spvhunt_case::Stage;
use spvhunt_case::reflect::Reflection;

/// A pass under another subject's variant would call that subject's finding fixed.
pub(super) fn unknown_variant(name: &str) -> Stop {
    Stop::Unsupported(format!("{UNKNOWN_VARIANT}{name}"))
}

impl<'a> Trial<'a> {
    pub(super) fn entry_points(&self) -> Vec<(Stage, &'a str)> {
        let reflection = Reflection::new(self.module, &self.case.inputs.specialisation);
        reflection.entry_points().iter().map(|entry| (entry.stage, entry.name)).collect()
    }

    /// Checks each part of a case until one fails. It is unsupported only if every part is.
    pub(super) fn for_each<T>(
        &mut self,
        parts: Vec<T>,
        mut check: impl FnMut(&mut Self, T) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let (mut passed, mut unsupported, mut inconclusive) = (false, None, None);
        for part in parts {
            match check(self, part) {
                Ok(()) => passed = true,
                Err(stop @ Stop::Unsupported(_)) => unsupported = unsupported.or(Some(stop)),
                Err(stop @ (Stop::Inconclusive(_) | Stop::BeyondReference(_))) => {
                    inconclusive = inconclusive.or(Some(stop))
                }
                Err(stop) => return Err(stop),
            }
        }
        match inconclusive.or(unsupported.filter(|_| !passed)) {
            Some(stop) => Err(stop),
            None if passed => Ok(()),
            None => Err(Stop::Unsupported(self.no_entry_point())),
        }
    }

    /// The command that shows what is wrong with a module that a subject wrote.
    pub(super) fn inspection(&self, failure: &Failure, file: &str) -> Option<ToolCommand> {
        match failure.kind {
            Kind::InvalidOutput => {
                let mut command = ToolCommand::new(["spirv-val", file]);
                command.words.extend(self.settings.validator.arguments(&self.case.words));
                Some(command)
            }
            Kind::WrongResult | Kind::Interface => Some(ToolCommand::new(["spirv-dis", file])),
            _ => None,
        }
    }
}
