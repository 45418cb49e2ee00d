//! The built-in inputs.

use crate::generator::Generator;
use crate::memory::Variable;
use crate::module::{BOOL, F32, I32, Ty, U32};
use crate::values::{Fact, Value};
use spvhunt_case::{Feature, ScalarType, Stage};
use spvhunt_spirv::spirv::{BuiltIn, Capability, Decoration, Op, StorageClass};

const UVEC3: Ty = Ty::Vector(ScalarType::Uint(32), 3);

/// What a stage may read, with the feature that it takes. One listed twice is read more often.
fn readable(stage: Stage) -> &'static [(BuiltIn, Option<Feature>)] {
    use BuiltIn as B;
    match stage {
        Stage::Vertex => &[
            (B::VertexIndex, None),
            (B::VertexIndex, None),
            (B::InstanceIndex, None),
            (B::BaseVertex, Some(Feature::DrawParameters)),
            (B::BaseInstance, Some(Feature::DrawParameters)),
            (B::DrawIndex, Some(Feature::DrawParameters)),
        ],
        Stage::TessellationControl => &[
            (B::InvocationId, None),
            (B::PatchVertices, None),
            (B::PatchVertices, None),
            (B::PrimitiveId, None),
        ],
        Stage::TessellationEvaluation => &[
            (B::TessCoord, None),
            (B::PatchVertices, None),
            (B::PatchVertices, None),
            (B::PrimitiveId, None),
        ],
        Stage::Geometry => &[(B::InvocationId, None), (B::PrimitiveId, None)],
        Stage::Fragment => &[
            (B::FragCoord, None),
            (B::FrontFacing, None),
            (B::SampleId, Some(Feature::SampleShading)),
            (B::SamplePosition, Some(Feature::SamplePosition)),
            (B::SampleMask, Some(Feature::SampleMask)),
            (B::HelperInvocation, Some(Feature::HelperInvocation)),
        ],
        Stage::Compute => &[
            (B::LocalInvocationId, None),
            (B::LocalInvocationIndex, None),
            (B::GlobalInvocationId, None),
            (B::WorkgroupId, None),
            (B::NumWorkgroups, None),
        ],
    }
}

fn choose(g: &mut Generator) -> BuiltIn {
    // Beside a demotion, HelperInvocation would have to be volatile.
    let choices = readable(g.entry.stage).iter().filter(|&&(built_in, feature)| {
        feature.is_none_or(|feature| g.may(feature))
            && (built_in != BuiltIn::SamplePosition || g.may(Feature::SampleShading))
            && !(built_in == BuiltIn::HelperInvocation && g.may(Feature::Demote))
    });
    let choices: Vec<_> = choices.copied().collect();
    let (built_in, feature) = g.dice.pick(&choices);
    feature.inspect(|&feature| g.uses(feature));
    match feature {
        Some(Feature::DrawParameters) => {
            g.module.extension_before(3, "SPV_KHR_shader_draw_parameters");
            g.module.capability(Capability::DrawParameters);
        }
        Some(Feature::SampleShading | Feature::SamplePosition) => {
            g.uses(Feature::SampleShading);
            g.module.capability(Capability::SampleRateShading);
        }
        _ => {}
    }
    built_in
}

pub(crate) fn read(g: &mut Generator) {
    let built_in = choose(g);
    let variable = g.built_in(built_in);
    let part = g.some_part(&variable);
    let mut value = g.load(&part);
    // A device chooses the winding of a tessellated triangle, so the facing must not steer.
    if built_in == BuiltIn::FrontFacing {
        value = g.adapt(value, F32, Fact::ANY).with(Fact::rounded(1.0));
    }
    g.offer(value);
}

/// Lists a built-in without reading it.
pub(crate) fn list_unused(g: &mut Generator) {
    let built_in = choose(g);
    let variable = g.built_in(built_in);
    g.touch(variable.root, variable.class);
}

impl Generator {
    pub(super) fn built_in(&mut self, built_in: BuiltIn) -> Variable {
        use BuiltIn as B;
        let ty = match built_in {
            B::LocalInvocationIndex
            | B::SubgroupSize
            | B::SubgroupId
            | B::NumSubgroups
            | B::SubgroupLocalInvocationId => U32,
            B::SubgroupEqMask
            | B::SubgroupGeMask
            | B::SubgroupGtMask
            | B::SubgroupLeMask
            | B::SubgroupLtMask => U32.with_lanes(4),
            B::LocalInvocationId | B::GlobalInvocationId | B::WorkgroupId | B::NumWorkgroups => {
                UVEC3
            }
            B::FrontFacing | B::HelperInvocation => BOOL,
            B::SamplePosition => F32.with_lanes(2),
            B::TessCoord => F32.with_lanes(3),
            B::FragCoord => F32.with_lanes(4),
            B::SampleMask => self.array(I32, 1),
            _ => I32,
        };
        let known =
            self.entry.built_ins.iter().find(|known| known.0 == built_in).map(|known| known.1);
        let id = known.unwrap_or_else(|| {
            let id = self.new_variable(StorageClass::Input, ty, None).root;
            self.module.decorate(id, Decoration::BuiltIn, &[built_in as u32]);
            if matches!(built_in, B::SampleId | B::SampleMask)
                || ty.is_vector() && ty.of(U32) == ty && self.entry.stage == Stage::Fragment
            {
                self.module.decorate(id, Decoration::Flat, &[]);
            }
            self.entry.built_ins.push((built_in, id));
            id
        });
        // The float ones are a device's own, or differ between vertices that must agree.
        Variable {
            fact: Fact::rounded(1.0),
            is_piecewise: ty.is_aggregate(),
            ..Variable::new(id, StorageClass::Input, ty)
        }
    }

    pub(crate) fn load_built_in(&mut self, built_in: BuiltIn) -> Value {
        let variable = self.built_in(built_in);
        self.load(&variable)
    }

    /// A number below `entry.invocations` that no other invocation has.
    pub(crate) fn invocation_index(&mut self) -> Value {
        if let Some(index) = self.function.invocation_index {
            return index;
        }
        std::mem::swap(&mut self.function.code, &mut self.function.prologue);
        let index = match self.entry.stage {
            Stage::Vertex => self.load_built_in(BuiltIn::VertexIndex),
            Stage::TessellationControl | Stage::Geometry => {
                self.load_built_in(BuiltIn::InvocationId)
            }
            Stage::TessellationEvaluation => {
                let corner = self.load_built_in(BuiltIn::TessCoord);
                let weights = [1.0, 2.0, 0.0].map(|weight| F32.scalar().encode(weight));
                let weights = self.constant(corner.ty, &weights);
                let number = self.op(Op::Dot, F32, &[corner.id, weights.id]);
                self.op(Op::ConvertFToU, U32, &[number.id])
            }
            Stage::Fragment => self.constant(U32, &[0]),
            Stage::Compute if self.entry.workgroups.count == 1 => {
                self.load_built_in(BuiltIn::LocalInvocationIndex)
            }
            Stage::Compute => {
                let id = self.load_built_in(BuiltIn::GlobalInvocationId);
                self.extract(id, 0)
            }
        };
        std::mem::swap(&mut self.function.code, &mut self.function.prologue);
        *self.function.invocation_index.insert(index)
    }
}
