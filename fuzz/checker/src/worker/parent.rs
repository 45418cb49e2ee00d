//! Checking disguises against the case that they were made from.

use super::Checker;
use super::protocol::{Answer, Request};
use crate::{Failure, SetupError};
use spvhunt_case::Case;
use std::borrow::Cow;

impl Checker {
    /// Within `work`, each case must also give the results that the subject gives for `parent`,
    /// as far as no rounding explains a difference. The caller vouches that the parent is valid and
    /// means the same, on the same inputs. No other inputs are tried. `None` lifts an outer parent.
    pub fn with_parent<T>(
        &mut self,
        parent: Option<&Case>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.set_parent(parent.cloned());
        let result = work(self);
        self.set_parent(outer);
        result
    }

    /// Answers the old one.
    fn set_parent(&mut self, parent: Option<Case>) -> Option<Case> {
        if let Some(baseline) = &mut self.baseline {
            baseline.set_parent(parent.clone());
        }
        std::mem::replace(&mut self.parent, parent)
    }

    /// The culprit and its rule where it is the parent that goes wrong: the two change places.
    pub(super) fn culprit_in_parent(
        &mut self,
        case: &Case,
        failure: &Failure,
    ) -> Result<(Option<String>, Option<String>), SetupError> {
        let Some(parent) = &self.parent else { return Ok((None, None)) };
        let wrong = Case { words: parent.words.clone(), ..case.clone() };
        let request = Request::Explain(Cow::Owned(wrong), failure.clone());
        Ok(match self.with_parent(Some(case), |checker| checker.ask_at_length(&request))? {
            Ok(Answer::Explained(explanation)) => (explanation.culprit, explanation.rule),
            _ => (None, None),
        })
    }
}
