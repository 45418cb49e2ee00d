//! A stage's own outputs. Each is declared when a value needs somewhere to go.

use crate::generator::Generator;
use crate::memory::Variable;
use crate::module::{Ty, U32};
use crate::values::{Fact, Value};
use spvhunt_case::{Feature, ScalarType, Stage};
use spvhunt_spirv::spirv::{BuiltIn, Capability, Decoration, StorageClass, Word};

/// With the built-ins, these stay within the 64 components that every device has.
const LOCATIONS: u32 = 12;
const COLOUR_ATTACHMENTS: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binding {
    Location {
        location: u32,
        component: u32,
    },
    BuiltIn(BuiltIn),
    /// The members of its block say.
    Members,
}

/// A variable between two stages.
#[derive(Clone)]
pub(super) struct Varying {
    /// Without the per-vertex dimension.
    pub(super) ty: Ty,
    pub(super) binding: Binding,
    pub(super) is_patch: bool,
    pub(super) is_vertex_set: bool,
    /// Whether a fragment stage must not interpolate it.
    pub(super) is_flat: bool,
    pub(super) fact: Fact,
    /// For a block, the members that were written.
    pub(super) members: Vec<u32>,
    /// Its variable in the stage being written, once that is declared.
    pub(super) variable: Option<Word>,
}

impl Varying {
    pub(super) fn new(ty: Ty, binding: Binding, fact: Fact) -> Self {
        let (is_patch, is_vertex_set, is_flat) = (false, false, true);
        Self {
            ty,
            binding,
            is_patch,
            is_vertex_set,
            is_flat,
            fact,
            members: Vec::new(),
            variable: None,
        }
    }
}

#[derive(Default)]
pub(super) struct Locations {
    next: u32,
    /// The scalar type in the last location and its first free component, if others may join it.
    open: Option<(ScalarType, u32)>,
}

pub(crate) fn can_add_output(g: &Generator) -> bool {
    g.is_top_level() && g.free_locations() > 3 && g.entry.stage != Stage::Geometry
}

/// Writes an output early, and lets later statements store to it and load from it.
pub(crate) fn add_output(g: &mut Generator) {
    let ty = if g.entry.stage != Stage::Fragment && g.may(Feature::IoAggregates) {
        g.any_type(2, &|scalar| scalar.bits() == 32 && scalar != ScalarType::Bool)
    } else {
        g.choose_type(|_| true)
    };
    let value = g.bounded(ty, Fact::CARRIED);
    let variable = g.write_varying(value, false);
    if let Some(varying) =
        g.entry.outputs.last_mut().filter(|last| last.variable == Some(variable.root))
    {
        varying.fact = varying.fact.join(Fact::CARRIED);
    }
    g.function.variables.push(Variable { fact: variable.fact.join(Fact::CARRIED), ..variable });
}

impl Generator {
    pub(crate) fn free_locations(&self) -> u32 {
        let all = match self.entry.stage {
            Stage::Compute => 0,
            Stage::Fragment => COLOUR_ATTACHMENTS,
            _ => LOCATIONS,
        };
        all - self.entry.output_locations.next
    }

    pub(super) fn location_count(&self, ty: Ty) -> u32 {
        match ty {
            Ty::Vector(scalar, lanes) => (scalar.bits() * lanes).div_ceil(128),
            _ => self.parts(ty).into_iter().map(|part| self.location_count(part)).sum(),
        }
    }

    pub(super) fn can_pass(&self, scalar: ScalarType) -> bool {
        match scalar.bits() {
            16 => self.may(Feature::Io16),
            64 => self.may(Feature::Io64) && self.entry.stage != Stage::Fragment,
            bits => bits == 32 && scalar != ScalarType::Bool,
        }
    }

    /// As much of a value as an output can hold in `room` locations.
    fn passable(&mut self, mut value: Value, room: u32) -> Value {
        let fits = |g: &Self, ty| {
            g.location_count(ty) <= room
                && g.leaves(ty).into_iter().all(|scalar| g.can_pass(scalar))
        };
        let goes_whole = !value.ty.is_vector()
            && fits(self, value.ty)
            && self.entry.stage != Stage::Fragment
            && !self.is_laid_out(value.ty)
            && self.takes(Feature::IoAggregates);
        if !goes_whole {
            value = self.some_vector(value);
        }
        if fits(self, value.ty) { value } else { self.at_32_bits(value) }
    }

    /// Notes that a value is going to an output. If no device would show that, a buffer gets it too.
    fn pass_on(&mut self, value: Value) {
        self.set_waiting(value, false);
        if self.entry.is_unseen && self.has_output_buffer() {
            self.store_result(value);
        }
    }

    /// Gives a value an output of its own. A location must be free.
    pub(crate) fn write_varying(&mut self, value: Value, is_patch: bool) -> Variable {
        self.pass_on(value);
        let value = self.passable(value, self.free_locations().saturating_sub(4).clamp(1, 6));
        let (binding, is_packed) = self.place(value.ty, is_patch);
        let interpolates =
            !is_packed && self.can_interpolate(value.ty, value.fact) && self.dice.chance(30);
        let varying = Varying {
            is_patch,
            is_flat: !interpolates,
            ..Varying::new(value.ty, binding, value.fact)
        };
        let variable = self.add_varying(varying);
        self.store_output(&variable, value);
        variable
    }

