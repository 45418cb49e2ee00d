//! Switches, made plain by numbering their targets: one 32-bit literal for each.

use crate::original::Original;
use crate::site::Site;
use crate::structure::Switch;
use spvhunt_case::ScalarType::{Bool, Sint};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{At, InstructionExt, Module, instruction, new_block, statement};
use std::cell::RefCell;

pub(super) fn wide_selector(original: &Original) -> Option<Module> {
    renumber(original, |_, bits| bits == 64)
}

pub(super) fn default_in_a_chain(original: &Original) -> Option<Module> {
    renumber(original, |switch, _| switch.default_falls_through() || switch.falls_into_default())
}

/// A literal that shares its target with another, or with the default, is an empty case too.
pub(super) fn empty_case(original: &Original) -> Option<Module> {
    let is_shared = |switch: &Switch, _| switch.shares_a_target() || switch.default_has_a_literal();
    let Some(unshared) = renumber(original, is_shared) else {
        return original.rewrite(fill_case);
    };
    let filled = Original::new(&unshared, &Default::default()).rewrite(fill_case);
    filled.or(Some(unshared))
}

/// Gives a store to a case that falls through, if its first block has none.
fn fill_case(site: &mut Site) -> Option<()> {
    let At { function, block, index } = site.at;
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

/// `is_picked` gets the selector's width. The old default becomes a case, and the new one is a
/// block that never runs.
fn renumber(original: &Original, is_picked: fn(&Switch, u32) -> bool) -> Option<Module> {
    let defaults = RefCell::new(Vec::new());
    let mut module = original.rewrite(|site| {
        site.only(&[Op::Switch])?;
        let switch = original.structure(site.at.function).switches.get(&site.at.block)?;
        let (scalar, _) = original.lanes(site.old.id_at(0)?)?;
        is_picked(switch, scalar.bits()).then_some(())?;
        // Every way through a continue construct must reach its back edge.
        let structure = original.structure(site.at.function);
        let is_in_continue = |&each| structure.is_in_continue(each, site.at.block);
        (!structure.loops.iter().any(is_in_continue)).then_some(())?;
        let targets = in_falling_order(switch);
        let (selector, default) = (target_number(site, switch, &targets)?, site.module.fresh_id());
        defaults.borrow_mut().push((site.at, default));
        let cases = (0_u32..).zip(targets).flat_map(|(n, label)| [n.into(), Operand::IdRef(label)]);
        let operands = [selector, default].map(Operand::IdRef).into_iter().chain(cases);
        site.new = instruction(Op::Switch, None, None, operands.collect());
        Some(())
    })?;
    for (header, label) in defaults.into_inner().into_iter().rev() {
        let block = new_block(label, vec![statement(Op::Unreachable, [])]);
        module.functions[header.function].blocks.insert(header.block + 1, block);
    }
    Some(module)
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

/// Computes where in `targets` the old switch goes.
fn target_number(site: &mut Site, switch: &Switch, targets: &[Word]) -> Option<Word> {
    let (selector, int) = (site.old.id_at(0)?, (Sint(32), 1));
    let (scalar, _) = site.original.lanes(selector)?;
    let number_of = |label| Some(targets.iter().position(|&target| target == label)? as u64);
    let mut number = site.constant(int, number_of(switch.default)?);
    for &(literal, label) in &switch.cases {
        let literal = site.constant((scalar, 1), literal);
        let is_taken = site.emit(Op::IEqual, (Bool, 1), &[selector, literal]);
        let own = site.constant(int, number_of(label)?);
        number = site.emit(Op::Select, int, &[is_taken, own, number]);
    }
    Some(number)
}
