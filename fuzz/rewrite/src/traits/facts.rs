//! What no single instruction shows.

use crate::original::Original;
use crate::structure::{Loop, Structure, Switch};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::spirv::Op;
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
    that_hold([
        ("two entry points share a function", functions.len() < entries.len()),
        ("two structs have the same members", BTreeSet::from_iter(&members).len() < members.len()),
    ])
}

pub(super) fn of_function(
    original: &Original,
    function: usize,
    structure: &Structure,
) -> impl Iterator<Item = &'static str> {
    let blocks = &original.module.functions[function].blocks;
    let switches: Vec<_> = (0..blocks.len()).filter_map(|block| structure.switch(block)).collect();
    let any_switch = |holds: fn(&Switch) -> bool| switches.iter().any(holds);
    let any_loop = |holds: &dyn Fn(Loop) -> bool| structure.loops.iter().copied().any(holds);
    // From the block that defines a value to another that uses it.
    let mut crossings = BTreeSet::new();
    for (block, code) in blocks.iter().enumerate() {
        for (id, user) in code.instructions.iter().flat_map(|each| structure.uses(each, block)) {
            crossings.extend(original.definitions.position(id).map(|home| (home.block, user)));
        }
    }
    crossings.retain(|&(from, to)| from != to && from < blocks.len());
    let escapes = |each| {
        let is_inside = |block| structure.is_in_loop(each, block);
        crossings.iter().any(|&(from, to)| is_inside(from) && !is_inside(to))
    };
    let feeds_continue = |each| {
        let mut crossings = crossings.iter();
        crossings.any(|&(a, b)| structure.is_in_body(each, a) && structure.is_in_continue(each, b))
    };
    let chains_phis = |each: Loop| {
        let phis = || blocks[each.header].instructions.iter().filter(|phi| phi.op() == Op::Phi);
        let results: BTreeSet<_> = phis().filter_map(|phi| phi.result_id).collect();
        phis().any(|phi| phi.ids().any(|id| Some(id) != phi.result_id && results.contains(&id)))
    };
    let is_reachable = |block| original.definitions.flow(function).is_reachable(block);
    that_hold([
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
        ("a loop never repeats", any_loop(&|each| !is_reachable(each.continue_target))),
        ("a value is used after its loop", any_loop(&escapes)),
        ("a continue construct uses a value of the loop's body", any_loop(&feeds_continue)),
        ("a loop's phi takes another of its phis", any_loop(&chains_phis)),
    ])
}
