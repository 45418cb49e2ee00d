//! Cutting parts out of composite types, and out of everything that builds or indexes them.

use crate::base::Base;
use crate::draft::{Draft, erase};
use rustc_hash::FxHashMap;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Decoration, Op, StorageClass, Word};
use spvhunt_spirv::{At, InstructionExt, id_operands, instruction};

#[derive(Clone)]
pub(super) enum Cut {
    /// The parts that stay, in order.
    Keep(Vec<u32>),
    /// The type becomes this part of it.
    Unwrap(u32),
}

type Cuts = FxHashMap<Word, Cut>;

/// What becomes of an instruction.
enum Change {
    Stays,
    Becomes(Op, Vec<Operand>),
    Equals(Word),
    Goes,
}

/// What becomes of one index into a type.
enum Step {
    Same,
    To(u32),
    Skipped,
    Lost,
}

pub(super) fn reshape(draft: &mut Draft, cuts: &Cuts) -> Option<()> {
    let base = draft.base;
    draft.needs_deduplication = true;
    for (id, _) in base.globals() {
        if let Some(cut) = cuts.get(&id) {
            cut_type(draft, id, cut)?;
        }
    }
    let globals = base.globals().map(|(_, global)| (None, global));
    for (at, old) in globals.chain(base.body().map(|(at, each)| (Some(at), each))) {
        let Some(id) = old.result_id else { continue };
        match change_of(draft, cuts, old).unwrap_or(Change::Stays) {
            Change::Stays => {}
            Change::Becomes(op, operands) => {
                *slot(draft, at, id)? = instruction(op, old.result_type, Some(id), operands)
            }
            Change::Equals(other) => draft.replace(id, other),
            Change::Goes => draft.delete(id),
        }
    }
    Some(())
}

fn slot<'d>(draft: &'d mut Draft, at: Option<At>, id: Word) -> Option<&'d mut Instruction> {
    match at {
        Some(at) => Some(draft.at(at)),
        None => draft.global(id),
    }
}

fn cut_type(draft: &mut Draft, ty: Word, cut: &Cut) -> Option<()> {
    let base = draft.base;
    let old = base.definition(ty)?;
    let kept = match cut {
        Cut::Keep(kept) => kept,
        &Cut::Unwrap(part) => {
            move_decorations(draft, ty, part);
            draft.replace(ty, base.part(ty, part)?);
            return Some(());
        }
    };
    let count = kept.len() as u32;
    draft.global(ty)?.operands = match old.op() {
        Op::TypeStruct => pick(&old.operands, kept)?,
        Op::TypeArray => id_operands([
            old.id_at(0)?,
            draft.constant(base.type_of(old.id_at(1)?)?, &[count.into()])?,
        ]),
        _ => vec![old.operands.first()?.clone(), Operand::LiteralBit32(count)],
    };
    let module = &mut *draft.module;
    for mention in module.annotations.iter_mut().chain(&mut module.debug_names) {
        if let Some(member) = member_named(mention, ty) {
            match kept.iter().position(|&each| each == member) {
                Some(new) => mention.operands[1] = Operand::LiteralBit32(new as u32),
                None => erase(mention),
            }
        }
    }
    Some(())
}

fn member_named(mention: &Instruction, ty: Word) -> Option<u32> {
    let names_member =
        matches!(mention.op(), Op::MemberDecorate | Op::MemberDecorateString | Op::MemberName);
    mention.literal_at(1).filter(|_| names_member && mention.id_at(0) == Some(ty))
}

/// An interface block's member passes its decorations to the variable, and a matrix loses its own.
fn move_decorations(draft: &mut Draft, ty: Word, part: u32) {
    use Decoration::{ColMajor, MatrixStride, RowMajor};
    let base = draft.base;
    let is_varying = |&(id, global): &(Word, &Instruction)| match (global.op(), base.target(id)) {
        (Op::Variable, Some((StorageClass::Input | StorageClass::Output, to))) => {
            base.innermost_element(to) == ty
        }
        _ => false,
    };
    for (index, old) in base.module.annotations.iter().enumerate() {
        if member_named(old, ty) == Some(part) {
            for (variable, _) in base.globals().filter(is_varying) {
                let operands = [&[Operand::IdRef(variable)], &old.operands[2..]].concat();
                draft.module.annotations.push(instruction(Op::Decorate, None, None, operands));
            }
        }
        if let [
            Operand::IdRef(owner),
            Operand::LiteralBit32(member),
            Operand::Decoration(RowMajor | ColMajor | MatrixStride),
            ..,
        ] = old.operands[..]
            && base.op_of(ty) == Some(Op::TypeMatrix)
            && base.part(owner, member).is_some_and(|member| base.innermost_element(member) == ty)
        {
            erase(&mut draft.module.annotations[index]);
        }
    }
}

fn pick(operands: &[Operand], kept: &[u32]) -> Option<Vec<Operand>> {
    kept.iter().map(|&index| operands.get(index as usize).cloned()).collect()
}

