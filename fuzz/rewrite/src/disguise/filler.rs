//! Generated code: words that are computed from other words, with no undefined behaviour.

use super::draft::{BOOL, Draft, WORD};
use super::survey::Survey;
use spvhunt_case::Feature;
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{Op, StorageClass, Word};
use spvhunt_spirv::{At, InstructionExt};

const OPERATIONS: [Op; 6] =
    [Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor];
const COMPARISONS: [Op; 4] = [Op::IEqual, Op::INotEqual, Op::ULessThan, Op::UGreaterThan];
const ARRAY_LENGTH: u32 = 4;

/// Code that runs, on inputs of its own. Only a dead block uses its result, so that it stays.
pub(super) fn live_code(draft: &mut Draft, survey: &Survey, at: At) -> Option<()> {
    draft.open(at);
    let start = draft.any_opaque();
    let result = draft.compute(at.function, start, 3);
    let [dead, merge] = draft.labels();
    draft.opaque_branch(merge, dead, Some(merge));
    draft.begin(dead);
    draft.spoil(survey, at, result)?;
    draft.statement(Op::Branch, &[merge]);
    draft.begin(merge);
    draft.dead.push(dead);
    draft.close(at);
    Some(())
}

impl Draft {
    fn operand(&mut self) -> Word {
        let small = self.random.u32(1..16);
        if self.random.bool() { self.any_opaque() } else { self.word(small) }
    }

    /// A word that depends on `from`, by constructs that nest up to `depth` deep.
    pub(super) fn compute(&mut self, function: usize, from: Word, depth: u32) -> Word {
        let mut value = from;
        for _ in 0..self.random.u32(1..=depth.max(1)) {
            let kind = self.random.u8(..if depth == 0 { 1 } else { 6 });
            let inner = |draft: &mut Self, from| draft.compute(function, from, depth / 2);
            let array = [Feature::LocalVariables, Feature::Aggregates, Feature::DynamicIndexing];
            value = match kind {
                1 if self.allows(Feature::Selections) => self.choose(value, inner),
                2 if self.allows(Feature::Switch) => self.switch(value, inner),
                3 if self.allows(Feature::Loops) => {
                    let trips = self.random.u32(..4);
                    let trips =
                        if self.random.bool() { self.opaque(trips) } else { self.word(trips) };
                    self.repeat(trips, value, inner)
                }
                4 if array.iter().all(|&each| self.allows(each)) => self.look_up(function, value),
                _ => {
                    let op = OPERATIONS[self.random.usize(..OPERATIONS.len())];
                    let other = self.operand();
                    self.emit(op, WORD, &[value, other])
                }
            };
        }
        value
    }

    /// The branch is on inputs alone, so that invocations stay together.
    fn choose(&mut self, value: Word, inner: impl Fn(&mut Self, Word) -> Word) -> Word {
        let op = COMPARISONS[self.random.usize(..COMPARISONS.len())];
        let other = self.operand();
        let condition = self.emit(op, BOOL, &[value, other]);
        let [yes, no, merge] = self.labels();
        self.selection_merge(merge);
        self.statement(Op::BranchConditional, &[condition, yes, no]);
        self.join(&[yes, no], merge, value, inner)
    }

    fn switch(&mut self, value: Word, inner: impl Fn(&mut Self, Word) -> Word) -> Word {
        let mask = self.word(3);
        let selector = self.emit(Op::BitwiseAnd, WORD, &[value, mask]);
        let [default, first, second, merge] = self.labels();
        self.selection_merge(merge);
        let literal = self.random.u32(..2);
        self.end_with_switch(selector, default, &[(literal, first), (2, second)]);
        self.join(&[first, second, default], merge, value, inner)
    }

    pub(super) fn end_with_switch(&mut self, selector: Word, default: Word, cases: &[(u32, Word)]) {
        self.statement(Op::Switch, &[selector, default]);
        let cases = cases.iter().flat_map(|&(literal, to)| [literal.into(), Operand::IdRef(to)]);
        self.current().last_mut().expect("it was just added").operands.extend(cases);
    }

    fn join(
        &mut self,
        arms: &[Word],
        merge: Word,
        value: Word,
        inner: impl Fn(&mut Self, Word) -> Word,
    ) -> Word {
        let mut incoming = Vec::new();
        for &arm in arms {
            self.begin(arm);
            incoming.extend([inner(self, value), self.label()]);
            self.statement(Op::Branch, &[merge]);
        }
        self.begin(merge);
        self.emit(Op::Phi, WORD, &incoming)
    }

    /// Reads a new array where the value says.
    fn look_up(&mut self, function: usize, value: Word) -> Word {
        let (word, length) = (self.ty(WORD), self.word(ARRAY_LENGTH));
        let array = self.aggregate(Op::TypeArray, &[word, length]);
        let (variable, mask) = (self.local(function, array), self.word(ARRAY_LENGTH - 1));
        let elements: Vec<_> = (0..ARRAY_LENGTH).map(|_| self.operand()).collect();
        let whole = self.emit_as(Op::CompositeConstruct, array, &elements);
        self.statement(Op::Store, &[variable, whole]);
        let index = self.emit(Op::BitwiseAnd, WORD, &[value, mask]);
        let pointer = self.pointer(StorageClass::Function, word);
        let element = self.emit_as(Op::AccessChain, pointer, &[variable, index]);
        self.emit(Op::Load, WORD, &[element])
    }

    /// For a dead block: a word that depends on one of the function's own values.
    pub(super) fn borrow_word(&mut self, survey: &Survey, at: At) -> Word {
        match self.pick(survey.values_at(at), |value| value.0) {
            Some((value, plain)) => self.gather(value, plain),
            None => self.any_opaque(),
        }
    }

    /// For a dead block: stores what `word` gives where the function itself stores, so that it would
    /// show if the block ran. `None` if no such place is at hand.
    pub(super) fn spoil(&mut self, survey: &Survey, at: At, word: Word) -> Option<()> {
        let code = survey.module.functions[at.function].all_inst_iter();
        let stores = code.filter(|each| each.op() == Op::Store).filter_map(|store| {
            let pointer = store.id_at(0).filter(|&id| survey.definitions.is_available(id, at))?;
            Some((pointer, survey.plain(store.id_at(1)?)?, store))
        });
        let (_, plain, store) = self.pick(stores.collect(), |store| store.0)?;
        let mut store = store.clone();
        store.operands[1] = Operand::IdRef(self.spread(word, plain));
        self.current().push(store);
        Some(())
    }
}
