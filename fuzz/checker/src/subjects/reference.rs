//! The reference as a subject, held to the expectations of a test file.

use super::support::unknown_variant;
use crate::config::Config;
use crate::stop::Stop;
use crate::subject::Subject;
use crate::subject_clock::in_subject;
use crate::trial::Trial;
use crate::{Explanation, Failure, Settings, SetupError, SubjectInfo};
use spvhunt_case::{FeatureSet, Rasteriser};

const VARIANT: &str = "interpret";

struct Reference;

pub(super) fn open(_: &Settings, _: &Config) -> Result<Box<dyn Subject>, SetupError> {
    Ok(Box::new(Reference))
}

impl Subject for Reference {
    fn info(&self) -> SubjectInfo {
        let version = concat!("spvhunt ", env!("CARGO_PKG_VERSION")).to_owned();
        SubjectInfo { version, features: FeatureSet::ALL }
    }

    fn variants(&self, _: &Trial) -> Vec<String> {
        vec![VARIANT.to_owned()]
    }

    fn run(&mut self, variant: &str, trial: &mut Trial) -> Result<(), Stop> {
        if variant != VARIANT {
            return Err(unknown_variant(variant));
        }
        trial.step("interpreter");
        let prediction = in_subject(|| {
            spvhunt_reference::predict(trial.case, trial.module, Rasteriser::Chained)
        });
        let prediction = prediction.map_err(|stop| match stop {
            spvhunt_reference::Stop::Unsupported(feature) => Stop::Unsupported(feature),
            _ => Stop::Inconclusive(stop.to_string()),
        })?;
        if trial.case.expectations.is_empty() {
            trial.tally.uncompared = prediction.outputs().count();
            return Ok(());
        }
        trial.judge(prediction.check_expectations(&trial.case.expectations))
    }

    fn explain(&mut self, _: &Failure, _: &mut Trial) -> Explanation {
        Explanation { project: "spvhunt".to_owned(), ..Explanation::default() }
    }
}
