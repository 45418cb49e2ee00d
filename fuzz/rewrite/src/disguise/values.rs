//! Giving an instruction another operand with the same value.

use super::draft::{Draft, Plain, WORD};
use super::survey::Survey;
use spvhunt_case::{Feature, ScalarType};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{Decoration, Op, StorageClass, Word};
use spvhunt_spirv::{At, InstructionExt};

/// An operand that need not be a constant.
#[derive(Clone, Copy)]
pub(super) struct Use {
    index: usize,
    pub(super) value: Word,
    pub(super) plain: Plain,
}

pub(super) fn operands(survey: &Survey, at: At) -> Vec<Use> {
    use Op::*;
    let user = survey.at(at);
    let range = match user.op() {
        Store => 1..2,
        BranchConditional | Switch | ReturnValue => 0..1,
        op if op == FunctionCall || survey.is_pure(user) => 0..user.operands.len(),
        _ => 0..0,
    };
    let operand = |index| {
        let value = user.id_at(index).filter(|&id| !survey.has(id, Decoration::NonUniform))?;
        survey.definition(value)?;
        Some(Use { index, value, plain: survey.plain(value)? })
    };
    range.filter_map(operand).collect()
}

pub(super) fn set_operand(draft: &mut Draft, at: At, old: Use, new: Word) {
    draft.module.at_mut(at).operands[old.index] = Operand::IdRef(new);
    draft.equal.push((old.value, new));
}

/// Replaces one operand that suits by the equal value that `make` computes before the instruction.
fn replace(
    draft: &mut Draft,
    survey: &Survey,
    at: At,
    suits: impl Fn(Use) -> bool,
    make: impl FnOnce(&mut Draft, Use) -> Option<Word>,
) -> Option<()> {
    let suitable = operands(survey, at).into_iter().filter(|&each| suits(each)).collect();
    let (old, gap) = (draft.pick(suitable, |each| each.value)?, survey.gap_before(at));
    draft.open(gap);
    let new = make(draft, old)?;
    (draft.code.len() == 1 || survey.can_split(gap)).then_some(())?;
    set_operand(draft, at, old, new);
    draft.close(gap);
    Some(())
}

fn has(survey: &Survey, at: At, suits: impl Fn(Use) -> bool) -> bool {
    operands(survey, at).into_iter().any(suits) && survey.is_gap(survey.gap_before(at))
}

pub(super) fn has_operand(survey: &Survey, at: At) -> bool {
    has(survey, at, |_| true)
}

fn is_constant(survey: &Survey, operand: Use) -> bool {
    survey.definition(operand.value).is_some_and(|each| each.op().is_constant())
}

/// The bits of a 32-bit constant. A float must be one that no move may change.
fn word_of(survey: &Survey, value: Word) -> Option<u32> {
    let bits = survey.definition(value).filter(|each| each.op() == Op::Constant)?.literal_at(0)?;
    match survey.plain(value)?.0 {
        ScalarType::Float(32) => (bits == 0 || f32::from_bits(bits).is_normal()).then_some(bits),
        scalar => (scalar.bits() == 32).then_some(bits),
    }
}

fn cast(draft: &mut Draft, word: Word, scalar: ScalarType) -> Word {
    if scalar == WORD.0 { word } else { draft.emit(Op::Bitcast, (scalar, 1), &[word]) }
}

fn opaque_select(draft: &mut Draft, Use { value, plain, .. }: Use) -> Word {
    let truth = draft.random.bool();
    let (condition, word) = (draft.opaque_bool(truth), draft.any_opaque());
    let other = draft.spread(word, plain);
    draft.select(plain, condition, if truth { [value, other] } else { [other, value] })
}

pub(super) fn has_constant(survey: &Survey, at: At) -> bool {
    has(survey, at, |operand| is_constant(survey, operand))
}

