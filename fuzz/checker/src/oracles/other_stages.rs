//! Mesh, task and ray-tracing entry points. Their interfaces are compared, but nothing runs them.

use crate::trial::Trial;
use spvhunt_case::Stage;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::ExecutionModel;
use spvhunt_spirv::{InstructionExt, Module};

fn other_model(entry: &Instruction) -> Option<ExecutionModel> {
    let &Operand::ExecutionModel(model) = entry.operands.first()? else { return None };
    Stage::from_model(model).is_none().then_some(model)
}

impl Trial<'_> {
    /// Such as "MeshEXT entry points", if the module has any beyond the six stages.
    pub(crate) fn other_stages(&self) -> Option<String> {
        let model = self.module.entry_points.iter().find_map(other_model)?;
        Some(format!("{model:?} entry points"))
    }

    /// What a subject lacks that finds nothing to work on.
    pub(crate) fn no_entry_point(&self) -> String {
        self.other_stages().unwrap_or("a module with no entry point".to_owned())
    }
}

/// The module with only those entry points, each as the stage whose interface has the same form.
/// Its name is then what a message calls it.
pub(super) fn restaged(module: &Module) -> Module {
    let mut module = module.clone();
    module.entry_points.retain_mut(|entry| {
        let Some((model, name)) = other_model(entry).zip(entry.string_at(2)) else { return false };
        // A mesh stage has an element of each output for each vertex or primitive.
        let stage = match model {
            ExecutionModel::MeshEXT | ExecutionModel::MeshNV => Stage::TessellationControl,
            _ => Stage::Compute,
        };
        entry.operands[2] = format!("{model:?} entry point {name:?}").into();
        entry.operands[0] = stage.model().into();
        true
    });
    module
}
