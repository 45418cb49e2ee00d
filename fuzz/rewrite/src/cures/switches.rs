//! Switches, made plain by numbering their targets: one 32-bit literal for each.

use crate::original::Original;
use crate::site::Site;
use crate::structure::Switch;
use spvhunt_case::ScalarType::{Bool, Sint};
use spvhunt_spirv::dr::{Block, Operand};
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{At, InstructionExt, Module, id_operands, instruction, new_block, statement};
use std::cell::RefCell;

pub(super) fn wide_selector(original: &Original) -> Option<Module> {
    original.rewrite(|site| {
        site.only(&[Op::Switch])?;
        let switch = original.structure(site.at.function).switches.get(&site.at.block)?;
        original.lanes(site.old.id_at(0)?).filter(|(scalar, _)| scalar.bits() == 64)?;
        let numbered = switch.cases.iter().map(|case| case.0).zip(0..);
        let selector = number_of_selector(site, numbered, switch.cases.len() as u64)?;
        switch_on(site, selector, switch.default, switch.cases.iter().map(|case| case.1))
    })
}

pub(super) fn default_in_a_chain(original: &Original) -> Option<Module> {
    renumber(original, |switch| switch.default_falls_through() || switch.falls_into_default())
}

/// A literal that shares its target with another, or with the default, is an empty case too.
pub(super) fn empty_case(original: &Original) -> Option<Module> {
    let is_shared = |switch: &Switch| switch.shares_a_target() || switch.default_has_a_literal();
    let Some(unshared) = renumber(original, is_shared) else {
        return original.rewrite(fill_case);
    };
    let filled = Original::new(&unshared, &Default::default()).rewrite(fill_case);
    filled.or(Some(unshared))
}

/// Gives a store to a case that falls through, if its first block has none.
fn fill_case(site: &mut Site) -> Option<()> {
    let At { function, block, index, .. } = site.at;
    let block = &site.original.module.functions[function].blocks[block];
    (index + 1 == block.instructions.len()).then_some(())?;
    let switches = site.original.structure(function).switches.values();
    switches
        .flat_map(|switch| &switch.fall_throughs)
        .find(|edge| Some(edge.0) == block.label_id())?;
    block.instructions.iter().all(|each| each.op() != Op::Store).then_some(())?;
    let (ty, zero) = (Sint(32).intern(site.module, 1), site.constant((Sint(32), 1), 0));
    site.store(ty, zero);
    Some(())
}

/// Leaves out each literal that leads to the default's block.
pub(super) fn default_literal(site: &mut Site) -> Option<()> {
    site.only(&[Op::Switch])?;
    let switch = site.original.structure(site.at.function).switches.get(&site.at.block)?;
    switch.default_has_a_literal().then_some(())?;
    let others =
        site.old.operands.chunks(2).skip(1).filter(|case| case.last() != site.old.operands.get(1));
    site.new.operands.splice(2.., others.flatten().cloned());
    Some(())
}

/// The old default becomes a case, and the new one is a block that never runs.
fn renumber(original: &Original, is_picked: fn(&Switch) -> bool) -> Option<Module> {
    let defaults = RefCell::new(Vec::new());
    let mut module = original.rewrite(|site| {
        site.only(&[Op::Switch])?;
        let switch = original.structure(site.at.function).switches.get(&site.at.block)?;
        is_picked(switch).then_some(())?;
        // Every way through a continue construct must reach its back edge.
        let structure = original.structure(site.at.function);
        let is_in_continue = |&each| structure.is_in_continue(each, site.at.block);
        let end = match structure.loops.iter().any(is_in_continue) {
            true => may_be_skipped(site, switch).then(|| statement(Op::Branch, [switch.merge]))?,
            false => statement(Op::Unreachable, []),
        };
        let targets = in_falling_order(switch);
        let number_of = |label| Some(targets.iter().position(|&target| target == label)? as u64);
        let numbered = switch.cases.iter().filter_map(|case| Some((case.0, number_of(case.1)?)));
        let selector = number_of_selector(site, numbered, number_of(switch.default)?)?;
        let default = site.module.fresh_id();
        defaults.borrow_mut().push((site.at, new_block(default, vec![end])));
        switch_on(site, selector, default, targets)
    })?;
    for (header, block) in defaults.into_inner().into_iter().rev() {
        give_phis_an_input(&mut module, header.function, &block);
        module.functions[header.function].blocks.insert(header.block + 1, block);
    }
    Some(module)
}

