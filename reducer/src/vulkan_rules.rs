//! Rules of Vulkan that some releases of spirv-val do not check.
//!
//! A reproducer that breaks one would be a false alarm, so a step may not break a rule that the case
//! before it kept.

use rustc_hash::{FxHashMap, FxHashSet};
use spvhunt_case::reflect::{
    DescriptorKind, Direction, EntryPoint, ImageType, InterfaceScalar, Reflection, Type,
};
use spvhunt_case::{Case, Descriptor, Image, Numeric, Pipeline, Resource, ScalarType, Slot, Stage};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass, Word};
use spvhunt_spirv::{InstructionExt, Module};

#[derive(Clone, Copy)]
enum Rule {
    EveryEntryPointRuns,
    InputsHaveOutputs,
    BuiltInBlocksMatch,
    PerVertexDataIsArrayed,
    PerVertexArraysAreLongEnough,
    PatchIsForTessellation,
    UninterpolableInputsAreFlat,
    AttachmentsAndAttributesArePlain,
    BuiltInsAreUnique,
    HasOutputVertices,
    HasDomain,
    HasSpacing,
    HasWinding,
    ResourcesSuitTheirVariables,
    ConstantIndicesAreInBounds,
    OnlyBuffersAreLaidOut,
    MatrixLayoutIsOnMatrices,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct BrokenRules(u32);

impl BrokenRules {
    pub(crate) fn of(case: &Case, module: &Module) -> Self {
        let reflection = Reflection::new(module, &case.inputs.specialisation);
        let mut check = Check { reflection: &reflection, broken: Self::default() };
        let runs: FxHashSet<_> = case.pipelines.iter().flat_map(Pipeline::entries).collect();
        let mut interfaces = FxHashMap::default();
        for entry in reflection.entry_points() {
            check.require(Rule::EveryEntryPointRuns, runs.contains(&(entry.stage, entry.name)));
            let interface = reflection.interface(&entry);
            check.interface(&entry, &interface);
            interfaces.insert((entry.stage, entry.name), (entry, interface));
        }
        for pipeline in &case.pipelines {
            if let Pipeline::Graphics { vertices, .. } = pipeline {
                let entries = pipeline.entries();
                let stages: Vec<_> = entries.iter().filter_map(|key| interfaces.get(key)).collect();
                check.draw(&stages, *vertices);
            }
        }
        check.resources(case);
        check.layouts(module);
        check.indices(module);
        check.broken
    }

    pub(crate) fn is_within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }
}

struct Check<'r, 'm> {
    reflection: &'r Reflection<'m>,
    broken: BrokenRules,
}

impl Check<'_, '_> {
    fn require(&mut self, rule: Rule, holds: bool) {
        self.broken.0 |= u32::from(!holds) << rule as u32;
    }

    fn interface(&mut self, entry: &EntryPoint, interface: &[InterfaceScalar]) {
        use BuiltIn::{ClipDistance, CullDistance, PointSize, Position};
        use Direction::{Input, Output};
        use Stage::{Fragment, Geometry, TessellationControl, TessellationEvaluation, Vertex};
        let mut built_ins = FxHashSet::default();
        for scalar in interface {
            let side = (entry.stage, scalar.direction);
            let is_patch_side =
                matches!(side, (TessellationControl, Output) | (TessellationEvaluation, Input));
            self.require(Rule::PatchIsForTessellation, !scalar.patch || is_patch_side);
            let is_vertex_data = match scalar.slot {
                Slot::BuiltIn { built_in, .. } => {
                    let is_new = built_ins.insert((scalar.direction, scalar.slot));
                    self.require(Rule::BuiltInsAreUnique, is_new);
                    matches!(built_in, Position | PointSize | ClipDistance | CullDistance)
                }
                Slot::Location { .. } => !scalar.patch,
            };
            if is_patch_side || matches!(side, (TessellationControl | Geometry, Input)) {
                let holds = !is_vertex_data || scalar.vertices.is_some();
                self.require(Rule::PerVertexDataIsArrayed, holds);
            }
            if let Slot::BuiltIn { .. } = scalar.slot {
                continue;
            }
            if side == (Fragment, Input) && !matches!(scalar.scalar, ScalarType::Float(..=32)) {
                self.require(Rule::UninterpolableInputsAreFlat, scalar.interpolation.flat);
            }
            if matches!(side, (Vertex, Input) | (Fragment, Output)) {
                let is_wide_colour = entry.stage == Fragment && scalar.scalar.bits() == 64;
                let holds = !is_wide_colour && !self.is_struct(scalar.variable);
                self.require(Rule::AttachmentsAndAttributesArePlain, holds);
            }
        }
    }

