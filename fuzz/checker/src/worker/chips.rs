//! A driver's chips, each with a worker of its own, as one subject with several variants.

use super::child::Child;
use super::protocol::Request;
use crate::subjects::Setup;
use crate::{Outcome, Scope, Settings, SetupError, SubjectInfo, Verdict};
use std::collections::BTreeMap;

/// The workers of one subject, by chip. A subject with no chips has one, under `None`.
pub(super) type Children = BTreeMap<Option<String>, Child>;

/// Starts every worker, to learn the subject's version and all that any of its chips can do.
pub(super) fn start_all(
    settings: &Settings,
    setup: &mut Setup,
) -> Result<(Children, SubjectInfo), SetupError> {
    let mut chips: Vec<_> = setup.chips.iter().cloned().map(Some).collect();
    chips.resize(chips.len().max(1), None);
    let (mut children, mut infos) = (Children::new(), Vec::new());
    for chip in chips {
        let started = Child::start(settings, setup, chip.as_deref());
        match started.and_then(|mut child| Ok((child.inspect(settings)?, child))) {
            Ok((info, child)) => {
                infos.push(info);
                children.insert(chip, child);
            }
            Err(error) if setup.has_default_chips => {
                setup.missing_chips.extend(chip.map(|chip| (chip, error)));
            }
            Err(error) => return Err(error),
        }
    }
    setup.chips.retain(|chip| children.contains_key(&Some(chip.clone())));
    let features = infos.iter().flat_map(|info| info.features.iter()).collect();
    match infos.into_iter().next() {
        Some(info) => Ok((children, SubjectInfo { features, ..info })),
        None => Err(setup.missing_chips.remove(0).1),
    }
}

/// The chips whose workers get a request, and those that its scope skips.
pub(super) fn select(setup: &Setup, request: &Request) -> (Vec<Option<String>>, Vec<String>) {
    let Some((first, others)) = setup.chips.split_first() else { return (vec![None], Vec::new()) };
    let one = |chip: &String| vec![Some(chip.clone())];
    let named = |variant: &String| vec![Some(setup.chip_of(variant).unwrap_or(first).to_owned())];
    match request {
        Request::Check(_, Scope::Every, ..) => (setup.chips.iter().flat_map(one).collect(), vec![]),
        Request::Check(_, Scope::Quick, ..) => (one(first), others.to_vec()),
        Request::Check(_, Scope::Variant(variant) | Scope::Seeking(variant, _), ..) => {
            (named(variant), vec![])
        }
        Request::Explain(_, failure) | Request::Culprit(_, failure) => {
            (named(&failure.variant), vec![])
        }
        Request::WithParent(_, request) => select(setup, request),
        Request::Inspect | Request::Observe(_) | Request::Trace(_) => (one(first), vec![]),
    }
}

/// Adds up the chips' verdicts. A case is unsupported only if no chip takes it.
pub(super) fn merge(verdicts: Vec<(Option<String>, Verdict)>) -> Verdict {
    let note = |(chip, verdict): &(Option<String>, Verdict)| match &verdict.outcome {
        Outcome::Unsupported(what) => Some(format!("{} lacks {what}", chip.as_ref()?)),
        Outcome::Pass(note) => Some(note.clone()).filter(|note| !note.is_empty()),
        _ => None,
    };
    let notes: Vec<_> = verdicts.iter().filter_map(note).collect();
    let mut verdicts: Vec<_> = verdicts.into_iter().map(|(_, verdict)| verdict).collect();
    verdicts.sort_by_key(|verdict| matches!(verdict.outcome, Outcome::Unsupported(_)));
    let mut merged = verdicts.remove(0);
    verdicts.into_iter().for_each(|later| merged.absorb(later));
    if let Outcome::Pass(note) = &mut merged.outcome {
        *note = notes.join("; ");
    }
    merged
}
