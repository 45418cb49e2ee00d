//! Checking one case, and passing its failures on to the backlog.

use super::Job;
use super::choice::Choice;
use crate::campaign::backlog::Admission;
use crate::campaign::source::Origin;
use crate::campaign::{Campaign, State};
use crate::settle::lock;
use anyhow::Result;
use spvhunt_case::{Case, FeatureSet, validate};
use spvhunt_checker::{Checker, Kind, KnownBug, Outcome, Scope, Searched, is_stage_alone};
use spvhunt_triage::{Lead, Sighting, leads};
use std::time::Instant;

/// Generated cases are valid by construction, so spirv-val sees one in this many, and all that may
/// show a new bug.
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
        let Choice { case, coverage, features, bytes, origin } =
            campaign.choose(subject, number, allowed);
        let parent = origin.lineage.as_ref().map(|lineage| &lineage.parent);
        let is_trusted =
            campaign.plan.adapts && features.is_some() && !number.is_multiple_of(VALIDATION_PERIOD);
        let tries = match (features, origin.shader) {
            (Some(_), _) => lock(&campaign.state).searches[subject].input_budget.tries,
            (None, Some(shader)) if parent.is_none() => shader.tries,
            // A disguise keeps its meaning only on its own inputs.
            (None, _) => 0,
        };
        let subject_seconds = self.checker(subject)?.subject_cpu_seconds();
        let (mut verdict, case) = self.checker(subject)?.with_parent(parent, |checker| {
            campaign.check(checker, subject, &case, &coverage, is_trusted, tries)
        })?;
        let (checker, scope) = (self.checker(subject)?, campaign.plan.scope());
        let known = &campaign.plan.known;
        let mut leads =
            checker.with_parent(parent, |it| leads(it, known, &case, &verdict, &scope))?;
        let mut bugs: Vec<_> = leads.iter().map(|lead| lead.known(known)).collect();
        let is_unvalidated = is_trusted && bugs.iter().all(Option::is_some);
        if is_trusted
            && !is_unvalidated
            && let Err(error) = validate(&case.words, &campaign.plan.subjects[subject].validator)
        {
            verdict.outcome = Outcome::InvalidInput(error.to_string());
            (leads, bugs) = Default::default();
        }
        let is_valid = !matches!(verdict.outcome, Outcome::InvalidInput(_));
        let fixes = if is_valid { checker.fixes(&case, &scope)? } else { Vec::new() };
        let missing = bugs.iter().map(|bug| bug.filter(|bug| bug.missing_feature));
        let mut counted = verdict.clone();
        // The case also cost the subject its cured forms and the search for a culprit.
        counted.cpu_seconds = checker.subject_cpu_seconds() - subject_seconds;
        if let Some([feature, ..]) = missing.collect::<Option<Vec<_>>>().as_deref() {
            counted.outcome = Outcome::Unsupported(feature.note.clone());
        }

        let mut state = lock(&campaign.state);
        let name = &campaign.plan.subjects[subject].subject;
        state.tally.count(name, case.instruction_count(), &counted);
        state.tally.subject(name).unvalidated += u64::from(is_unvalidated);
        if let Some(shader) = origin.shader {
            state
                .tally
                .subject(name)
                .shaders
                .entry(shader.name.clone())
                .or_default()
                .count(&counted);
        }
        for fixed in fixes {
            *state.tally.subject(name).fixed.entry(fixed.signature).or_default() += 1;
        }
        if let Some(changed) = verdict.changed.filter(|_| campaign.plan.variant.is_some()) {
            state.searches[subject].steering.record(&coverage, changed);
        }
        state.resume.features.extend(coverage);
        // The mutants of a failing case would mostly show the same bug.
        let bytes = bytes.filter(|_| campaign.plan.adapts && verdict.failures().is_empty());
        state.searches[subject].feedback.record(&verdict.signals, bytes);
        state.tally.subject(name).signals = state.searches[subject].feedback.signals();
        if let Some(features) = features.filter(|_| campaign.plan.adapts) {
            let signatures = match &verdict.outcome {
                Outcome::Unsupported(_) => {
                    vec![(None, format!("unsupported: {}", verdict.outcome.reason()))]
                }
                // A bug that has a cure hides nothing, so its features can stay, unless it is slow.
                _ => {
                    let costs = |lead: &&Lead| !lead.is_cured() || lead.failure.kind == Kind::Hang;
                    leads
                        .iter()
                        .filter(costs)
                        .map(|lead| &lead.failure)
                        .chain(&verdict.shared)
                        .map(|each| (Some(each.kind), each.signature.clone()))
                        .collect()
                }
            };
            for (feature, symptom) in state.searches[subject].avoidance.record(features, signatures)
            {
                let avoided = state.searches[subject].avoidance.avoided().clone();
                state.resume.avoided.insert(name.clone(), avoided);
                state.tally.subject(name).avoided.insert(feature.to_string(), symptom);
            }
        }
        for (lead, bug) in leads.into_iter().zip(bugs) {
            self.follow(&mut state, subject, lead, bug, &origin)?;
        }
        let seconds = start.elapsed().as_secs_f64();
        state.searches[subject].seconds += seconds;
        state.search_seconds += seconds;
        Ok(())
    }

    /// Counts a lead whose bug is clear, and offers any other to the backlog.
    fn follow(
        &self,
        state: &mut State,
        subject: usize,
        lead: Lead,
        bug: Option<&KnownBug>,
        origin: &Origin,
    ) -> Result<()> {
        let campaign = self.campaign;
        let (settings, known) = (&campaign.plan.subjects[subject], &campaign.plan.known);
        let tally = state.tally.subject(&settings.subject);
        if let Some(feature) = bug.filter(|bug| bug.missing_feature) {
            *tally.missing_features.entry(feature.note.clone()).or_default() += 1;
            return Ok(());
        }
        let mut folder = lock(&campaign.folder);
        let suspects = folder.suspects(&settings.subject, &lead, known);
        let is_conclusive = bug.is_some() || (lead.failure.specific && !lead.is_cured());
        let culprit = lead.evidence.culprit().map(str::to_owned);
        let mut sighting = Sighting::alone(settings.clone(), lead.failure, lead.case);
        (sighting.found_after_seconds, sighting.suspects) = (campaign.seconds(), suspects.names);
        (sighting.culprit, sighting.lineage) = (culprit, origin.lineage.clone());
        sighting.shader = origin.shader.map(|shader| shader.name.clone());
        // After a kill the last cases run again, and what they had stored must not count twice.
        if !folder.is_new(&sighting) {
            return Ok(());
        } else if let Some(id) = suspects.certain {
            folder.count(&id, &campaign.id, 1);
            folder.note_shaders(&id, &sighting.shader);
            return Ok(());
        }
        match state.backlog.admit(subject, &sighting, is_conclusive, campaign.plan.adapts) {
            Admission::Counted => {}
            Admission::PassOver => tally.untriaged += 1,
            Admission::Investigate => {
                folder.add_pending(&sighting)?;
                match bug {
                    Some(_) => state.backlog.push_known(subject, sighting),
                    None => state.backlog.push(subject, sighting),
                }
            }
        }
        Ok(())
    }
}