    fn is_struct(&self, variable: Word) -> bool {
        let ty = self.reflection.variable(variable).map(|(_, ty)| self.innermost_element(ty));
        matches!(ty, Some((_, Type::Struct(_))))
    }

    fn innermost_element(&self, mut id: Word) -> (Word, Type) {
        for _ in 0..32 {
            match self.reflection.type_of(id) {
                Type::Array { element, .. } => id = element,
                ty => return (id, ty),
            }
        }
        (id, Type::Other)
    }

    fn draw(&mut self, stages: &[&(EntryPoint, Vec<InterfaceScalar>)], mut vertices: u32) {
        let reflection = self.reflection;
        for (entry, interface) in stages.iter().copied() {
            let input_vertices = reflection.geometry_input_vertices(entry).unwrap_or(vertices);
            let declared = reflection.execution_mode(entry, ExecutionMode::OutputVertices);
            if let Some(&[Operand::LiteralBit32(count)]) = declared {
                vertices = count;
            }
            for scalar in interface {
                let needed =
                    if scalar.direction == Direction::Input { input_vertices } else { vertices };
                let holds = scalar.vertices.is_none_or(|length| length >= needed);
                self.require(Rule::PerVertexArraysAreLongEnough, holds);
            }
            let peers = stages.iter().map(|(peer, _)| peer);
            let peers: Vec<_> =
                peers.filter(|peer| shares_modes(entry.stage, peer.stage)).collect();
            for &(stage, rule, modes) in REQUIRED_MODES {
                let declares =
                    |peer| modes.iter().any(|&m| reflection.execution_mode(peer, m).is_some());
                self.require(rule, stage != entry.stage || peers.iter().copied().any(declares));
            }
        }
        for pair in stages.windows(2) {
            self.link(&pair[0].1, &pair[1].1);
        }
    }

    fn link(&mut self, earlier: &[InterfaceScalar], later: &[InterfaceScalar]) {
        let outputs = earlier.iter().filter(|scalar| scalar.direction == Direction::Output);
        let inputs = later.iter().filter(|scalar| scalar.direction == Direction::Input);
        let is_built_in = |scalar: &&InterfaceScalar| matches!(scalar.slot, Slot::BuiltIn { .. });
        // The path's length tells a scalar from a lane or an element.
        let key = |scalar: &InterfaceScalar| {
            (scalar.slot, scalar.scalar, scalar.patch, scalar.path.len())
        };
        let written: FxHashSet<_> = outputs.clone().map(key).collect();
        let mut read = inputs.clone().filter(|scalar| !is_built_in(scalar));
        self.require(Rule::InputsHaveOutputs, read.all(|input| written.contains(&key(input))));

        let in_block =
            |scalar: &&InterfaceScalar| is_built_in(scalar) && self.is_struct(scalar.variable);
        let given: Vec<_> = outputs.filter(in_block).map(|scalar| scalar.slot).collect();
        let taken: Vec<_> = inputs.filter(in_block).map(|scalar| scalar.slot).collect();
        self.require(
            Rule::BuiltInBlocksMatch,
            given.is_empty() || taken.is_empty() || given == taken,
        );
    }

    fn resources(&mut self, case: &Case) {
        let reflection = self.reflection;
        let fits = |block, bytes: &[u8]| {
            let scalars = reflection.block_scalars(block, 1).unwrap_or_default();
            scalars.iter().all(|&(offset, scalar)| offset + scalar.size() <= bytes.len())
        };
        for (_, block) in reflection.push_constants() {
            self.require(
                Rule::ResourcesSuitTheirVariables,
                fits(block, &case.inputs.push_constants),
            );
        }
        for variable in reflection.resources() {
            let first = Descriptor { set: variable.set, binding: variable.binding, element: 0 };
            let all =
                case.inputs.resources.range(first..=Descriptor { element: u32::MAX, ..first });
            let suits = all.into_iter().all(|(_, resource)| match (variable.kind, resource) {
                (_, Resource::Buffer(bytes)) => fits(variable.element_type, bytes),
                (
                    DescriptorKind::Image(ty) | DescriptorKind::CombinedSampler(ty),
                    Resource::Image(image) | Resource::CombinedSampler(image, _),
                ) => has_numeric_type(image, ty),
                _ => true,
            });
            self.require(Rule::ResourcesSuitTheirVariables, suits);
        }
    }

