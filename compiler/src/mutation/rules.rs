//! Changing one thing in an algebraic rule.

use super::{confusions, ordered_operands};
use crate::passes::algebraic_rules::{Condition, POWER_SLOT, Pattern, RULES, Rule, SPARE_SLOT};
use std::sync::LazyLock;

pub(super) struct Mutant {
    pub(super) name: String,
    pub(super) rule: Rule,
    /// One that only matches more than its original is tried last, so it applies where it errs.
    pub(super) goes_first: bool,
}

pub(super) static MUTANTS: LazyLock<Vec<Mutant>> = LazyLock::new(|| {
    let right = RULES.iter().filter(|rule| !matches!(rule.condition, Condition::Injected(_)));
    right.flat_map(mutants_of).collect()
});

fn mutants_of(&rule: &Rule) -> Vec<Mutant> {
    let mutant = |rule: Rule, goes_first, note: &str| Mutant {
        name: format!("{}: {} => {}{note}", rule.name, rule.from, rule.to),
        rule,
        goes_first,
    };
    let (mut all, bound) = (Vec::new(), leaves(rule.from));
    let looser = |leaf| match leaf {
        Pattern::PowerOfTwo => Some(Pattern::Constant(POWER_SLOT)),
        Pattern::Int(_) | Pattern::Float(_) => Some(Pattern::Constant(SPARE_SLOT)),
        Pattern::Any(_) if bound.iter().filter(|&&other| other == leaf).count() > 1 => {
            Some(Pattern::Any(SPARE_SLOT))
        }
        _ => None,
    };
    for from in variants(rule.from, &looser) {
        let is_looser = leaves(from).iter().any(|leaf| !bound.contains(leaf));
        all.push(mutant(Rule { from, ..rule }, !is_looser, ""));
    }
    // `x` and `y` have one type wherever both are bound, and so have `c` and `d`.
    let other = |leaf| {
        let other = match leaf {
            Pattern::Any(slot @ (0 | 1)) => Pattern::Any(1 - slot),
            Pattern::Constant(slot @ (3 | 4)) => Pattern::Constant(7 - slot),
            _ => return None,
        };
        bound.contains(&other).then_some(other)
    };
    all.extend(
        variants(rule.to, &other).into_iter().map(|to| mutant(Rule { to, ..rule }, true, "")),
    );
    if !matches!(rule.condition, Condition::Always) {
        all.push(mutant(Rule { condition: Condition::Always, ..rule }, false, " always"));
    }
    all.retain(|it| {
        it.name.ends_with("always") || (it.rule.from, it.rule.to) != (rule.from, rule.to)
    });
    all
}

fn leaves(pattern: Pattern) -> Vec<Pattern> {
    match pattern {
        Pattern::Operation(_, operands) => operands.iter().copied().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

/// Each pattern that differs in one opcode, in the order of two operands, or in one leaf.
fn variants(pattern: Pattern, change_leaf: &dyn Fn(Pattern) -> Option<Pattern>) -> Vec<Pattern> {
    let Pattern::Operation(alu, operands) = pattern else {
        return Vec::from_iter(change_leaf(pattern));
    };
    let edited = |edit: &dyn Fn(&mut [Pattern])| {
        let operands = operands.to_vec().leak();
        edit(operands);
        Pattern::Operation(alu, operands)
    };
    let mut all: Vec<_> =
        confusions(alu).map(|other| Pattern::Operation(other, operands)).collect();
    all.extend(ordered_operands(alu).map(|(a, b)| edited(&|operands| operands.swap(a, b))));
    for (at, &operand) in operands.iter().enumerate() {
        let changed = variants(operand, change_leaf).into_iter();
        all.extend(changed.map(|new| edited(&|operands| operands[at] = new)));
    }
    all
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Any(SPARE_SLOT) => f.write_str("any"),
            Self::Constant(SPARE_SLOT | POWER_SLOT) => f.write_str("constant"),
            Self::Any(slot) | Self::Constant(slot) => f.write_str(["x", "y", "z", "c", "d"][slot]),
            Self::PowerOfTwo => f.write_str("p"),
            Self::Logarithm => f.write_str("log_p"),
            Self::Mask => f.write_str("mask_p"),
            Self::Int(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Operation(alu, operands) => {
                write!(f, "({alu}")?;
                operands.iter().try_for_each(|operand| write!(f, " {operand}"))?;
                f.write_str(")")
            }
        }
    }
}
