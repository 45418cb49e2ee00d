//! Values to earlier values.

use super::{Edit, FEW_INSTRUCTIONS, change};
use crate::base::Base;
use rustc_hash::FxHashMap;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{At, InstructionExt};

const MOST_ALTERNATIVES: usize = 4;

type Stores = FxHashMap<(Word, Vec<Word>), Vec<At>>;

/// Replacements that mostly keep the meaning: copies, trivial phis, parts of composites that were
/// just built, and loads of what was last stored.
pub(super) fn known_values(base: &Base) -> Vec<Edit> {
    let mut stores = Stores::default();
    for (at, store) in base.body().filter(|(_, each)| each.op() == Op::Store) {
        if let Some(pointer) = store.id_at(0) {
            stores.entry(base.path(pointer)).or_default().push(at);
        }
    }
    let forwards = base.body().filter_map(|(at, each)| {
        let (id, first) = (each.result_id?, each.id_at(0)?);
        let known = match each.op() {
            Op::CopyObject => first,
            Op::Phi if each.ids().step_by(2).all(|input| input == first || input == id) => first,
            Op::CompositeExtract => part(base, first, &each.operands[1..])?,
            Op::Load => last_stored(base, &stores, at, first)?,
            _ => return None,
        };
        (base.type_of(known) == each.result_type).then(|| replace(id, known))
    });
    forwards.collect()
}

fn last_stored(base: &Base, stores: &Stores, load: At, pointer: Word) -> Option<Word> {
    let mut stores = stores.get(&base.path(pointer)).into_iter().flatten();
    match stores.find(|&&store| base.precedes(store, load)) {
        Some(&store) => base.at(store).id_at(1),
        None => base.definition(pointer).filter(|each| each.op() == Op::Variable)?.id_at(1),
    }
}

fn part(base: &Base, mut whole: Word, mut indices: &[Operand]) -> Option<Word> {
    for _ in 0..64 {
        let [Operand::LiteralBit32(index), rest @ ..] = indices else { return Some(whole) };
        let maker = base.definition(whole)?;
        (whole, indices) = match maker.op() {
            Op::CompositeConstruct | Op::ConstantComposite => (maker.id_at(*index as usize)?, rest),
            Op::CompositeInsert => match indices.strip_prefix(maker.operands.get(2..)?) {
                Some(within) => (maker.id_at(0)?, within),
                None => (maker.id_at(1)?, indices),
            },
            _ => return None,
        };
    }
    None
}

/// Replaces a value by the `NTH` nearest value of its type that it is computed from. Constants come
/// last, as they end the flow of data that a wrong result needs.
pub(super) fn ancestors<const NTH: usize>(base: &Base) -> Vec<Edit> {
    let forwards = base.body().filter_map(|(at, each)| {
        let id = used_result(base, each)?;
        let mut ancestors = like_ancestors(base, at, id);
        ancestors.sort_by_key(|&ancestor| base.op_of(ancestor).is_some_and(Op::is_constant));
        Some(replace(id, *ancestors.get(NTH)?))
    });
    forwards.collect()
}

/// Further ancestors, and the nearest values of the type whether related or not.
pub(super) fn earlier_values(base: &Base) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, each) in base.body().filter(|_| base.size.instructions <= FEW_INSTRUCTIONS) {
        let Some(id) = used_result(base, each) else { continue };
        let parameters = base.module.functions[at.function].parameters.iter();
        let earlier =
            base.body().filter(|(other, _)| base.precedes(*other, at)).map(|(_, other)| other);
        let alike = earlier.chain(parameters).filter(|other| other.result_type == each.result_type);
        let ancestors = like_ancestors(base, at, id).into_iter().take(2 * MOST_ALTERNATIVES);
        let others = alike.filter_map(|other| other.result_id).take(MOST_ALTERNATIVES);
        edits.extend(ancestors.chain(others).map(|by| replace(id, by)));
    }
    edits
}

fn used_result(base: &Base, instruction: &Instruction) -> Option<Word> {
    instruction.result_id.filter(|&id| !base.uses(id).is_empty())
}

fn like_ancestors(base: &Base, at: At, id: Word) -> Vec<Word> {
    let mut ancestors = base.ancestors(id);
    ancestors
        .retain(|&other| base.type_of(other) == base.type_of(id) && base.is_available(other, at));
    ancestors
}

fn replace(id: Word, by: Word) -> Edit {
    change(move |draft| draft.replace(id, by))
}