    fn layouts(&mut self, module: &Module) {
        use StorageClass::{Function, Private, UniformConstant, Workgroup};
        let reflection = self.reflection;
        let mut laid_out = FxHashSet::default();
        for global in &module.types_global_values {
            let Some(id) = global.result_id.filter(|_| global.op().is_type()) else { continue };
            let has = |member, decoration| reflection.decoration(id, member, decoration).is_some();
            match reflection.type_of(id) {
                Type::Pointer(Function | Private | UniformConstant | Workgroup, to) => {
                    self.require(Rule::OnlyBuffersAreLaidOut, !laid_out.contains(&to));
                }
                Type::Array { element, .. } => {
                    let is = has(None, Decoration::ArrayStride) || laid_out.contains(&element);
                    laid_out.extend(is.then_some(id));
                }
                Type::Struct(members) => {
                    for (index, member) in (0..).map(Some).zip(members) {
                        let is = has(index, Decoration::Offset) || laid_out.contains(&member);
                        laid_out.extend(is.then_some(id));
                        let is_matrix =
                            matches!(self.innermost_element(member).1, Type::Matrix { .. });
                        let holds = is_matrix || !has(index, Decoration::MatrixStride);
                        self.require(Rule::MatrixLayoutIsOnMatrices, holds);
                    }
                }
                _ => {}
            }
        }
    }

    fn indices(&mut self, module: &Module) {
        let reflection = self.reflection;
        let all = module.all_inst_iter();
        let types: FxHashMap<_, _> =
            all.filter_map(|each| each.result_id.zip(each.result_type)).collect();
        for user in module.all_inst_iter() {
            let skipped = match user.op() {
                Op::AccessChain | Op::InBoundsAccessChain | Op::VectorExtractDynamic => 1,
                Op::VectorInsertDynamic => 2,
                _ => continue,
            };
            let Some(&ty) = user.id_at(0).and_then(|whole| types.get(&whole)) else { continue };
            let mut ty = match reflection.type_of(ty) {
                Type::Pointer(_, to) => reflection.type_of(to),
                vector => vector,
            };
            for index in user.ids().skip(skipped).map(|id| reflection.integer_constant(id)) {
                let (part, count) = match &ty {
                    Type::Vector(_, lanes) => (None, Some(*lanes)),
                    Type::Matrix { column, columns } => (Some(*column), Some(*columns)),
                    Type::Array { element, length } => (Some(*element), *length),
                    Type::Struct(members) => {
                        (index.and_then(|i| members.get(i as usize).copied()), None)
                    }
                    _ => break,
                };
                let holds = index.zip(count).is_none_or(|(index, count)| index < count.into());
                self.require(Rule::ConstantIndicesAreInBounds, holds);
                ty = part.map_or(Type::Other, |part| reflection.type_of(part));
            }
        }
    }
}

/// A stage needs one mode of each of its rows.
const REQUIRED_MODES: &[(Stage, Rule, &[ExecutionMode])] = {
    use ExecutionMode::*;
    use Stage::{Geometry, TessellationControl, TessellationEvaluation};
    &[
        (Geometry, Rule::HasOutputVertices, &[OutputVertices]),
        (TessellationControl, Rule::HasOutputVertices, &[OutputVertices]),
        (TessellationEvaluation, Rule::HasDomain, &[Triangles, Quads, Isolines]),
        (
            TessellationEvaluation,
            Rule::HasSpacing,
            &[SpacingEqual, SpacingFractionalEven, SpacingFractionalOdd],
        ),
        (
            TessellationEvaluation,
            Rule::HasWinding,
            &[VertexOrderCw, VertexOrderCcw, Isolines, PointMode],
        ),
    ]
};

/// Either tessellation stage may declare a mode for both.
fn shares_modes(a: Stage, b: Stage) -> bool {
    let tessellates = |s| matches!(s, Stage::TessellationControl | Stage::TessellationEvaluation);
    a == b || tessellates(a) && tessellates(b)
}

fn has_numeric_type(image: &Image, ty: ImageType) -> bool {
    let expected = match image.format.numeric {
        Numeric::Sint => ScalarType::Sint(32),
        Numeric::Uint => ScalarType::Uint(32),
        _ => ScalarType::Float(32),
    };
    ty.sampled_type == expected
}
