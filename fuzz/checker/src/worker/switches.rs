//! Names the part of ACO that a wrong result comes from, by the debug switch that cures it.
//!
//! A process reads the switches only once, so each takes a worker of its own.

use super::child::Child;
use super::protocol::{Answer, Request};
use crate::in_process::Validity;
use crate::subjects::Setup;
use crate::{Failure, Outcome, Scope, Settings};
use spvhunt_case::Case;
use std::borrow::Cow;

/// Those that change the least come first, since the later ones could hide their bugs by chance.
const SWITCHES: [(&str, &str); 6] = [
    ("force-waitcnt", "insertion of waits"),
    ("nosched-vopd", "pairing for dual issue"),
    ("nosched-ilp", "scheduler after register allocation"),
    ("nosched", "scheduler"),
    ("noopt", "optimiser"),
    ("novn", "value numbering"),
];

pub(super) fn culprit(
    settings: &Settings,
    setup: &Setup,
    case: &Case,
    failure: &Failure,
) -> Option<String> {
    let scope = Scope::Variant(failure.variant.clone());
    let request = Request::Check(Cow::Borrowed(case), scope, Validity::Trusted, 0);
    let cures = |switch: &str| {
        let setup = setup.with_aco_switch(switch)?;
        let mut child = Child::start(settings, &setup, Some(&failure.variant)).ok()?;
        match child.ask(&request, settings.timeout).ok()? {
            Answer::Checked(verdict, _) => Some(matches!(verdict.outcome, Outcome::Pass(_))),
            _ => None,
        }
    };
    let (switch, part) = SWITCHES.into_iter().find(|row| cures(row.0) == Some(true))?;
    Some(format!("ACO's {part} (ACO_DEBUG={switch} cures it)"))
}
