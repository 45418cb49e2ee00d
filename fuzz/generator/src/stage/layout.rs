//! How many invocations a stage has, and the execution modes that say so.

use crate::generator::Generator;
use crate::module::U32;
use crate::ops::specialisation;
use spvhunt_case::{Feature, Slot, Stage, Varying};
use spvhunt_spirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode as Mode, Op, Word};

/// The shape of a dispatch. Several groups are in a row, and so are their invocations.
#[derive(Clone, Copy)]
pub(crate) struct Workgroups {
    pub(crate) size: [u32; 3],
    pub(crate) count: u32,
}

impl Workgroups {
    pub(super) const ONE: Self = Self { size: [1; 3], count: 1 };
}

/// What the stages of a draw agree on.
#[derive(Clone, Copy)]
pub(super) struct Draw {
    pub(super) vertices: u32,
    /// The vertices that the evaluation stage reads.
    pub(super) patch_vertices: u32,
    pub(super) domain: Mode,
    /// The geometry stage's input primitive, and its vertices.
    pub(super) primitive: (Mode, u32),
    /// Whether all vertices have the same attributes, so that a device interpolates them to no harm.
    pub(super) is_even: bool,
}

impl Draw {
    pub(super) const TRIANGLE: Self = Self {
        vertices: 3,
        patch_vertices: 3,
        domain: Mode::Triangles,
        primitive: (Mode::Triangles, 3),
        is_even: false,
    };

    pub(super) fn choose(g: &mut Generator, stages: &[Stage]) -> Self {
        let has = |stage| stages.contains(&stage);
        let mut draw = Self { is_even: g.dice.chance(50), ..Self::TRIANGLE };
        if has(Stage::TessellationControl) || has(Stage::TessellationEvaluation) {
            draw.vertices = 1 + g.dice.below(4);
            // Without a branch, only a lone invocation can write the patch's values.
            draw.patch_vertices =
                match (has(Stage::TessellationControl), g.may(Feature::Selections)) {
                    (false, _) => draw.vertices,
                    (true, true) => 1 + g.dice.below(4),
                    (true, false) => 1,
                };
            // A quad is two primitives, and a line cannot be sure to cover the pixel.
            draw.domain = g.dice.pick(match (has(Stage::Geometry), has(Stage::Fragment)) {
                (true, _) => &[Mode::Triangles, Mode::Triangles, Mode::Isolines],
                (false, true) => &[Mode::Triangles, Mode::Triangles, Mode::Quads],
                (false, false) => &[Mode::Triangles, Mode::Quads, Mode::Isolines],
            });
            if draw.domain == Mode::Isolines {
                draw.primitive = (Mode::InputLines, 2);
            }
        } else if has(Stage::Geometry) {
            draw.primitive = g.dice.pick(&[
                (Mode::InputPoints, 1),
                (Mode::InputLines, 2),
                (Mode::Triangles, 3),
                (Mode::Triangles, 3),
                (Mode::InputLinesAdjacency, 4),
                (Mode::InputTrianglesAdjacency, 6),
            ]);
            if draw.primitive.0 == Mode::InputPoints && !g.may(Feature::PointSize) {
                draw.primitive = Self::TRIANGLE.primitive;
            }
            draw.vertices = draw.primitive.1;
        }
        draw
    }
}

impl Generator {
    pub(crate) fn mode(&mut self, mode: Mode, operands: &[u32]) {
        self.entry.modes.push([&[mode as u32], operands].concat());
    }

    pub(super) fn lay_out_invocations(&mut self) {
        let draw = self.entry.draw;
        self.entry.invocations = match self.entry.stage {
            Stage::Vertex => draw.vertices,
            Stage::TessellationControl => {
                self.module.capability(Capability::Tessellation);
                self.mode(Mode::OutputVertices, &[draw.patch_vertices]);
                draw.patch_vertices
            }
            Stage::TessellationEvaluation => {
                self.module.capability(Capability::Tessellation);
                let order = self.dice.pick(&[Mode::VertexOrderCw, Mode::VertexOrderCcw]);
                // At level 1 both of these leave an edge whole.
                let spacing = self.dice.pick(&[
                    Mode::SpacingEqual,
                    Mode::SpacingEqual,
                    Mode::SpacingFractionalOdd,
                ]);
                for mode in [draw.domain, spacing, order] {
                    self.mode(mode, &[]);
                }
                if self.entry.is_first {
                    self.supply_levels();
                }
                4
            }
            Stage::Geometry => {
                self.module.capability(Capability::Geometry);
                let count = if self.entry.feeds_rasteriser { 1 } else { 1 + self.dice.below(3) };
                self.mode(draw.primitive.0, &[]);
                self.mode(Mode::Invocations, &[count]);
                count
            }
            Stage::Fragment => {
                self.mode(Mode::OriginUpperLeft, &[]);
                1
            }
            Stage::Compute => self.lay_out_workgroups(),
        };
    }

    /// With no control stage, the tessellation levels are attributes of the draw.
    fn supply_levels(&mut self) {
        for (built_in, count) in [(BuiltIn::TessLevelOuter, 4), (BuiltIn::TessLevelInner, 2)] {
            let level = |index| Varying { vertex: None, slot: Slot::BuiltIn { built_in, index } };
            self.entry
                .attributes
                .extend((0..count).map(|index| (level(index), 1f32.to_bits().into())));
        }
    }

    /// The constants for a workgroup's sides, and the opcode that makes a vector of them.
    fn size_constants(&mut self, size: [u32; 3]) -> ([Word; 3], Op) {
        let mut ids = size.map(|side| self.uint(side));
        if !self.opts_spec_size() {
            return (ids, Op::ConstantComposite);
        }
        ids[0] = specialisation::size(self, size[0]);
        (ids, Op::SpecConstantComposite)
    }

    fn lay_out_workgroups(&mut self) -> u32 {
        if let Some((size, count)) = self.plan_subgroups() {
            self.entry.workgroups = Workgroups { size, count };
        } else if self.opts(Feature::SeveralInvocations, 45) {
            let shapes = [
                ([2, 1, 1], 1),
                ([4, 1, 1], 1),
                ([2, 2, 1], 1),
                ([1, 2, 2], 1),
                ([2, 1, 1], 2),
                ([1, 1, 1], 3),
            ];
            let (size, count) = self.dice.pick(&shapes);
            self.entry.workgroups = Workgroups { size, count };
        }
        let Workgroups { size, count } = self.entry.workgroups;
        if self.module.version >= 6 && self.opts(Feature::LocalSizeId, 50) {
            let ids = self.size_constants(size).0;
            let head = [self.function.id, Mode::LocalSizeId as u32];
            self.module.modes.push_parts(Op::ExecutionModeId, &[&head, &ids]);
        } else if self.entry_count == 1 && self.opts(Feature::WorkgroupSizeConstant, 20) {
            // The constant overrides the mode.
            let stated = self.dice.pick(&[size, size, [1; 3]]);
            self.mode(Mode::LocalSize, &stated);
            let (ty, (ids, op)) = (self.type_id(U32.with_lanes(3)), self.size_constants(size));
            let id = self.module.declare_anew(op, Some(ty), &ids);
            self.module.decorate(id, Decoration::BuiltIn, &[BuiltIn::WorkgroupSize as u32]);
        } else {
            self.mode(Mode::LocalSize, &size);
        }
        size.iter().product::<u32>() * count
    }
}
