//! The wrong-result oracle: what a subject computed against what the reference allows.

use crate::stop::Stop;
use crate::trial::Trial;
use crate::{Failure, Kind};
use spvhunt_case::reflect::Reflection;
use spvhunt_case::{Observed, Pipeline, Rasteriser, Stage, disassemble, with_id_names};
use spvhunt_reference::{
    Comparison, Conditions, DeviceClaims, Prediction, Spread, check_expectations_alone, predict,
};
use std::rc::Rc;

const MISMATCHES_SHOWN: usize = 4;

impl Trial<'_> {
    pub(super) fn conditions(&self, rasteriser: Rasteriser) -> Conditions {
        Conditions::from(rasteriser)
            .with_subgroups(self.subgroups, Spread::Packed)
            .within(self.focus.map_or(usize::MAX, |focus| focus.max_steps))
    }

    /// What the reference allows. Call it before executing: it is `Inconclusive` for a case with
    /// undefined behaviour or an endless loop, which must not reach a driver or the JIT.
    pub(crate) fn predict(&mut self, rasteriser: Rasteriser) -> Result<Rc<Prediction>, Stop> {
        if let Some((_, known)) =
            self.predictions.iter().find(|(made_for, _)| *made_for == rasteriser)
        {
            return known.clone();
        }
        let prediction =
            self.as_oracle(|trial| predict(trial.case, trial.module, trial.conditions(rasteriser)));
        self.tally.reference_lacks |=
            matches!(prediction, Err(spvhunt_reference::Stop::Unsupported(_)));
        let prediction = prediction.map(Rc::new).map_err(Stop::beyond_reference);
        self.tally.steps = prediction.as_ref().map_or(0, |p| p.steps()).max(self.tally.steps);
        self.predictions.push((rasteriser, prediction.clone()));
        prediction
    }

    /// Fails for a case that must not be executed. Where the reference lacks an instruction, the
    /// user vouches for the case by asking to see its results, or by a file that expects some.
    pub(crate) fn may_execute(&mut self, rasteriser: Rasteriser) -> Result<(), Stop> {
        match self.predict(rasteriser) {
            Err(_) if self.tally.reference_lacks && self.is_observed => Ok(()),
            Err(_) if self.has_only_expectations() => Ok(()),
            Err(_) if self.steps_like_parent(rasteriser).is_some() => Ok(()),
            prediction => prediction.map(drop),
        }
    }

    /// Whether the file's claims are all that is known of the results. They say nothing about a
    /// smaller version of its case.
    fn has_only_expectations(&self) -> bool {
        self.tally.reference_lacks && !self.case.expectations.is_empty() && self.focus.is_none()
    }

    /// Holds what a subject computed to the case's expectations and to the reference.
    pub(crate) fn compare(&mut self, seen: Observed, rasteriser: Rasteriser) -> Result<(), Stop> {
        let result = match self.predict(rasteriser) {
            Err(_) if self.has_only_expectations() => {
                self.judge(check_expectations_alone(&seen, &self.case.expectations))
            }
            Err(stop) => Err(stop),
            Ok(prediction) => self.as_oracle(|trial| {
                let expectations = &trial.case.expectations;
                let mut comparison = prediction.compare(&seen);
                if rasteriser == Rasteriser::Device && !comparison.mismatches.is_empty() {
                    comparison = trial.agreeing_rotation(&seen).unwrap_or(comparison);
                }
                let comparison = match rasteriser {
                    Rasteriser::Device => trial.for_any_subgroups(&seen, comparison),
                    Rasteriser::Chained => Ok(comparison),
                };
                if expectations.is_empty() {
                    return trial.judge(comparison?);
                }
                trial.judge(prediction.check_observed_expectations(&seen, expectations))?;
                trial.fail_on_mismatch(comparison?)
            }),
        };
        let result = self.hold_to_parent(result, &seen, rasteriser);
        self.tally.observed = Some(seen);
        result
    }

    /// A device may start a geometry stage's triangle at any of its vertices.
    fn agreeing_rotation(&self, seen: &Observed) -> Option<Comparison> {
        let mut entries = self.case.pipelines.iter().flat_map(Pipeline::entries);
        entries.find(|(stage, _)| *stage == Stage::Geometry)?;
        let predictions = (1..3).filter_map(|first| {
            predict(self.case, self.module, self.conditions(Rasteriser::Device).rotated(first)).ok()
        });
        let mut comparisons = predictions.map(|prediction| prediction.compare(seen));
        comparisons.find(|comparison| comparison.mismatches.is_empty())
    }

    /// Counts a comparison's scalars and fails on its mismatches.
    pub(crate) fn judge(&mut self, comparison: Comparison) -> Result<(), Stop> {
        self.tally.sought.insert(Kind::WrongResult);
        self.tally.judgements += 1;
        if comparison.compared >= self.tally.compared {
            self.tally.compared = comparison.compared;
            self.tally.uncompared = comparison.uncompared;
        }
        let none_is_known = comparison.compared == 0 && comparison.uncompared > 0;
        self.fail_on_mismatch(comparison)?;
        if none_is_known {
            Err(Stop::beyond_reference("no output has a known value"))
        } else {
            Ok(())
        }
    }

    pub(super) fn fail_on_mismatch(
        &mut self,
        Comparison { mut mismatches, .. }: Comparison,
    ) -> Result<(), Stop> {
        let Some(first) = mismatches.first() else { return Ok(()) };
        self.tally.first_mismatch = Some(first.place);
        if let Some((capturing, pipeline)) = &self.tally.capturing {
            for each in &mut mismatches {
                each.place = capturing.output_at(each.place, *pipeline).unwrap_or(each.place);
            }
        }
        let mut lines: Vec<_> =
            mismatches.iter().take(MISMATCHES_SHOWN).map(ToString::to_string).collect();
        if mismatches.len() > MISMATCHES_SHOWN {
            lines.push(format!("and {} more", mismatches.len() - MISMATCHES_SHOWN));
        }
        let step = &self.activity.step;
        Err(Failure::new(Kind::WrongResult, step, "mismatch", lines.join("\n")).vague().into())
    }

    /// For the last mismatch: how the right value comes about, and an Amber script that expects it.
    pub(crate) fn evidence(&mut self, rasteriser: Rasteriser) -> (Option<String>, Option<String>) {
        if let Some(case) = self.tally.wrong_derived.take() {
            return self
                .on_derived(&case, 0, |trial| Ok(trial.evidence(rasteriser)))
                .unwrap_or_default();
        }
        let conditions =
            Conditions::from(rasteriser).with_subgroups(self.subgroups, Spread::Packed);
        let derivation = self.tally.first_mismatch.and_then(|place| {
            let text = spvhunt_reference::explain_under(self.case, self.module, conditions, place)?;
            Some(with_id_names(&text, &self.case.words, &disassemble(&self.case.words).ok()?))
        });
        (derivation, self.script())
    }

    /// `None` unless a device that goes wrong in the same way would fail it.
    fn script(&self) -> Option<String> {
        if !self.case.expectations.is_empty() {
            return self.case.to_amber().ok();
        }
        let mut claims = DeviceClaims::new(self.case, self.module).ok()?;
        let shows_mismatch = match &self.tally.observed {
            Some(seen) => claims.exclude(seen),
            None => claims.claims().iter().any(|c| Some(c.place) == self.tally.first_mismatch),
        };
        shows_mismatch.then(|| self.case.to_amber_with(claims.claims()).ok())?
    }

    /// Fails if a pipeline names an entry point that the module lacks.
    pub(crate) fn check_pipelines(&self) -> Result<(), String> {
        let declared =
            Reflection::new(self.module, &self.case.inputs.specialisation).entry_points();
        let mut named = self.case.pipelines.iter().flat_map(Pipeline::entries);
        match named.find(|&named| declared.iter().all(|entry| (entry.stage, entry.name) != named)) {
            Some((stage, name)) => Err(format!("the module has no {stage} entry point {name:?}")),
            None => Ok(()),
        }
    }
}
