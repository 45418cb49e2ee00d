//! Mutations that reshape control flow and keep what runs.

use super::mutant::Mutant;
use rustc_hash::FxHashSet;
use spvhunt_case::ScalarType;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{LoopControl, Op, SelectionControl, Word};
use spvhunt_spirv::{
    At, InstructionExt, is_terminator, merge_instruction, new_block, statement, substitute,
};

const LONGEST_RUN: usize = 12;

pub(super) fn split_block(mutant: &mut Mutant) -> Option<()> {
    let at = mutant.pick(|_, each| is_movable(each))?;
    split(mutant, at).map(drop)
}

/// Starts a new block at `at`, and answers its label.
pub(super) fn split(mutant: &mut Mutant, at: At) -> Option<Word> {
    can_split(mutant, at).then(|| mutant.module.split_block(at))?
}

fn can_split(mutant: &Mutant, at: At) -> bool {
    let globals = &mutant.module.types_global_values;
    let block = &mutant.module.functions[at.function].blocks[at.block];
    let (head, rest) = block.instructions.split_at(at.index);
    let types = |ops: &[Op]| -> FxHashSet<Word> {
        globals.iter().filter(|ty| ops.contains(&ty.op())).filter_map(|ty| ty.result_id).collect()
    };
    // An image or sampler must be used in the block that makes it.
    let handle_types = types(&[Op::TypeImage, Op::TypeSampler, Op::TypeSampledImage]);
    let handles =
        head.iter().filter(|each| each.result_type.is_some_and(|ty| handle_types.contains(&ty)));
    let handles: FxHashSet<Word> = handles.filter_map(|each| each.result_id).collect();
    // Debug information has rules of its own on where it stands.
    let void = types(&[Op::TypeVoid]);
    let is_debug = |each: &Instruction| {
        each.op() == Op::ExtInst && each.result_type.is_some_and(|ty| void.contains(&ty))
    };
    let is_fixed = |each: &Instruction| {
        matches!(each.op(), Op::Phi | Op::Variable) || at.block == 0 && is_debug(each)
    };
    merge_instruction(block).is_none_or(|merge| merge.op() != Op::LoopMerge)
        && head.last().is_none_or(|last| last.op() != Op::SelectionMerge)
        && !rest.iter().any(|each| is_fixed(each) || each.ids().any(|id| handles.contains(&id)))
}

fn is_movable(instruction: &Instruction) -> bool {
    let op = instruction.op();
    !is_terminator(op) && !matches!(op, Op::Phi | Op::Variable | Op::SelectionMerge | Op::LoopMerge)
}

/// A run of instructions in a block of its own, between the two halves of its old block.
struct Run {
    before: At,
    before_label: Word,
    body: Word,
    after: Word,
}

fn cut_out_run(mutant: &mut Mutant, suits: fn(&Mutant, &Instruction) -> bool) -> Option<Run> {
    let start = mutant.pick(|mutant, each| is_movable(each) && suits(mutant, each))?;
    let most = mutant.random.usize(1..=LONGEST_RUN);
    let rest =
        &mutant.module.functions[start.function].blocks[start.block].instructions[start.index..];
    let length =
        rest.iter().take(most).take_while(|each| is_movable(each) && suits(mutant, each)).count();
    can_split(mutant, start).then_some(())?;
    let after = split(mutant, At { index: start.index + length, ..start })?;
    let body = split(mutant, start)?;
    Some(Run { before: start, before_label: mutant.block(start).label_id()?, body, after })
}

fn selection_merge(label: Word) -> Instruction {
    let mut merge = statement(Op::SelectionMerge, [label]);
    merge.operands.push(SelectionControl::NONE.into());
    merge
}

