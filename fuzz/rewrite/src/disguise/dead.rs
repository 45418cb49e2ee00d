//! Blocks and exits that the inputs keep from ever running.

use super::draft::Draft;
use super::survey::{Survey, plain_type};
use super::values::{operands, set_operand};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{ExecutionModel, Op, Word};
use spvhunt_spirv::{At, InstructionExt};

impl Draft {
    /// Writes a dead block around what `fill` computes, and lets that word spoil a variable, an
    /// operand of the instruction at `at`, or both. The code is open, and is closed afterwards.
    pub(super) fn close_with_dead_block(
        &mut self,
        survey: &Survey,
        at: At,
        fill: impl FnOnce(&mut Self) -> Option<Word>,
    ) -> Option<()> {
        let [dead, merge] = self.labels();
        self.opaque_branch(merge, dead, Some(merge));
        let header = self.label();
        self.begin(dead);
        let word = fill(self)?;
        let has_stored = self.spoil(survey, at, word).is_some();
        let operand = self.pick(operands(survey, at), |operand| operand.value);
        let operand = operand.filter(|_| self.random.bool() || !has_stored);
        let spoilt = operand.map(|operand| (operand, self.spread(word, operand.plain)));
        let end = self.label();
        self.statement(Op::Branch, &[merge]);
        self.begin(merge);
        if let Some((operand, spoilt)) = spoilt {
            let phi = self.emit(Op::Phi, operand.plain, &[operand.value, header, spoilt, end]);
            set_operand(self, at, operand, phi);
        }
        self.dead.push(dead);
        self.close(at);
        Some(())
    }
}

pub(super) fn block(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    draft.open(at);
    draft.close_with_dead_block(survey, at, |draft| {
        let (word, depth) = (draft.borrow_word(survey, at), draft.random.u32(..3));
        Some(draft.compute(at.function, word, depth))
    })
}

pub(super) fn follows_store(survey: &Survey, at: At) -> bool {
    let previous = at.index.checked_sub(1).map(|index| survey.at(at.with_index(index)));
    previous.is_some_and(|each| each.op() == Op::Store) && survey.can_split(at)
}

/// A dead block that would undo the store before it, where a later one is least likely to hide that.
pub(super) fn store(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    let mut store = survey.at(at.with_index(at.index - 1)).clone();
    let plain = survey.plain(store.id_at(1)?)?;
    draft.open(at);
    let word = draft.any_opaque();
    store.operands[1] = Operand::IdRef(draft.spread(word, plain));
    let [dead, merge] = draft.labels();
    draft.opaque_branch(merge, dead, Some(merge));
    draft.begin(dead);
    draft.current().push(store);
    draft.statement(Op::Branch, &[merge]);
    draft.begin(merge);
    draft.dead.push(dead);
    draft.close(at);
    Some(())
}

pub(super) fn is_dead(survey: &Survey, at: At) -> bool {
    let flow = survey.definitions.flow(at.function);
    let mut dead = survey.before.dead.iter().filter_map(|&label| flow.block(label));
    dead.any(|block| flow.dominates(block, at.block)) && survey.can_split(at)
}

/// More generated code, in a block that is dead already.
pub(super) fn fill(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    draft.open(at);
    let word = draft.borrow_word(survey, at);
    let word = draft.compute(at.function, word, 3);
    draft.spoil(survey, at, word)?;
    draft.close(at);
    Some(())
}

/// A dead block that `leave` ends.
fn exit(
    draft: &mut Draft,
    survey: &Survey,
    at: At,
    leave: impl FnOnce(&mut Draft) -> Option<()>,
) -> Option<()> {
    draft.open(at);
    let [dead, merge] = draft.labels();
    draft.opaque_branch(merge, dead, Some(merge));
    draft.begin(dead);
    if draft.random.bool() {
        let word = draft.borrow_word(survey, at);
        // The exit itself shows if the block runs, so a store is a bonus.
        let _ = draft.spoil(survey, at, word);
    }
    leave(draft)?;
    draft.begin(merge);
    draft.dead.push(dead);
    draft.close(at);
    Some(())
}

