//! The pieces that checks are made of.

use crate::generator::Generator;
use crate::module::{BOOL, Ty, U32};
use crate::values::Value;
use spvhunt_case::{Feature, ScalarType};
use spvhunt_spirv::spirv::{BuiltIn, Capability, Op, Scope};

pub(super) const BALLOT: Ty = Ty::Vector(ScalarType::Uint(32), 4);

fn capability(op: Op) -> Capability {
    use Op::*;
    use spvhunt_spirv::spirv::Capability;
    match op {
        GroupNonUniformElect => Capability::GroupNonUniform,
        GroupNonUniformAll | GroupNonUniformAny | GroupNonUniformAllEqual => {
            Capability::GroupNonUniformVote
        }
        GroupNonUniformShuffle | GroupNonUniformShuffleXor => Capability::GroupNonUniformShuffle,
        GroupNonUniformShuffleUp | GroupNonUniformShuffleDown => {
            Capability::GroupNonUniformShuffleRelative
        }
        GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap => Capability::GroupNonUniformQuad,
        GroupNonUniformRotateKHR => Capability::GroupNonUniformRotateKHR,
        _ if op as u32 >= GroupNonUniformIAdd as u32 => Capability::GroupNonUniformArithmetic,
        _ => Capability::GroupNonUniformBallot,
    }
}

fn is_extended(ty: Ty) -> bool {
    !ty.is_bool() && ty.bits() != 32 && ty.scalar() != ScalarType::Float(64)
}

impl Generator {
    /// A subgroup operation with these operands after its scope.
    pub(crate) fn across(&mut self, op: Op, ty: Ty, operands: &[u32]) -> Value {
        self.module.capability(Capability::GroupNonUniform);
        self.module.capability(capability(op));
        let scope = self.uint(Scope::Subgroup as u32);
        self.op(op, ty, &[&[scope], operands].concat())
    }

    /// A scalar or vector type that `accepts` takes, and that subgroup operations may have.
    pub(super) fn subgroup_type(&mut self, accepts: impl Fn(Ty) -> bool) -> Ty {
        let may_extend = self.may(Feature::SubgroupExtendedTypes);
        let ty = self.choose_type(|ty| accepts(ty) && (may_extend || !is_extended(ty)));
        if is_extended(ty) {
            self.uses(Feature::SubgroupExtendedTypes);
        }
        ty
    }

    pub(crate) fn subgroup_built_in(&mut self, built_in: BuiltIn) -> Value {
        self.module.capability(Capability::GroupNonUniform);
        let value = self.load_built_in(built_in);
        if value.ty == BALLOT {
            self.module.capability(Capability::GroupNonUniformBallot);
        }
        value
    }

    pub(super) fn own_lane(&mut self) -> Value {
        self.subgroup_built_in(BuiltIn::SubgroupLocalInvocationId)
    }

    /// The subgroup's size less one, which cuts any number to a lane.
    pub(super) fn last_lane(&mut self) -> Value {
        let size = self.subgroup_built_in(BuiltIn::SubgroupSize);
        self.with_constant(Op::ISub, size, 1)
    }

    pub(crate) fn ballot(&mut self, condition: Value) -> Value {
        self.across(Op::GroupNonUniformBallot, BALLOT, &[condition.id])
    }

    pub(crate) fn active_lanes(&mut self) -> Value {
        let yes = self.constant(BOOL, &[1]);
        self.ballot(yes)
    }

    /// Whether a ballot has a lane that is below the subgroup's size.
    pub(super) fn has_lane(&mut self, ballot: Value, lane: Value) -> Value {
        let percent = if self.may(Feature::DynamicIndexing) { 70 } else { 100 };
        if self.opts(Feature::SubgroupMasks, percent) {
            return self.across(Op::GroupNonUniformBallotBitExtract, BOOL, &[ballot.id, lane.id]);
        }
        self.uses(Feature::DynamicIndexing);
        let index = self.with_constant(Op::ShiftRightLogical, lane, 5);
        let word = self.op(Op::VectorExtractDynamic, U32, &[ballot.id, index.id]);
        let place = self.with_constant(Op::BitwiseAnd, lane, 31);
        let shifted = self.pair(Op::ShiftRightLogical, word, place);
        self.is_odd(shifted)
    }

    pub(crate) fn is_odd(&mut self, number: Value) -> Value {
        let operands = [self.with_constant(Op::BitwiseAnd, number, 1).id, self.uint(0)];
        self.op(Op::INotEqual, BOOL, &operands)
    }

    /// An operation whose result has the type of its operands.
    pub(crate) fn pair(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.op(op, a.ty, &[a.id, b.id])
    }

    /// A comparison of scalars.
    pub(super) fn holds(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.op(op, BOOL, &[a.id, b.id])
    }

    /// Whether all components are equal.
    pub(crate) fn are_same(&mut self, a: Value, b: Value) -> Value {
        let op = match a.ty.scalar() {
            ScalarType::Bool => Op::LogicalEqual,
            ScalarType::Float(_) => Op::FOrdEqual,
            _ => Op::IEqual,
        };
        if a.ty.is_bool() && a.ty.lanes() > 1 && !self.takes(Feature::VectorLogic) {
            let [a, b] = [a, b].map(|value| self.extract(value, value.ty.lanes() - 1));
            return self.are_same(a, b);
        }
        let equal = self.op(op, a.ty.of(BOOL), &[a.id, b.id]);
        if a.ty.lanes() == 1 { equal } else { self.op(Op::All, BOOL, &[equal.id]) }
    }

    pub(super) fn choice(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        let condition = self.reshape(condition, yes.ty.lanes());
        self.op(Op::Select, yes.ty, &[condition.id, yes.id, no.id])
    }

    /// A condition that mostly differs between invocations, and between the trips of a loop.
    pub(crate) fn divergent_condition(&mut self) -> Value {
        if self.dice.chance(25) {
            return Value::new(self.condition(), BOOL);
        }
        let mut number = self.invocation_index();
        if let Some(&(counter, _)) = self.function.counters.last() {
            let counter = self.convert_integer(counter, U32);
            number = self.pair(Op::IAdd, number, counter);
        }
        let (place, pattern) = (self.with_constant(Op::BitwiseAnd, number, 31), self.data.bits());
        let pattern = self.given(U32, &[f64::from(pattern as u32)]);
        let shifted = self.pair(Op::ShiftRightLogical, pattern, place);
        self.is_odd(shifted)
    }

    /// The size of a cluster, and a check of it that runs only where subgroups are that large.
    pub(super) fn with_cluster(&mut self, check: impl FnOnce(&mut Self, u32) -> Value) -> Value {
        let size = self.dice.pick(&[1, 2, 2, 4, 4, 4, 8, 16, 32, 64]);
        if size <= 4 || !self.can_branch() || !self.takes(Feature::Selections) {
            return check(self, size.min(4));
        }
        let operands = [self.subgroup_built_in(BuiltIn::SubgroupSize).id, self.uint(size)];
        let fits = self.op(Op::UGreaterThanEqual, BOOL, &operands);
        self.check_if(fits, |g| check(g, size))
    }
}