/// A constant is read from the inputs, or else chosen by them.
pub(super) fn hide_constant(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    let suits = |operand| is_constant(survey, operand);
    replace(draft, survey, at, suits, |draft, old| {
        let constant = survey.definition(old.value)?;
        let lanes: Option<Vec<_>> = match constant.op() {
            Op::ConstantTrue | Op::ConstantFalse => {
                return Some(draft.opaque_bool(constant.op() == Op::ConstantTrue));
            }
            Op::ConstantComposite => constant.ids().map(|lane| word_of(survey, lane)).collect(),
            _ => word_of(survey, old.value).map(|bits| vec![bits]),
        };
        let Some(lanes) = lanes else { return Some(opaque_select(draft, old)) };
        let read = |bits| {
            let word = draft.opaque(bits);
            cast(draft, word, old.plain.0)
        };
        Some(match lanes.into_iter().map(read).collect::<Vec<_>>()[..] {
            [scalar] => scalar,
            ref lanes => draft.emit(Op::CompositeConstruct, old.plain, lanes),
        })
    })
}

/// A constant meets another in a phi, and the inputs say which edge is taken.
pub(super) fn constant_branch(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    let suits = |operand| is_constant(survey, operand);
    replace(draft, survey, at, suits, |draft, old| {
        let bits = old.plain.0.encode(draft.random.u8(..4).into());
        let (other, [live, dead, merge]) = (draft.constant(old.plain, bits), draft.labels());
        draft.opaque_branch(live, dead, Some(merge));
        let mut arms = [[old.value, live], [other, dead]];
        draft.random.shuffle(&mut arms);
        for [_, label] in arms {
            draft.begin(label);
            draft.statement(Op::Branch, &[merge]);
        }
        draft.begin(merge);
        draft.dead.push(dead);
        Some(draft.emit(Op::Phi, old.plain, arms.as_flattened()))
    })
}

pub(super) fn has_word_constant(survey: &Survey, at: At) -> bool {
    has(survey, at, |operand| word_of(survey, operand.value).is_some())
}

/// A constant is what a loop of a few trips counts up or down to.
pub(super) fn constant_loop(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    let suits = |operand: Use| word_of(survey, operand.value).is_some();
    replace(draft, survey, at, suits, |draft, old| {
        let (trips, step) = (draft.random.u32(1..6), draft.random.u32(1..100));
        let bits = word_of(survey, old.value)?;
        let (op, start) = match draft.random.bool() {
            true => (Op::IAdd, bits.wrapping_sub(trips * step)),
            false => (Op::ISub, bits.wrapping_add(trips * step)),
        };
        let trips = if draft.random.bool() { draft.opaque(trips) } else { draft.word(trips) };
        let (start, step) = (draft.word(start), draft.word(step));
        let word = draft.repeat(trips, start, |draft, now| draft.emit(op, WORD, &[now, step]));
        Some(cast(draft, word, old.plain.0))
    })
}

/// The values at hand that earlier transformations made equal to this one, directly or not.
fn equals(survey: &Survey, at: At, value: Word) -> Vec<Word> {
    let mut class = vec![value];
    let pairs = || survey.before.equal.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
    while let Some((_, new)) = pairs().find(|(a, b)| class.contains(a) && !class.contains(b)) {
        class.push(new);
    }
    class.retain(|&other| other != value && survey.definitions.is_available(other, at));
    class
}

pub(super) fn has_equal(survey: &Survey, at: At) -> bool {
    !survey.before.equal.is_empty()
        && has(survey, at, |it| !equals(survey, at, it.value).is_empty())
}

pub(super) fn swap_equal(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    let suits = |operand: Use| !equals(survey, at, operand.value).is_empty();
    replace(draft, survey, at, suits, |draft, old| {
        draft.pick(equals(survey, at, old.value), |&id| id)
    })
}

