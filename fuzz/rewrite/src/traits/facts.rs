//! What no single instruction shows.

use crate::original::Original;
use crate::structure::{Loop, Switch};
use spvhunt_case::reflect::Type;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Op, StorageClass, Word};
use spvhunt_spirv::{At, InstructionExt};
use std::collections::BTreeSet;

fn that_hold<const N: usize>(
    facts: [(&'static str, bool); N],
) -> impl Iterator<Item = &'static str> {
    facts.into_iter().filter_map(|(fact, holds)| holds.then_some(fact))
}

pub(super) fn of_module(original: &Original) -> impl Iterator<Item = &'static str> {
    let entries = &original.module.entry_points;
    let functions: BTreeSet<_> = entries.iter().map(|entry| entry.id_at(1)).collect();
    let structs = original.module.types_global_values.iter().filter(|ty| ty.op() == Op::TypeStruct);
    let members: Vec<Vec<_>> = structs.map(|ty| ty.ids().collect()).collect();
    let repeats =
        |entry: &Instruction| BTreeSet::from_iter(entry.ids()).len() < entry.ids().count();
    let is_varying = |global: &&Instruction| {
        let class = global.operands.first().filter(|_| global.op() == Op::Variable);
        matches!(class, Some(Operand::StorageClass(StorageClass::Input | StorageClass::Output)))
    };
    let varyings = original.module.types_global_values.iter().filter(is_varying);
    let varyings: BTreeSet<_> = varyings.filter_map(|variable| variable.result_id).collect();
    let leaves_one_out = |entry: &Instruction| !varyings.is_subset(&entry.ids().collect());
    that_hold([
        ("an entry point leaves out an input or output", entries.iter().any(leaves_one_out)),
        ("an entry point lists a variable twice", entries.iter().any(repeats)),
        ("two entry points share a function", functions.len() < entries.len()),
        ("two structs have the same members", BTreeSet::from_iter(&members).len() < members.len()),
    ])
}

pub(super) fn of_function(
    original: &Original,
    function: usize,
) -> impl Iterator<Item = &'static str> {
    let blocks = &original.module.functions[function].blocks;
    let structure = original.structure(function);
    let any_switch = |holds: fn(&Switch) -> bool| structure.switches.values().any(holds);
    let any_loop = |holds: &dyn Fn(Loop) -> bool| structure.loops.iter().copied().any(holds);
    // From the block that defines a value to another that uses it.
    let (mut crossings, mut crossing_values) = (BTreeSet::new(), BTreeSet::new());
    for (block, code) in blocks.iter().enumerate() {
        for (id, user) in code.instructions.iter().flat_map(|each| structure.uses(each, block)) {
            let home = original.definitions.position(id).map(|home| home.block);
            if let Some(home) = home.filter(|&home| home != user && home < blocks.len()) {
                crossings.insert((home, user));
                crossing_values.insert(id);
            }
        }
    }
    let is_loaded_array = |&id: &Word| {
        original.definition(id).is_some_and(|value| value.op() == Op::Load)
            && matches!(original.type_of(id), Type::Array { .. } | Type::Matrix { .. })
    };
    let escapes = |each| {
        let is_inside = |block| structure.is_in_loop(each, block);
        crossings.iter().any(|&(from, to)| is_inside(from) && !is_inside(to))
    };
    let feeds_continue = |each| {
        let mut crossings = crossings.iter();
        crossings.any(|&(a, b)| structure.is_in_body(each, a) && structure.is_in_continue(each, b))
    };
    let phis_take = |of: Loop, is_picked: &dyn Fn(At, &Instruction) -> bool| {
        let phis = blocks[of.header].instructions.iter().filter(|phi| phi.op() == Op::Phi);
        let mut inputs = phis.flat_map(|phi| phi.ids().filter(|&id| Some(id) != phi.result_id));
        inputs.any(|id| {
            let home = original.definitions.position(id).filter(|home| home.function == function);
            home.zip(original.definition(id)).is_some_and(|(home, value)| is_picked(home, value))
        })
    };
    let chains_phis =
        |of: Loop| phis_take(of, &|at, value| at.block == of.header && value.op() == Op::Phi);
    let takes_from_inner = |of: Loop| {
        let is_inner =
            |inner: Loop| inner.header != of.header && structure.is_in_loop(of, inner.header);
        phis_take(of, &|at, _| {
            any_loop(&|inner| is_inner(inner) && structure.is_in_loop(inner, at.block))
        })
    };
    let breaks_from_body =
        |of: Loop| structure.flow.predecessors(of.merge).iter().any(|&exit| exit != of.header);
    let breaks_from_switch = |of: Loop| {
        let dominates = |first, second| structure.flow.dominates(first, second);
        let mut switches =
            structure.switches.iter().filter(|each| structure.is_in_loop(of, *each.0));
        switches.any(|(&header, switch)| {
            let is_after = |block| {
                structure.flow.block(switch.merge).is_some_and(|merge| dominates(merge, block))
            };
            let mut exits = structure.flow.predecessors(of.merge).iter();
            exits.any(|&exit| dominates(header, exit) && !is_after(exit))
        })
    };
    let is_reachable = |block| original.definitions.flow(function).is_reachable(block);
    let code = blocks.iter().flat_map(|block| &block.instructions);
    let pointers = code.filter(|each| each.op() == Op::Store).filter_map(|store| store.id_at(0));
    let stored: BTreeSet<_> = pointers.map(|pointer| path_of(original, pointer)).collect();
    let is_part_of_stored = |path: &Vec<_>| stored.contains(&path[..path.len() - 1]);
    that_hold([
        (
            "a composite and one of its parts are both stored to",
            stored.iter().any(is_part_of_stored),
        ),
        (
            "a loaded array or matrix is used in another block",
            crossing_values.iter().any(is_loaded_array),
        ),
        ("a case falls through", any_switch(|switch| !switch.fall_throughs.is_empty())),
        ("a default falls through", any_switch(Switch::default_falls_through)),
        ("a case falls into the default", any_switch(Switch::falls_into_default)),
        ("a literal leads to the default", any_switch(Switch::default_has_a_literal)),
        ("two literals lead to one case", any_switch(Switch::shares_a_target)),
        (
            "a loop is its own continue target",
            any_loop(&|each| each.continue_target == each.header),
        ),
        ("a loop never reaches its merge block", any_loop(&|each| !is_reachable(each.merge))),
        ("a loop is left from inside a switch", any_loop(&breaks_from_switch)),
        ("a loop never repeats", any_loop(&|each| !is_reachable(each.continue_target))),
        ("a loop is left from another block than its header", any_loop(&breaks_from_body)),
        ("a loop's phi takes a value of an inner loop", any_loop(&takes_from_inner)),
        ("a value is used after its loop", any_loop(&escapes)),
        ("a continue construct uses a value of the loop's body", any_loop(&feeds_continue)),
        ("a loop's phi takes another of its phis", any_loop(&chains_phis)),
    ])
}

/// The pointer at the start of a series of access chains, and then their indices.
fn path_of(original: &Original, pointer: Word) -> Vec<Word> {
    let is_chain = |it: &&Instruction| matches!(it.op(), Op::AccessChain | Op::InBoundsAccessChain);
    let mut path = vec![pointer];
    // In an invalid module a chain may lead back to itself.
    let mut seen = BTreeSet::new();
    while seen.insert(path[0])
        && let Some(chain) = original.definition(path[0]).filter(is_chain)
    {
        path.splice(..1, chain.ids());
    }
    path
}
