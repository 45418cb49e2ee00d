//! Subgroup operations.
//!
//! Vulkan fixes neither a subgroup's size nor who shares it, so no raw result may reach an output.
//! Each operation is *checked*: the shader works out by other means what it must give for the lanes
//! that are known to be active, and only the verdict goes on. It is true on every device.

mod arithmetic;
mod ballots;
mod draws;
mod lanes;
mod moves;

pub(crate) use arithmetic::own_term;
pub(crate) use draws::{can_be_in_draw, in_draw};
pub(crate) use moves::{can_exchange, exchange};

use crate::generator::Generator;
use crate::module::U32;
use crate::values::Value;
use spvhunt_case::{Feature, RequiredSize, SubgroupControl};
use spvhunt_spirv::spirv::{ExecutionMode, Op};

/// Where an entry point is promised which invocations are together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Promise {
    /// Where the whole workgroup is.
    Workgroup,
    /// Where a whole subgroup is.
    Subgroup,
    Maximal,
}

/// The sizes of a workgroup and their number. The wide ones reach into a second wave.
const SHAPES: [([u32; 3], u32); 12] = [
    ([4, 1, 1], 1),
    ([4, 1, 1], 1),
    ([4, 1, 1], 2),
    ([6, 1, 1], 1),
    ([6, 1, 1], 1),
    ([2, 3, 1], 1),
    ([8, 1, 1], 1),
    ([2, 2, 2], 1),
    ([12, 1, 1], 1),
    ([10, 2, 1], 1),
    ([36, 1, 1], 1),
    ([66, 1, 1], 1),
];

impl Generator {
    /// Decides whether a compute stage has subgroup operations, and if so gives its shape.
    pub(crate) fn plan_subgroups(&mut self) -> Option<([u32; 3], u32)> {
        if !(self.has_subgroups()
            && (self.may(Feature::SubgroupMasks) || self.may(Feature::DynamicIndexing))
            && self.opts(Feature::SeveralInvocations, 75))
        {
            return None;
        }
        self.entry.subgroups = Some(if self.opts(Feature::MaximalReconvergence, 85) {
            self.module.extension("SPV_KHR_maximal_reconvergence");
            self.mode(ExecutionMode::MaximallyReconvergesKHR, &[]);
            Promise::Maximal
        } else if self.opts(Feature::SubgroupUniformControlFlow, 55) {
            self.module.extension("SPV_KHR_subgroup_uniform_control_flow");
            self.mode(ExecutionMode::SubgroupUniformControlFlowKHR, &[]);
            Promise::Subgroup
        } else {
            Promise::Workgroup
        });
        let shape = self.dice.pick(&SHAPES);
        // Many invocations take as long as a loop does, so they leave room for one less.
        if shape.0.iter().product::<u32>() > 12 {
            self.function.repeats = 5;
        }
        Some(shape)
    }

    fn has_subgroups(&self) -> bool {
        self.module.version >= 3 && self.may(Feature::Subgroups)
    }

    /// Sometimes has the pipeline of the entry point with this name require a size.
    pub(crate) fn control_subgroups(&mut self, name: &str) {
        if self.entry.subgroups.is_some() && self.opts(Feature::SubgroupSizeControl, 40) {
            let mut control = SubgroupControl::default();
            let least = RequiredSize::Least;
            control.required = Some(self.dice.pick(&[least, least, RequiredSize::Most]));
            let note = control.note(name).expect("it requires a size");
            self.module.sources.push_text(Op::SourceExtension, &[], &note, &[]);
        }
    }

    /// Leads a verdict to an output: straight there, or as a change to a value that goes on.
    pub(crate) fn report(&mut self, is_right: Value) {
        if self.dice.chance(60) {
            return self.store_verdict(is_right);
        }
        let (value, operands) = (self.exact(U32), [is_right.id, self.uint(0), self.uint(0x55)]);
        let change = self.op(Op::Select, U32, &operands);
        let result = self.op(Op::BitwiseXor, U32, &[value.id, change.id]);
        self.offer(result);
    }

    pub(crate) fn store_verdict(&mut self, is_right: Value) {
        let operands = [is_right.id, self.uint(1), self.uint(0)];
        let verdict = self.op(Op::Select, U32, &operands);
        self.store_result(verdict);
    }
}

/// Whether Vulkan says which invocations are together here.
pub(crate) fn is_promised(g: &Generator) -> bool {
    match g.entry.subgroups {
        None => false,
        Some(Promise::Maximal) => !g.function.is_shared && !g.function.is_loose,
        // Invocations that return from a call at different places need not rejoin.
        Some(_) => g.is_uniform() && !g.has_used(Feature::EarlyReturns),
    }
}

/// Whether some operation is right, given that the ballot `active` has the lanes that are here.
pub(crate) fn check(g: &mut Generator, active: Value) -> Value {
    match g.dice.below(10) {
        0..4 if g.takes(Feature::SubgroupArithmetic) => arithmetic::check(g, active),
        0..7 => moves::check(g, active),
        _ => ballots::check(g, active),
    }
}

pub(crate) fn in_place(g: &mut Generator) {
    let active = g.active_lanes();
    let is_right = check(g, active);
    g.report(is_right);
}
