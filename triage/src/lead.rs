//! Taking a failing case apart, before anything is reduced, into one lead for each bug in it.

use crate::{Investigation, Sighting, confirm};
use spvhunt_case::Case;
use spvhunt_checker::{
    Checker, Evidence, Failure, Kind, KnownBug, KnownFindings, Outcome, Scope, SetupError,
    Standing, Verdict,
};
use spvhunt_rewrite::Cure;
use std::time::{Duration, Instant};

/// A failure, with a case from which the other known bugs are cured.
#[non_exhaustive]
pub struct Lead {
    pub case: Case,
    pub failure: Failure,
    pub evidence: Evidence,
}

impl Lead {
    fn new(
        checker: &mut Checker,
        case: &Case,
        failure: &Failure,
        cure: Option<&Cure>,
    ) -> Result<Self, SetupError> {
        let culprit = checker.culprit(case, failure)?;
        let version = &checker.info().version;
        let mut evidence =
            Evidence::of_unreduced(checker.settings(), version, failure, case, culprit);
        evidence.cures = Some(Vec::from_iter(cure.map(|cure| cure.name.to_owned())));
        Ok(Self { case: case.clone(), failure: failure.clone(), evidence })
    }

    /// Whether a known bug's cure makes it go away.
    pub fn is_cured(&self) -> bool {
        self.evidence.cures.as_ref().is_some_and(|cures| !cures.is_empty())
    }

    /// The known bug that it is, where that is clear without reducing the case.
    pub fn known<'k>(&self, known: &'k KnownFindings) -> Option<&'k KnownBug> {
        let is_shown =
            |bug: &&KnownBug| self.failure.specific || (bug.cure().is_some() && self.is_cured());
        known.fitting(&self.evidence).into_iter().find(is_shown)
    }

    /// Reduces the case first if a known bug could explain it, but for no longer than `limit`.
    pub fn standing<'k>(
        self,
        checker: &mut Checker,
        known: &'k KnownFindings,
        limit: Duration,
    ) -> Result<Standing<'k>, SetupError> {
        if let Some(bug) = self.known(known) {
            return Ok(Standing::Known(bug));
        }
        let Some(&suspect) = known.fitting(&self.evidence).first() else {
            // The cures of other releases' bugs have not been tried, so none is said to fail.
            let mut untried = self.evidence.clone();
            untried.cures = None;
            return Ok(match known.identify(&untried) {
                Standing::Known(_) => known.identify(&self.evidence),
                standing => standing,
            });
        };
        let (start, settings) = (Instant::now(), checker.settings().clone());
        let confirmed = confirm(checker, Sighting::alone(settings, self.failure, self.case))?;
        let found = confirmed.map(|it| it.reduce(checker, known, &|| start.elapsed() > limit));
        Ok(match found.transpose()?.filter(Investigation::has_lasting_signature) {
            Some(found) => known.identify(found.evidence()),
            None => Standing::Resembles(suspect, "the case could not be reduced in time to tell"),
        })
    }
}

/// The leads of a case that got `verdict` in `scope`. What still fails once every known bug in the
/// case is cured is another bug, even if the verdict did not show it.
pub fn leads(
    checker: &mut Checker,
    known: &KnownFindings,
    case: &Case,
    verdict: &Verdict,
    scope: &Scope,
) -> Result<Vec<Lead>, SetupError> {
    if verdict.failures().is_empty() && verdict.shared.is_empty() {
        return Ok(Vec::new());
    }
    let (subject, version) = (checker.settings().subject.clone(), checker.info().version.clone());
    let cures = Cure::applicable(known.cures(&subject, &version), case);
    let mut leads = Vec::new();
    let cured = Cured::check(checker, cures, case, scope)?;
    if let Some(Cured { case, verdict, .. }) = &cured {
        for failure in verdict.failures() {
            leads.push(Lead::new(checker, case, failure, None)?);
        }
    }
    for failure in verdict.failures() {
        if leads.iter().any(|lead| failure.is_repeated_by(&lead.failure)) {
            continue;
        }
        let is_suspect = |cure: &&Cure| {
            known.bugs().any(|bug| {
                bug.cure().is_some_and(|own| own.name == cure.name)
                    && bug.is_of(&subject)
                    && bug.could_show(failure)
            })
        };
        let cures = cured.iter().flat_map(|cured| &cured.cures);
        let suspects: Vec<_> = cures.copied().filter(is_suspect).collect();
        let isolated = match cured.as_ref().filter(|_| !suspects.is_empty()) {
            Some(cured) => isolate(checker, case, failure, cured, &suspects)?,
            None => None,
        };
        leads.push(match isolated {
            Some(lead) => lead,
            None => Lead::new(checker, case, failure, None)?,
        });
    }
    Ok(leads)
}

