//! An entry point made ready: its variables, its float controls and its interface.

use crate::Stop;
use crate::float::{Controls, FloatFormat, Rounding};
use crate::machine::{Invocation, Machine};
use crate::memory::{PATCH, PUSH_CONSTANTS, WORKGROUP, WORKGROUP_BLOCKS};
use crate::program::{Flags, Global, Kind};
use crate::value::{Pointer, Route, Space, Value};
use spvhunt_case::reflect::{Direction, EntryPoint, InterfaceScalar};
use spvhunt_case::{ScalarType, Stage};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{Capability, Decoration, ExecutionMode, StorageClass};

/// The most registers in all invocations of a group.
const MAX_GROUP_REGISTERS: usize = 1 << 22;

/// One scalar of the interface, and where it is kept.
pub(super) struct Port {
    pub(super) declared: InterfaceScalar,
    /// Of vertex 0, and the distance to that of the next vertex.
    pub(super) offset: u32,
    pub(super) stride: u32,
}

impl Port {
    /// Its offset for each vertex of its per-vertex array, or its only offset.
    pub(super) fn offsets(&self) -> impl Iterator<Item = (Option<u32>, usize)> {
        let vertices = self.declared.vertices;
        let offset = move |vertex| (self.offset + vertex * self.stride) as usize;
        (0..vertices.unwrap_or(1)).map(move |vertex| (vertices.map(|_| vertex), offset(vertex)))
    }
}

pub(super) struct Entry<'a> {
    pub(super) point: EntryPoint<'a>,
    pub(super) inputs: Vec<Port>,
    pub(super) outputs: Vec<Port>,
}

impl<'a> Entry<'a> {
    pub(super) fn find(machine: &Machine<'a>, stage: Stage, name: &str) -> Result<Self, Stop> {
        let program = machine.program;
        let missing = || Stop::unsupported(format_args!("a {stage} entry point named {name:?}"));
        let point = program.reflection.entry_point(stage, name).ok_or_else(missing)?;
        let mut scalars = program.reflection.interface(&point).into_iter().peekable();
        let mut entry = Self { point, inputs: Vec::new(), outputs: Vec::new() };
        while let Some(&InterfaceScalar { variable, vertices, direction, .. }) = scalars.peek() {
            let global = program.globals.iter().find(|global| global.id == variable);
            let global = global.ok_or_else(Stop::malformed)?;
            // A slot tells neither of these apart from a plain varying.
            let reflection = &program.reflection;
            if reflection.decoration_number(variable, None, Decoration::Index) > Some(0)
                || reflection.decoration(variable, None, Decoration::PerVertexKHR).is_some()
            {
                return Err(Stop::unsupported(
                    "dual-source outputs and per-vertex fragment inputs",
                ));
            }
            let stride = program.ty(global.pointee).len / vertices.unwrap_or(1).max(1);
            let ports = match direction {
                Direction::Input => &mut entry.inputs,
                Direction::Output => &mut entry.outputs,
            };
            let mut offset = global.offset;
            while let Some(declared) = scalars.next_if(|scalar| scalar.variable == variable) {
                ports.push(Port { declared, offset, stride });
                offset += 1;
            }
            let len = u64::from(offset - global.offset) * u64::from(vertices.unwrap_or(1));
            if len != u64::from(program.ty(global.pointee).len) {
                return Err(Stop::unsupported("an interface of this shape"));
            }
        }
        Ok(entry)
    }

    pub(super) fn mode(&self, machine: &Machine<'a>, mode: ExecutionMode) -> Option<&'a [Operand]> {
        machine.program.reflection.execution_mode(&self.point, mode)
    }

    pub(super) fn mode_number(&self, machine: &Machine<'a>, mode: ExecutionMode) -> Option<u32> {
        match self.mode(machine, mode)? {
            [Operand::LiteralBit32(number)] => Some(*number),
            _ => None,
        }
    }

    fn controls(&self, machine: &Machine) -> [Controls; 3] {
        let mut all = [Controls::default(); 3];
        for declaration in &machine.program.module.execution_modes {
            if let [
                Operand::IdRef(function),
                Operand::ExecutionMode(mode),
                Operand::LiteralBit32(width),
            ] = declaration.operands[..]
                && function == self.point.function
                && let Some(format) = FloatFormat::of(ScalarType::Float(width as u8))
            {
                let controls = &mut all[format as usize];
                match mode {
                    ExecutionMode::SignedZeroInfNanPreserve => {
                        controls.preserves_specials = !machine.program.has_fast_math;
                    }
                    ExecutionMode::DenormPreserve => controls.preserves_denormals = true,
                    ExecutionMode::DenormFlushToZero => controls.flushes_denormals = true,
                    ExecutionMode::RoundingModeRTE => {
                        controls.rounding = Some(Rounding::NearestEven)
                    }
                    ExecutionMode::RoundingModeRTZ => {
                        controls.rounding = Some(Rounding::TowardZero)
                    }
                    _ => {}
                }
            }
        }
        for scalar in machine.program.preserved_by_default(self.point.function) {
            if let Some(format) = FloatFormat::of(scalar) {
                all[format as usize].preserves_specials = true;
                all[format as usize].preserves_specials_in_functions = true;
            }
        }
        all
    }

    /// The bindings that it uses through two variables, one of them not Aliased.
    fn undeclared_aliases(&self, machine: &Machine) -> Vec<(u32, u32)> {
        let program = machine.program;
        let binding = |global: &Global| {
            let descriptor = machine.descriptor(global.id, 0);
            ((descriptor.set, descriptor.binding), global.id)
        };
        let mut all: Vec<_> =
            program.globals.iter().filter(|global| global.has_descriptor()).map(binding).collect();
        all.sort_unstable();
        if all.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            let used = program.reflection.used_variables(self.point.function);
            all.retain(|(_, id)| used.contains(id));
        }
        let is_declared = |(_, id): &(_, _)| program.id(*id).flags.has(Flags::ALIASED);
        let shared = all.windows(2).filter(|pair| pair[0].0 == pair[1].0);
        shared.filter(|pair| !pair.iter().all(is_declared)).map(|pair| pair[0].0).collect()
    }

