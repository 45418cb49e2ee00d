//! Checking a stored finding again.

use crate::Finding;
use spvhunt_case::Case;
use spvhunt_checker::{Checker, Outcome, Scope, SetupError, Verdict};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Fixed,
    StillFailing,
    /// It fails, but in another way.
    Changed,
    /// The subject no longer takes the case, which is no proof of a fix.
    Untested,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Fixed => "fixed",
            Self::StillFailing => "still failing",
            Self::Changed => "changed",
            Self::Untested => "untested",
        })
    }
}

/// Runs a finding's reduced case in the variant that failed. A command stands in for any variant.
/// If the finding needs its parent, call this within [`Checker::with_parent`].
pub fn recheck(
    checker: &mut Checker,
    finding: &Finding,
    reduced: &Case,
) -> Result<(Status, Verdict), SetupError> {
    let mut verdict = checker.check(reduced, &Scope::Variant(finding.failure.variant.clone()))?;
    if verdict.lacks_variant() && checker.settings().traits()?.is_command {
        verdict = checker.check(reduced, &Scope::Every)?;
    }
    let status = match verdict.outcome {
        _ if verdict.repeat_of(&finding.failure).is_some() => Status::StillFailing,
        Outcome::Finding(_) => Status::Changed,
        _ if finding.needs_parent && verdict.held_to_parent == 0 => Status::Untested,
        _ if verdict.rules_out(finding.kind) => Status::Fixed,
        _ => Status::Untested,
    };
    Ok((status, verdict))
}
