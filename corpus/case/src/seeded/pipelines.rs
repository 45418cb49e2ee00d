//! A dispatch or a draw for each entry point, and the draws' attributes.

use super::Seeder;
use super::flow::Holder;
use super::uses::Use;
use crate::reflect::{Direction, EntryPoint, InterfaceScalar, Type};
use crate::{Pipeline, ScalarType, Slot, Stage, StageEntry, Varying};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{BuiltIn, ExecutionMode};
use std::collections::BTreeMap;

/// A triangle that covers the viewport.
const COVERING_POSITIONS: [[f64; 4]; 3] =
    [[-1.0, -1.0, 0.0, 1.0], [3.0, -1.0, 0.0, 1.0], [-1.0, 3.0, 0.0, 1.0]];

impl Seeder<'_> {
    /// The nth entry points of the graphics stages make the nth draw. Where there is a choice, a
    /// fragment stage passes over a draw that does not feed it.
    pub(super) fn pipelines(&mut self) -> Vec<Pipeline> {
        let mut dispatches = Vec::new();
        let mut draws: Vec<BTreeMap<Stage, EntryPoint>> = Vec::new();
        let mut entries = self.reflection.entry_points();
        entries.sort_by_key(|entry| entry.stage);
        let has_choice = entries
            .windows(2)
            .any(|two| two[0].stage == two[1].stage && two[0].stage != Stage::Compute);
        for entry in entries {
            let has_room = |draw: &&mut BTreeMap<Stage, EntryPoint>| {
                let before =
                    draw.values().last().filter(|_| has_choice && entry.stage == Stage::Fragment);
                !draw.contains_key(&entry.stage)
                    && before.is_none_or(|before| self.feeds(before, &entry))
            };
            if entry.stage == Stage::Compute {
                dispatches.push(Pipeline::Compute { entry: entry.name.to_owned(), groups: [1; 3] });
            } else if let Some(draw) = draws.iter_mut().find(has_room) {
                draw.insert(entry.stage, entry);
            } else {
                draws.push([(entry.stage, entry)].into());
            }
        }
        let mut pipelines = Vec::new();
        for mut draw in draws {
            // Tessellation takes both of its stages, so one alone cannot stand between others.
            let pair = [Stage::TessellationControl, Stage::TessellationEvaluation];
            if draw.len() > 1 && draw.contains_key(&pair[0]) != draw.contains_key(&pair[1]) {
                let lone: Vec<_> = pair.iter().filter_map(|stage| draw.remove(stage)).collect();
                pipelines.push(self.draw(&lone));
            }
            pipelines.push(self.draw(&draw.into_values().collect::<Vec<_>>()));
        }
        pipelines.extend(dispatches);
        pipelines
    }

    fn feeds(&self, before: &EntryPoint, next: &EntryPoint) -> bool {
        let varyings = |entry, direction| {
            let all = self.reflection.interface(entry).into_iter();
            let own = all
                .filter(|it| it.direction == direction && matches!(it.slot, Slot::Location { .. }));
            Vec::from_iter(own.map(|it| (it.slot, it.scalar)))
        };
        let outputs = varyings(before, Direction::Output);
        varyings(next, Direction::Input).iter().all(|input| outputs.contains(input))
    }

    /// A patch has the size that the stages are most likely written for.
    fn patch_size(&self, entry: &EntryPoint) -> Option<u32> {
        let mode = |mode| self.reflection.execution_mode(entry, mode);
        match (mode(ExecutionMode::OutputVertices), mode(ExecutionMode::Quads)) {
            _ if self.seed == 0 || entry.stage > Stage::TessellationEvaluation => None,
            (Some(&[Operand::LiteralBit32(size)]), _) => Some(size.clamp(3, 32)),
            (_, quads) => quads.map(|_| if self.style.is_wide { 16 } else { 4 }),
        }
    }

    pub(super) fn draw(&mut self, entries: &[EntryPoint]) -> Pipeline {
        let after_vertex = entries.iter().find(|entry| entry.stage != Stage::Vertex);
        let vertices = after_vertex.and_then(|next| self.reflection.geometry_input_vertices(next));
        let vertices = vertices.or_else(|| self.patch_size(after_vertex?)).unwrap_or(3);
        let first = &entries[0];
        let mut attributes = BTreeMap::new();
        let inputs = self.reflection.interface(first);
        let is_position = |input: &&InterfaceScalar| {
            let uses = self.uses.of((self.holder(input), Some(1)));
            (input.direction, &input.path[..]) == (Direction::Input, &[1][..])
                && matches!(input.scalar, ScalarType::Float(_))
                && (uses.contains(&Use::Shift) || uses.contains(&Use::Scale))
        };
        let position = inputs.iter().filter(is_position).min_by_key(|input| input.slot);
        let position =
            position.filter(|_| self.covers && first.stage == Stage::Vertex).map(|it| it.variable);
        for input in inputs {
            let count = if first.stage == Stage::Fragment || input.patch { 1 } else { vertices };
            for vertex in (0..count).filter(|_| input.direction == Direction::Input) {
                let varying =
                    Varying { vertex: (!input.patch).then_some(vertex), slot: input.slot };
                // Where the vertices agree, the fragment's interpolated inputs are known.
                self.start((input.slot, if position.is_some() { 0 } else { vertex }));
                let bits = match input.path[..] {
                    // Half way into the depth range, which a matrix then does not move it out of.
                    [2] if position == Some(input.variable) => Some(input.scalar.encode(0.5)),
                    [lane @ ..4] if position == Some(input.variable) => Some(
                        input.scalar.encode(COVERING_POSITIONS[vertex as usize % 3][lane as usize]),
                    ),
                    _ => self.attribute(&input, vertex),
                };
                attributes.extend(bits.map(|bits| (varying, bits)));
            }
        }
        let stage =
            |entry: &EntryPoint| StageEntry { stage: entry.stage, entry: entry.name.into() };
        Pipeline::Graphics { stages: entries.iter().map(stage).collect(), vertices, attributes }
    }

    fn holder(&self, input: &InterfaceScalar) -> Holder {
        let ty = self.reflection.variable(input.variable).map_or(0, |(_, ty)| ty);
        let block = self.reflection.innermost_element(ty);
        match (self.reflection.type_of(block), input.path.first()) {
            (Type::Struct(_), Some(&member)) => Holder::Member(block, member),
            _ => Holder::Id(input.variable),
        }
    }

    /// `None` for a built-in that the pipeline supplies.
    fn attribute(&mut self, input: &InterfaceScalar, vertex: u32) -> Option<u64> {
        let Slot::BuiltIn { built_in, index } = input.slot else {
            let matrix =
                self.reflection.variable(input.variable).map(|it| self.reflection.type_of(it.1));
            return Some(match (matrix, &input.path[..]) {
                (Some(Type::Matrix { .. }), [column, row]) => {
                    self.matrix_element(input.scalar, column == row)
                }
                _ => self.used_scalar(
                    input.scalar,
                    (self.holder(input), input.path.last().copied()),
                    false,
                ),
            });
        };
        let value = match built_in {
            BuiltIn::Position => *COVERING_POSITIONS[vertex as usize % 3].get(index as usize)?,
            BuiltIn::PointSize
            | BuiltIn::ClipDistance
            | BuiltIn::CullDistance
            | BuiltIn::TessLevelOuter
            | BuiltIn::TessLevelInner => 1.0,
            _ => return None,
        };
        Some(input.scalar.encode(value))
    }
}
