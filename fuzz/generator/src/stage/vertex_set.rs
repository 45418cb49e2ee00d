//! Position, PointSize and the clip and cull distances, loose or in a gl_PerVertex block.

use super::outputs::{Binding, Varying};
use crate::control::calls;
use crate::generator::Generator;
use crate::memory::Variable;
use crate::module::{F32, Scalars, Ty};
use crate::values::{Fact, Value};
use spvhunt_case::{Feature, ScalarType, Stage};
use spvhunt_spirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op};

const VEC4: Ty = Ty::Vector(ScalarType::Float(32), 4);
/// A triangle that covers the viewport.
const COVERING: [[f64; 4]; 3] =
    [[-1.0, -1.0, 0.0, 1.0], [3.0, -1.0, 0.0, 1.0], [-1.0, 3.0, 0.0, 1.0]];

fn encode(numbers: &[f64]) -> Scalars {
    numbers.iter().map(|&number| F32.scalar().encode(number)).collect()
}

struct Member {
    built_in: BuiltIn,
    ty: Ty,
    is_written: bool,
}

impl Generator {
    pub(super) fn write_vertex_set(&mut self) {
        if self.may(Feature::Calls) && self.opts(Feature::HelperIo, 15) {
            calls::in_helper(self, &[], |g, _| {
                g.write_vertex_set_here(false);
                None
            });
        } else {
            self.write_vertex_set_here(false);
        }
    }

    /// Returns the position's variable. If `emits_points`, the size is written too.
    pub(super) fn write_vertex_set_here(&mut self, emits_points: bool) -> Variable {
        let in_block = self.opts(Feature::PerVertexBlock, 80);
        let members = self.choose_members(in_block, emits_points);
        let varying = |ty, binding| Varying {
            is_vertex_set: true,
            ..Varying::new(ty, binding, Fact::CARRIED)
        };
        let block = in_block.then(|| {
            let ty = self.per_vertex_type(&members);
            let written = (0..).zip(&members).filter(|(_, member)| member.is_written);
            let members = written.map(|(index, _)| index).collect();
            self.add_varying(Varying { members, ..varying(ty, Binding::Members) })
        });
        let mut variables = Vec::new();
        for (index, member) in (0..).zip(&members).filter(|(_, member)| member.is_written) {
            let variable = match &block {
                Some(block) => block.at(self.uint(index), member.ty),
                None => self.add_varying(varying(member.ty, Binding::BuiltIn(member.built_in))),
            };
            match member.built_in {
                BuiltIn::Position => self.write_position(&variable),
                BuiltIn::PointSize => {
                    let one = self.constant(F32, &encode(&[1.0]));
                    self.store_output(&variable, one);
                }
                _ => self.write_distances(&variable),
            }
            variables.push(variable);
        }
        variables.swap_remove(0)
    }

    /// Position comes first. Like glslang's, a block may list members that nothing writes.
    fn choose_members(&mut self, in_block: bool, emits_points: bool) -> Vec<Member> {
        let lists_all = in_block && self.opts(Feature::UnusedInterface, 70);
        let draws_points = self.entry.stage == Stage::Vertex
            && self.entry.draw.primitive.0 == ExecutionMode::InputPoints;
        let has_size =
            self.opts(Feature::PointSize, if emits_points || draws_points { 100 } else { 15 });
        let mut members = vec![
            Member { built_in: BuiltIn::Position, ty: VEC4, is_written: true },
            Member { built_in: BuiltIn::PointSize, ty: F32, is_written: has_size },
        ];
        for (built_in, feature, capability) in [
            (BuiltIn::ClipDistance, Feature::ClipDistance, Capability::ClipDistance),
            (BuiltIn::CullDistance, Feature::CullDistance, Capability::CullDistance),
        ] {
            // Under its capability, a distance that is listed and not written might clip the pixel.
            let might_clip =
                lists_all && self.entry.feeds_rasteriser && self.module.declares(capability);
            let is_written = self.opts(feature, 30) || might_clip;
            if is_written {
                self.module.capability(capability);
            }
            let length = if is_written { self.dice.pick(&[1, 1, 2, 3, 4]) } else { 1 };
            members.push(Member { built_in, ty: self.array(F32, length), is_written });
        }
        match self.entry.stage {
            _ if !has_size => {}
            Stage::Vertex => {}
            Stage::Geometry => self.module.capability(Capability::GeometryPointSize),
            _ => self.module.capability(Capability::TessellationPointSize),
        }
        members.retain(|member| member.is_written || lists_all);
        members
    }

    fn per_vertex_type(&mut self, members: &[Member]) -> Ty {
        let ty = self.structure(&members.iter().map(|member| member.ty).collect::<Vec<_>>(), true);
        let id = self.type_id(ty);
        self.module.decorate(id, Decoration::Block, &[]);
        for (index, member) in (0..).zip(members) {
            self.module.decorate_member(id, index, Decoration::BuiltIn, &[member.built_in as u32]);
        }
        if self.dice.chance(20) {
            self.module.names.push_text(Op::Name, &[id], "gl_PerVertex", &[]);
            for (index, member) in (0..).zip(members) {
                let name = format!("gl_{:?}", member.built_in);
                self.module.names.push_text(Op::MemberName, &[id, index], &name, &[]);
            }
        }
        ty
    }

    /// A position that no rasteriser sees is data like any other.
    fn write_position(&mut self, variable: &Variable) {
        let position = match self.entry.stage {
            _ if !self.entry.feeds_rasteriser => self.second(VEC4, Fact::CARRIED),
            Stage::Vertex => {
                let index =
                    self.add_attribute(VEC4, Fact::INPUT, &COVERING.map(|corner| encode(&corner)));
                let attribute = self.input_varying(index);
                self.load(&attribute)
            }
            Stage::TessellationEvaluation => {
                // The pixel lies at (1/4, 1/8) of the domain, off both diagonals of a quad.
                let corner = self.load_built_in(BuiltIn::TessCoord);
                let spread = self.op(Op::VectorShuffle, VEC4, &[corner.id, corner.id, 0, 1, 0, 0]);
                let scale = self.constant(VEC4, &encode(&[4.0, 8.0, 0.0, 0.0]));
                let scaled = self.op(Op::FMul, VEC4, &[spread.id, scale.id]);
                let origin = self.covering_corner(0);
                self.op(Op::FAdd, VEC4, &[scaled.id, origin.id])
            }
            _ => {
                let first = self.covering_corner(0);
                return self.store(variable, first);
            }
        };
        self.store_output(variable, position);
    }

    pub(super) fn covering_corner(&mut self, vertex: usize) -> Value {
        self.constant(VEC4, &encode(&COVERING[vertex]))
    }

    /// They are positive, so that nothing is clipped.
    fn write_distances(&mut self, variable: &Variable) {
        let first = self.between(F32, 0.125, 4.0);
        let mut distances = vec![first; self.part_count(variable.ty) as usize];
        if let Some(second) = distances.get_mut(1) {
            *second = self.between(F32, 0.125, 4.0);
        }
        if self.dice.chance(35) {
            let whole = self.compose(variable.ty, &distances);
            return self.store_output(variable, whole);
        }
        for (index, distance) in (0..).zip(distances) {
            let element = variable.at(self.uint(index), F32);
            self.store_output(&element, distance);
        }
    }
}
