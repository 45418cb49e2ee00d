//! Checking one case, and passing its failures on to the backlog.

use super::Job;
use crate::campaign::State;
use crate::campaign::backlog::Admission;
use crate::settle::lock;
use anyhow::Result;
use spvhunt_case::{Case, FeatureSet, coverage_hashes, validate};
use spvhunt_checker::{Checker, Outcome, Scope, Verdict};
use spvhunt_triage::Sighting;
use std::time::Instant;

/// Generated cases are valid by construction, so spirv-val sees one in this many, and all that fail.
const VALIDATION_PERIOD: u64 = 17;

impl Job<'_> {
    pub(super) fn search(
        &mut self,
        subject: usize,
        number: u64,
        allowed: FeatureSet,
    ) -> Result<()> {
        let campaign = self.campaign;
        let start = Instant::now();
        let (case, features) = campaign.sources[subject].case(number, allowed);
        let coverage = coverage_hashes(&case);
        let is_trusted =
            campaign.plan.adapts && features.is_some() && !number.is_multiple_of(VALIDATION_PERIOD);
        let mut verdict = self.check(subject, &case, &coverage, is_trusted)?;
        let is_unvalidated = is_trusted && verdict.failures().is_empty();
        if is_trusted
            && !is_unvalidated
            && let Err(error) = validate(&case.words, &campaign.plan.subjects[subject].validator)
        {
            verdict.outcome = Outcome::InvalidInput(error.to_string());
        }

        let mut state = lock(&campaign.state);
        let name = &campaign.plan.subjects[subject].subject;
        state.tally.count(name, case.instruction_count(), &verdict);
        state.tally.subject(name).unvalidated += u64::from(is_unvalidated);
        state.resume.features.extend(coverage);
        if let Some(features) = features.filter(|_| campaign.plan.adapts) {
            let signatures = match &verdict.outcome {
                Outcome::Unsupported(_) => {
                    vec![(None, format!("unsupported: {}", verdict.outcome.reason()))]
                }
                _ => verdict
                    .failures()
                    .iter()
                    .map(|each| (Some(each.kind), each.signature.clone()))
                    .collect(),
            };
            for (feature, symptom) in state.searches[subject].avoidance.record(features, signatures)
            {
                let avoided = state.searches[subject].avoidance.avoided().clone();
                state.resume.avoided.insert(name.clone(), avoided);
                state.tally.subject(name).avoided.insert(feature.to_string(), symptom);
            }
        }
        self.note_failures(&mut state, subject, &case, &verdict)?;
        let seconds = start.elapsed().as_secs_f64();
        state.searches[subject].seconds += seconds;
        state.search_seconds += seconds;
        Ok(())
    }

    fn check(
        &mut self,
        subject: usize,
        case: &Case,
        coverage: &[u64],
        is_trusted: bool,
    ) -> Result<Verdict> {
        let campaign = self.campaign;
        let checker = self.checker(subject)?;
        let start = Instant::now();
        let scope = if campaign.plan.adapts { &Scope::Quick } else { &Scope::Every };
        let check = if is_trusted { Checker::check_valid } else { Checker::check };
        let mut verdict = check(checker, case, scope)?;
        if verdict.skipped.is_empty() {
            return Ok(verdict);
        }
        let quick_seconds = start.elapsed().as_secs_f64();
        let chosen = lock(&campaign.state).searches[subject].novelty.choose(
            coverage,
            &verdict.skipped,
            quick_seconds,
        );
        verdict.skipped.retain(|variant| !chosen.contains(variant));
        for variant in chosen {
            verdict.absorb(checker.check_valid(case, &Scope::Variant(variant))?);
        }
        lock(&campaign.state).searches[subject]
            .novelty
            .charge(start.elapsed().as_secs_f64() - quick_seconds);
        Ok(verdict)
    }

    fn note_failures(
        &self,
        state: &mut State,
        subject: usize,
        case: &Case,
        verdict: &Verdict,
    ) -> Result<()> {
        let campaign = self.campaign;
        let settings = &campaign.plan.subjects[subject];
        for failure in verdict.failures() {
            let mut folder = lock(&campaign.folder);
            if let Some(id) = folder.id_of(&settings.subject, failure) {
                folder.count(&id, &campaign.id, 1);
                continue;
            }
            match state.backlog.admit(subject, failure, campaign.plan.adapts) {
                Admission::Counted => {}
                Admission::PassOver => state.tally.subject(&settings.subject).untriaged += 1,
                Admission::Investigate => {
                    let (origin, after) = (campaign.id.clone(), campaign.seconds());
                    let sighting = Sighting::new(
                        settings.clone(),
                        failure.clone(),
                        case.clone(),
                        origin,
                        after,
                    );
                    folder.add_pending(&sighting)?;
                    state.backlog.push(subject, sighting);
                }
            }
        }
        Ok(())
    }
}
