//! Every transformation. A new one is a precondition, an effect and a row here.

use super::draft::Draft;
use super::survey::Survey;
use super::{dead, donate, filler, flatten, inline, outline, permute, returns, values, wrap};
use spvhunt_case::Feature::{self, *};
use spvhunt_spirv::At;

type Precondition = fn(&Survey, At) -> bool;
/// Edits a copy of the surveyed module, which is thrown away if it answers `None`.
type Effect = fn(&mut Draft, &Survey, At) -> Option<()>;

pub(super) struct Transformation {
    /// As records and reports give it.
    pub(super) name: &'static str,
    /// The features that it always brings in.
    pub(super) needs: &'static [Feature],
    pub(super) precondition: Precondition,
    pub(super) effect: Effect,
    pub(super) takes_donor: bool,
}

const fn row(
    name: &'static str,
    needs: &'static [Feature],
    precondition: Precondition,
    effect: Effect,
) -> Transformation {
    Transformation { name, needs, precondition, effect, takes_donor: false }
}

const CAN_SPLIT: Precondition = |survey, at| survey.can_split(at);
const IS_MOVABLE: Precondition = |survey, at| survey.can_split(at) && survey.is_movable(at);

pub(super) const TRANSFORMATIONS: &[Transformation] = &[
    row("dead-block", &[Selections], CAN_SPLIT, dead::block),
    row("dead-store", &[Selections], dead::follows_store, dead::store),
    row("dead-break", &[Selections, EarlyExits], dead::can_break, dead::break_out),
    row("dead-continue", &[Selections, EarlyExits], dead::can_continue, dead::continue_loop),
    row("dead-return", &[Selections, EarlyReturns], dead::can_return, dead::return_early),
    row("dead-kill", &[Selections, Kill], dead::can_kill, dead::kill),
    row("dead-code", &[], dead::is_dead, dead::fill),
    Transformation {
        takes_donor: true,
        ..row("donated-code", &[Selections, Calls, PrivateVariables], CAN_SPLIT, donate::call)
    },
    row("live-code", &[Selections], CAN_SPLIT, filler::live_code),
    row("hidden-constant", &[], values::has_constant, values::hide_constant),
    row("constant-branch", &[Selections], values::has_constant, values::constant_branch),
    row("constant-loop", &[Loops], values::has_word_constant, values::constant_loop),
    row("equal-value", &[], values::has_equal, values::swap_equal),
    row("identity", &[], values::has_operand, values::through_identity),
    row("through-memory", &[LocalVariables], values::has_operand, values::through_memory),
    row("through-composite", &[], values::has_operand, values::through_composite),
    row("through-phi", &[], values::has_operand, values::through_phi),
    row("wrap-in-selection", &[Selections], IS_MOVABLE, wrap::in_selection),
    row("wrap-in-switch", &[Switch], IS_MOVABLE, wrap::in_switch),
    row("wrap-in-loop", &[Loops, EarlyExits], IS_MOVABLE, wrap::in_loop),
    row("duplicate-region", &[Selections], IS_MOVABLE, wrap::duplicate),
    row("outline", &[Calls], IS_MOVABLE, outline::region),
    row("inline", &[], inline::is_call, inline::call),
    row("flatten", &[], flatten::is_flat_enough, flatten::branch),
    row("merge-returns", &[Loops, EarlyExits, LocalVariables], returns::is_early, returns::merge),
    row("invert-branch", &[], permute::is_branch, permute::invert_branch),
    row("permute-blocks", &[], permute::is_branch, permute::blocks),
    row("permute-phis", &[], permute::is_phi, permute::phis),
    row("permute-parameters", &[], permute::has_parameters, permute::parameters),
];