/// The condition is always true, though a compiler must reason to see it.
pub(super) fn wrap_in_selection(mutant: &mut Mutant) -> Option<()> {
    let run = cut_out_run(mutant, |mutant, each| {
        each.result_id.is_none_or(|id| mutant.plain(id).is_some())
    })?;
    mutant.reindex();
    let boolean = mutant.scalar_type(ScalarType::Bool);
    let mut header = Vec::new();
    let integer = mutant.pick_value(run.before, |plain| {
        plain.lanes == 1 && matches!(plain.scalar, ScalarType::Sint(_) | ScalarType::Uint(_))
    });
    let condition = match integer.and_then(|id| Some((id, mutant.plain(id)?))) {
        Some((integer, plain)) => {
            let (zero, one) = (mutant.constant(plain, 0), mutant.constant(plain, 1));
            let odd = mutant.module.emit(&mut header, Op::BitwiseOr, plain.ty, &[integer, one]);
            mutant.module.emit(&mut header, Op::INotEqual, boolean.ty, &[odd, zero])
        }
        None => mutant.constant(boolean, 1),
    };
    header.push(selection_merge(run.after));
    header.push(statement(Op::BranchConditional, [condition, run.body, run.after]));
    mutant.block(run.before).instructions.splice(run.before.index.., header);

    let body = run.before.block + 1;
    let instructions = &mutant.block(At { block: body, ..run.before }).instructions;
    let results: Vec<Word> = instructions.iter().filter_map(|each| each.result_id).collect();
    let mut phis = Vec::new();
    for result in results {
        let plain = mutant.plain(result)?;
        let zero = mutant.constant(plain, 0);
        let phi = mutant.module.emit(
            &mut phis,
            Op::Phi,
            plain.ty,
            &[result, run.body, zero, run.before_label],
        );
        let blocks = mutant.module.functions[run.before.function].blocks.iter_mut().enumerate();
        let others = blocks.filter(|(index, _)| *index != body);
        substitute(others.flat_map(|(_, block)| &mut block.instructions), result, phi);
    }
    mutant.module.insert(At { block: body + 1, index: 0, ..run.before }, phis);
    Some(())
}

pub(super) fn wrap_in_switch(mutant: &mut Mutant) -> Option<()> {
    let run = cut_out_run(mutant, |_, _| true)?;
    let word = mutant.scalar_type(ScalarType::Uint(32));
    let switch = statement(Op::Switch, [mutant.constant(word, 0), run.body]);
    mutant
        .block(run.before)
        .instructions
        .splice(run.before.index.., [selection_merge(run.after), switch]);
    Some(())
}

/// A counted loop of one trip. It leaves from the run itself, whose results thus stay in scope.
pub(super) fn wrap_in_loop(mutant: &mut Mutant) -> Option<()> {
    let run = cut_out_run(mutant, |_, _| true)?;
    let (word, boolean) =
        (mutant.scalar_type(ScalarType::Uint(32)), mutant.scalar_type(ScalarType::Bool));
    let (zero, one) = (mutant.constant(word, 0), mutant.constant(word, 1));
    let (header_label, latch) = (mutant.module.fresh_id(), mutant.module.fresh_id());
    *mutant.at(run.before) = statement(Op::Branch, [header_label]);

    let (mut header, mut test) = (Vec::new(), Vec::new());
    let trip = mutant.module.emit(&mut header, Op::Phi, word.ty, &[zero, run.before_label]);
    let next = mutant.module.emit(&mut test, Op::IAdd, word.ty, &[trip, one]);
    header[0].operands.extend([Operand::IdRef(next), Operand::IdRef(latch)]);
    let mut merge = statement(Op::LoopMerge, [run.after, latch]);
    merge.operands.push(LoopControl::NONE.into());
    header.extend([merge, statement(Op::Branch, [run.body])]);
    let repeats = mutant.module.emit(&mut test, Op::ULessThan, boolean.ty, &[next, one]);
    test.push(statement(Op::BranchConditional, [repeats, latch, run.after]));

    let blocks = &mut mutant.module.functions[run.before.function].blocks;
    let body = run.before.block + 1;
    blocks[body].instructions.pop();
    blocks[body].instructions.extend(test);
    blocks.insert(body + 1, new_block(latch, vec![statement(Op::Branch, [header_label])]));
    blocks.insert(body, new_block(header_label, header));
    Some(())
}

pub(super) fn invert_branch(mutant: &mut Mutant) -> Option<()> {
    let at = mutant.pick(|_, each| each.op() == Op::BranchConditional)?;
    let condition = mutant.at(at).id_at(0)?;
    let mut code = Vec::new();
    let inverse =
        mutant.module.emit(&mut code, Op::LogicalNot, mutant.type_of(condition)?, &[condition]);
    let operands = &mut mutant.at(at).operands;
    operands[0] = Operand::IdRef(inverse);
    // The targets, and their weights if any.
    operands[1..].chunks_mut(2).for_each(<[_]>::reverse);
    let index = at.index - usize::from(merge_instruction(mutant.block(at)).is_some());
    mutant.module.insert(At { index, ..at }, code);
    Some(())
}