    /// Makes this the running stage, and gives `count` invocations for `begin` to start.
    pub(super) fn prepare(
        &self,
        machine: &mut Machine<'a>,
        count: usize,
    ) -> Result<Vec<Invocation<'a>>, Stop> {
        let program = machine.program;
        machine.start_stage(self.point.stage, self.controls(machine));
        machine.memory.aliased = self.undeclared_aliases(machine);
        let all_registers = program.registers.len().saturating_mul(count);
        if all_registers > MAX_GROUP_REGISTERS {
            return Err(Stop::unsupported(format_args!("room for {count} such invocations")));
        }
        machine.use_fuel(all_registers / 16)?;
        let own = program.globals.iter().filter(|global| self.point.listed.contains(&global.id));
        let zeroed = own.filter_map(|global| global.initialiser.and(global.block_bytes)).max();
        machine.memory.regions[WORKGROUP_BLOCKS as usize].zeroed = zeroed.unwrap_or(0) as usize;
        // Under the Vulkan memory model, each access says for itself whether others see it.
        let is_workgroup_coherent = !program.module.declares(Capability::VulkanMemoryModel);
        let mut registers = program.registers.clone();
        for global in &program.globals {
            let id = program.id(global.id);
            let pointer = pointer_to(machine, global)?;
            let coherent = id.flags.has(Flags::COHERENT)
                || pointer.space == Space::Shared(PATCH)
                || global.class == StorageClass::Workgroup && is_workgroup_coherent;
            let route = match pointer.space {
                Space::Local => program.route_of(global.id),
                _ => Route::VARIABLE,
            };
            let relaxed = id.flags.has(Flags::RELAXED);
            registers[id.slot as usize] =
                Value::Pointer(Pointer { coherent, relaxed, route, ..pointer });
        }
        Ok(std::iter::repeat_n(registers, count).map(Invocation::new).collect())
    }

    /// Starts an invocation whose inputs are in place.
    pub(super) fn begin(
        &self,
        machine: &mut Machine<'a>,
        invocation: &mut Invocation<'a>,
        number: u32,
    ) -> Result<(), Stop> {
        let program = machine.program;
        for global in &program.globals {
            if matches!(global.class, StorageClass::Private | StorageClass::Output) {
                let len = program.ty(global.pointee).len;
                machine.initialise(invocation, global.offset, len, global.initialiser)?;
            }
        }
        if let Some(trace) = &mut machine.trace {
            trace.begin(number);
            for port in &self.inputs {
                for (vertex, offset) in port.offsets() {
                    trace.name_input(number, offset, self.point.stage, port.declared.slot, vertex);
                }
            }
        }
        machine.use_fuel(self.inputs.len())?;
        machine.enter(invocation, self.point.function, number)
    }
}

/// Writes the initialisers of the variables that a group shares, as before the pipeline began.
pub(super) fn initialise_shared(
    machine: &mut Machine,
    class: StorageClass,
    region: u32,
) -> Result<(), Stop> {
    let program = machine.program;
    for global in program
        .globals
        .iter()
        .filter(|global| global.class == class && global.block_bytes.is_none())
    {
        let values = global.initialiser.map(|id| program.constant(id)).unwrap_or_default();
        machine.use_fuel(values.len())?;
        for (offset, &value) in (global.offset..).zip(values) {
            machine.memory.preset(region, offset as usize, value)?;
        }
    }
    Ok(())
}

fn pointer_to(machine: &Machine, global: &Global) -> Result<Pointer, Stop> {
    let is_array = matches!(machine.program.ty(global.pointee).kind, Kind::Array { .. });
    let space = match global.class {
        StorageClass::Output if machine.stage == Stage::TessellationControl => Space::Shared(PATCH),
        StorageClass::Private | StorageClass::Input | StorageClass::Output => Space::Local,
        StorageClass::Workgroup if global.block_bytes.is_some() => Space::Bytes(WORKGROUP_BLOCKS),
        StorageClass::Workgroup => Space::Shared(WORKGROUP),
        StorageClass::PushConstant => Space::Bytes(PUSH_CONSTANTS),
        _ if global.has_descriptor() => {
            match machine.memory.find(machine.descriptor(global.id, 0)) {
                _ if is_array => Space::Descriptors(global.id),
                Some(region) => Space::Bytes(region),
                None => Space::Unbound(global.id),
            }
        }
        class => return Err(Stop::unsupported(format_args!("the storage class {class:?}"))),
    };
    Ok(Pointer::new(space, global.offset))
}
