//! How a module uses each of its inputs: each instruction that needs something of an operand hands
//! that need back to all that the operand comes from.

use super::flow::{Flow, Holder, Part};
use crate::reflect::{Reflection, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{BuiltIn, Decoration, ImageOperands, Op, Word};

/// Parts visited in all; a huge module's later needs go unmet.
const MAX_VISITS: usize = 1 << 18;
/// Every image that is addressed by texel is at least this wide.
pub(super) const LEAST_EXTENT: u32 = 16;
/// An array of descriptors with no length gets at least this many.
const RUNTIME_DESCRIPTORS: u32 = 8;
/// An array grows by at most this much for a constant in its index.
const MAX_CONSTANT_TERM: u32 = 4096;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Use {
    /// From 0 to below this.
    Index(u32),
    /// From 1 up to this: a loop's bound, a size or a divisor.
    Count(u32),
    /// A factor in an index, such as the width of a row.
    Stride,
    /// A term of a vertex's position.
    Shift,
    /// A factor of a vertex's position.
    Scale,
    /// Part of a texture coordinate.
    Coordinate,
    /// An image or a sampler of a depth comparison.
    Compared,
    /// An image whose texels are named by integers, among them this constant.
    Addressed(u32),
    /// An image of which this mipmap level is named.
    Level(u32),
    /// An image whose level follows from derivatives.
    Filtered,
}

#[derive(Default)]
pub(super) struct Uses {
    found: FxHashMap<Holder, FxHashSet<(Option<u32>, Use)>>,
    /// The largest constant that is added to an index into a runtime array of descriptors.
    pub(super) descriptor_offset: u32,
    /// The same for the runtime arrays in buffers.
    pub(super) element_offset: u32,
}

/// Devices have few descriptors, so an array gets little more than its constant offset needs.
pub(super) fn descriptors_for(offset: u32) -> u32 {
    RUNTIME_DESCRIPTORS.max(offset + 2)
}

struct Search<'r> {
    flow: Flow<'r>,
    /// What each holder is compared with.
    bounds: FxHashMap<Holder, Vec<Word>>,
    runtime_length: u32,
    visits: usize,
    uses: Uses,
}

impl Uses {
    pub(super) fn find(reflection: &Reflection, runtime_length: u32) -> Self {
        use Op::*;
        let (flow, module) = (Flow::new(reflection), reflection.module);
        let mut bounds: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (_, each) in module.body() {
            if let (Some(a), Some(b)) = (each.id_at(0), each.id_at(1)) {
                let (counter, bound) = match each.op() {
                    SLessThan | ULessThan | SLessThanEqual | ULessThanEqual => (a, b),
                    SGreaterThanEqual | UGreaterThanEqual => (a, b),
                    SGreaterThan | UGreaterThan => (b, a),
                    _ => continue,
                };
                bounds.entry(flow.home(counter)).or_default().push(bound);
            }
        }
        let mut search = Search { flow, bounds, runtime_length, visits: 0, uses: Self::default() };
        module.body().for_each(|(_, instruction)| search.needs_of(instruction));
        for each in
            module.annotations.iter().filter(|a| a.operands.contains(&BuiltIn::Position.into()))
        {
            let id = each.id_at(0).unwrap_or(0);
            let holder = each.literal_at(1).map_or(Holder::Id(id), |at| Holder::Member(id, at));
            search.spread((holder, None), Use::Shift);
        }
        search.uses
    }

    /// The uses of one lane, or without one of the whole. The tightest limits come first.
    pub(super) fn of(&self, (holder, lane): Part) -> Vec<Use> {
        let all = self.found.get(&holder).into_iter().flatten();
        let applies = all.filter(|(own, _)| own.is_none() || lane.is_none() || *own == lane);
        let mut uses = Vec::from_iter(applies.map(|each| each.1));
        uses.sort_unstable();
        uses
    }
}

