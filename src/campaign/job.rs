//! One job: it checks cases, and takes its share of triage.

use super::backlog::Admission;
use super::{Campaign, Limit, State};
use crate::settle::{Patience, REDUCTION_LIMIT, Settled, lock, settle};
use anyhow::Result;
use spvhunt_case::{Case, FeatureSet, coverage_hashes, validate};
use spvhunt_checker::{Checker, Outcome, Scope, Verdict};
use spvhunt_triage::Sighting;
use std::io::Write;
use std::time::{Duration, Instant};

/// Triage may run this far ahead of the search; after that they share the time equally.
const TRIAGE_HEAD_START_SECONDS: f64 = 10.0;
/// The search waits while more sightings than this do.
const MAX_BACKLOG: usize = 256;
/// Generated cases are valid by construction, so spirv-val sees one in this many, and all that fail.
const VALIDATION_PERIOD: u64 = 17;
/// After a timed search, triage goes on for half its time, within these bounds.
const GRACE: (Duration, Duration) = (Duration::from_secs(15), Duration::from_secs(120));
/// What a symptom that has no finding yet still gets after that.
const LAST_CALL: Duration = Duration::from_secs(3);

pub(super) struct Job<'c> {
    campaign: &'c Campaign<'c>,
    /// By lane, each started when first needed.
    checkers: Vec<Option<Checker>>,
    reported_cpu_seconds: f64,
}

enum Task {
    Search { lane: usize, number: u64, allowed: FeatureSet },
    Triage { lane: usize, sighting: Box<Sighting> },
}

impl<'c> Job<'c> {
    pub(super) fn new(campaign: &'c Campaign<'c>, running: Vec<Checker>) -> Self {
        let mut checkers: Vec<_> = running.into_iter().map(Some).collect();
        checkers.resize_with(campaign.plan.subjects.len(), || None);
        Self { campaign, checkers, reported_cpu_seconds: 0.0 }
    }

    pub(super) fn run(mut self) -> Result<()> {
        loop {
            match self.next_task() {
                Some(Task::Search { lane, number, allowed }) => {
                    self.search(lane, number, allowed)?
                }
                Some(Task::Triage { lane, sighting }) => self.triage(lane, &sighting)?,
                None => return Ok(()),
            }
        }
    }

    fn next_task(&mut self) -> Option<Task> {
        let Campaign { plan, interrupt, sources, .. } = self.campaign;
        let mut state = lock(&self.campaign.state);
        let cpu_seconds: f64 = self.checkers.iter().flatten().map(Checker::cpu_seconds).sum();
        state.worker_cpu_seconds +=
            cpu_seconds - std::mem::replace(&mut self.reported_cpu_seconds, cpu_seconds);
        if interrupt.is_raised() {
            return None;
        }
        let lane = self.next_lane(&state);
        if lane.is_none() {
            state.search_ended.get_or_insert_with(Instant::now);
        }
        let has_time = state.triage_seconds <= state.search_seconds + TRIAGE_HEAD_START_SECONDS;
        // One long reduction in every job would stop the search, however fair the totals are.
        let has_room = state.triaging < plan.jobs.div_ceil(2);
        let is_full = state.backlog.len() > MAX_BACKLOG;
        let is_late = self.closing_time().is_some_and(|closing| Instant::now() > closing);
        let wanted = |seen_before: bool| match lane {
            Some(_) => (has_time && has_room) || is_full,
            None => !(is_late && seen_before),
        };
        if let Some((lane, sighting)) = state.backlog.pop(wanted) {
            state.triaging += 1;
            return Some(Task::Triage { lane, sighting: Box::new(sighting) });
        }
        let lane = lane?;
        state.lanes[lane].taken += 1;
        let number = state.resume.take_number(&plan.subjects[lane].subject, plan.shard);
        let allowed = state.lanes[lane].avoidance.allowed(sources[lane].supported, number);
        Some(Task::Search { lane, number, allowed })
    }

