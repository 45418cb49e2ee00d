//! One entry point with everything that it uses.

use super::{Function, Scalar, Types, Variable, VariableId, handle};
use std::ops::Index;
use strum::{Display, EnumString, VariantArray};

handle! {
    /// An index into [`Shader::functions`].
    FunctionId
}

/// Parses from its name or from the file extension that glslang uses for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
pub enum Stage {
    #[strum(to_string = "vertex", serialize = "vert")]
    Vertex,
    #[strum(to_string = "tessellation-control", serialize = "tesc")]
    TessellationControl,
    #[strum(to_string = "tessellation-evaluation", serialize = "tese")]
    TessellationEvaluation,
    #[strum(to_string = "geometry", serialize = "geom")]
    Geometry,
    #[strum(to_string = "fragment", serialize = "frag")]
    Fragment,
    #[strum(to_string = "compute", serialize = "comp")]
    Compute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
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
pub struct FloatControls {
    pub preserve_denormals: bool,
    pub flush_denormals: bool,
    /// Signed zeros, infinities and NaNs.
    pub preserve_specials: bool,
    pub round_toward_zero: bool,
}

/// The entry point's execution modes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modes {
    pub local_size: Option<[u32; 3]>,
    pub output_vertices: Option<u32>,
    pub invocations: Option<u32>,
    /// The geometry stage's input, or the tessellation domain.
    pub input_primitive: Option<Primitive>,
    pub output_primitive: Option<Primitive>,
    pub early_fragment_tests: bool,
    /// For 16, 32 and 64 bits.
    pub floats: [FloatControls; 3],
}

impl Modes {
    pub fn float_controls(&self, scalar: Scalar) -> FloatControls {
        match scalar {
            Scalar::F16 => self.floats[0],
            Scalar::F32 => self.floats[1],
            Scalar::F64 => self.floats[2],
            _ => FloatControls::default(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Shader {
    /// The entry point's name.
    pub name: String,
    pub stage: Stage,
    pub modes: Modes,
    /// Whether it must be in the form that the back end takes.
    pub lowered: bool,
    pub types: Types,
    pub variables: Vec<Variable>,
    /// The entry point comes first.
    pub functions: Vec<Function>,
}

impl Shader {
    pub fn new(name: String, stage: Stage) -> Self {
        let (modes, types) = Default::default();
        Self { name, stage, modes, lowered: false, types, variables: vec![], functions: vec![] }
    }

    pub fn entry(&self) -> &Function {
        &self.functions[0]
    }

    pub fn add_variable(&mut self, variable: Variable) -> VariableId {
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
