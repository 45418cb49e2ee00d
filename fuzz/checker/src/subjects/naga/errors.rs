//! Telling naga's errors apart: by the names of their variants, since their text holds handles.

use crate::Kind;
use crate::subject::Stop;
use crate::trial::Trial;
use std::error::Error;

/// An error with its causes, one a line.
pub(super) fn chain(error: &dyn Error) -> String {
    let causes = std::iter::successors(Some(error), |error| (*error).source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// The variant names of an error's innermost cause, such as `InvalidBinaryOperandTypes`.
pub(super) fn cause_name(error: &dyn Error) -> String {
    let causes = std::iter::successors(Some(error), |error| (*error).source());
    let text = causes.last().map(|cause| format!("{cause:?}")).unwrap_or_default();
    let head = text.split(['"', '[', ',']).next().unwrap_or_default();
    let words = head.split(|c: char| !c.is_ascii_alphanumeric());
    let names: Vec<_> = words.filter(|word| word.starts_with(char::is_uppercase)).collect();
    // A transparent error nests as `Result(InvalidType(…))`; what follows its name varies by case.
    let own = names.iter().position(|name| name.matches(char::is_uppercase).count() > 1);
    names[..own.map_or(names.len().min(1), |own| own + 1)].join(" ")
}

/// Whether naga itself calls this a feature that it lacks.
pub(super) fn names_missing_feature(error: &dyn Error) -> bool {
    let text = format!("{} {}", cause_name(error), chain(error)).to_lowercase();
    let phrases = [
        "unsupported",
        "not supported",
        "unimplemented",
        "not implemented",
        "notimplemented",
        "doesn't support",
        "does not support",
        "missingcapabilit",
    ];
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// `Unsupported` if naga says so, else a failure of `kind` in the current step.
pub(super) fn refusal(trial: &Trial, kind: Kind, error: &dyn Error) -> Stop {
    let step = &trial.activity.step;
    if names_missing_feature(error) {
        let causes = std::iter::successors(Some(error), |error| (*error).source());
        return Stop::Unsupported(causes.last().map(ToString::to_string).unwrap_or_default());
    }
    let name = cause_name(error);
    // These variants hold nothing but their text.
    let name = if name.starts_with("Custom") || name == "Validation" { chain(error) } else { name };
    trial.fail_as(kind, &format!("{step}: {name}"), format!("{step}: {}", chain(error)))
}
