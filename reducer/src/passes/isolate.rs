//! One value and what it is computed from, as a whole new shader.
//!
//! Inputs, output and stage change in one step, which gets past the points where each of those
//! changes alone would add instructions.

use super::handles::load_from_new_variable;
use super::shortcuts::{SAMPLE_MENUS, sample_lanes, shape_of};
use super::stage::restage;
use super::{Edit, FEW_INSTRUCTIONS, edit};
use crate::base::Base;
use crate::draft::{Draft, Interface, Shape};
use crate::effort::Effort;
use rustc_hash::FxHashMap;
use spvhunt_case::reflect::Reflection;
use spvhunt_case::{Pipeline, Stage};
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Decoration, Op, StorageClass, Word};
use spvhunt_spirv::{InstructionExt, statement};

#[derive(Clone, Copy)]
struct Isolation {
    value: Word,
    stage: Stage,
    /// How many levels of operations are kept above the value.
    depth: u32,
    /// Whether operands beyond that are constants, or inputs that no compiler can fold.
    constant_leaves: bool,
    menu: usize,
}

pub(super) fn operations(base: &Base) -> Vec<Edit> {
    use Stage::{Compute, Fragment, Vertex};
    match Effort::of(&base.case, false) {
        Effort::Dispatch => in_stages(base, &[(Compute, 1), (Compute, 2), (Compute, 4)]),
        // A device shows a fragment's outputs, but not a vertex's.
        _ => {
            in_stages(base, &[(Vertex, 1), (Vertex, 2), (Vertex, 4), (Fragment, 1), (Fragment, 2)])
        }
    }
}

/// Each stage comes with a depth.
pub(super) fn in_stages(base: &Base, stages: &[(Stage, u32)]) -> Vec<Edit> {
    let mut edits = Vec::new();
    if base.size.instructions > FEW_INSTRUCTIONS {
        return edits;
    }
    let operations = base.body().filter(|(_, each)| is_operation(base, each));
    let values: Vec<Word> = operations.filter_map(|(_, each)| each.result_id).collect();
    for &(stage, depth) in stages {
        for (constant_leaves, menu) in
            (0..SAMPLE_MENUS).map(|menu| (false, menu)).chain([(true, 0)])
        {
            for &value in values.iter().rev() {
                let isolation = Isolation { value, stage, depth, constant_leaves, menu };
                edits.push(edit(move |draft| isolate(draft, isolation)));
            }
        }
    }
    edits
}

/// Whether the instruction computes a value from its operands alone.
fn is_operation(base: &Base, instruction: &Instruction) -> bool {
    let takes_pointer = instruction.ids().any(|id| base.target(id).is_some());
    instruction.result_type.is_some_and(|ty| base.has_zero(ty))
        && !matches!(instruction.op(), Op::Phi | Op::FunctionCall | Op::Undef)
        && (!takes_pointer || instruction.op() == Op::ExtInst)
}

fn isolate(draft: &mut Draft, isolation: Isolation) -> Option<()> {
    let base = draft.base;
    draft.module.entry_points.truncate(1);
    let entry = draft.module.entry_points.first_mut()?;
    entry.operands.truncate(3);
    let main = base.function_index(entry.id_at(1)?)?;
    restage(draft, isolation.stage)?;
    draft.case.pipelines.truncate(1);
    if let Some(Pipeline::Graphics { attributes, .. }) = draft.case.pipelines.first_mut() {
        attributes.clear();
    }
    draft.case.expectations.clear();
    draft.pinned.clear();
    // The old resources are about to go, so the new ones may have their bindings.
    draft.module.annotations.retain(|each| !each.operands.contains(&Decoration::Binding.into()));
    draft.case.inputs.resources.clear();

    let mut copier = Copier {
        draft,
        reflection: base.reflection(),
        isolation,
        interface: Interface { stage: isolation.stage, next_input: 0, next_output: 0 },
        copies: FxHashMap::default(),
        code: Vec::new(),
    };
    let value = copier.copy(isolation.value, isolation.depth)?;
    let Copier { mut code, mut interface, .. } = copier;
    if interface.next_output == 0 {
        draft.write_new_output(&mut code, &mut interface, shape_of(base, isolation.value)?, value);
    } else if isolation.stage == Stage::Compute {
        return None;
    }
    code.push(statement(Op::Return, []));
    let mut function = draft.module.functions.swap_remove(main);
    function.blocks.truncate(1);
    function.blocks.first_mut()?.instructions = code;
    draft.module.functions = vec![function];
    draft.needs_relisting = true;
    Some(())
}

struct Copier<'d, 'b> {
    draft: &'d mut Draft<'b>,
    reflection: Reflection<'b>,
    isolation: Isolation,
    interface: Interface,
    copies: FxHashMap<Word, Word>,
    code: Vec<Instruction>,
}

impl Copier<'_, '_> {
    fn copy(&mut self, id: Word, depth: u32) -> Option<Word> {
        let base = self.draft.base;
        if let Some(&copy) = self.copies.get(&id) {
            return Some(copy);
        }
        let Some(old) = base.definition(id).filter(|old| !old.op().is_constant()) else {
            return Some(id);
        };
        let ty = old.result_type?;
        let shape = shape_of(base, id);
        let copy = if let Some((_, pointee)) = base.target(id) {
            self.output_pointer(pointee, old)?
        } else if base.is_handle(ty) {
            load_from_new_variable(self.draft, &mut self.code, id)?
        } else if is_operation(base, old) && depth > 0 {
            // Taking a part of a value is no step of its own.
            let is_part =
                old.op() == Op::CompositeExtract && shape_of(base, old.id_at(0)?).is_none();
            let positions =
                old.id_at(0).and_then(|whole| base.position(whole).zip(base.position(id)));
            let is_free = is_part && positions.is_some_and(|(whole, part)| whole < part);
            let mut new = old.clone();
            for operand in new.operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
                *operand = self.copy(*operand, depth - u32::from(!is_free))?;
            }
            self.code.push(new);
            id
        } else if let Some(shape) = shape {
            self.leaf(id, shape)?
        } else {
            self.draft.zero(ty)?
        };
        self.copies.insert(id, copy);
        Some(copy)
    }

    /// Frexp and Modf write their second result through a pointer, which can be the output.
    fn output_pointer(&mut self, ty: Word, old: &Instruction) -> Option<Word> {
        let base = self.draft.base;
        let (scalar, lanes) = base.lanes(ty)?;
        let is_input = base.target(old.result_id?)?.0 == StorageClass::Input;
        (!is_input).then(|| self.draft.new_output(&mut self.interface, Shape { ty, scalar, lanes }))
    }

    fn leaf(&mut self, id: Word, shape: Shape) -> Option<Word> {
        let Isolation { menu, constant_leaves, .. } = self.isolation;
        let known = self.draft.base.likely_lanes(&self.reflection, id).filter(|_| menu == 0);
        let lanes = known.unwrap_or_else(|| sample_lanes(shape, menu, self.copies.len()));
        match constant_leaves {
            true => self.draft.constant(shape.ty, &lanes),
            false => {
                Some(self.draft.read_new_input(&mut self.code, &mut self.interface, shape, &lanes))
            }
        }
    }
}
