//! A plain new input or output in place of a long way to or from memory.

use super::stage::{restage, sole_stage};
use super::{Edit, FEW_INSTRUCTIONS, edit};
use crate::base::Base;
use crate::draft::{Draft, Interface, Shape};
use spvhunt_case::reflect::Direction;
use spvhunt_case::{ScalarType, Slot, Stage};
use spvhunt_spirv::spirv::{Op, StorageClass, Word};
use spvhunt_spirv::{At, InstructionExt};

/// Writes one value to a new output, and drops all other writes that leave the shader.
pub(super) fn to_new_output(base: &Base) -> Vec<Edit> {
    let mut edits = Vec::new();
    let Some(own) = sole_stage(base).filter(|_| base.size.instructions <= FEW_INSTRUCTIONS) else {
        return edits;
    };
    // A geometry shader's outputs count only where it emits a vertex.
    let stages = [Stage::Vertex]
        .into_iter()
        .chain((own != Stage::Vertex && own != Stage::Geometry).then_some(own));
    for stage in stages {
        let values = Vec::from_iter(
            base.body().filter_map(|(at, each)| Some((at, shape_of(base, each.result_id?)?))),
        );
        for (at, shape) in values.into_iter().rev() {
            edits.push(edit(move |draft| expose(draft, stage, at, shape)));
        }
    }
    edits
}

pub(super) fn expose(draft: &mut Draft, stage: Stage, at: At, shape: Shape) -> Option<()> {
    let base = draft.base;
    restage(draft, stage)?;
    for (write, each) in base.body() {
        let class = each.id_at(0).and_then(|pointer| base.target(pointer)).map(|(class, _)| class);
        let stays_inside = matches!(
            class,
            Some(StorageClass::Function | StorageClass::Private | StorageClass::Workgroup)
        );
        if matches!(each.op(), Op::Store | Op::CopyMemory | Op::AtomicStore | Op::ImageWrite)
            && !stays_inside
        {
            draft.remove(write);
        }
    }
    let mut code = Vec::new();
    let mut interface = Interface { stage, next_input: 0, next_output: 0 };
    draft.write_new_output(&mut code, &mut interface, shape, base.at(at).result_id?);
    let instructions = &base.block(at.function, at.block).instructions;
    let index =
        (at.index + 1..instructions.len()).find(|&index| instructions[index].op() != Op::Phi)?;
    code.into_iter().for_each(|each| draft.insert_before(at.with_index(index), each));
    Some(())
}

/// Reads a value from a new input: the same value if it is known, else a sample one.
pub(super) fn from_new_input(base: &Base) -> Vec<Edit> {
    use Stage::{Compute, Fragment, Vertex};
    let mut edits = Vec::new();
    let Some(stage @ (Vertex | Fragment | Compute)) = sole_stage(base) else { return edits };
    let reflection = base.reflection();
    let interface = reflection.entry_points().first().map(|entry| reflection.interface(entry));
    let taken =
        interface.iter().flatten().filter_map(|scalar| match (scalar.direction, scalar.slot) {
            (Direction::Input, Slot::Location { location, .. }) => Some(location.saturating_add(1)),
            _ => None,
        });
    let next_input = taken.max().unwrap_or(0);
    // Vulkan promises 16 attributes.
    let is_worthwhile = next_input < 15 && base.size.instructions <= FEW_INSTRUCTIONS;
    for (at, each) in base.body().filter(|(_, each)| is_worthwhile && each.op() != Op::Phi) {
        let Some((id, shape)) = each.result_id.and_then(|id| Some((id, shape_of(base, id)?)))
        else {
            continue;
        };
        let lanes = base.likely_lanes(&reflection, id).unwrap_or_else(|| sample_lanes(shape, 0, 0));
        edits.push(edit(move |draft| {
            let mut code = Vec::new();
            let mut interface = Interface { stage, next_input, next_output: 0 };
            let new = draft.read_new_input(&mut code, &mut interface, shape, &lanes);
            code.into_iter().for_each(|each| draft.insert_before(at, each));
            draft.replace(id, new);
            Some(())
        }));
    }
    edits
}

/// `None` unless the value is of a type that a stage's interface can carry.
pub(super) fn shape_of(base: &Base, value: Word) -> Option<Shape> {
    let ty = base.type_of(value)?;
    let (scalar, lanes) = base.lanes(ty)?;
    (scalar != ScalarType::Bool && scalar.bits() > 8).then_some(Shape { ty, scalar, lanes })
}

pub(super) const SAMPLE_MENUS: usize = 2;

/// Values that are exact in every type, and far enough from 0 and 1 to show most mistakes: first
/// small positive ones, then larger ones of both signs. `nth` counts the values drawn before.
pub(super) fn sample_lanes(shape: Shape, menu: usize, nth: usize) -> Vec<u64> {
    let values: [[f64; 4]; SAMPLE_MENUS] = match shape.scalar {
        ScalarType::Float(_) => [[0.1875, 0.75, 0.375, 0.0625], [-2.5, 7.0, -0.125, 3.0]],
        _ => [[3.0, 2.0, 5.0, 1.0], [-7.0, 3.0, -2.0, 6.0]],
    };
    (0..shape.lanes as usize)
        .map(|lane| shape.scalar.encode(values[menu][(nth + lane) % 4]))
        .collect()
}
