//! Runs invocations, one instruction at a time.

mod access;
mod aliasing;
mod control;
mod guessing;
mod image;
mod memory_operands;
mod pointer;
mod sampling;
mod subgroup;
mod synchronisation;
mod texel;
mod variable_pointer;

pub(crate) use subgroup::{Reconvergence, Subgroups};

use crate::Stop;
use crate::float::{Controls, FloatFormat};
use crate::guess::Guesser;
use crate::memory::{Classes, Contended, Memory};
use crate::operations::{Argument, Operation};
use crate::program::{Flags, Id, Program};
use crate::search::Reach;
use crate::spread::Seat;
use crate::trace::Trace;
use crate::value::{Loss, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use spvhunt_case::{Case, Rasteriser, ScalarType, Stage, is_subgroup_operation};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{GlslStd450Op as Glsl, Op, Word};

pub(crate) struct Machine<'a> {
    pub(crate) program: &'a Program<'a>,
    pub(crate) memory: Memory<'a>,
    pub(crate) rasteriser: Rasteriser,
    pub(crate) stage: Stage,
    /// By `FloatFormat`.
    pub(crate) controls: [Controls; 3],
    /// From 1.
    pub(crate) pipeline: u32,
    group: u32,
    /// By `memory::Class`.
    epochs: [u32; 4],
    /// Where the group must agree on an index, the one at each dynamic instance of the chain.
    uniform_indices: FxHashMap<(Word, u32), i64>,
    /// The globals in the call tree of each function that has been passed one.
    named_globals: FxHashMap<Word, FxHashSet<Word>>,
    pub(crate) fuel: usize,
    /// Set if the run follows one execution.
    pub(crate) guesser: Option<Guesser>,
    /// The scalars of the result being made.
    out: Vec<Value>,
    pub(crate) trace: Option<Trace>,
    pub(crate) reach: Option<Reach>,
    pub(crate) has_undefined_condition: bool,
    pub(crate) subgroups: Subgroups,
}

pub(crate) struct Invocation<'a> {
    pub(crate) registers: Vec<Value>,
    /// Within its group.
    pub(crate) number: u32,
    at: Position<'a>,
    /// Where each call in progress returns to, and the id of its result.
    calls: Vec<(Position<'a>, Word)>,
    /// It was killed or demoted.
    pub(crate) is_discarded: bool,
    /// The memory whose writes it has released with a memory barrier.
    fenced: Classes,
    /// How often it has run each access chain whose indices must be uniform.
    uniform_uses: FxHashMap<Word, u32>,
    pub(crate) seat: Seat,
    /// By `memory::Class`, how many barriers its subgroup has passed.
    pub(crate) subgroup_epochs: [u16; 4],
}

#[derive(Clone, Copy, Default)]
struct Position<'a> {
    label: Word,
    /// What is left of the block.
    rest: &'a [Instruction],
}

/// Why an invocation stopped running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pause {
    Finished,
    Barrier(Classes),
    EmitVertex,
    EndPrimitive,
}

impl Invocation<'_> {
    pub(crate) fn new(registers: Vec<Value>) -> Self {
        Self {
            registers,
            number: 0,
            at: Position::default(),
            calls: Vec::new(),
            is_discarded: false,
            fenced: Classes::default(),
            uniform_uses: FxHashMap::default(),
            seat: Seat::default(),
            subgroup_epochs: [0; 4],
        }
    }
}

impl<'a> Machine<'a> {
    pub(crate) fn new(
        program: &'a Program<'a>,
        case: &'a Case,
        rasteriser: Rasteriser,
        contended: Contended,
        fuel: usize,
    ) -> Self {
        Self {
            program,
            memory: Memory::new(&case.inputs, program, contended),
            rasteriser,
            stage: Stage::Compute,
            controls: [Controls::default(); 3],
            pipeline: 0,
            group: 0,
            epochs: [0; 4],
            uniform_indices: FxHashMap::default(),
            named_globals: FxHashMap::default(),
            fuel,
            guesser: None,
            out: Vec::new(),
            trace: None,
            reach: None,
            has_undefined_condition: false,
            subgroups: Subgroups::TYPICAL,
        }
    }

    #[inline]
    pub(crate) fn use_fuel(&mut self, scalars: usize) -> Result<(), Stop> {
        match self.fuel.checked_sub(1 + scalars / 4) {
            Some(left) => self.fuel = left,
            None => return Err(Stop::OutOfFuel),
        }
        Ok(())
    }

