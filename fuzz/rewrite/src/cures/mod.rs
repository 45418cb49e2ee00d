//! The table of cures. Each touches only the sites of its trigger, so that other bugs stay.

mod constants;
mod continuing;
mod declarations;
mod images;
mod operations;
mod signedness;
mod switches;

use crate::original::Original;
use signedness::{Casts, is_min_or_max, keeps_operand_beside_zero};
use spvhunt_case::Case;
use spvhunt_spirv::Module;

/// Answers `None` if the module lacks the trigger.
type Rewrite = fn(&Original) -> Option<Module>;

/// A rewrite that keeps a case's meaning and takes one trigger out of it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Cure {
    /// As known findings name it.
    pub name: &'static str,
    /// What it takes out, in words that can follow "with" in a signature.
    pub trigger: &'static str,
    rewrite: Rewrite,
    placebo: Option<Rewrite>,
}

const fn cure(name: &'static str, trigger: &'static str, rewrite: Rewrite) -> Cure {
    Cure { name, trigger, rewrite, placebo: None }
}

impl Cure {
    pub const ALL: &'static [Self] = &[
        cure("signedness", "mixed signedness", |m| {
            signedness::cast(m, Casts::Matching, |_, _| true)
        })
        .with_placebo(|m| signedness::cast(m, Casts::RoundTrip, |_, _| true)),
        cure("min-max-signedness", "a min or max of the other signedness", |m| {
            signedness::cast(m, Casts::Matching, is_min_or_max)
        }),
        cure("sum-signedness", "a sum or a bitwise or of mixed signedness", |m| {
            signedness::cast(m, Casts::Matching, keeps_operand_beside_zero)
        }),
        cure("wide-switch", "a switch on 64 bits", switches::wide_selector),
        cure("default-fall-through", "a fall-through at a default", switches::default_in_a_chain),
        cure("default-literal", "a literal of the default", |m| {
            m.rewrite(switches::default_literal)
        }),
        cure("empty-case", "an empty case that falls through", switches::empty_case),
        cure("continue-operands", "a body's value in a continue construct", continuing::spill),
        cure("phi-in-loop", "a one-input phi in a loop", |m| m.rewrite(operations::phi_in_loop)),
        cure("phi-after-loop", "a one-input phi after a loop", |m| {
            m.rewrite(operations::phi_after_loop)
        }),
        cure("signed-modulo", "OpSMod", |m| m.rewrite(operations::signed_modulo)),
        cure("outer-product", "OpOuterProduct", |m| m.rewrite(operations::outer_product)),
        cure("wide-shift", "a shift amount that is not 32 bits", |m| {
            m.rewrite(operations::wide_shift)
        }),
        cure("wide-lane-index", "a 64-bit lane index", |m| m.rewrite(operations::wide_lane_index)),
        cure("wide-increment", "a 64-bit atomic increment", |m| {
            m.rewrite(operations::wide_increment)
        }),
        cure("atomic-operand", "an atomic's operand from another block", |m| {
            m.rewrite(operations::atomic_operand)
        }),
        cure("alignment", "an Aligned access", |m| m.rewrite(operations::alignment)),
        cure("unroll-hint", "an Unroll hint", |m| m.rewrite(operations::unroll_hint)),
        cure("constant-in-vector", "a constant vector in a vector", |m| {
            m.rewrite(constants::constant_in_vector)
        }),
        cure("null-lanes", "a vector with a null lane", |m| m.rewrite(constants::null_lanes)),
        cure("partial-operation", "constants that may have no result", |m| {
            m.rewrite(constants::partial_operation)
        }),
        cure("fetch-offset", "a fetch with an offset", |m| m.rewrite(images::fetch_offset)),
        cure("array-layer", "a sampled layer to round", |m| m.rewrite(images::array_layer)),
        cure("huge-level", "a huge level of detail", |m| {
            m.rewrite(|site| images::clamp_level(site, images::PAST_ALL_LEVELS))
        })
        .with_placebo(|m| m.rewrite(|site| images::clamp_level(site, f32::MAX))),
        cure("workgroup-size", "an overridden LocalSize", declarations::workgroup_size),
        cure("float-controls", "only FloatControls2", declarations::only_new_float_controls),
        cure("local-undef", "an OpUndef in a function", declarations::local_undef),
        cure("flat-output", "an integer output that is not Flat", declarations::flat_output),
        cure("shared-entry", "a function with two entry points", declarations::shared_entry),
    ];

    const fn with_placebo(self, placebo: Rewrite) -> Self {
        Self { placebo: Some(placebo), ..self }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|cure| cure.name == name)
    }

    /// The same case without the trigger: valid, with the same results. `None` if it has no trigger.
    pub fn apply(&self, case: &Case) -> Option<Case> {
        rewritten(case, self.rewrite)
    }

    /// The case after each of these cures that applies to it, in turn; `None` if none does.
    pub fn apply_all<'c>(cures: impl IntoIterator<Item = &'c Self>, case: &Case) -> Option<Case> {
        let (mut cures, mut cured) = (cures.into_iter().peekable(), None);
        // The module is read again only once a cure has changed it.
        while cures.peek().is_some() {
            let next = |original: &Original| cures.find_map(|cure| (cure.rewrite)(original));
            let Some(next) = rewritten(cured.as_ref().unwrap_or(case), next) else { break };
            cured = Some(next);
        }
        cured
    }

    /// Those of `cures` whose trigger the case holds.
    pub fn applicable<'c>(mut cures: Vec<&'c Self>, case: &Case) -> Vec<&'c Self> {
        let Ok(module) = case.module() else { return Vec::new() };
        let original = Original::new(&module, &case.inputs.specialisation);
        cures.retain(|cure| (cure.rewrite)(&original).is_some());
        cures
    }

    /// A change as like the cure as can be that keeps the trigger, to tell whether any change at
    /// all hides a failure. `None` if there is no such change, or no trigger.
    pub fn placebo(&self, case: &Case) -> Option<Case> {
        rewritten(case, self.placebo?)
    }
}

fn rewritten(case: &Case, rewrite: impl FnOnce(&Original) -> Option<Module>) -> Option<Case> {
    let module = case.module().ok()?;
    let words = rewrite(&Original::new(&module, &case.inputs.specialisation))?.encode();
    Some(Case { words, ..case.clone() })
}
