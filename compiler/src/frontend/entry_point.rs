//! Choosing the entry point, and reading its execution modes.

use super::translator::Translator;
use super::{Result, id_at, invalid, literal_at, malformed, unsupported};
use crate::ir::{BuiltIn, ExecutionModes, Primitive, Shader, Stage};
use crate::{EntryPoint, Error, Options, limits};
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Decoration, ExecutionMode, ExecutionModel};
use spvhunt_spirv::{InstructionExt, Module};

/// The module's entry points, in order.
pub fn entry_points(module: &Module) -> Vec<EntryPoint> {
    module.entry_points.iter().map(describe).collect()
}

fn model(entry: &Instruction) -> Option<ExecutionModel> {
    match entry.operands.first() {
        Some(&Operand::ExecutionModel(model)) => Some(model),
        _ => None,
    }
}

fn describe(entry: &Instruction) -> EntryPoint {
    let stage = match model(entry) {
        Some(ExecutionModel::Vertex) => Some(Stage::Vertex),
        Some(ExecutionModel::TessellationControl) => Some(Stage::TessellationControl),
        Some(ExecutionModel::TessellationEvaluation) => Some(Stage::TessellationEvaluation),
        Some(ExecutionModel::Geometry) => Some(Stage::Geometry),
        Some(ExecutionModel::Fragment) => Some(Stage::Fragment),
        Some(ExecutionModel::GLCompute) => Some(Stage::Compute),
        _ => None,
    };
    EntryPoint { name: entry.string_at(2).expect("the grammar demands a name").to_owned(), stage }
}

/// The OpEntryPoint that the options ask for, and an empty shader for it.
pub(super) fn select<'a>(
    module: &'a Module,
    options: &Options,
) -> Result<(&'a Instruction, Shader)> {
    let all = entry_points(module);
    let mut matching = module.entry_points.iter().zip(&all).filter(|(_, entry)| {
        options.entry.as_ref().is_none_or(|name| *name == entry.name)
            && options.stage.is_none_or(|stage| Some(stage) == entry.stage)
    });
    let problem = match (matching.next(), matching.next()) {
        (Some((entry, EntryPoint { name, stage: Some(stage) })), None) => {
            return Ok((entry, Shader::new(name.clone(), *stage)));
        }
        (Some((entry, _)), None) => {
            let model = model(entry).ok_or_else(|| malformed(entry))?;
            return unsupported(format!("the {model:?} stage"));
        }
        _ if all.is_empty() => return invalid("it has no entry point"),
        (None, _) => "no entry point has that name and stage",
        _ => "choose an entry point by name or stage",
    };
    let label = |entry: &EntryPoint| match entry.stage {
        Some(stage) => format!("{} ({stage})", entry.name),
        None => entry.name.clone(),
    };
    let choices: Vec<String> = all.iter().map(label).collect();
    Err(Error::EntryPoint(format!("{problem}; the module has {}", choices.join(", "))))
}

impl Translator<'_> {
    pub(super) fn execution_modes(&mut self, entry: &Instruction) -> Result<ExecutionModes> {
        let (module, stage) = (self.globals.module, self.globals.stage);
        let mut modes = ExecutionModes::default();
        for instruction in &module.execution_modes {
            if instruction.id_at(0) == entry.id_at(1) {
                self.execution_mode(instruction, &mut modes)?;
            }
        }
        if stage == Stage::Compute {
            // The built-in constant takes precedence over the modes.
            let constants = module.types_global_values.iter().filter_map(|global| global.result_id);
            let decorations = &self.globals.decorations;
            let built_in = |id: &u32| decorations.of(*id).get(Decoration::BuiltIn);
            if let Some(id) =
                constants.rev().find(|id| built_in(id) == Some(BuiltIn::WorkgroupSize as u32))
            {
                let [x, y, z] = [0, 1, 2].map(|lane| self.globals.constant_lane(id, lane));
                modes.local_size = Some([x?, y?, z?]);
            }
            let Some(size) = modes.local_size.filter(|size| !size.contains(&0)) else {
                return invalid("the compute shader has no workgroup size");
            };
            limits::INVOCATIONS.check(size.into_iter().map(u128::from).product::<u128>())?;
        }
        if stage == Stage::TessellationControl {
            limits::INVOCATIONS.check(modes.output_vertices.unwrap_or(0))?;
        }
        Ok(modes)
    }

    fn execution_mode(&self, instruction: &Instruction, modes: &mut ExecutionModes) -> Result<()> {
        use ExecutionMode as M;
        let Some(&Operand::ExecutionMode(mode)) = instruction.operands.get(1) else {
            return Err(malformed(instruction));
        };
        let literal = |index: usize| literal_at(instruction, 2 + index);
        let constant = |index: usize| self.globals.constant_u32(id_at(instruction, 2 + index)?);
        let width = || match literal(0)? {
            16 => Ok(0),
            32 => Ok(1),
            64 => Ok(2),
            _ => Err(malformed(instruction)),
        };
        match mode {
            M::LocalSize => modes.local_size = Some([literal(0)?, literal(1)?, literal(2)?]),
            M::LocalSizeId => modes.local_size = Some([constant(0)?, constant(1)?, constant(2)?]),
            M::OutputVertices => modes.output_vertices = Some(literal(0)?),
            M::Invocations => modes.invocations = Some(literal(0)?),
            M::InputPoints => modes.input_primitive = Some(Primitive::Points),
            M::InputLines => modes.input_primitive = Some(Primitive::Lines),
            M::InputLinesAdjacency => modes.input_primitive = Some(Primitive::LinesAdjacency),
            M::Triangles => modes.input_primitive = Some(Primitive::Triangles),
            M::InputTrianglesAdjacency => {
                modes.input_primitive = Some(Primitive::TrianglesAdjacency);
            }
            M::Quads => modes.input_primitive = Some(Primitive::Quads),
            M::Isolines => modes.input_primitive = Some(Primitive::Isolines),
            M::OutputPoints => modes.output_primitive = Some(Primitive::Points),
            M::OutputLineStrip => modes.output_primitive = Some(Primitive::Lines),
            M::OutputTriangleStrip => modes.output_primitive = Some(Primitive::Triangles),
            M::EarlyFragmentTests => modes.early_fragment_tests = true,
            M::DenormPreserve => modes.floats[width()?].preserve_denormals = true,
            M::DenormFlushToZero => modes.floats[width()?].flush_denormals = true,
            M::SignedZeroInfNanPreserve => modes.floats[width()?].preserve_specials = true,
            M::RoundingModeRTZ => modes.floats[width()?].round_toward_zero = true,
            // Its flags only grant latitude, so granting none is always right.
            M::FPFastMathDefault => {
                modes.floats.iter_mut().for_each(|f| f.preserve_specials = true)
            }
            // These set fixed-function state or ask for what the code does anyway.
            M::RoundingModeRTE
            | M::SpacingEqual
            | M::SpacingFractionalEven
            | M::SpacingFractionalOdd
            | M::VertexOrderCw
            | M::VertexOrderCcw
            | M::PointMode
            | M::OriginUpperLeft
            | M::DepthReplacing
            | M::DepthGreater
            | M::DepthLess
            | M::DepthUnchanged
            | M::MaximallyReconvergesKHR
            | M::SubgroupUniformControlFlowKHR
            | M::PostDepthCoverage => {}
            _ => return unsupported(format!("the execution mode {mode:?}")),
        }
        Ok(())
    }
}