    /// The subject that has had the least time, if the search is not over.
    fn next_lane(&self, state: &State) -> Option<usize> {
        let open =
            state.lanes.iter().enumerate().filter(|(_, lane)| match self.campaign.plan.limit {
                Limit::None => true,
                Limit::Time(time) => self.campaign.started.elapsed() < time,
                Limit::Cases(cases) => lane.taken < cases,
            });
        open.min_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds)).map(|(index, _)| index)
    }

    fn closing_time(&self) -> Option<Instant> {
        let Limit::Time(time) = self.campaign.plan.limit else { return None };
        Some(self.campaign.started + time + (time / 2).clamp(GRACE.0, GRACE.1))
    }

    fn checker(&mut self, lane: usize) -> Result<&mut Checker> {
        Ok(match &mut self.checkers[lane] {
            Some(checker) => checker,
            vacant => vacant.insert(Checker::start(self.campaign.plan.subjects[lane].clone())?),
        })
    }

    fn search(&mut self, lane: usize, number: u64, allowed: FeatureSet) -> Result<()> {
        let campaign = self.campaign;
        let start = Instant::now();
        let (case, features) = campaign.sources[lane].case(number, allowed);
        let coverage = coverage_hashes(&case);
        let is_trusted =
            campaign.plan.adapts && features.is_some() && !number.is_multiple_of(VALIDATION_PERIOD);
        let mut verdict = self.check(lane, &case, &coverage, is_trusted)?;
        let is_unvalidated = is_trusted && verdict.failures().is_empty();
        if is_trusted
            && !is_unvalidated
            && let Err(error) = validate(&case.words, &campaign.plan.subjects[lane].validator)
        {
            verdict.outcome = Outcome::InvalidInput(error.to_string());
        }

        let mut state = lock(&campaign.state);
        let subject = &campaign.plan.subjects[lane].subject;
        state.tally.count(subject, case.instruction_count(), &verdict);
        state.tally.subject(subject).unvalidated += u64::from(is_unvalidated);
        state.resume.features.extend(coverage);
        if let Some(features) = features.filter(|_| campaign.plan.adapts) {
            let signatures = match &verdict.outcome {
                Outcome::Unsupported(_) => {
                    vec![format!("unsupported: {}", verdict.outcome.reason())]
                }
                _ => verdict.failures().iter().map(|failure| failure.signature.clone()).collect(),
            };
            for (feature, symptom) in state.lanes[lane].avoidance.record(features, signatures) {
                let avoided = state.lanes[lane].avoidance.avoided().clone();
                state.resume.avoided.insert(subject.clone(), avoided);
                state.tally.subject(subject).avoided.insert(feature.to_string(), symptom);
            }
        }
        self.note_failures(&mut state, lane, &case, &verdict)?;
        let seconds = start.elapsed().as_secs_f64();
        state.lanes[lane].seconds += seconds;
        state.search_seconds += seconds;
        Ok(())
    }

    fn check(
        &mut self,
        lane: usize,
        case: &Case,
        coverage: &[u64],
        is_trusted: bool,
    ) -> Result<Verdict> {
        let campaign = self.campaign;
        let checker = self.checker(lane)?;
        let start = Instant::now();
        let scope = if campaign.plan.adapts { &Scope::Quick } else { &Scope::Every };
        let check = if is_trusted { Checker::check_valid } else { Checker::check };
        let mut verdict = check(checker, case, scope)?;
        if verdict.skipped.is_empty() {
            return Ok(verdict);
        }
        let quick_seconds = start.elapsed().as_secs_f64();
        let chosen = lock(&campaign.state).lanes[lane].novelty.choose(
            coverage,
            &verdict.skipped,
            quick_seconds,
        );
        verdict.skipped.retain(|variant| !chosen.contains(variant));
        for variant in chosen {
            verdict.absorb(checker.check_valid(case, &Scope::Variant(variant))?);
        }
        lock(&campaign.state).lanes[lane]
            .novelty
            .charge(start.elapsed().as_secs_f64() - quick_seconds);
        Ok(verdict)
    }

    fn note_failures(
        &self,
        state: &mut State,
        lane: usize,
        case: &Case,
        verdict: &Verdict,
    ) -> Result<()> {
        let campaign = self.campaign;
        let settings = &campaign.plan.subjects[lane];
        for failure in verdict.failures() {
            let mut folder = lock(&campaign.folder);
            if let Some(id) = folder.id_of(&settings.subject, failure) {
                folder.count(&id, &campaign.id, 1);
                continue;
            }
            match state.backlog.admit(lane, failure, campaign.plan.adapts) {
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
                    state.backlog.push(lane, sighting);
                }
            }
        }
        Ok(())
    }

    fn triage(&mut self, lane: usize, sighting: &Sighting) -> Result<()> {
        let Campaign { plan, folder, interrupt, display, .. } = self.campaign;
        let start = Instant::now();
        let limit = start + REDUCTION_LIMIT;
        let deadline =
            self.closing_time().map_or(limit, |closing| closing.clamp(start + LAST_CALL, limit));
        let may_pause = plan.adapts && !sighting.is_half_reduced();
        let turn = lock(&self.campaign.state).backlog.turn(lane).filter(|_| may_pause);
        let patience = Patience { pause: turn.map(|turn| start + turn), deadline };
        let checker = self.checker(lane)?;
        let before = checker.subject_cpu_seconds();
        let (settled, rest) = settle(checker, sighting, folder, &plan.known, interrupt, patience)?;
        let subject_seconds = checker.subject_cpu_seconds() - before;

        let state = &mut *lock(&self.campaign.state);
        let seconds = start.elapsed().as_secs_f64();
        state.triaging -= 1;
        state.triage_seconds += seconds;
        let tally = state.tally.subject(&sighting.settings.subject);
        tally.cpu_seconds += subject_seconds;
        tally.triage_seconds += seconds;
        match rest {
            // Too slow to reduce here, and so not worth keeping the search waiting again.
            Some(rest) if Instant::now() > limit => {
                tally.untriaged += u64::from(!rest.is_reported);
                lock(folder).remove_pending(&rest)?;
            }
            Some(rest) if matches!(settled, Settled::CutShort) && Instant::now() < deadline => {
                state.backlog.set_aside(lane, rest);
                return Ok(());
            }
            Some(_) => {}
            None => state.backlog.note_duration(lane, seconds),
        }
        let repeats =
            state.backlog.close(lane, &sighting.failure, matches!(settled, Settled::New { .. }));
        if let Settled::New { id, .. } | Settled::Duplicate { id } = &settled {
            lock(folder).count(id, &self.campaign.id, repeats);
        }
        match settled {
            Settled::New { announcement, .. } => {
                display.suspend(|| writeln!(std::io::stdout(), "{announcement}"))?
            }
            Settled::Unconfirmed => tally.unconfirmed += 1 + repeats,
            Settled::Duplicate { .. } | Settled::CountedBefore | Settled::CutShort => {}
        }
        Ok(())
    }
}
