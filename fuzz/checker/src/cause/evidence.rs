//! What is known of one failure's cause.

use super::operations::{self, Operations};
use crate::signature::fits;
use crate::{Explanation, Failure, Settings};
use spvhunt_case::Case;
use std::collections::BTreeSet;

/// A case with more instructions than this holds many triggers by chance.
const TELLING_SIZE: usize = 150;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evidence {
    pub(super) subject: String,
    pub(super) version: String,
    pub(super) failure: Failure,
    /// A baseline gets the case right.
    pub(super) is_regression: bool,
    /// What triggers are matched against.
    pub(super) traits: BTreeSet<String>,
    pub(super) operations: Operations,
    pub(super) culprit: Option<String>,
    /// `None` until the case is reduced.
    pub(super) reduced: Option<Reduced>,
    /// The cures that make the failure go away; `None` if none was tried.
    pub cures: Option<Vec<String>>,
}

/// What only a reduced case tells.
#[derive(Clone, Debug)]
pub(super) struct Reduced {
    pub(super) rule: Option<String>,
    /// The refined signature with the trigger that a cure names, and without.
    pub(super) signatures: [String; 2],
    instructions: usize,
}

impl Evidence {
    /// Of a case as it was found, most of which has no part in the failure.
    pub fn of_unreduced(
        settings: &Settings,
        version: &str,
        failure: &Failure,
        case: &Case,
        culprit: Option<String>,
    ) -> Self {
        // A module that cannot be read holds no trigger.
        let module = case.module().unwrap_or_default();
        let operations = operations::of(&module);
        let mut traits = spvhunt_rewrite::traits(&module);
        traits.extend(operations.all.iter().cloned());
        Self {
            subject: settings.subject.clone(),
            version: version.to_owned(),
            failure: failure.clone(),
            is_regression: settings.baseline.is_some(),
            traits,
            operations,
            culprit,
            reduced: None,
            cures: None,
        }
    }

    /// Of a reduced case, with what [`Checker::explain`](crate::Checker::explain) found.
    pub fn of_reduced(
        settings: &Settings,
        version: &str,
        failure: &Failure,
        case: &Case,
        explanation: &Explanation,
    ) -> Self {
        let unnamed = Explanation { trigger: None, ..explanation.clone() };
        let signatures = [explanation, &unnamed].map(|each| failure.refined_signature(case, each));
        let instructions = case.instruction_count();
        Self {
            reduced: Some(Reduced { rule: explanation.rule.clone(), signatures, instructions }),
            cures: explanation.cures.clone(),
            ..Self::of_unreduced(settings, version, failure, case, explanation.culprit.clone())
        }
    }

    /// With the refined signature under which an earlier run stored it.
    pub fn stored_as(mut self, signature: &str) -> Self {
        self.reduced
            .iter_mut()
            .for_each(|reduced| signature.clone_into(&mut reduced.signatures[0]));
        self
    }

    pub fn culprit(&self) -> Option<&str> {
        self.culprit.as_deref()
    }

    /// Whether the symptom or a cure says enough that reducing the case would add nothing.
    pub fn is_conclusive(&self) -> bool {
        self.failure.specific || self.working_cures().is_some()
    }

    /// Whether only a trigger could tell the bug, and the reduction failed or left too much for that.
    pub(super) fn is_too_large_to_tell(&self) -> bool {
        !self.is_conclusive()
            && self.reduced.as_ref().is_some_and(|it| it.instructions > TELLING_SIZE)
    }

    fn working_cures(&self) -> Option<&[String]> {
        self.cures.as_deref().filter(|cures| !cures.is_empty())
    }

    /// The culprit of a case that is not reduced may be too costly to look for.
    pub(super) fn allows_culprit(&self, is_it: impl Fn(&str) -> bool) -> bool {
        self.culprit.as_deref().map_or(self.reduced.is_none() && !self.failure.specific, is_it)
    }

    fn shares_symptom(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.failure, &other.failure);
        own.is_repeated_by(theirs) || (theirs.varies && fits(&theirs.signature, &own.signature))
    }

    /// Whether reducing the case of `unreduced` could lead to this failure again.
    pub fn could_explain(&self, unreduced: &Self) -> bool {
        self.subject == unreduced.subject
            && self.shares_symptom(unreduced)
            && self.culprit.as_ref().is_none_or(|own| unreduced.allows_culprit(|it| it == own))
            && unreduced.working_cures().is_none_or(|cures| self.working_cures() == Some(cures))
            && (!self.failure.is_grouped_by_operations()
                || self.operations.telling.is_subset(&unreduced.operations.all))
    }

    /// Whether two reduced failures have one cause.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let (Some(own), Some(theirs)) = (&self.reduced, &other.reduced) else { return false };
        if self.subject != other.subject || self.culprit != other.culprit {
            return false;
        }
        if !self.shares_symptom(other) {
            return false;
        }
        if !self.failure.is_grouped_by_operations() {
            return true;
        }
        if self.cures.is_none() || other.cures.is_none() {
            return own.signatures[0] == theirs.signatures[0];
        }
        if own.rule.is_some() || theirs.rule.is_some() {
            return own.rule == theirs.rule;
        }
        match (self.working_cures(), other.working_cures()) {
            (Some(own), Some(theirs)) => own.iter().any(|cure| theirs.contains(cure)),
            // A reduction may leave an idle operation beside the one that matters.
            (None, None) => self.operations.nests_with(&other.operations),
            _ => false,
        }
    }
}
