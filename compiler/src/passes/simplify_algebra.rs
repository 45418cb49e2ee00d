//! Applies the table of algebraic rules.

use super::algebraic_rules::{Condition, POWER_SLOT, Pattern, RULES, Rule, SLOTS};
use super::{Context, Progress};
use crate::edit::evaluate::float_bits;
use crate::edit::{Builder, Edit, rewrite};
use crate::ir::{Alu, FloatControls, Function, Op, Shader, TypeId, Value};
use crate::mutation;
use smallvec::SmallVec;
use std::sync::LazyLock;
use strum::VariantArray;

type Bindings = [Option<Value>; SLOTS];

static BY_OPCODE: LazyLock<Vec<Vec<&Rule>>> = LazyLock::new(|| {
    let starts_with =
        |rule: &Rule, alu| matches!(rule.from, Pattern::Operation(root, _) if root == alu);
    let rules_for = |&alu| RULES.iter().filter(|rule| starts_with(rule, alu)).collect();
    Alu::VARIANTS.iter().map(rules_for).collect()
});

pub(super) fn run(shader: &mut Shader, context: &mut Context) -> Progress {
    let wrong = mutation::wrong_rule();
    rewrite(&mut shader.types, &mut shader.functions[0], |b, _, value| {
        let (Op::Alu(alu), Some(scalar)) = (b[value].op, b[value].ty.scalar()) else {
            return Ok(Edit::Keep);
        };
        let controls = shader.modes.float_controls(scalar);
        mutation::note_matches(|rule| {
            matches(&b.function, &rule.from, value, [None; SLOTS]).is_some()
        });
        let [first, last] =
            [true, false].map(|is_first| wrong.filter(|it| it.1 == is_first).map(|it| it.0));
        for rule in first.into_iter().chain(BY_OPCODE[alu as usize].iter().copied()).chain(last) {
            if allows(rule.condition, controls, b[value].exact)
                && let Some(bindings) = matches(&b.function, &rule.from, value, [None; SLOTS])
            {
                let emitted = b.emitted.len();
                let result = build(b, &rule.to, &bindings, scalar.id());
                if b[result].ty == scalar.id() && context.observer.allows_rule(rule.name) {
                    if wrong.is_some_and(|(wrong, _)| std::ptr::eq(wrong, rule)) {
                        mutation::note_applied();
                    }
                    return Ok(Edit::Replace(result));
                }
                b.emitted.truncate(emitted);
            }
        }
        Ok(Edit::Keep)
    })
}

fn allows(condition: Condition, controls: FloatControls, exact: bool) -> bool {
    match condition {
        Condition::Always => true,
        Condition::MayKeepDenormals => !controls.flush_denormals,
        Condition::Inexact => !(controls.flush_denormals || controls.preserve_specials || exact),
        Condition::Injected(fault) => fault.is_active(),
    }
}

fn matches(
    function: &Function,
    pattern: &Pattern,
    value: Value,
    mut bound: Bindings,
) -> Option<Bindings> {
    let instruction = &function[value];
    let (bits, scalar) = (function.constant(value), instruction.ty.scalar()?);
    let mut bind = |slot: usize| *bound[slot].get_or_insert(value) == value;
    let fits = match *pattern {
        Pattern::Any(slot) => bind(slot),
        Pattern::Constant(slot) => bits.is_some() && bind(slot),
        Pattern::PowerOfTwo => bits? > 1 && bits?.is_power_of_two() && bind(POWER_SLOT),
        Pattern::Int(number) => bits? == number as u64 & scalar.mask(),
        Pattern::Float(number) => bits? == float_bits(scalar, number),
        Pattern::Operation(alu, patterns) if instruction.op == Op::Alu(alu) => {
            let attempt = |operands: &[Value]| {
                let mut pairs = patterns.iter().zip(operands);
                pairs.try_fold(bound, |bound, (pattern, &operand)| {
                    matches(function, pattern, operand, bound)
                })
            };
            return match instruction.operands[..] {
                [x, y] if alu.commutes() => attempt(&[x, y]).or_else(|| attempt(&[y, x])),
                ref operands => attempt(operands),
            };
        }
        Pattern::Operation(..) | Pattern::Logarithm | Pattern::Mask => false,
    };
    fits.then_some(bound)
}

/// A literal has the type `ty`, which within an operation is that of `x`.
fn build(b: &mut Builder, pattern: &Pattern, bound: &Bindings, ty: TypeId) -> Value {
    let slot = |slot: usize| bound[slot].expect("a rule's result uses only what its pattern binds");
    let power = |b: &Builder| b.function.constant(slot(POWER_SLOT)).expect("a power is a constant");
    match *pattern {
        Pattern::Any(index) | Pattern::Constant(index) => slot(index),
        Pattern::PowerOfTwo => slot(POWER_SLOT),
        Pattern::Logarithm => b.constant(ty, power(b).trailing_zeros().into()),
        Pattern::Mask => b.constant(ty, power(b).wrapping_sub(1)),
        Pattern::Int(number) => b.constant(ty, number as u64),
        Pattern::Float(number) => b.float(ty, number),
        Pattern::Operation(alu, patterns) => {
            let ty = b[slot(0)].ty;
            let operands: SmallVec<[Value; 3]> =
                patterns.iter().map(|p| build(b, p, bound, ty)).collect();
            b.alu(alu, &operands)
        }
    }
}
