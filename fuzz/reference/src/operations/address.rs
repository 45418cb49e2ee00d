//! What integer arithmetic on device addresses gives, wherever their buffers lie.

use super::{Operation, Out};
use crate::address::{Address, Carry};
use crate::memory::Memory;
use crate::value::{Value, mask};
use spvhunt_spirv::spirv::Op;

/// The bits of an address that are those of its offset.
const KNOWN: u64 = spvhunt_case::Address::ALIGNMENT as u64 - 1;

struct OnAddresses<'a> {
    op: Op,
    result_width: u32,
    memory: &'a Memory<'a>,
}

impl Operation<'_> {
    /// Replaces the results that are unknown only because an operand is an address.
    pub(crate) fn refine_addresses(&self, memory: &Memory, out: Out) {
        let on = OnAddresses { op: self.op, result_width: self.result.scalar.bits(), memory };
        let (left, right) = (self.argument(0), self.argument(1));
        let lanes = left.values.len();
        if let (Op::Any | Op::All, &[a, b]) = (self.op, left.values) {
            out[0] = on.both_halves(a, b).unwrap_or(out[0]);
        }
        for lane in 0..lanes.min(out.len()) {
            let (a, b) = (left.lane(lane), right.lane(lane));
            if self.op == Op::IAddCarry && left.width() == 32 {
                if let Some(sums) = add_with_carry(a, b).or_else(|| add_with_carry(b, a)) {
                    [out[lane], out[lanes + lane]] = sums;
                }
            } else if out[lane] == Value::UNKNOWN {
                let commutes =
                    matches!(self.op, Op::IAdd | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor)
                        || matches!(self.op, Op::IEqual | Op::INotEqual);
                let swapped = || on.evaluate(b, a).filter(|_| commutes);
                out[lane] = on.evaluate(a, b).or_else(swapped).unwrap_or(Value::UNKNOWN);
            }
        }
    }
}

impl OnAddresses<'_> {
    fn evaluate(&self, left: Value, right: Value) -> Option<Value> {
        if let (Op::IAdd, Value::Carry(carry), Value::Bits(number)) = (self.op, left, right) {
            let added = carry.added.wrapping_add(number << 32);
            return Some(Value::Carry(Carry { added, ..carry }));
        }
        if let Op::LogicalOr | Op::LogicalAnd = self.op {
            return self.both_halves(left, right);
        }
        let a = Address::of(left)?;
        if matches!(self.op, Op::UConvert | Op::ConvertPtrToU | Op::ConvertUToPtr) {
            let width = self.result_width;
            return if width == u32::from(a.width) {
                Some(left)
            } else {
                a.part(0, width).map(Value::Address)
            };
        }
        match right {
            Value::Bits(number) => self.with_number(a, number),
            Value::Carry(carry) => {
                let is_its_own = (a.region, a.offset as u32, a.shift, a.width)
                    == (carry.region, carry.from, 32, 32);
                let offset = a.offset.wrapping_add(carry.added);
                (self.op == Op::IAdd && is_its_own)
                    .then_some(Value::Address(Address { offset, ..a }))
            }
            _ => self.with_address(a, Address::of(right)?),
        }
    }

    fn with_number(&self, a: Address, number: u64) -> Option<Value> {
        let at = |offset| Value::Address(Address { offset, ..a });
        let is_low = a.shift == 0 && number <= KNOWN;
        Some(match self.op {
            Op::IAdd => Value::Address(a.plus(number)),
            Op::ISub => Value::Address(a.plus(number.wrapping_neg())),
            Op::BitwiseAnd if is_low => Value::Bits(a.offset & number),
            Op::BitwiseAnd if a.shift == 0 && number | KNOWN == mask(a.width.into()) => {
                at(a.offset & (number | !KNOWN))
            }
            Op::BitwiseOr if is_low => at(a.offset | number),
            Op::BitwiseXor if is_low => at(a.offset ^ number),
            Op::UMod if a.shift == 0 && (KNOWN + 1).is_multiple_of(number) => {
                Value::Bits(a.offset % number)
            }
            // No buffer lies at zero.
            Op::IEqual | Op::INotEqual if number == 0 && self.is_inside(a) => {
                (self.op == Op::INotEqual).into()
            }
            Op::IEqual | Op::INotEqual if number == 0 && a.width == 32 => {
                Value::IsZero(a, self.op == Op::IEqual)
            }
            _ => return None,
        })
    }

    /// A test for null that is made half by half.
    fn both_halves(&self, left: Value, right: Value) -> Option<Value> {
        let (Value::IsZero(a, asks), Value::IsZero(b, also)) = (left, right) else { return None };
        let whole = a.followed_by(b).or(b.followed_by(a))?;
        let needs_both = matches!(self.op, Op::All | Op::LogicalAnd);
        (asks == also && asks == needs_both && self.is_inside(whole)).then_some((!asks).into())
    }

    fn with_address(&self, a: Address, b: Address) -> Option<Value> {
        if a == b && matches!(self.op, Op::IEqual | Op::INotEqual) {
            return Some((self.op == Op::IEqual).into());
        }
        if (a.shift, b.shift, a.width) != (0, 0, b.width) {
            return None;
        }
        let are_inside = self.is_inside(a) && self.is_inside(b);
        if a.region != b.region {
            let compares = matches!(self.op, Op::IEqual | Op::INotEqual);
            return (compares && are_inside).then_some((self.op == Op::INotEqual).into());
        }
        let distance = a.offset.wrapping_sub(b.offset) & mask(a.width.into());
        Some(match self.op {
            Op::ISub => Value::Bits(distance),
            Op::IEqual => (distance == 0).into(),
            Op::INotEqual => (distance != 0).into(),
            _ if !(self.is_within_reach(a) && self.is_within_reach(b)) => return None,
            Op::ULessThan => (a.offset < b.offset).into(),
            Op::ULessThanEqual => (a.offset <= b.offset).into(),
            Op::UGreaterThan => (a.offset > b.offset).into(),
            Op::UGreaterThanEqual => (a.offset >= b.offset).into(),
            _ => return None,
        })
    }

    fn size_of_buffer(&self, address: Address) -> u64 {
        self.memory.regions[address.region as usize].len as u64
    }

    fn is_inside(&self, address: Address) -> bool {
        self.is_within_reach(address) && address.offset < self.size_of_buffer(address)
    }

    /// Whether it is a whole address in its buffer or at its end, so that no sum wrapped.
    fn is_within_reach(&self, address: Address) -> bool {
        address.is_whole() && address.offset <= self.size_of_buffer(address)
    }
}

fn add_with_carry(left: Value, right: Value) -> Option<[Value; 2]> {
    let (low, Value::Bits(added)) = (Address::of(left)?, right) else { return None };
    let carry = Carry { region: low.region, from: low.offset as u32, added };
    (low.shift == 0).then_some([Value::Address(low.plus(added)), Value::Carry(carry)])
}
