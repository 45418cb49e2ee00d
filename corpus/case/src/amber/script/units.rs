//! One module from the shaders of all pipelines.
//!
//! A case has one module and one set of inputs. So each way in which a shader is run gets a copy
//! of it, with entry points, SpecIds and bindings that no other copy's contradict.

use super::Script;
use crate::amber::pixel_shader::for_one_pixel;
use crate::amber::{Result, invalid, unsupported};
use crate::reflect::Reflection;
use crate::{SubgroupControl, link};
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op};
use spvhunt_spirv::{InstructionExt, Module, instruction};
use std::collections::BTreeMap;

/// The most copies of shaders in one script.
const MAX_UNITS: usize = 64;

/// A set and a binding.
pub(super) type Slot = (u32, u32);

/// One way of running a shader.
#[derive(PartialEq)]
pub(super) struct Unit<'t> {
    pub(super) shader: &'t str,
    /// The entry point, if it is that of a draw.
    pub(super) fragment: Option<&'t str>,
    pub(super) specialisation: BTreeMap<u32, u64>,
    /// The shader's bindings that the case holds at another place.
    pub(super) moves: BTreeMap<Slot, Slot>,
    pub(super) subgroups: SubgroupControl,
}

impl<'t> Script<'t> {
    /// The first unit keeps its names, so those of the others must not be among them.
    fn entry_name(&self, name: &str, unit: usize) -> String {
        if unit == 0 {
            return name.to_owned();
        }
        let mut name = format!("{name}_{unit}");
        while self.shaders[self.units[0].shader].text.contains(&format!("\"{name}\"")) {
            name.push('x');
        }
        name
    }

    /// The name that an entry point of `unit` has in the case.
    pub(super) fn entry_of(&mut self, unit: Unit<'t>, name: &str) -> Result<String> {
        let index = self.units.iter().position(|known| *known == unit).unwrap_or(self.units.len());
        if index == MAX_UNITS {
            return Err(self.tokens.unsupported(format!("a script of over {MAX_UNITS} pipelines")));
        } else if index == self.units.len() {
            self.units.push(unit);
        }
        Ok(self.entry_name(name, index))
    }

    /// Gives the case its module and its specialisation.
    pub(super) fn link_units(&mut self) -> Result<()> {
        let (mut modules, mut next_spec_id) = (Vec::new(), 0u32);
        for (index, unit) in self.units.iter().enumerate() {
            let source = &self.shaders[unit.shader];
            let mut words = source.words(self.has_spirv_1_4, self.folder)?;
            if let Some(name) = unit.fragment {
                let module = spvhunt_spirv::decode(&words).map_err(|e| invalid(source.line, e))?;
                let refused =
                    |what| unsupported(source.line, format!("a fragment shader with {what}"));
                words = for_one_pixel(&module, name).map_err(refused)?;
            }
            if self.units.len() == 1 && unit.subgroups == SubgroupControl::default() {
                self.case.words = words;
                self.case.inputs.specialisation = unit.specialisation.clone();
                return Ok(());
            }
            let mut module = spvhunt_spirv::decode(&words).map_err(|e| invalid(source.line, e))?;
            if self.units.len() > 1 {
                state_workgroup_size(&mut module, &unit.specialisation);
            }
            rebind(&mut module, &unit.moves)
                .ok_or_else(|| unsupported(source.line, "rebinding through a decoration group"))?;
            rename_entry_points(&mut module, |name| self.entry_name(name, index), unit.subgroups);
            let first = next_spec_id;
            for spec_id in module.annotations.iter_mut().filter_map(spec_id) {
                let value = unit.specialisation.get(spec_id);
                *spec_id = spec_id.wrapping_add(first);
                next_spec_id = next_spec_id.max(spec_id.saturating_add(1));
                self.case.inputs.specialisation.extend(value.map(|&bits| (*spec_id, bits)));
            }
            modules.push(module.encode());
        }
        let apart = |cause| unsupported(self.tokens.line, format!("a script in which {cause}"));
        self.case.words = link(&modules).map_err(apart)?;
        Ok(())
    }
}

fn spec_id(annotation: &mut Instruction) -> Option<&mut u32> {
    match &mut annotation.operands[..] {
        [_, Operand::Decoration(Decoration::SpecId), Operand::LiteralBit32(id)] => Some(id),
        _ => None,
    }
}

fn rename_entry_points(
    module: &mut Module,
    renamed: impl Fn(&str) -> String,
    subgroups: SubgroupControl,
) {
    let mut names = Vec::new();
    for entry in &mut module.entry_points {
        if let [Operand::ExecutionModel(model), _, Operand::LiteralString(name), ..] =
            &mut entry.operands[..]
        {
            *name = renamed(name);
            names.extend((*model == ExecutionModel::GLCompute).then(|| name.clone()));
        }
    }
    names.iter().for_each(|name| subgroups.record(module, name));
}

/// `None` if a variable that must move has no decorations of its own.
fn rebind(module: &mut Module, moves: &BTreeMap<Slot, Slot>) -> Option<()> {
    let resources = Reflection::new(module, &BTreeMap::new()).resources();
    for resource in resources {
        let Some(&(set, binding)) = moves.get(&(resource.set, resource.binding)) else { continue };
        for (name, number) in [(Decoration::DescriptorSet, set), (Decoration::Binding, binding)] {
            let head = [Operand::IdRef(resource.variable), name.into()];
            let own = module.annotations.iter_mut().find(|own| own.operands.starts_with(&head))?;
            *own.operands.get_mut(2)? = Operand::LiteralBit32(number);
        }
    }
    Some(())
}

/// A WorkgroupSize constant would hold for every shader, so it becomes an execution mode.
fn state_workgroup_size(module: &mut Module, specialisation: &BTreeMap<u32, u64>) -> Option<()> {
    let built_in = Operand::BuiltIn(BuiltIn::WorkgroupSize);
    let at = module.annotations.iter().position(|each| each.operands.contains(&built_in))?;
    let reflection = Reflection::new(module, specialisation);
    let constant = reflection.definition(module.annotations[at].id_at(0)?)?;
    let side = |id| Some(Operand::LiteralBit32(reflection.integer_constant(id)? as u32));
    let size = constant.ids().map(side).collect::<Option<Vec<_>>>()?;
    let computes = |entry: &&Instruction| entry.operands[0] == ExecutionModel::GLCompute.into();
    let mut functions: Vec<_> =
        module.entry_points.iter().filter(computes).filter_map(|entry| entry.id_at(1)).collect();
    functions.sort_unstable();
    functions.dedup();
    module.annotations.remove(at);
    let sizes = [ExecutionMode::LocalSize, ExecutionMode::LocalSizeId].map(Operand::from);
    module.execution_modes.retain(|mode| !mode.operands.iter().any(|each| sizes.contains(each)));
    for function in functions {
        let operands = [&[Operand::IdRef(function), sizes[0].clone()], &size[..]].concat();
        module.execution_modes.push(instruction(Op::ExecutionMode, None, None, operands));
    }
    Some(())
}
