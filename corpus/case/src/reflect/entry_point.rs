//! Entry points, their execution modes and the globals that they reach.

use super::Reflection;
use crate::Stage;
use rustc_hash::{FxHashMap, FxHashSet};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{ExecutionMode, Op, Word};

/// An OpEntryPoint of one of the six stages.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EntryPoint<'m> {
    pub stage: Stage,
    pub name: &'m str,
    pub function: Word,
    /// The variables that OpEntryPoint lists, once each.
    pub listed: Vec<Word>,
}

impl<'m> EntryPoint<'m> {
    fn read(declaration: &'m Instruction) -> Option<Self> {
        let Operand::ExecutionModel(model) = declaration.operands.first()? else { return None };
        let mut seen = FxHashSet::default();
        Some(Self {
            stage: Stage::from_model(*model)?,
            name: declaration.string_at(2)?,
            function: declaration.id_at(1)?,
            listed: declaration.ids().skip(1).filter(|&id| seen.insert(id)).collect(),
        })
    }
}

impl<'m> Reflection<'m> {
    /// The entry points of the six stages; those of other execution models are left out.
    pub fn entry_points(&self) -> Vec<EntryPoint<'m>> {
        self.module.entry_points.iter().filter_map(EntryPoint::read).collect()
    }

    /// The entry point of a stage with this name.
    pub fn entry_point(&self, stage: Stage, name: &str) -> Option<EntryPoint<'m>> {
        let model = Operand::ExecutionModel(stage.model());
        let is_wanted = |entry: &&Instruction| {
            entry.operands.first() == Some(&model) && entry.string_at(2) == Some(name)
        };
        self.module.entry_points.iter().filter(is_wanted).find_map(EntryPoint::read)
    }

    /// The parameters of an execution mode, if the entry point has it.
    pub fn execution_mode(&self, entry: &EntryPoint, mode: ExecutionMode) -> Option<&'m [Operand]> {
        let prefix = [Operand::IdRef(entry.function), Operand::ExecutionMode(mode)];
        self.module.execution_modes.iter().find_map(|mode| mode.operands.strip_prefix(&prefix))
    }

    /// How many vertices a geometry entry point takes in.
    pub fn geometry_input_vertices(&self, entry: &EntryPoint) -> Option<u32> {
        let primitives = [
            (ExecutionMode::InputPoints, 1),
            (ExecutionMode::InputLines, 2),
            (ExecutionMode::Triangles, 3),
            (ExecutionMode::InputLinesAdjacency, 4),
            (ExecutionMode::InputTrianglesAdjacency, 6),
        ];
        let declared = primitives.iter().find(|row| self.execution_mode(entry, row.0).is_some());
        declared.filter(|_| entry.stage == Stage::Geometry).map(|row| row.1)
    }

    /// The global variables that a function's call tree names: for an entry point, its static use.
    pub fn used_variables(&self, function: Word) -> FxHashSet<Word> {
        let functions = self.module.functions.iter();
        let mut unvisited: FxHashMap<_, _> =
            functions.filter_map(|function| Some((function.def_id()?, function))).collect();
        let mut used = FxHashSet::default();
        let mut pending = vec![function];
        while let Some(id) = pending.pop() {
            let Some(function) = unvisited.remove(&id) else { continue };
            for instruction in function.blocks.iter().flat_map(|block| &block.instructions) {
                if instruction.op() == Op::FunctionCall {
                    pending.extend(instruction.id_at(0));
                }
                let is_variable =
                    |id: &Word| self.definition(*id).is_some_and(|d| d.op() == Op::Variable);
                used.extend(instruction.ids().filter(is_variable));
            }
        }
        used
    }
}