    /// Starts a set of invocations that barriers can join.
    pub(crate) fn start_group(&mut self) {
        self.group += 1;
        self.epochs = [0; 4];
        // All invocations of a draw must agree on an index, but only a workgroup's need to.
        if self.stage == Stage::Compute {
            self.uniform_indices.clear();
        }
    }

    pub(crate) fn start_stage(&mut self, stage: Stage, controls: [Controls; 3]) {
        (self.stage, self.controls) = (stage, controls);
        self.memory.preserves_specials = controls.map(|controls| controls.preserves_specials);
        self.uniform_indices.clear();
    }

    /// Runs until the invocation ends or needs its pipeline.
    pub(crate) fn run(&mut self, invocation: &mut Invocation<'a>) -> Result<Pause, Stop> {
        loop {
            if let Some(pause) = self.advance(invocation)? {
                return Ok(pause);
            }
        }
    }

    /// Executes one instruction.
    #[inline]
    fn advance(&mut self, invocation: &mut Invocation<'a>) -> Result<Option<Pause>, Stop> {
        let instruction = invocation.at.rest.split_off_first().ok_or_else(Stop::malformed)?;
        let mut out = std::mem::take(&mut self.out);
        out.clear();
        let outcome = self.step(invocation, instruction, &mut out);
        let pause = outcome.map_err(|stop| stop.at(&name(instruction)))?;
        self.use_fuel(out.len())?;
        self.out = out;
        Ok(pause)
    }

    #[inline]
    fn step(
        &mut self,
        invocation: &mut Invocation<'a>,
        instruction: &'a Instruction,
        out: &mut Vec<Value>,
    ) -> Result<Option<Pause>, Stop> {
        use Op::*;
        if let Some(reach) = &mut self.reach {
            reach.step_in(invocation.at.label);
        }
        match instruction.op() {
            Nop | Line | NoLine | SelectionMerge | LoopMerge => return Ok(None),
            Branch
            | BranchConditional
            | Switch
            | FunctionCall
            | Return
            | ReturnValue
            | Kill
            | TerminateInvocation
            | Unreachable
            | DemoteToHelperInvocation
            | EmitVertex
            | EndPrimitive => return self.control(invocation, instruction, out),
            ControlBarrier | MemoryBarrier => return self.barrier(invocation, instruction),
            IsHelperInvocationEXT => out.push(invocation.is_discarded.into()),
            Variable | Load | Store | CopyMemory | AccessChain | InBoundsAccessChain
            | PtrAccessChain | ArrayLength | PtrEqual | PtrNotEqual | PtrDiff => {
                self.access(invocation, instruction, out)?
            }
            AtomicLoad
            | AtomicStore
            | AtomicExchange
            | AtomicCompareExchange
            | AtomicIIncrement
            | AtomicIDecrement
            | AtomicIAdd
            | AtomicISub
            | AtomicSMin
            | AtomicUMin
            | AtomicSMax
            | AtomicUMax
            | AtomicAnd
            | AtomicOr
            | AtomicFAddEXT
            | AtomicFMinEXT
            | AtomicFMaxEXT
            | AtomicXor => {
                self.atomic(invocation, instruction, out)?;
            }
            SampledImage
            | Image
            | ImageTexelPointer
            | ImageFetch
            | ImageRead
            | ImageWrite
            | ImageQuerySizeLod
            | ImageQuerySize
            | ImageQueryLod
            | ImageQueryLevels
            | ImageQuerySamples
            | ImageSampleImplicitLod
            | ImageSampleExplicitLod
            | ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjImplicitLod
            | ImageSampleProjExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageGather
            | ImageDrefGather => self.image(invocation, instruction, out)?,
            ExtInst | ExtInstWithForwardRefsKHR => {
                let set = self.program.id(instruction.id_at(0).ok_or_else(Stop::malformed)?).flags;
                if set.has(Flags::NON_SEMANTIC) {
                    return Ok(None);
                } else if !set.has(Flags::GLSL) {
                    return Err(Stop::unsupported("extended instructions other than GLSL.std.450"));
                }
                self.extended(invocation, instruction, out)?;
            }
            // In a draw, a subgroup may hold any invocations, helpers among them.
            op if is_subgroup_operation(op) => {
                out.resize(self.program.result(instruction).len as usize, Value::DOUBTFUL);
            }
            _ => {
                let operation = self.operation(invocation, instruction, 0);
                operation.evaluate(out)?;
                if self.program.has_addresses {
                    operation.refine_addresses(&self.memory, out);
                }
            }
        }
        if self.guesser.is_some() {
            self.guess_derivative(invocation, instruction, out);
        }
        if let Some(trace) = &mut self.trace {
            trace.record(self.program, invocation, instruction);
        }
        if let Some(id) = instruction.result_id {
            let is_bool = self.program.id(id).scalar == ScalarType::Bool;
            self.has_undefined_condition |=
                is_bool && out.iter().any(|lane| lane.loss() == Some(Loss::Undefined));
            if is_bool && self.reach.is_some() {
                let sides = [0, 1].map(|at| self.operand(invocation, instruction.operands.get(at)));
                self.reach.iter_mut().for_each(|reach| reach.decide(id, out, sides));
            }
            self.assign(invocation, id, out)?;
            if self.program.picks_buffers && instruction.op() == Op::Select {
                self.check_one_buffer(invocation, id)?;
            }
        }
        Ok(None)
    }

