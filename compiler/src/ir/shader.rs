//! One entry point with everything that it uses.

use super::{Function, Scalar, Stage, Types, Variable, VariableId};
use crate::Gpu;
use std::ops::Index;
use strum::{Display, EnumString};

/// What a geometry stage takes or gives, or a tessellation domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Primitive {
    Points,
    Lines,
    LinesAdjacency,
    Triangles,
    TrianglesAdjacency,
    Quads,
    Isolines,
}

/// What the entry point demands of floats of one width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FloatControls {
    pub preserve_denormals: bool,
    pub flush_denormals: bool,
    /// Signed zeros, infinities and NaNs.
    pub preserve_specials: bool,
    pub round_toward_zero: bool,
}

/// The entry point's execution modes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExecutionModes {
    /// The workgroup size, once specialised.
    pub local_size: Option<[u32; 3]>,
    /// The size of an output patch, or the most vertices that a geometry shader emits.
    pub output_vertices: Option<u32>,
    /// How many times a geometry shader runs for each primitive.
    pub invocations: Option<u32>,
    /// The geometry stage's input, or the tessellation domain.
    pub input_primitive: Option<Primitive>,
    pub output_primitive: Option<Primitive>,
    pub early_fragment_tests: bool,
    /// For 16, 32 and 64 bits.
    pub(crate) floats: [FloatControls; 3],
}

impl ExecutionModes {
    pub(crate) fn float_controls(&self, scalar: Scalar) -> FloatControls {
        match scalar {
            Scalar::F16 => self.floats[0],
            Scalar::F32 => self.floats[1],
            Scalar::F64 => self.floats[2],
            _ => FloatControls::default(),
        }
    }
}

/// One entry point in the compiler's IR, which `Display` prints.
#[derive(Clone, Debug)]
pub struct Shader {
    pub(crate) name: String,
    pub(crate) stage: Stage,
    pub(crate) modes: ExecutionModes,
    /// What the passes lower it for.
    pub(crate) gpu: Gpu,
    /// Whether it must be in the form that the back end takes.
    pub(crate) lowered: bool,
    pub(crate) types: Types,
    pub(crate) variables: Vec<Variable>,
    /// The entry point comes first.
    pub(crate) functions: Vec<Function>,
}

impl Shader {
    /// The entry point's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn stage(&self) -> Stage {
        self.stage
    }

    pub fn modes(&self) -> &ExecutionModes {
        &self.modes
    }

    pub(crate) fn new(name: String, stage: Stage) -> Self {
        let (modes, gpu, types, variables, functions) = Default::default();
        Self { name, stage, modes, gpu, lowered: false, types, variables, functions }
    }

    pub(crate) fn entry(&self) -> &Function {
        &self.functions[0]
    }

    pub(crate) fn add_variable(&mut self, variable: Variable) -> VariableId {
        self.variables.push(variable);
        VariableId::new(self.variables.len() - 1)
    }
}

impl Index<VariableId> for Shader {
    type Output = Variable;

    fn index(&self, id: VariableId) -> &Variable {
        &self.variables[id.index()]
    }
}