/// A value goes through a select, or an integer through an operation that leaves it as it is.
pub(super) fn through_identity(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    use Op::*;
    const NEUTRAL: [(Op, u32); 5] =
        [(IAdd, 0), (ISub, 0), (IMul, 1), (BitwiseOr, 0), (BitwiseXor, 0)];
    replace(
        draft,
        survey,
        at,
        |_| true,
        |draft, old| {
            // Other integers may hold a float's bits, which the reference follows only through moves.
            let maker = survey.definition(old.value)?.op();
            let (op, neutral) = NEUTRAL[draft.random.usize(..NEUTRAL.len())];
            if !NEUTRAL.iter().any(|row| row.0 == maker) {
                return Some(opaque_select(draft, old));
            }
            let word = draft.opaque(neutral);
            let neutral = draft.spread(word, old.plain);
            Some(draft.emit(op, old.plain, &[old.value, neutral]))
        },
    )
}

/// A value is stored in a variable, or where the inputs say in an array, and loaded again.
pub(super) fn through_memory(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    replace(
        draft,
        survey,
        at,
        |_| true,
        |draft, old| {
            let (ty, length) = (draft.ty(old.plain), draft.random.u32(2..5));
            let is_array = draft.may_use(&[Feature::Aggregates, Feature::DynamicIndexing]);
            let whole = match is_array.then(|| draft.word(length)) {
                Some(length) => draft.aggregate(Op::TypeArray, &[ty, length]),
                None => ty,
            };
            let (class, variable) = match draft.may_use(&[Feature::PrivateVariables]) {
                true => (StorageClass::Private, draft.global(StorageClass::Private, whole)),
                false => (StorageClass::Function, draft.local(at.function, whole)),
            };
            let (mut places, index) = ([variable; 2], draft.random.u32(..length));
            for place in places.iter_mut().filter(|_| is_array) {
                let index =
                    if draft.random.bool() { draft.opaque(index) } else { draft.word(index) };
                let pointer = draft.pointer(class, ty);
                *place = draft.emit_as(Op::AccessChain, pointer, &[variable, index]);
            }
            draft.statement(Op::Store, &[places[0], old.value]);
            Some(draft.emit(Op::Load, old.plain, &[places[1]]))
        },
    )
}

/// A value goes into a vector, an array or a struct and out again, or a vector is rebuilt.
pub(super) fn through_composite(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    replace(
        draft,
        survey,
        at,
        |_| true,
        |draft, Use { value, plain, .. }| {
            let (ty, count) = (draft.ty(plain), draft.random.u32(2..=4));
            let whole = match (draft.may_use(&[Feature::Aggregates]), plain) {
                (true, _) if draft.random.bool() => {
                    draft.aggregate(Op::TypeStruct, &vec![ty; count as usize])
                }
                (true, _) => {
                    let length = draft.word(count);
                    draft.aggregate(Op::TypeArray, &[ty, length])
                }
                (false, (scalar, 1)) => draft.ty((scalar, count)),
                (false, (scalar, lanes)) => {
                    let lanes: Vec<_> =
                        (0..lanes).map(|lane| draft.extract((scalar, 1), value, lane)).collect();
                    return Some(draft.emit(Op::CompositeConstruct, plain, &lanes));
                }
            };
            let (part, inserts) = (draft.random.u32(..count), draft.random.bool());
            let mut parts = vec![draft.constant(plain, 0); count as usize];
            if !inserts {
                parts[part as usize] = value;
            }
            let mut built = draft.emit_as(Op::CompositeConstruct, whole, &parts);
            if inserts {
                built = draft.emit_with(Op::CompositeInsert, whole, &[value, built], &[part]);
            }
            Some(draft.extract(plain, built, part))
        },
    )
}

/// The block is split, and a value crosses in a phi with one input.
pub(super) fn through_phi(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    replace(
        draft,
        survey,
        at,
        |_| true,
        |draft, old| {
            let ([next], from) = (draft.labels(), draft.label());
            draft.statement(Op::Branch, &[next]);
            draft.begin(next);
            Some(draft.emit(Op::Phi, old.plain, &[old.value, from]))
        },
    )
}
