//! Atomic operations. Unordered ones leave a known value only if they commute.

use super::order::MANY;
use super::{Access, Memory, Runs, float_atomic};
use crate::Stop;
use crate::float::FloatFormat;
use crate::value::{Known, Loss, Value, mask, signed};
use spvhunt_case::ScalarType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Atomic {
    Load,
    Add,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    Exchange,
    CompareExchange,
    FAdd,
    FMin,
    FMax,
}

/// The invocations for which an operation is atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AtomicScope {
    /// An invocation or a subgroup, whose size is the device's own.
    Less,
    Workgroup,
    Device,
}

/// Bits beside those of the `Atomic` kinds.
const WORKGROUP_ONLY: u16 = 1 << 14;
const NARROW: u16 = 1 << 15;

impl Atomic {
    /// Loads change nothing, so they have no bit.
    fn bit(self) -> u16 {
        (1 << self as u16) & !1
    }

    fn apply(
        self,
        old: Value,
        operand: Value,
        comparator: Value,
        scalar: ScalarType,
    ) -> Known<Value> {
        let width = scalar.bits();
        let function: fn(u64, u64, u32) -> u64 = match self {
            Self::Load => return Ok(old),
            Self::Exchange => return Ok(operand),
            Self::CompareExchange => {
                return Ok(if old.bits()? == comparator.bits()? { operand } else { old });
            }
            Self::FAdd | Self::FMin | Self::FMax => {
                let format = FloatFormat::of(scalar).ok_or(Loss::Unknown)?;
                return float_atomic::apply(self, old, operand, format);
            }
            Self::Add => |a, b, _| a.wrapping_add(b),
            Self::And => |a, b, _| a & b,
            Self::Or => |a, b, _| a | b,
            Self::Xor => |a, b, _| a ^ b,
            Self::SMin => |a, b, width| signed(a, width).min(signed(b, width)) as u64,
            Self::SMax => |a, b, width| signed(a, width).max(signed(b, width)) as u64,
            Self::UMin => |a, b, _| a.min(b),
            Self::UMax => |a, b, _| a.max(b),
        };
        Ok(Value::Bits(function(old.bits()?, operand.bits()?, width) & mask(width)))
    }
}

impl Memory<'_> {
    /// Gives the old value.
    pub(crate) fn atomic(
        &mut self,
        access: Access,
        kind: Atomic,
        reach: AtomicScope,
        [operand, comparator]: [Value; 2],
    ) -> Result<Value, Stop> {
        self.check_unaliased(access)?;
        let index = self.locate(access)?;
        let index = index.ok_or_else(|| Stop::unsupported("atomics on memory of mixed widths"))?;
        let (now, has_twin) = (access.by, self.has_twin(access));
        let mut cell = self.regions[access.region as usize].cells[index];
        self.after_write(&cell, access)?;
        if kind != Atomic::Load && !cell.reader.precedes(now) {
            return Err(self.race(access));
        }

        if cell.atomic.pipeline < now.pipeline {
            cell.all_atomics = 0;
        }
        if cell.atomic.pipeline < now.pipeline || cell.atomic.epoch < now.epoch {
            cell.recent_atomics = 0;
        }
        let is_unordered = !cell.atomic.precedes(now);
        let is_across_groups = has_twin || (is_unordered && cell.atomic.group != now.group);
        let earlier = if is_across_groups { cell.all_atomics } else { cell.recent_atomics };
        let own = kind.bit() | [NARROW, WORKGROUP_ONLY, 0][reach as usize];
        let out_of_reach = if is_across_groups { NARROW | WORKGROUP_ONLY } else { NARROW };
        let kinds = (earlier | own) & !(NARROW | WORKGROUP_ONLY);
        let is_contended = (is_unordered || has_twin) && kinds != 0;
        if is_contended && (earlier | own) & out_of_reach != 0 {
            return Err(Stop::indeterminate("an atomic's scope leaves out another invocation"));
        }

        let old = cell.exposed();
        let mut new = kind.apply(old, operand, comparator, access.scalar).into();
        let adds_exactly = kind == Atomic::FAdd && self.add_term(access, old, operand);
        if is_contended {
            self.contend(access, if is_across_groups { MANY } else { now.epoch });
            let commutes = kinds == kind.bit()
                && match kind {
                    Atomic::Add | Atomic::Xor => !has_twin,
                    Atomic::FAdd => adds_exactly && !has_twin,
                    Atomic::Exchange => earlier & kind.bit() == 0 || new == old,
                    _ => kind != Atomic::CompareExchange,
                };
            if kind != Atomic::Load && (!commutes || self.runs == Runs::AnyNumber) {
                new = Value::Lost(old.loss().unwrap_or(Loss::Unknown));
            }
        }
        if kind != Atomic::Load {
            (cell.value, cell.written) = (new, Some(access.scalar));
            cell.preserves_specials = false;
        }
        cell.atomic = cell.atomic.and(now);
        cell.recent_atomics |= own;
        cell.all_atomics |= own;
        self.regions[access.region as usize].cells[index] = cell;
        Ok(if self.is_contended(access) { Value::UNKNOWN } else { old })
    }
}