    pub(super) fn can_interpolate(&self, ty: Ty, fact: Fact) -> bool {
        let is_float = |scalar| matches!(scalar, ScalarType::Float(16 | 32));
        fact.magnitude <= 4096.0 && self.leaves(ty).into_iter().all(is_float)
    }

    /// Also says whether the location may be shared.
    fn place(&mut self, ty: Ty, is_patch: bool) -> (Binding, bool) {
        let count = self.location_count(ty);
        let packs = !is_patch
            && (1..4).contains(&ty.lanes())
            && ty.bits() <= 32
            && self.opts(Feature::Components, 35);
        let locations = &mut self.entry.output_locations;
        let (location, component) = match locations.open.take() {
            Some((scalar, free)) if packs && scalar == ty.scalar() && free + ty.lanes() <= 4 => {
                (locations.next - 1, free)
            }
            _ if packs => (locations.next, self.dice.below(5 - ty.lanes())),
            _ => (locations.next, 0),
        };
        *locations = Locations {
            next: location + count,
            open: packs.then(|| (ty.scalar(), component + ty.lanes())),
        };
        (Binding::Location { location, component }, packs)
    }

    /// Writes values as the members of one block. Two locations must be free for each.
    pub(super) fn write_block(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.pass_on(value));
        let values: Vec<_> = values.iter().map(|&value| self.passable(value, 2)).collect();
        let mut types: Vec<_> = values.iter().map(|value| value.ty).collect();
        if self.free_locations() > 2 * types.len() as u32 && self.opts(Feature::UnusedInterface, 25)
        {
            types.push(U32);
        }
        let ty = self.structure(&types, true);
        let id = self.type_id(ty);
        self.module.decorate(id, Decoration::Block, &[]);
        let first = self.entry.output_locations.next;
        let mut binding = Binding::Location { location: first, component: 0 };
        if self.dice.chance(50) {
            // Members may be located in any order; these go backwards.
            let mut location = first;
            for (member, &ty) in types.iter().enumerate().rev() {
                self.module.decorate_member(id, member as u32, Decoration::Location, &[location]);
                location += self.location_count(ty);
            }
            binding = Binding::Members;
        }
        self.entry.output_locations =
            Locations { next: first + self.location_count(ty), open: None };
        let fact = values.iter().fold(Fact::UNIT, |fact, value| fact.join(value.fact));
        let members = (0..values.len() as u32).collect();
        let block = self.add_varying(Varying { members, ..Varying::new(ty, binding, fact) });
        for (member, value) in (0..).zip(values) {
            let member = block.at(self.uint(member), value.ty);
            self.store_output(&member, value);
        }
    }

    /// Declares an output, and returns this invocation's part of it.
    pub(super) fn add_varying(&mut self, mut varying: Varying) -> Variable {
        let is_arrayed = self.entry.stage == Stage::TessellationControl && !varying.is_patch;
        let length = is_arrayed.then_some(self.entry.invocations);
        let mut variable = self.declare_varying(&mut varying, StorageClass::Output, length);
        // Only the input's decoration counts, but compilers write it on both sides.
        let is_user = !varying.is_vertex_set && self.entry.stage != Stage::Fragment;
        if is_user
            && varying.is_flat
            && !varying.is_patch
            && !self.opts(Feature::UndecoratedOutputs, 70)
        {
            self.module.decorate(variable.root, Decoration::Flat, &[]);
        }
        let is_loose = varying.binding != Binding::Members && self.entry.stage != Stage::Fragment;
        if is_loose && self.opts(Feature::Invariant, 4) {
            self.module.decorate(variable.root, Decoration::Invariant, &[]);
        }
        if is_arrayed {
            variable.path.push(self.invocation_index().id);
            variable.is_portable = false;
        }
        // The next stage reads only what is sure to be written.
        if !self.entry.may_have_left {
            self.entry.outputs.push(varying);
        }
        variable
    }

    /// The result lacks the index into the `length` vertices.
    pub(super) fn declare_varying(
        &mut self,
        varying: &mut Varying,
        class: StorageClass,
        length: Option<u32>,
    ) -> Variable {
        let ty = length.map_or(varying.ty, |length| self.array(varying.ty, length));
        let id = self.new_variable(class, ty, None).root;
        varying.variable = Some(id);
        match varying.binding {
            Binding::Location { location, component } => {
                self.module.decorate(id, Decoration::Location, &[location]);
                if component > 0 {
                    self.module.decorate(id, Decoration::Component, &[component]);
                }
            }
            Binding::BuiltIn(built_in) => {
                self.module.decorate(id, Decoration::BuiltIn, &[built_in as u32])
            }
            Binding::Members => {}
        }
        if varying.is_patch {
            self.module.decorate(id, Decoration::Patch, &[]);
        }
        for scalar in self.leaves(varying.ty) {
            if scalar.bits() == 16 {
                self.uses(Feature::Io16);
                self.module.extension_before(3, "SPV_KHR_16bit_storage");
                self.module.capability(Capability::StorageInputOutput16);
            } else if scalar.bits() == 64 {
                self.uses(Feature::Io64);
            }
        }
        self.touch(id, class);
        Variable { fact: varying.fact, ..Variable::new(id, class, varying.ty) }
    }

    pub(super) fn store_output(&mut self, variable: &Variable, value: Value) {
        self.store(variable, value);
        if self.entry.stage == Stage::Geometry {
            self.entry.vertex_stores.push((variable.clone(), value));
        }
    }
}
