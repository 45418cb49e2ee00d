//! A stage's inputs and outputs, scalar by scalar (Vulkan, "Shader Input and Output Interfaces").

use super::{EntryPoint, MAX_DEPTH, Reflection, Type};
use crate::{ScalarType, Slot, Stage};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::{BuiltIn, Decoration, StorageClass, Word};

/// Far more types than any device's interface holds; it bounds the walk over a huge array.
const MAX_VISITS: u32 = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Direction {
    Input,
    Output,
}

/// The interpolation decorations that reach a scalar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interpolation {
    pub flat: bool,
    pub no_perspective: bool,
    pub centroid: bool,
    pub sample: bool,
}

/// One scalar of a stage's inputs or outputs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InterfaceScalar {
    pub variable: Word,
    /// The indices that lead to it from the variable, after the vertex index if there is one.
    pub path: Vec<u32>,
    pub direction: Direction,
    pub slot: Slot,
    pub scalar: ScalarType,
    /// The length of the per-vertex array around the variable.
    pub vertices: Option<u32>,
    pub patch: bool,
    pub interpolation: Interpolation,
}

struct Walk<'r, 'm> {
    reflection: &'r Reflection<'m>,
    /// The next scalar, but for its type.
    next: InterfaceScalar,
    visits: u32,
    found: Vec<InterfaceScalar>,
}

impl Reflection<'_> {
    /// Every scalar of the listed input and output variables, in the order of declaration within
    /// each variable.
    pub fn interface(&self, entry: &EntryPoint) -> Vec<InterfaceScalar> {
        entry.listed.iter().flat_map(|&id| self.scalars_of(entry.stage, id)).flatten().collect()
    }

    fn scalars_of(&self, stage: Stage, variable: Word) -> Option<Vec<InterfaceScalar>> {
        let (direction, ty) = match self.variable(variable)? {
            (StorageClass::Input, ty) => (Direction::Input, ty),
            (StorageClass::Output, ty) => (Direction::Output, ty),
            _ => return None,
        };
        let (ty, vertices) = match self.type_of(ty) {
            Type::Array { element, length }
                if self.is_per_vertex(stage, direction, variable, ty) =>
            {
                (element, length)
            }
            _ => (ty, None),
        };
        let next = InterfaceScalar {
            variable,
            path: Vec::new(),
            direction,
            slot: Slot::Location { location: 0, component: 0 },
            scalar: ScalarType::Bool,
            vertices,
            patch: false,
            interpolation: Interpolation::default(),
        };
        let mut walk = Walk { reflection: self, next, visits: 0, found: Vec::new() };
        walk.apply_decorations(variable, None);
        walk.visit(ty);
        Some(walk.found)
    }

    fn built_in(&self, id: Word, member: Option<u32>) -> Option<BuiltIn> {
        match self.decoration(id, member, Decoration::BuiltIn)? {
            [Operand::BuiltIn(built_in)] => Some(*built_in),
            _ => None,
        }
    }

    fn is_per_vertex(&self, stage: Stage, direction: Direction, variable: Word, ty: Word) -> bool {
        use BuiltIn::{ClipDistance, CullDistance, PointSize, Position};
        let arrayed = match stage {
            Stage::TessellationControl => true,
            Stage::TessellationEvaluation | Stage::Geometry => direction == Direction::Input,
            _ => false,
        };
        let is_patch = |id, member| self.decoration(id, member, Decoration::Patch).is_some();
        arrayed
            && !is_patch(variable, None)
            && !is_patch(self.innermost_element(ty), Some(0))
            && matches!(
                self.built_in(variable, None),
                None | Some(Position | PointSize | ClipDistance | CullDistance)
            )
    }

    /// The type inside any number of arrays.
    pub fn innermost_element(&self, ty: Word) -> Word {
        let element = |&ty: &Word| match self.type_of(ty) {
            Type::Array { element, .. } => Some(element),
            _ => None,
        };
        std::iter::successors(Some(ty), element).take(MAX_DEPTH as usize).last().unwrap_or(ty)
    }
}

impl Walk<'_, '_> {
    fn apply_decorations(&mut self, id: Word, member: Option<u32>) {
        let reflection = self.reflection;
        let has = |decoration| reflection.decoration(id, member, decoration).is_some();
        let number = |decoration| reflection.decoration_number(id, member, decoration);
        let InterfaceScalar { slot, patch, interpolation, path, .. } = &mut self.next;
        *patch |= has(Decoration::Patch);
        interpolation.flat |= has(Decoration::Flat);
        interpolation.no_perspective |= has(Decoration::NoPerspective);
        interpolation.centroid |= has(Decoration::Centroid);
        interpolation.sample |= has(Decoration::Sample);
        if let Some(built_in) = reflection.built_in(id, member) {
            *slot = Slot::BuiltIn { built_in, index: 0 };
            *patch |= matches!(built_in, BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner);
        } else if let Slot::Location { location, component } = slot {
            // The elements of an array of blocks follow each other.
            if path.iter().rev().skip(1).all(|&index| index == 0) {
                *location = number(Decoration::Location).unwrap_or(*location);
            }
            *component = number(Decoration::Component).unwrap_or(0);
        }
    }

    fn visit(&mut self, ty: Word) {
        self.visits += 1;
        if self.next.path.len() > MAX_DEPTH as usize {
            return;
        }
        match self.reflection.type_of(ty) {
            Type::Scalar(scalar) => self.leaf(scalar, None),
            Type::Vector(scalar, count) => self.leaf(scalar, Some(count)),
            Type::Matrix { column: part, columns: count }
            | Type::Array { element: part, length: Some(count) } => {
                self.each(count, |walk, _| walk.visit(part));
            }
            Type::Struct(members) => {
                let InterfaceScalar { patch, interpolation, .. } = self.next;
                self.each(members.len() as u32, |walk, index| {
                    walk.apply_decorations(ty, Some(index));
                    walk.visit(members[index as usize]);
                    (walk.next.patch, walk.next.interpolation) = (patch, interpolation);
                });
            }
            _ => {}
        }
    }

    fn each(&mut self, count: u32, visit: impl Fn(&mut Self, u32)) {
        for index in 0..count {
            if self.visits > MAX_VISITS {
                return;
            }
            self.next.path.push(index);
            visit(self, index);
            self.next.path.pop();
        }
    }

    /// Records a scalar or a vector, and moves on to the next free location.
    fn leaf(&mut self, scalar: ScalarType, lanes: Option<u32>) {
        let components = scalar.bits().div_ceil(32);
        for lane in 0..lanes.unwrap_or(1) {
            let mut found = InterfaceScalar { scalar, ..self.next.clone() };
            found.path.extend(lanes.map(|_| lane));
            match &mut found.slot {
                Slot::BuiltIn { index, .. } => *index += lane,
                Slot::Location { location, component } => {
                    let position = component.saturating_add(lane * components);
                    (*location, *component) = (location.saturating_add(position / 4), position % 4);
                }
            }
            self.found.push(found);
        }
        match &mut self.next.slot {
            Slot::BuiltIn { index, .. } => *index += lanes.unwrap_or(1),
            Slot::Location { location, .. } => {
                *location = location.saturating_add((lanes.unwrap_or(1) * components).div_ceil(4));
            }
        }
    }
}
