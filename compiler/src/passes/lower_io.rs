//! Replaces accesses to inputs and outputs with operations on constant slots.
//!
//! Exports and interpolation name their slot in the instruction, so a dynamic index becomes an
//! access to every slot that it could mean, each under its own condition.

use super::{Context, Progress};
use crate::edit::{Builder, Edit, Path, Step, rewrite};
use crate::ir::{
    Alu, BuiltIn, Interpolation, Io, IoData, Mode, Op, Scalar, Shader, Slot, Stage, Type, TypeId,
    Value, Variable, location_count, system_value,
};

use crate::{Error, Fault, limits};

pub(super) fn run(shader: &mut Shader, _: &mut Context) -> Progress {
    let stage = shader.stage;
    rewrite(&mut shader.types, &mut shader.functions[0], |b, _, value| {
        let Some(path) = Path::of_access(&b.function, value) else { return Ok(Edit::Keep) };
        let variable = &shader.variables[path.variable.index()];
        if !matches!(variable.mode, Mode::Input | Mode::Output) {
            return Ok(Edit::Keep);
        }
        let per_vertex = variable.is_per_vertex(stage);
        let (vertex, ty, steps) = match (&path.steps[..], b.types.element(variable.ty)) {
            ([Step::Element(vertex), rest @ ..], Some(ty)) if per_vertex => (*vertex, ty, rest),
            (steps, _) => (b.index(0), variable.ty, steps),
        };
        let first = u64::from(variable.io.location.unwrap_or(0));
        limits::LOCATIONS.check(first + u64::from(location_count(&b.types, ty)))?;
        let candidates = candidates(b, variable.io.compact, ty, steps);
        Access { variable, stage, per_vertex, vertex, value }.lower(b, &candidates)
    })
}

/// A scalar that an access may mean.
#[derive(Clone, Copy)]
struct Candidate {
    /// In components from the start of the variable.
    offset: u32,
    /// `None` if it is certain.
    condition: Option<Value>,
}

fn candidates(b: &mut Builder, compact: bool, mut ty: TypeId, steps: &[Step]) -> Vec<Candidate> {
    let mut list = vec![Candidate { offset: 0, condition: None }];
    for &step in steps {
        let whole = ty;
        match step {
            Step::Member(member) => {
                let earlier = (0..member).filter_map(|index| b.types.part(whole, index));
                let skipped: u32 = earlier.map(|ty| location_count(&b.types, ty)).sum();
                list.iter_mut().for_each(|candidate| candidate.offset += 4 * skipped);
                ty = b.types.part(whole, member).expect("the validator checks each step");
            }
            Step::Element(index) => {
                ty = b.types.element(whole).expect("the validator checks each step");
                let stride = match b.types[whole] {
                    Type::Vector(Scalar::F64 | Scalar::I64, _) => 2,
                    Type::Array(..) if !compact && !Fault::IoArraysCompact.is_active() => {
                        4 * location_count(&b.types, ty)
                    }
                    _ => 1,
                };
                list = branch_out(b, &list, index, b.types.part_count(whole).unwrap_or(0), stride);
            }
        }
    }
    list
}

fn branch_out(
    b: &mut Builder,
    list: &[Candidate],
    index: Value,
    count: u32,
    stride: u32,
) -> Vec<Candidate> {
    let known = b.function.constant(index);
    let mut branched = Vec::new();
    for element in (0..count).filter(|&element| known.is_none_or(|known| known == element.into())) {
        let chosen = known.is_none().then(|| b.alu_with(Alu::IEq, index, element.into()));
        for outer in list {
            let condition = match (outer.condition, chosen) {
                (Some(outer), Some(inner)) => Some(b.alu(Alu::And, &[outer, inner])),
                (outer, inner) => outer.or(inner),
            };
            branched.push(Candidate { offset: outer.offset + element * stride, condition });
        }
    }
    branched
}

struct Access<'a> {
    variable: &'a Variable,
    stage: Stage,
    per_vertex: bool,
    vertex: Value,
    value: Value,
}