    #[inline]
    fn assign(
        &self,
        invocation: &mut Invocation,
        id: Word,
        values: &mut [Value],
    ) -> Result<(), Stop> {
        let result = self.program.id(id);
        if values.len() != result.len as usize {
            return Err(Stop::malformed());
        }
        self.program.relax(result, values);
        if let Some(guesser) = &self.guesser {
            values.iter_mut().for_each(|value| *value = guesser.round(*value));
        }
        match values {
            [value] => invocation.registers[result.slot as usize] = *value,
            _ => invocation.registers[result.registers()].copy_from_slice(values),
        }
        Ok(())
    }

    /// `instruction`, with its operands from number `first` on.
    #[inline]
    fn operation<'r>(
        &'r self,
        invocation: &'r Invocation,
        instruction: &'r Instruction,
        first: usize,
    ) -> Operation<'r> {
        Operation {
            program: self.program,
            registers: &invocation.registers,
            op: instruction.op(),
            operands: instruction.operands.get(first..).unwrap_or_default(),
            result: self.program.result(instruction),
            controls: &self.controls,
        }
    }

    /// The value of an operand, which a missing one gives as undefined.
    #[inline]
    fn operand<'r>(&self, invocation: &'r Invocation, operand: Option<&Operand>) -> Argument<'r> {
        let id = operand.and_then(Operand::id_ref_any).map_or(Id::NONE, |id| self.program.id(id));
        Argument::new(&invocation.registers, id)
    }

    fn extended(
        &mut self,
        invocation: &mut Invocation<'a>,
        instruction: &Instruction,
        out: &mut Vec<Value>,
    ) -> Result<(), Stop> {
        let function = instruction.literal_at(1).and_then(Glsl::from_u32);
        match function.ok_or_else(Stop::malformed)? {
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                self.load_through(invocation, instruction, 2, out)?;
                // Every device takes offsets in this range, and need take no others.
                let is_near = |offset: Value| {
                    let range = offset.interval(FloatFormat::Single);
                    range.is_ok_and(|range| range.lo >= -0.5 && range.hi <= 0.4375)
                };
                if function == Some(Glsl::InterpolateAtOffset)
                    && !self.operation(invocation, instruction, 2).argument(1).lanes().all(is_near)
                {
                    out.fill(Value::DOUBTFUL);
                } else if self.rasteriser == Rasteriser::Device {
                    out.fill(Value::UNKNOWN);
                }
            }
            function @ (Glsl::Modf | Glsl::Frexp) => {
                self.operation(invocation, instruction, 2).glsl(function, out)?;
                let second = out.len() / 2;
                self.store_through(invocation, instruction, 3, &out[second..])?;
                out.truncate(second);
            }
            function => self.operation(invocation, instruction, 2).glsl(function, out)?,
        }
        Ok(())
    }
}

/// Such as `%7 = OpIAdd` or `%9 = Frexp`.
pub(crate) fn name(instruction: &Instruction) -> String {
    let result = instruction.result_id.map(|id| format!("%{id} = ")).unwrap_or_default();
    match (instruction.op(), instruction.literal_at(1).and_then(Glsl::from_u32)) {
        (Op::ExtInst, Some(function)) => format!("{result}{function:?}"),
        (op, _) => format!("{result}Op{op:?}"),
    }
}