impl Campaign<'_> {
    fn check<'c>(
        &self,
        checker: &mut Checker,
        subject: usize,
        case: &'c Case,
        coverage: &[u64],
        is_trusted: bool,
        tries: usize,
    ) -> Result<Searched<'c>> {
        let (start, cpu_seconds) = (Instant::now(), checker.cpu_seconds());
        let search = if is_trusted { Checker::search_valid } else { Checker::search };
        let (mut verdict, mut searched) = search(checker, case, &self.plan.scope(), tries)?;
        let quick_seconds = start.elapsed().as_secs_f64();
        // A generated draw shows all of its stages, so only those that are sampled run them alone.
        let mut offered = verdict.skipped.clone();
        offered.retain(|variant| !(is_trusted && is_stage_alone(variant)));
        let chosen = match offered.as_slice() {
            [] => Vec::new(),
            slow => {
                lock(&self.state).searches[subject].novelty.choose(coverage, slow, quick_seconds)
            }
        };
        verdict.skipped.retain(|variant| !chosen.contains(variant));
        for scope in chosen.into_iter().map(Scope::Variant) {
            // All failures in a verdict must be of the same inputs.
            if verdict.failures().is_empty() {
                let later;
                (later, searched) = checker.search_valid(case, &scope, tries)?;
                verdict.absorb(later);
            } else {
                verdict.absorb(checker.check_valid(&searched, &scope)?);
            }
        }
        let search = &mut lock(&self.state).searches[subject];
        search.novelty.charge(start.elapsed().as_secs_f64() - quick_seconds);
        if self.plan.adapts {
            search.input_budget.charge(checker.cpu_seconds() - cpu_seconds, verdict.search_seconds);
        }
        Ok((verdict, searched))
    }
}
