//! Which composite types to cut down, and how far. `reshape` does the cutting.

use super::reshape::{Cut, reshape};
use super::{Edit, FEW_INSTRUCTIONS, edit};
use crate::base::Base;
use rustc_hash::{FxHashMap, FxHashSet};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::spirv::{Op, Word};

/// First the members that nothing names, in all structs and then in each; then member by member.
pub(super) fn remove_members(base: &Base) -> Vec<Edit> {
    let named = named_members(base);
    let structs: Vec<_> =
        composites(base).filter(|&(_, op, count)| op == Op::TypeStruct && count > 1).collect();
    let to_named = |&(ty, _, count): &(Word, Op, u32)| {
        let kept: Vec<u32> = (0..count).filter(|&member| named.contains(&(ty, member))).collect();
        (ty, Cut::Keep(if kept.is_empty() { vec![0] } else { kept }))
    };
    let mut edits = vec![cut(structs.iter().map(to_named))];
    edits.extend(structs.iter().map(|each| cut([to_named(each)])));
    for &(ty, _, count) in structs.iter().filter(|_| base.size.instructions <= FEW_INSTRUCTIONS) {
        // Linked stages may declare one block as two types.
        let twins: Vec<_> =
            structs.iter().filter(|other| other.2 == count).map(|other| other.0).collect();
        for member in (0..count).rev() {
            let others = Cut::Keep((0..count).filter(|&other| other != member).collect());
            edits.push(cut([(ty, others.clone())]));
            if twins.len() > 1 {
                edits.push(cut(twins.iter().map(|&twin| (twin, others.clone()))));
            }
        }
    }
    edits
}

/// A composite to one of its parts. Vectors of one width go together, as they meet in operations.
pub(super) fn unwrap(base: &Base) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (lanes, vectors) in vectors_by_width(base) {
        edits.extend((0..lanes).map(|lane| cut(vectors.iter().map(|&ty| (ty, Cut::Unwrap(lane))))));
    }
    for (ty, op, count) in composites(base) {
        let parts = if op == Op::TypeStruct { count.min(8) } else { 1 };
        edits.extend((0..parts).map(|part| cut([(ty, Cut::Unwrap(part))])));
    }
    edits
}

/// Arrays, vectors and matrices to fewer parts.
pub(super) fn shorten(base: &Base) -> Vec<Edit> {
    let first = |count| Cut::Keep((0..count).collect());
    let mut edits = Vec::new();
    for (lanes, vectors) in vectors_by_width(base) {
        edits.extend((2..lanes).map(|count| cut(vectors.iter().map(|&ty| (ty, first(count))))));
    }
    for (ty, _, count) in composites(base).filter(|&(_, op, _)| op != Op::TypeStruct) {
        let shorter =
            [1, 2, (count / 2).min(64)].into_iter().filter(|&new| (1..count).contains(&new));
        edits.extend(shorter.map(|new| cut([(ty, first(new))])));
    }
    edits
}

fn cut(cuts: impl IntoIterator<Item = (Word, Cut)>) -> Edit {
    let cuts: FxHashMap<_, _> = cuts.into_iter().collect();
    edit(move |draft| reshape(draft, &cuts))
}

/// Each composite type with its number of parts, which is 0 for a runtime array.
fn composites(base: &Base) -> impl Iterator<Item = (Word, Op, u32)> {
    base.globals().filter_map(|(id, ty)| {
        base.part(id, 0).map(|_| (id, ty.op(), base.part_count(id).unwrap_or(0)))
    })
}

fn vectors_by_width(base: &Base) -> impl Iterator<Item = (u32, Vec<Word>)> {
    let of_width = |lanes| {
        let vectors =
            composites(base).filter(|&(_, op, count)| op == Op::TypeVector && count == lanes);
        (lanes, vectors.map(|(ty, ..)| ty).collect::<Vec<_>>())
    };
    (2..=4).rev().map(of_width).filter(|(_, vectors)| !vectors.is_empty())
}

/// The parts of types that an access chain or an extraction passes through.
fn named_members(base: &Base) -> FxHashSet<(Word, u32)> {
    let mut named = FxHashSet::default();
    for (_, user) in base.body() {
        let whole = user.id_at(0);
        let (mut ty, indices): (_, Vec<u32>) = match user.op() {
            Op::AccessChain | Op::InBoundsAccessChain => {
                let indices = user.ids().skip(1).map(|id| base.integer(id).unwrap_or(0));
                (whole.and_then(|id| base.target(id)).map(|(_, ty)| ty), indices.collect())
            }
            Op::ArrayLength => (
                whole.and_then(|id| base.target(id)).map(|(_, ty)| ty),
                Vec::from_iter(user.literal_at(1)),
            ),
            Op::CompositeExtract => (
                whole.and_then(|id| base.type_of(id)),
                (1..).map_while(|at| user.literal_at(at)).collect(),
            ),
            // These return a struct whose members the specification fixes.
            _ if user.result_type.is_some_and(|ty| base.op_of(ty) == Some(Op::TypeStruct))
                && matches!(
                    user.op(),
                    Op::ExtInst
                        | Op::IAddCarry
                        | Op::ISubBorrow
                        | Op::UMulExtended
                        | Op::SMulExtended
                ) =>
            {
                named.extend(user.result_type.into_iter().flat_map(|ty| [(ty, 0), (ty, 1)]));
                continue;
            }
            _ => continue,
        };
        for index in indices {
            named.extend(ty.map(|ty| (ty, index)));
            ty = ty.and_then(|ty| base.part(ty, index));
        }
    }
    named
}