/// A dead edge to a block, straight from a conditional branch or from a block of its own.
fn jump(draft: &mut Draft, survey: &Survey, at: At, block: usize) -> Option<()> {
    let (target, mut from) = (survey.label(at.function, block), 0);
    if draft.random.bool() {
        draft.open(at);
        let [rest] = draft.labels();
        draft.opaque_branch(rest, target, None);
        from = draft.label();
        draft.begin(rest);
        draft.close(at);
    } else {
        exit(draft, survey, at, |draft| {
            from = draft.label();
            draft.statement(Op::Branch, &[target]);
            Some(())
        })?;
    }
    draft.add_edge(at.function, from, target)?;
    draft.keeps_dominance(at.function).then_some(())
}

/// The merge block and the continue target of the innermost loop, if `at` is in its body.
fn loop_exits(survey: &Survey, at: At) -> Option<(usize, usize)> {
    let inner = survey.loops_around(at).last()?;
    let is_in_body = survey.structure(at.function).is_in_body(inner, at.block);
    (is_in_body && inner.header != inner.continue_target)
        .then_some((inner.merge, inner.continue_target))
}

/// The merge block of the innermost loop or switch.
fn break_target(survey: &Survey, at: At) -> Option<usize> {
    let structure = survey.structure(at.function);
    let flow = &structure.flow;
    let switch = structure.switches.iter().rev().find_map(|(&header, switch)| {
        let merge = flow.block(switch.merge)?;
        let is_inside = flow.dominates(header, at.block) && !flow.dominates(merge, at.block);
        (is_inside && header != at.block).then_some((header, merge))
    });
    match (switch, survey.loops_around(at).last()) {
        (Some((_, merge)), None) => Some(merge),
        (Some((header, merge)), Some(inner)) if flow.dominates(inner.header, header) => Some(merge),
        _ => loop_exits(survey, at).map(|exits| exits.0),
    }
}

/// A block that never ran may use values that are not available on the new edge.
fn can_jump(survey: &Survey, at: At, target: Option<usize>) -> bool {
    target.is_some_and(|block| survey.definitions.flow(at.function).is_reachable(block))
        && survey.can_split(at)
}

pub(super) fn can_break(survey: &Survey, at: At) -> bool {
    can_jump(survey, at, break_target(survey, at))
}

pub(super) fn break_out(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    jump(draft, survey, at, break_target(survey, at)?)
}

pub(super) fn can_continue(survey: &Survey, at: At) -> bool {
    can_jump(survey, at, loop_exits(survey, at).map(|exits| exits.1))
}

pub(super) fn continue_loop(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    jump(draft, survey, at, loop_exits(survey, at)?.1)
}

/// GLSL allows no barrier after a return, so a translation could not keep one there.
pub(super) fn can_return(survey: &Survey, at: At) -> bool {
    let controls = survey.stages[at.function].contains(&ExecutionModel::TessellationControl);
    let is_fragment = survey.stages[at.function] == [ExecutionModel::Fragment];
    let interlocks = || survey.module.body().any(|it| it.1.op() == Op::BeginInvocationInterlockEXT);
    (survey.is_solitary_function(at.function) || !(controls || is_fragment && interlocks()))
        && !survey.is_in_continue(at)
        && survey.can_split(at)
}

pub(super) fn return_early(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    let ty = survey.module.functions[at.function].def.as_ref()?.result_type?;
    exit(draft, survey, at, |draft| {
        if survey.definition(ty)?.op() == Op::TypeVoid {
            draft.statement(Op::Return, &[]);
        } else {
            let word = draft.borrow_word(survey, at);
            let value = draft.spread(word, plain_type(survey.module, ty)?);
            draft.statement(Op::ReturnValue, &[value]);
        }
        Some(())
    })
}

pub(super) fn can_kill(survey: &Survey, at: At) -> bool {
    survey.stages[at.function] == [ExecutionModel::Fragment] && can_return(survey, at)
}

pub(super) fn kill(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    let op = if survey.module.version() >= (1, 6) { Op::TerminateInvocation } else { Op::Kill };
    exit(draft, survey, at, |draft| {
        draft.statement(op, &[]);
        Some(())
    })
}
