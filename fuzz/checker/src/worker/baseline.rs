//! Holding a subject to a baseline: what a change breaks, and what it fixes.

use super::Checker;
use crate::in_process::Validity;
use crate::{Failure, Outcome, Scope, SetupError, Verdict};
use spvhunt_case::Case;

impl Checker {
    /// Moves the failures that the baseline does not get right either out of the outcome.
    pub(super) fn without_shared(
        &mut self,
        case: &Case,
        mut verdict: Verdict,
    ) -> Result<Verdict, SetupError> {
        let (Some(baseline), Outcome::Finding(failures)) =
            (&mut self.baseline, &mut verdict.outcome)
        else {
            return Ok(verdict);
        };
        for failure in std::mem::take(failures) {
            let is_new = baseline.gets_right(case, &failure, self.baseline_is_alike)?;
            if is_new { &mut *failures } else { &mut verdict.shared }.push(failure);
        }
        if failures.is_empty() {
            let reason = format!("the baseline is no better: {}", verdict.shared[0].signature);
            verdict.outcome = Outcome::Inconclusive(reason);
        }
        Ok(verdict)
    }

    /// The baseline's failures on a valid case that the subject gets right.
    pub fn fixes(&mut self, case: &Case, scope: &Scope) -> Result<Vec<Failure>, SetupError> {
        let Some(baseline) = &mut self.baseline else { return Ok(Vec::new()) };
        let mut fixed = Vec::new();
        for failure in baseline.check_valid(case, scope)?.failures() {
            fixed.extend(
                self.gets_right(case, failure, self.baseline_is_alike)?.then(|| failure.clone()),
            );
        }
        Ok(fixed)
    }

    /// Whether this subject is free of the other's failure. One that lacks the variant, such as a
    /// pass, has not shown that.
    fn gets_right(
        &mut self,
        case: &Case,
        failure: &Failure,
        is_alike: bool,
    ) -> Result<bool, SetupError> {
        let scope = if is_alike { Scope::Variant(failure.variant.clone()) } else { Scope::Every };
        Ok(self.check_alone(case, &scope, Validity::Trusted)?.rules_out(failure.kind))
    }
}