/// A case after the cures of all the known bugs whose triggers it held.
struct Cured {
    cures: Vec<&'static Cure>,
    case: Case,
    verdict: Verdict,
}

impl Cured {
    /// `None` if no cure applies, or if they leave the case invalid.
    fn check(
        checker: &mut Checker,
        cures: Vec<&'static Cure>,
        case: &Case,
        scope: &Scope,
    ) -> Result<Option<Self>, SetupError> {
        let Some(case) = Cure::apply_all(cures.iter().copied(), case) else { return Ok(None) };
        let verdict = checker.check(&case, scope)?;
        let is_valid = !matches!(verdict.outcome, Outcome::InvalidInput(_));
        Ok(is_valid.then_some(Self { cures, case, verdict }))
    }
}

/// Finds the suspect without whose cure the failure stays, though all the other cures are on.
fn isolate(
    checker: &mut Checker,
    case: &Case,
    failure: &Failure,
    cured: &Cured,
    suspects: &[&Cure],
) -> Result<Option<Lead>, SetupError> {
    let scope = Scope::Variant(failure.variant.clone());
    let is_wrong_result = failure.kind == Kind::WrongResult;
    // Only the variant's own verdict tells whether its results were compared.
    if is_wrong_result || !cured.verdict.has_run(&failure.variant) {
        let after = checker.check_valid(&cured.case, &scope)?;
        if let Some(again) = after.repeat_of(failure) {
            return Lead::new(checker, &cured.case, &again, None).map(Some);
        }
        if is_wrong_result && !after.rules_out(failure.kind) {
            // The cured case gave no result, so only a reduction can tell whether a cure works.
            let mut lead = Lead::new(checker, case, failure, None)?;
            lead.evidence.cures = None;
            return Ok(Some(lead));
        }
    }
    if let Some(lead) = leave_out_in_turn(checker, case, failure, &cured.cures, suspects)? {
        return Ok(Some(lead));
    }
    // Another bug's cure has taken the trigger out too, as it may where both rewrite one site.
    let Some(rest) = Cure::apply_all(suspects.iter().copied(), case) else { return Ok(None) };
    let after = checker.check_valid(&rest, &scope)?;
    if after.repeat_of(failure).is_some() || (is_wrong_result && !after.rules_out(failure.kind)) {
        return Ok(None);
    }
    leave_out_in_turn(checker, case, failure, suspects, suspects)
}

/// Takes the suspects out of `cures`, which together remove the failure, until it comes back.
fn leave_out_in_turn(
    checker: &mut Checker,
    case: &Case,
    failure: &Failure,
    cures: &[&Cure],
    suspects: &[&Cure],
) -> Result<Option<Lead>, SetupError> {
    let (scope, mut cures) = (Scope::Variant(failure.variant.clone()), cures.to_vec());
    for suspect in suspects {
        cures.retain(|cure| cure.name != suspect.name);
        let rest = Cure::apply_all(cures.iter().copied(), case);
        let rest = rest.as_ref().unwrap_or(case);
        let Some(again) = checker.check_valid(rest, &scope)?.repeat_of(failure) else { continue };
        let is_cure = match suspect.placebo(rest).filter(|_| failure.kind == Kind::WrongResult) {
            Some(placebo) => !checker.check_valid(&placebo, &scope)?.failures().is_empty(),
            None => true,
        };
        return Lead::new(checker, rest, &again, is_cure.then_some(*suspect)).map(Some);
    }
    Ok(None)
}
