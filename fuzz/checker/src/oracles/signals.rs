//! What can be learnt cheaply of the paths that a case takes through a subject.
//!
//! A signal is a hash of something that came out. A campaign keeps the cases that give a new one.

use crate::trial::Trial;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use spvhunt_simulator::Machine;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::Op;
use spvhunt_spirv::{InstructionExt, Module};
use std::hash::BuildHasher;

/// An opcode, or the number of an extended instruction.
type Operation = (Op, u32);

fn operation(instruction: &Instruction) -> Operation {
    let is_extended = instruction.op() == Op::ExtInst;
    (instruction.op(), instruction.literal_at(1).filter(|_| is_extended).unwrap_or(0))
}

/// Each operation in a module's code, with the operation that gives each of its operands.
fn links(module: &Module) -> FxHashSet<(Operation, Operation)> {
    let defined =
        module.all_inst_iter().filter_map(|each| Some((each.result_id?, operation(each))));
    let defined: FxHashMap<_, _> = defined.collect();
    let code = module.functions.iter().flat_map(|function| function.all_inst_iter());
    let links = code
        .flat_map(|each| each.ids().filter_map(|id| Some((operation(each), *defined.get(&id)?))));
    links.collect()
}

impl Trial<'_> {
    /// The links that the subject has made, and the operations that it has done away with.
    pub(super) fn note_translation(&mut self, translated: &Module) {
        if self.focus.is_some() {
            return;
        }
        let (before, after) = (links(self.module), links(translated));
        let step = FxBuildHasher.hash_one(&self.activity.step);
        let made = after.difference(&before).map(|link| FxBuildHasher.hash_one((step, link)));
        let left: FxHashSet<_> = after.iter().map(|link| link.0).collect();
        let gone = before.iter().map(|link| link.0).filter(|operation| !left.contains(operation));
        self.tally.signals.extend(made.chain(gone.map(|it| FxBuildHasher.hash_one((step, it)))));
    }

    /// The machine instructions that ran, each with its modifiers.
    pub(super) fn note_machine_code(&mut self, machine: &Machine) {
        let chip = FxBuildHasher.hash_one(machine.chip().name());
        self.tally.signals.extend(machine.instruction_forms().map(|form| form ^ chip));
    }
}