impl Access<'_> {
    fn lower(&self, b: &mut Builder, candidates: &[Candidate]) -> Result<Edit, Error> {
        let instruction = b[self.value].clone();
        if (instruction.op, self.variable.mode) == (Op::Store, Mode::Output) {
            let data = instruction.operands[1];
            for candidate in candidates {
                let enable = candidate.condition.unwrap_or_else(|| b.constant(TypeId::BOOL, 1));
                let op = Op::StoreOutput(self.io(candidate.offset, b[data].ty)?);
                b.emit(op, TypeId::VOID, &[self.vertex, data, enable]);
            }
            return Ok(Edit::Remove);
        }
        if !matches!(instruction.op, Op::Load | Op::Interpolate(_)) {
            return Err(Error::Invalid("an input is written, or an output is atomic".to_owned()));
        }
        let mut result = None;
        for candidate in candidates {
            let read = self.read(b, candidate.offset)?;
            result = Some(match (candidate.condition, result) {
                (Some(condition), Some(others)) => b.alu(Alu::Select, &[condition, read, others]),
                _ => read,
            });
        }
        // A constant index that is out of bounds means nothing.
        Ok(Edit::Replace(result.unwrap_or_else(|| b.constant(instruction.ty, 0))))
    }

    fn read(&self, b: &mut Builder, offset: u32) -> Result<Value, Error> {
        let instruction = b[self.value].clone();
        let (ty, is_input) = (instruction.ty, self.variable.mode == Mode::Input);
        if let Some(built_in) = self.variable.io.built_in.filter(|_| is_input)
            && let Some((_, count)) = system_value(built_in)
        {
            // SampleMask may be declared with more words than there are samples for.
            let op = Op::SystemValue(built_in, offset);
            return Ok(if offset < count { b.emit(op, ty, &[]) } else { b.constant(ty, 0) });
        }
        let io = self.io(offset, ty)?;
        Ok(match instruction.op {
            Op::Interpolate(at) if is_input && io.interpolation != Interpolation::Flat => {
                b.emit(Op::InterpolateInput(io, at), ty, &instruction.operands[1..])
            }
            _ if is_input => b.emit(Op::LoadInput(io), ty, &[self.vertex]),
            _ => b.emit(Op::LoadOutput(io), ty, &[self.vertex]),
        })
    }

    fn io(&self, offset: u32, ty: TypeId) -> Result<Io, Error> {
        let IoData {
            location,
            component,
            built_in,
            patch,
            mut interpolation,
            sampling,
            blend_index,
            ..
        } = self.variable.io;
        let slot = match built_in {
            Some(built_in) if passes_between_stages(built_in, self.variable.mode) => {
                Slot::BuiltIn { built_in, index: offset }
            }
            Some(other) => return Err(Error::Unsupported(format!("the built-in {other:?}"))),
            None if component > 3 => {
                return Err(Error::Invalid("a Component is over 3".to_owned()));
            }
            None => Slot::Location {
                location: location.expect("the validator demands a location")
                    + (component + offset) / 4,
                component: (component + offset) % 4,
            },
        };
        let is_fragment_input = self.stage == Stage::Fragment && self.variable.mode == Mode::Input;
        if is_fragment_input && !matches!(ty.scalar(), Some(Scalar::F16 | Scalar::F32)) {
            interpolation = Interpolation::Flat;
        }
        Ok(Io { slot, per_vertex: self.per_vertex, patch, interpolation, sampling, blend_index })
    }
}

fn passes_between_stages(built_in: BuiltIn, mode: Mode) -> bool {
    use BuiltIn as B;
    match built_in {
        B::Position | B::PointSize | B::ClipDistance | B::CullDistance => true,
        B::TessLevelOuter | B::TessLevelInner => true,
        B::Layer | B::ViewportIndex | B::PrimitiveId | B::FragDepth | B::SampleMask => {
            mode == Mode::Output
        }
        _ => false,
    }
}