fn change_of(draft: &mut Draft, cuts: &Cuts, old: &Instruction) -> Option<Change> {
    let base = draft.base;
    let first = old.id_at(0)?;
    let cut_of = |value| cuts.get(&base.type_of(value)?);
    let is_unwrapped = |value| matches!(cut_of(value), Some(Cut::Unwrap(_)));
    Some(match old.op() {
        Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct => {
            let is_part_by_part = base.part_count(old.result_type?)? as usize == old.operands.len();
            match cut_of(old.result_id?)? {
                Cut::Keep(kept) if is_part_by_part => {
                    Change::Becomes(old.op(), pick(&old.operands, kept)?)
                }
                &Cut::Unwrap(part) if is_part_by_part => Change::Equals(old.id_at(part as usize)?),
                Cut::Unwrap(_) => Change::Equals(first),
                Cut::Keep(_) => Change::Goes,
            }
        }
        Op::AccessChain | Op::InBoundsAccessChain => {
            reindex(draft, cuts, old, base.target(first)?.1, 1)?
        }
        Op::ArrayLength => reindex(draft, cuts, old, base.target(first)?.1, 1)?,
        Op::CompositeExtract => reindex(draft, cuts, old, base.type_of(first)?, 1)?,
        Op::CompositeInsert => match reindex(draft, cuts, old, old.result_type?, 2)? {
            Change::Goes => Change::Equals(old.id_at(1)?),
            other => other,
        },
        Op::VectorShuffle => shuffle(base, cuts, old)?,
        _ if !is_unwrapped(first) => Change::Stays,
        Op::VectorExtractDynamic | Op::Any | Op::All => Change::Equals(first),
        Op::VectorInsertDynamic => Change::Equals(old.id_at(1)?),
        Op::VectorTimesScalar | Op::Dot => Change::Becomes(Op::FMul, old.operands.clone()),
        Op::MatrixTimesScalar => Change::Becomes(Op::VectorTimesScalar, old.operands.clone()),
        _ => Change::Stays,
    })
}

/// Follows the indices from operand `start` on into `ty`.
fn reindex(
    draft: &mut Draft,
    cuts: &Cuts,
    old: &Instruction,
    mut ty: Word,
    start: usize,
) -> Option<Change> {
    let base = draft.base;
    let mut operands = old.operands.get(..start)?.to_vec();
    for at in start..old.operands.len() {
        let index = old.literal_at(at).or_else(|| base.integer(old.id_at(at)?));
        match (step(base, cuts, ty, index), old.id_at(at)) {
            (Step::Same, _) => operands.push(old.operands[at].clone()),
            (Step::To(new), None) => operands.push(Operand::LiteralBit32(new)),
            (Step::To(new), Some(id)) => {
                operands.push(Operand::IdRef(draft.constant(base.type_of(id)?, &[new.into()])?))
            }
            (Step::Skipped, _) => {}
            (Step::Lost, _) => return Some(Change::Goes),
        }
        ty = base.part(ty, index.unwrap_or(0))?;
    }
    Some(match operands.len() {
        _ if operands == old.operands => Change::Stays,
        count if count == start => Change::Equals(old.id_at(0)?),
        _ => Change::Becomes(old.op(), operands),
    })
}

/// Only a struct's members differ in type, so in any other type another part can stand in.
fn step(base: &Base, cuts: &Cuts, ty: Word, index: Option<u32>) -> Step {
    let is_struct = base.op_of(ty) == Some(Op::TypeStruct);
    match (cuts.get(&ty), index) {
        (Some(&Cut::Unwrap(part)), _) if is_struct && index != Some(part) => Step::Lost,
        (Some(Cut::Unwrap(_)), _) => Step::Skipped,
        (Some(Cut::Keep(kept)), Some(index)) => match kept.iter().position(|&each| each == index) {
            Some(new) if new as u32 == index => Step::Same,
            Some(new) => Step::To(new as u32),
            None if is_struct => Step::Lost,
            None => Step::To(0),
        },
        _ => Step::Same,
    }
}

fn shuffle(base: &Base, cuts: &Cuts, old: &Instruction) -> Option<Change> {
    let sources = [old.id_at(0)?, old.id_at(1)?];
    let new_width = |value| {
        let ty = base.type_of(value)?;
        match cuts.get(&ty) {
            Some(Cut::Keep(kept)) => Some(kept.len() as u32),
            Some(Cut::Unwrap(_)) => Some(1),
            None => base.part_count(ty),
        }
    };
    let widths = [new_width(sources[0])?, new_width(sources[1])?];
    let old_width = base.part_count(base.type_of(sources[0])?)?;
    let lanes = match cuts.get(&old.result_type?) {
        Some(Cut::Keep(kept)) => kept.clone(),
        Some(&Cut::Unwrap(lane)) => vec![lane],
        None => (0..old.operands.len() as u32 - 2).collect(),
    };
    let source_and_lane = |&lane: &u32| {
        let selector = old.literal_at(2 + lane as usize)?;
        let source = usize::from(selector >= old_width);
        Some((source, (selector - source as u32 * old_width).checked_rem(widths[source])?))
    };
    let picks: Vec<(usize, u32)> = lanes.iter().map(source_and_lane).collect::<Option<_>>()?;
    Some(match picks[..] {
        [(source, _)] if widths[source] == 1 => Change::Equals(sources[source]),
        [(source, lane)] => Change::Becomes(
            Op::CompositeExtract,
            vec![Operand::IdRef(sources[source]), lane.into()],
        ),
        _ if widths == [1, 1] => Change::Becomes(
            Op::CompositeConstruct,
            id_operands(picks.iter().map(|pick| sources[pick.0])),
        ),
        _ => {
            let selectors =
                picks.iter().map(|&(source, lane)| Operand::from(source as u32 * widths[0] + lane));
            Change::Becomes(
                Op::VectorShuffle,
                id_operands(sources).into_iter().chain(selectors).collect(),
            )
        }
    })
}
