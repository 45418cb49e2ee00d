//! How tangles split and rejoin (SPV_KHR_maximal_reconvergence), and which of them are promised.

use super::Reconvergence;
use crate::machine::Invocation;
use rustc_hash::{FxHashMap, FxHashSet};
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{InstructionExt, Module, branch_targets};

/// Invocations by their index in the workgroup, in the order of their subgroups and lanes.
type Tangle = Vec<usize>;
/// The block that an invocation has branched to, and its selector if that was by a switch.
type Way = (Word, u64);

/// Where the invocations that enter a construct meet again.
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Merge(Word),
    Continue(Word),
    Return,
}

/// One dynamic instance of a selection, a loop, a trip of a loop or a call.
struct Construct {
    end: End,
    /// Each invocation that entered, and whether its tangle was sure then.
    entered: Vec<(usize, bool)>,
    arrived: Tangle,
    /// The tangles within it that have yet to run.
    pending: Vec<Tangle>,
    /// Of a switch: the cases that another falls into, and the subgroups that it has split.
    shared_cases: Vec<Word>,
    split: Vec<u32>,
}

pub(super) struct Tangles {
    promise: Reconvergence,
    /// Innermost last.
    open: Vec<Construct>,
    /// The subgroup and the lane of each invocation.
    seats: Vec<(u32, u32)>,
    /// For each invocation, whether every device has the same part of its subgroup in its tangle.
    sure: Vec<bool>,
    /// The blocks with several predecessors.
    joins: FxHashSet<Word>,
}

fn joins(module: &Module) -> FxHashSet<Word> {
    let mut first_source = FxHashMap::default();
    let mut joins = FxHashSet::default();
    for block in module.functions.iter().flat_map(|function| &function.blocks) {
        for target in block.instructions.last().into_iter().flat_map(branch_targets) {
            if *first_source.entry(target).or_insert(block.label_id()) != block.label_id() {
                joins.insert(target);
            }
        }
    }
    joins
}

impl Tangles {
    pub(super) fn new(module: &Module, group: &[Invocation], promise: Reconvergence) -> Self {
        let seats: Vec<_> = group.iter().map(|each| (each.seat.subgroup, each.seat.lane)).collect();
        let mut all: Tangle = (0..group.len()).collect();
        all.sort_unstable_by_key(|&own| seats[own]);
        let (sure, joins) = (vec![true; group.len()], joins(module));
        let mut tangles = Self { promise, open: Vec::new(), seats, sure, joins };
        tangles.call(&all);
        tangles
    }

    pub(super) fn is_sure(&self, invocation: usize) -> bool {
        self.sure[invocation]
    }