/// For a new block that never runs, and that may end in a branch.
fn give_phis_an_input(module: &mut Module, function: usize, from: &Block) -> Option<()> {
    let (label, target) = (from.label_id()?, from.instructions.last()?.id_at(0)?);
    let blocks = &module.functions[function].blocks;
    let block = blocks.iter().position(|block| block.label_id() == Some(target))?;
    let code = blocks[block].instructions.iter().enumerate();
    let phis = code.filter(|(_, each)| each.op() == Op::Phi);
    for (index, ty) in Vec::from_iter(phis.map(|(index, phi)| (index, phi.result_type))) {
        let value = module.intern(Op::Undef, ty, Vec::new());
        let phi = &mut module.functions[function].blocks[block].instructions[index];
        phi.operands.extend(id_operands([value, label]));
    }
    Some(())
}

/// Whether the code after the switch takes values from inside it only through the merge's phis.
fn may_be_skipped(site: &Site, switch: &Switch) -> bool {
    let (original, function) = (site.original, site.at.function);
    let (flow, blocks) =
        (&original.structure(function).flow, &original.module.functions[function].blocks);
    let Some(merge) = flow.block(switch.merge) else { return false };
    let is_inside = |block| {
        block != site.at.block
            && flow.dominates(site.at.block, block)
            && !flow.dominates(merge, block)
    };
    let inside = (0..blocks.len()).filter(|&block| is_inside(block));
    let mut results =
        inside.flat_map(|block| &blocks[block].instructions).filter_map(|it| it.result_id);
    let is_phi =
        |at: &At| at.block == merge && blocks[merge].instructions[at.index].op() == Op::Phi;
    results
        .all(|id| original.definitions.uses(id).iter().all(|at| is_inside(at.block) || is_phi(at)))
}

/// Every target once, each just before the one that it falls into, as SPIR-V demands.
fn in_falling_order(switch: &Switch) -> Vec<Word> {
    let next = |from: Word| switch.fall_throughs.iter().find(|edge| edge.0 == from).map(|e| e.1);
    let targets = switch.cases.iter().map(|case| case.1).chain([switch.default]);
    let mut order = Vec::new();
    for first in targets.filter(|&label| switch.fall_throughs.iter().all(|edge| edge.1 != label)) {
        let mut target = Some(first);
        while let Some(label) = target.filter(|label| !order.contains(label)) {
            order.push(label);
            target = next(label);
        }
    }
    order
}

/// Makes the site a switch whose literals count up from zero.
fn switch_on(
    site: &mut Site,
    selector: Word,
    default: Word,
    targets: impl IntoIterator<Item = Word>,
) -> Option<()> {
    let cases = (0_u32..).zip(targets).flat_map(|(n, label)| [n.into(), Operand::IdRef(label)]);
    let operands = [selector, default].map(Operand::IdRef).into_iter().chain(cases);
    site.new = instruction(Op::Switch, None, None, operands.collect());
    Some(())
}

/// Computes the number that goes with the literal that the old switch takes, or else `otherwise`.
fn number_of_selector(
    site: &mut Site,
    numbered: impl Iterator<Item = (u64, u64)>,
    otherwise: u64,
) -> Option<Word> {
    let (selector, int) = (site.old.id_at(0)?, (Sint(32), 1));
    let (scalar, _) = site.original.lanes(selector)?;
    let mut number = site.constant(int, otherwise);
    for (literal, own) in numbered {
        let literal = site.constant((scalar, 1), literal);
        let is_taken = site.emit(Op::IEqual, (Bool, 1), &[selector, literal]);
        let own = site.constant(int, own);
        number = site.emit(Op::Select, int, &[is_taken, own, number]);
    }
    Some(number)
}
