//! Checking a case on many inputs, for the price of one compilation.

use super::Checker;
use super::protocol::Request;
use crate::in_process::{Tries, Validity};
use crate::{Scope, SetupError, Verdict};
use spvhunt_case::Case;
use std::borrow::Cow;

/// A verdict, and the case that it is of: an owned one has the other inputs that made it fail.
pub type Searched<'c> = (Verdict, Cow<'c, Case>);

impl Checker {
    /// As [`check`](Self::check), and also on those of `tries` other sets of inputs on which the
    /// case is well defined. A case's expectations hold only for its own inputs, so one that has
    /// any gets no others.
    pub fn search<'c>(
        &mut self,
        case: &'c Case,
        scope: &Scope,
        tries: usize,
    ) -> Result<Searched<'c>, SetupError> {
        self.search_with(case, scope, Validity::Unknown, tries)
    }

    /// As [`search`](Self::search), without spirv-val on the case: the caller vouches for it.
    pub fn search_valid<'c>(
        &mut self,
        case: &'c Case,
        scope: &Scope,
        tries: usize,
    ) -> Result<Searched<'c>, SetupError> {
        self.search_with(case, scope, Validity::Trusted, tries)
    }

    fn search_with<'c>(
        &mut self,
        case: &'c Case,
        scope: &Scope,
        validity: Validity,
        tries: Tries,
    ) -> Result<Searched<'c>, SetupError> {
        let request = Request::Check(Cow::Borrowed(case), scope.clone(), validity, tries);
        let (mut verdict, mut case) = (self.judge(&request)?.0, Cow::Borrowed(case));
        if let Some(failing) = verdict.failing_inputs.take() {
            // The variants may have failed on different sets, and a verdict must be of one.
            let mut alone = self.check_alone(&failing, scope, Validity::Trusted)?;
            alone.cpu_seconds += verdict.cpu_seconds;
            if !alone.failures().is_empty() {
                (verdict, case) = (alone, Cow::Owned(*failing));
            } else if !verdict.failures().is_empty() {
                // It does not repeat, which triage finds out and counts.
                case = Cow::Owned(*failing);
            }
        }
        Ok((self.without_shared(&case, verdict)?, case))
    }
}