    /// Each subgroup's part of a tangle.
    pub(super) fn parts<'t>(&self, tangle: &'t [usize]) -> Vec<&'t [usize]> {
        tangle.chunk_by(|&a, &b| self.seats[a].0 == self.seats[b].0).collect()
    }

    /// The invocations that must stay together for the promise to hold share this number.
    fn scope_of(&self, invocation: usize) -> u32 {
        if self.promise == Reconvergence::Workgroup { 0 } else { self.seats[invocation].0 }
    }

    fn enter(&mut self, end: End, tangle: &[usize]) {
        let entered = tangle.iter().map(|&own| (own, self.sure[own])).collect();
        let (arrived, pending, shared_cases, split) = Default::default();
        self.open.push(Construct { end, entered, arrived, pending, shared_cases, split });
    }

    /// The tangle to run next; `None` once all have ended.
    pub(super) fn next(&mut self) -> Option<Tangle> {
        loop {
            if let Some(tangle) = self.open.last_mut()?.pending.pop() {
                return Some(tangle);
            }
            let Construct { end, entered, mut arrived, .. } = self.open.pop()?;
            if arrived.is_empty() || self.open.is_empty() {
                continue;
            }
            arrived.sort_unstable_by_key(|&own| self.seats[own]);
            self.rejoin(end, &entered, &arrived);
            match end {
                End::Merge(label) | End::Continue(label) => self.send(arrived, label),
                End::Return => return Some(arrived),
            }
        }
    }

    fn rejoin(&mut self, end: End, entered: &[(usize, bool)], arrived: &[usize]) {
        let is_maximal = self.promise == Reconvergence::Maximal;
        if !is_maximal && !matches!(end, End::Merge(_)) {
            return;
        }
        let has_arrived =
            |own: usize| arrived.binary_search_by_key(&self.seats[own], |&i| self.seats[i]).is_ok();
        let escaped = entered.iter().filter(|entry| !is_maximal && !has_arrived(entry.0));
        let broken: FxHashSet<_> = escaped.map(|entry| self.scope_of(entry.0)).collect();
        for &(own, was_sure) in entered {
            if has_arrived(own) && !broken.contains(&self.scope_of(own)) {
                self.sure[own] = was_sure;
            }
        }
    }

    pub(super) fn call(&mut self, tangle: &[usize]) {
        self.enter(End::Return, tangle);
        self.open.last_mut().expect("just entered").pending.push(tangle.to_vec());
    }

    pub(super) fn leave_function(&mut self, tangle: &[usize]) {
        let call = self.open.iter_mut().rfind(|construct| construct.end == End::Return);
        call.expect("the entry point counts as a call").arrived.extend(tangle);
    }

    /// Splits a tangle that has just executed `branch`, after the merge instruction `header`.
    pub(super) fn branch(
        &mut self,
        tangle: &[usize],
        ways: &[Way],
        header: Option<&Instruction>,
        branch: &Instruction,
    ) {
        if let Some((header, merge)) = header.and_then(|header| Some((header, header.id_at(0)?))) {
            let is_next_trip = header.op() == Op::LoopMerge
                && self.open.last().is_some_and(|open| open.end == End::Merge(merge));
            if !is_next_trip {
                self.enter(End::Merge(merge), tangle);
            }
            if let Some(target) = header.id_at(1) {
                self.enter(End::Continue(target), tangle);
            }
        }
        if ways.iter().any(|&way| way != ways[0]) {
            self.doubt(tangle, ways, branch);
        }
        let mut labels: Vec<_> = ways.iter().map(|way| way.0).collect();
        labels.sort_unstable();
        labels.dedup();
        for label in labels {
            let taking = tangle.iter().zip(ways).filter(|(_, way)| way.0 == label);
            self.send(taking.map(|(&own, _)| own).collect(), label);
        }
    }

    /// Notes which tangles a divergent branch leaves open.
    fn doubt(&mut self, tangle: &[usize], ways: &[Way], branch: &Instruction) {
        let members: Vec<_> = tangle.iter().copied().zip(ways.iter().copied()).collect();
        let scopes: Vec<_> =
            members.chunk_by(|a, b| self.scope_of(a.0) == self.scope_of(b.0)).collect();
        for scope in scopes.into_iter().filter(|all| all.iter().any(|own| own.1 != all[0].1)) {
            for &(own, (label, selector)) in scope {
                // Invocations that reach one case by different selectors may or may not be together.
                let has_stranger =
                    || scope.iter().any(|(_, way)| way.0 == label && way.1 != selector);
                self.sure[own] &= self.promise == Reconvergence::Maximal
                    && !(branch.op() == Op::Switch && has_stranger());
            }
            if let (Op::Switch, Some(switch)) = (branch.op(), self.open.last_mut()) {
                switch.split.push(self.seats[scope[0].0].0);
                switch.shared_cases =
                    branch_targets(branch).filter(|case| self.joins.contains(case)).collect();
            }
        }
    }

    /// Has a tangle wait at `label` if a construct ends there, and else go on from it.
    fn send(&mut self, tangle: Tangle, label: Word) {
        for construct in self.open.iter_mut().rev().take_while(|open| open.end != End::Return) {
            if construct.end == End::Merge(label) || construct.end == End::Continue(label) {
                return construct.arrived.extend(tangle);
            } else if construct.shared_cases.contains(&label) {
                for &own in &tangle {
                    self.sure[own] &= !construct.split.contains(&self.seats[own].0);
                }
            }
        }
        self.open.last_mut().expect("the entry point is open").pending.push(tangle);
    }
}
