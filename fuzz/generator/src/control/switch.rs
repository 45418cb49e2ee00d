//! Switches: shared bodies, fall-through, and a default in any place or none.

use super::exits::{self, Target, TargetKind};
use crate::generator::Generator;
use crate::module::Ty;
use spvhunt_case::Feature;
use spvhunt_spirv::spirv::{Op, Word};

struct Header {
    /// The cases' labels, in the order in which one may fall into the next.
    bodies: Vec<Word>,
    /// Those that more than one selector leads to.
    shared: Vec<Word>,
    reaches_merge: bool,
    /// A default that no selector reaches.
    dead_default: Option<Word>,
}

pub(crate) fn switch(g: &mut Generator) {
    let merge = g.module.id();
    let Header { bodies, shared, reaches_merge, dead_default } = header(g, merge);
    let header = g.edge();
    let edges = if reaches_merge { vec![header.clone()] } else { Vec::new() };
    g.function.targets.push(Target { kind: TargetKind::SwitchMerge, label: merge, edges });
    let (mut falling, was_loose) = (None, g.function.is_loose);
    for (index, &label) in bodies.iter().enumerate() {
        let entries: Vec<_> = falling.take().into_iter().chain([header.clone()]).collect();
        g.function.values.clone_from(&header.values);
        let is_mixed = entries.len() > 1 || shared.contains(&label);
        g.function.is_loose = was_loose || is_mixed && g.entry.subgroups.is_some();
        g.scoped(|g| {
            g.join(label, &entries);
            g.arm();
            // The last case always reaches the merge block.
            let next = bodies.get(index + 1);
            if let Some(&next) = next.filter(|_| g.opts(Feature::SwitchFallThrough, 35)) {
                falling = Some(g.branch(next));
            } else if !(next.is_some() && g.dice.chance(25) && exits::leave(g)) {
                exits::branch_to(g, g.function.targets.len() - 1);
            }
        });
    }
    g.function.is_loose = was_loose;
    if let Some(label) = dead_default {
        g.begin_block(label);
        g.emit(Op::Unreachable, &[]);
    }
    let target = g.function.targets.pop().expect("pushed above");
    g.join(merge, &target.edges);
}

fn header(g: &mut Generator, merge: Word) -> Header {
    let any_width = g.may(Feature::WideSwitch);
    let ty = g.choose_type(|ty| ty.is_integer() && (any_width || ty.bits() == 32)).with_lanes(1);
    if ty.bits() != 32 {
        g.uses(Feature::WideSwitch);
    }
    let bodies: Vec<_> = (0..g.dice.pick(&[1, 2, 2, 3, 3, 4])).map(|_| g.module.id()).collect();
    let own_default = g.dice.chance(60).then(|| g.dice.pick(&bodies));
    let (mut labels, mut shared) = (Vec::new(), Vec::new());
    for &body in &bodies {
        let is_shared = g.opts(Feature::SharedCases, 25);
        let count = usize::from(Some(body) != own_default) + usize::from(is_shared);
        shared.extend(is_shared.then_some(body));
        labels.extend(std::iter::repeat_n(body, count));
    }
    let has_empty_case = own_default.is_some() && g.opts(Feature::SharedCases, 10);
    labels.extend(has_empty_case.then_some(merge));
    let is_exhaustive = own_default.is_none() && g.opts_unreachable(25);
    let dead_default = is_exhaustive.then(|| g.module.id());
    let count = labels.len() as u32 + u32::from(!is_exhaustive);
    let (selector, first) = selector(g, ty, count);
    let default = own_default.or(dead_default).unwrap_or(merge);
    let mut operands = vec![selector, default];
    let turn = g.dice.below(count);
    for (number, &label) in (0..).zip(&labels) {
        operands.extend(ty.literal(first.wrapping_add(((number + turn) % count).into())));
        operands.push(label);
    }
    g.selection_merge(merge);
    g.emit(Op::Switch, &operands);
    Header { bodies, shared, reaches_merge: has_empty_case || default == merge, dead_default }
}

/// A selector that takes one of `count` values in a row, and the first of them.
fn selector(g: &mut Generator, ty: Ty, count: u32) -> (Word, u64) {
    let selector = g.computed_below(ty, count);
    if g.dice.chance(70) {
        return (selector.id, 0);
    }
    let first = g.edge_integer(ty.bits());
    (g.with_constant(Op::IAdd, selector, first).id, first)
}
