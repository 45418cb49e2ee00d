//! Naming a trigger by experiment: the failure goes away once a rewrite takes the trigger out.

use crate::stop::Stop;
use crate::subject::{Subject, run_variant};
use crate::trial::Trial;
use crate::{Failure, Kind};
use spvhunt_case::Case;
use spvhunt_rewrite::{Casts, MIXED_SIGNEDNESS, with_casts};

pub(crate) fn trigger(
    subject: &mut dyn Subject,
    trial: &Trial,
    failure: &Failure,
) -> Option<String> {
    (failure.is_grouped_by_operations() && needs_mixed_signedness(subject, trial, failure))
        .then(|| MIXED_SIGNEDNESS.to_owned())
}

fn needs_mixed_signedness(subject: &mut dyn Subject, trial: &Trial, failure: &Failure) -> bool {
    let mut run = |casts| {
        let module = with_casts(trial.module, casts)?;
        let case = Case { words: module.encode(), ..trial.case.clone() };
        subject.begin_case();
        Some(run_variant(subject, &mut trial.of_other(&case, &module), &failure.variant))
    };
    let is_wrong_result = failure.kind == Kind::WrongResult;
    match run(Casts::Matching) {
        // A cast can also keep an optimiser's faulty rule from firing.
        Some(Ok(())) if is_wrong_result => {
            matches!(run(Casts::RoundTrip), Some(Err(Stop::Failed(_))))
        }
        None | Some(Err(Stop::Broken(_) | Stop::Invalid(_))) => false,
        Some(Err(Stop::Failed(other))) if other.signature == failure.signature => false,
        Some(_) => !is_wrong_result,
    }
}
