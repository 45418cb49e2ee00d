//! A record of where each value came from, kept only when a mismatch is to be explained.

use crate::machine::Invocation;
use crate::program::{Flags, Program};
use crate::value::{Space, Value};
use rustc_hash::FxHashMap;
use spvhunt_case::{Place, ScalarType, Slot, Stage};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::Word;

/// A longer run is explained by its outputs alone.
const MAX_EVENTS: usize = 1 << 17;
/// Of a large composite, only this many scalars are kept.
const MAX_SCALARS: usize = 64;

/// A space and an offset, with the invocation's number if the space is its own.
type Address = (Space, u32, u32);

/// One executed instruction.
#[derive(Clone)]
pub(crate) struct Event {
    pub(crate) instruction: Instruction,
    pub(crate) operands: Vec<Use>,
    pub(crate) reads: Vec<Read>,
    pub(crate) flags: Flags,
}

#[derive(Clone)]
pub(crate) struct Use {
    pub(crate) id: Word,
    pub(crate) scalar: ScalarType,
    pub(crate) values: Vec<Value>,
    /// `None` for a constant.
    pub(crate) event: Option<usize>,
}

#[derive(Clone)]
pub(crate) struct Read {
    pub(crate) scalar: ScalarType,
    pub(crate) value: Value,
    pub(crate) source: Source,
}

#[derive(Clone)]
pub(crate) enum Source {
    /// The event that stored it.
    Event(usize),
    StageInput(String),
    /// The case's inputs, if the space is a region of bytes; else an initialiser.
    Initial(Space, u32),
}

#[derive(Clone, Default)]
pub(crate) struct Trace {
    pub(crate) events: Vec<Event>,
    /// The event that stored each stage output.
    pub(crate) outputs: FxHashMap<Place, usize>,
    definitions: FxHashMap<(u32, Word), usize>,
    sources: FxHashMap<Address, Source>,
    reads: Vec<Read>,
}

fn address(invocation: u32, space: Space, offset: u32) -> Address {
    (space, offset, if space == Space::Local { invocation } else { 0 })
}

impl Trace {
    pub(crate) fn is_complete(&self) -> bool {
        self.events.len() < MAX_EVENTS
    }

    pub(crate) fn begin(&mut self, invocation: u32) {
        if self.is_complete() {
            self.sources.retain(|&(space, _, own), _| (space, own) != (Space::Local, invocation));
        }
    }

    pub(crate) fn name_input(
        &mut self,
        invocation: u32,
        offset: usize,
        stage: Stage,
        slot: Slot,
        vertex: Option<u32>,
    ) {
        let of = vertex.map(|vertex| format!(" of vertex {vertex}")).unwrap_or_default();
        let source = Source::StageInput(format!("{stage} input {slot}{of}"));
        self.sources.insert(address(invocation, Space::Local, offset as u32), source);
    }

    /// The last store to a scalar that is not in registers, or is in those of invocation 0.
    pub(crate) fn last_store(&self, space: Space, offset: u32) -> Option<usize> {
        match self.sources.get(&address(0, space, offset))? {
            Source::Event(event) => Some(*event),
            _ => None,
        }
    }

    pub(crate) fn output(&mut self, place: Place, space: Space, offset: u32) {
        if let Some(event) = self.last_store(space, offset) {
            self.outputs.insert(place, event);
        }
    }

    pub(crate) fn read(
        &mut self,
        invocation: u32,
        space: Space,
        offset: u32,
        scalar: ScalarType,
        value: Value,
    ) {
        if self.reads.len() < MAX_SCALARS {
            let source = self.sources.get(&address(invocation, space, offset)).cloned();
            self.reads.push(Read {
                scalar,
                value,
                source: source.unwrap_or(Source::Initial(space, offset)),
            });
        }
    }

    /// A write by the instruction that is recorded next.
    pub(crate) fn write(&mut self, invocation: u32, space: Space, offset: u32) {
        self.sources.insert(address(invocation, space, offset), Source::Event(self.events.len()));
    }

    /// Phis, arguments and returns: the first id of each pair takes on the second one's origin.
    pub(crate) fn copy(&mut self, invocation: u32, copies: &[(Word, Word)]) {
        let origin = |&(to, from)| (to, self.definitions.get(&(invocation, from)).copied());
        for (to, event) in copies.iter().map(origin).collect::<Vec<_>>() {
            match event {
                Some(event) => self.definitions.insert((invocation, to), event),
                None => self.definitions.remove(&(invocation, to)),
            };
        }
    }

    pub(crate) fn record(
        &mut self,
        program: &Program,
        invocation: &Invocation,
        instruction: &Instruction,
    ) {
        if !self.is_complete() {
            return;
        }
        let kept = |values: &[Value]| values[..values.len().min(MAX_SCALARS)].to_vec();
        let operands = instruction.ids().map(|id| Use {
            id,
            scalar: program.id(id).scalar,
            values: kept(&invocation.registers[program.id(id).registers()]),
            event: self.definitions.get(&(invocation.number, id)).copied(),
        });
        let event = Event {
            instruction: instruction.clone(),
            operands: operands.collect(),
            reads: std::mem::take(&mut self.reads),
            flags: program.result(instruction).flags,
        };
        if let Some(id) = instruction.result_id {
            self.definitions.insert((invocation.number, id), self.events.len());
        }
        self.events.push(event);
    }
}