impl Search<'_> {
    fn need(&mut self, value: Option<Word>, need: Use) {
        if let Some(value) = value.filter(|&id| self.flow.constant(id).is_none()) {
            self.spread((Holder::Id(value), None), need);
        }
    }

    fn needs_of(&mut self, instruction: &Instruction) {
        use Op::*;
        let (name, first, second) =
            (instruction.class.opname, instruction.id_at(0), instruction.id_at(1));
        match instruction.op() {
            AccessChain | InBoundsAccessChain => {
                for (ty, index) in self.flow.steps(instruction).unwrap_or_default().1 {
                    let length = self.length(ty, index);
                    self.need(Some(index), Use::Index(length));
                }
            }
            VectorExtractDynamic | VectorInsertDynamic => {
                let lanes = first.and_then(|vector| self.flow.type_of(vector).lanes());
                self.need(instruction.ids().last(), Use::Index(lanes.map_or(2, |it| it.1)));
            }
            SDiv | UDiv | SMod | SRem | UMod => self.need(second, Use::Count(u32::MAX)),
            ImageQuerySizeLod => self.need_level(first, second),
            ImageFetch | ImageRead | ImageWrite | ImageTexelPointer => {
                let constant = second.and_then(|id| self.flow.definition(id));
                let lanes = constant.into_iter().flat_map(|it| it.ids().chain(it.result_id));
                let farthest = lanes.filter_map(|id| self.flow.constant(id)).max();
                self.need(first, Use::Addressed(farthest.unwrap_or(0)));
                let is_layered = |id| self.flow.type_of(id).lanes().is_some_and(|it| it.1 > 2);
                let extent = if second.is_some_and(is_layered) { 4 } else { LEAST_EXTENT };
                self.need(second, Use::Index(extent));
                let has = |wanted| {
                    let mut operands = instruction.operands.iter();
                    operands.position(
                        |it| matches!(it, Operand::ImageOperands(m) if m.contains(wanted)),
                    )
                };
                self.need_level(
                    first,
                    has(ImageOperands::LOD).and_then(|at| instruction.id_at(at + 1)),
                );
                self.need(has(ImageOperands::SAMPLE).and(instruction.ids().last()), Use::Index(4));
            }
            _ if name.starts_with("ImageSample") || name.ends_with("Gather") => {
                self.need(second, Use::Coordinate);
                self.need(first.filter(|_| name.contains("Dref")), Use::Compared);
                self.need(first.filter(|_| name.contains("Sample")), Use::Filtered);
            }
            _ => {}
        }
    }

    fn need_level(&mut self, image: Option<Word>, level: Option<Word>) {
        self.need(level, Use::Index(1));
        if let Some(level) = level.and_then(|id| self.flow.constant(id)) {
            self.need(image, Use::Level(level));
        }
    }

    fn length(&mut self, ty: Word, index: Word) -> u32 {
        let reflection = self.flow.reflection;
        match reflection.type_of(ty) {
            Type::Array { length: Some(length), .. }
            | Type::Matrix { columns: length, .. }
            | Type::Vector(_, length) => length,
            // Only an array of descriptors has no stride.
            Type::Array { .. } => {
                let offset = self.constant_term(index);
                if reflection.decoration(ty, None, Decoration::ArrayStride).is_some() {
                    self.uses.element_offset = offset.max(self.uses.element_offset);
                    return offset + self.runtime_length;
                }
                self.uses.descriptor_offset = offset.max(self.uses.descriptor_offset);
                descriptors_for(offset)
            }
            _ => 1,
        }
    }

    /// The constant that `index` is, or that is added last to make it.
    fn constant_term(&self, index: Word) -> u32 {
        let made_by = |id, op| self.flow.definition(id).filter(|it| it.op() == op);
        let copied = |&id: &Word| made_by(id, Op::CopyObject)?.id_at(0);
        let source = std::iter::successors(Some(index), copied).take(4).last();
        let term = source.and_then(|id| made_by(id, Op::IAdd)?.id_at(1)).unwrap_or(index);
        self.flow.constant(term).filter(|&term| term <= MAX_CONSTANT_TERM).unwrap_or(0)
    }

    fn spread(&mut self, start: Part, need: Use) {
        let (mut pending, mut seen) = (vec![(start, need)], FxHashSet::default());
        while let Some((part @ (holder, lane), need)) = pending.pop() {
            // Each turn of a loop would tighten an index again.
            if self.visits > MAX_VISITS
                || !seen.insert((part, std::mem::discriminant(&need)))
                || !self.uses.found.entry(holder).or_default().insert((lane, need))
            {
                continue;
            }
            self.visits += 1;
            pending.extend(self.flow.copied_from(part).into_iter().map(|from| (from, need)));
            if let (Use::Index(length), Some(bounds)) = (need, self.bounds.get(&holder)) {
                let most = Use::Count(length.saturating_sub(1));
                pending.extend(bounds.iter().map(|&bound| ((Holder::Id(bound), None), most)));
            }
            if let Holder::Id(id) = holder
                && let Some(operation) = self.flow.definition(id)
            {
                let mixes_lanes =
                    operation.class.opname.contains("Matrix") || operation.op() == Op::Dot;
                let lane = lane.filter(|_| !mixes_lanes);
                for (position, operand) in operation.ids().enumerate() {
                    let part = (Holder::Id(operand), lane);
                    pending
                        .extend(self.through(operation, position, need).map(|need| (part, need)));
                }
            }
        }
    }

    /// What an operand must be for the result of some arithmetic to meet `need`.
    fn through(&self, operation: &Instruction, position: usize, need: Use) -> Option<Use> {
        use Op::*;
        let other = operation.id_at(1 - position.min(1)).and_then(|id| self.flow.constant(id));
        let scales = |op| matches!(op, FMul | FDiv | VectorTimesScalar | MatrixTimesScalar);
        let combines = |op| {
            matches!(op, FAdd | FSub | FNegate | Dot | ExtInst)
                || matches!(op, MatrixTimesVector | VectorTimesMatrix | MatrixTimesMatrix)
        };
        Some(match (need, operation.op(), other) {
            (Use::Index(n), IAdd | FAdd, Some(term)) => Use::Index(n.saturating_sub(term)),
            (Use::Index(n), IAdd | FAdd, None) => Use::Index(n / 2),
            (Use::Index(n), IMul, Some(factor)) => Use::Index(n / factor.max(1)),
            (Use::Index(n), ShiftLeftLogical, Some(by)) => Use::Index(n >> by.min(31)),
            (Use::Index(_), IMul, None) => Use::Stride,
            (Use::Index(n), ISub, _) => [Use::Count(n), Use::Index(1)][position.min(1)],
            (Use::Index(_), UDiv | SDiv | ShiftRightLogical, _) if position == 0 => need,
            (Use::Index(n), UMod | SMod | SRem, _) if position == 1 => Use::Count(n),
            (Use::Index(n), ExtInst, _) => Use::Count(n.saturating_sub(1)),
            (Use::Index(_), op, _) if scales(op) => Use::Coordinate,
            (Use::Count(_) | Use::Stride, IAdd | ISub | ExtInst, _) => need,
            (Use::Coordinate, op, _) if scales(op) || combines(op) => need,
            (Use::Shift | Use::Scale, op, _) if scales(op) => Use::Scale,
            (Use::Shift | Use::Scale, op, _) if combines(op) => Use::Shift,
            _ => return None,
        })
    }
}
