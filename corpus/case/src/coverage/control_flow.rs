//! How constructs nest, and the ways out of them.

use super::{Record, Term};
use rustc_hash::FxHashMap;
use spvhunt_spirv::dr::Function;
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{InstructionExt, branch_targets, merge_instruction};

/// Deeper nesting, and more inputs or cases, count as this many.
const MANY: usize = 4;

/// The innermost construct around a block.
#[derive(Clone, Copy)]
struct Context {
    kind: &'static str,
    depth: usize,
}

pub(super) fn visit(function: &Function, record: Record) {
    let text = Term::Text;
    // Dominators come first in a function, so a block's context is known when its turn comes.
    let mut contexts: FxHashMap<Word, Context> = FxHashMap::default();
    let mut roles: FxHashMap<Word, &'static str> = FxHashMap::default();
    let entry = function.blocks.first().and_then(|block| block.label_id());
    contexts.extend(entry.map(|label| (label, Context { kind: "function", depth: 0 })));
    for block in &function.blocks {
        let (Some(label), Some(end)) = (block.label_id(), block.instructions.last()) else {
            continue;
        };
        let Some(&outer) = contexts.get(&label) else {
            record(&[text("unreachable"), text(end.class.opname)]);
            continue;
        };
        let mut inner = outer;
        if let Some(merge) = merge_instruction(block) {
            let (kind, exit) = match (merge.op(), end.op()) {
                (Op::LoopMerge, _) => ("loop", "loop-exit"),
                (_, Op::Switch) => ("switch", "switch-exit"),
                _ => ("selection", "selection-exit"),
            };
            inner = Context { kind, depth: (outer.depth + 1).min(MANY) };
            record(&[text(kind), text("in"), text(outer.kind)]);
            record(&[text(kind), text("at depth"), Term::Count(inner.depth)]);
            let mut name = |label: Option<Word>, role, context| {
                contexts.extend(label.map(|label| (label, context)));
                roles.extend(label.map(|label| (label, role)));
            };
            name(merge.id_at(0), exit, outer);
            name(merge.id_at(1), "continue-target", Context { kind: "continue", ..inner });
            if merge.op() == Op::LoopMerge {
                record(&[text("loop"), Term::flag("of one block", merge.id_at(1) == Some(label))]);
                roles.insert(label, "loop-header");
            }
        }
        let mut targets: Vec<Word> = branch_targets(end).collect();
        for &target in &targets {
            contexts.entry(target).or_insert(inner);
            let role = roles.get(&target).map_or(Term::Nothing, |role| text(role));
            record(&[text(end.class.opname), text("from"), text(inner.kind), role]);
        }
        if targets.is_empty() {
            record(&[text(end.class.opname), text("from"), text(inner.kind), Term::Nothing]);
        }
        if end.op() == Op::Switch {
            let count = targets.len();
            targets.sort_unstable();
            targets.dedup();
            let shared = Term::flag("shared", targets.len() < count);
            record(&[text("switch targets"), Term::Count(count.min(MANY)), shared]);
            for target in targets {
                roles.entry(target).or_insert("case");
            }
        }
        for phi in block.instructions.iter().filter(|each| each.op() == Op::Phi) {
            let role = roles.get(&label).map_or(Term::Nothing, |role| text(role));
            record(&[text("phi inputs"), Term::Count((phi.operands.len() / 2).min(MANY)), role]);
        }
    }
}
