//! The types of single values in buffers and interfaces.

use half::f16;
use serde::{Deserialize, Serialize};
use spvhunt_spirv::dr::{Instruction, Operand};
use spvhunt_spirv::spirv::{Op, Word};
use spvhunt_spirv::{InstructionExt, Module};
use std::fmt;

/// A scalar type; the number is its width in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ScalarType {
    Bool,
    Sint(u8),
    Uint(u8),
    Float(u8),
}

impl ScalarType {
    /// Its width; a Boolean takes 32 bits.
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 32,
            Self::Sint(bits) | Self::Uint(bits) | Self::Float(bits) => bits.into(),
        }
    }

    /// Bytes in memory.
    pub fn size(self) -> usize {
        (self.bits() as usize / 8).clamp(1, 8)
    }

    /// The bits of `value` in this type, rounded to nearest or truncated to an integer.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::Bool => u64::from(value != 0.0),
            Self::Float(16) => f16::from_f64(value).to_bits().into(),
            Self::Float(32) => (value as f32).to_bits().into(),
            Self::Float(_) => value.to_bits(),
            _ => value as i128 as u64 & (u64::MAX >> self.unused_bits()),
        }
    }

    /// The number that `bits` stand for; a 64-bit integer may round.
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::Float(16) => f16::from_bits(bits as u16).to_f64(),
            Self::Float(32) => f32::from_bits(bits as u32).into(),
            Self::Float(_) => f64::from_bits(bits),
            Self::Sint(_) => self.sign_extend(bits) as f64,
            Self::Bool | Self::Uint(_) => bits as f64,
        }
    }

    /// The little-endian scalar at `offset`, if it lies within `bytes`.
    pub fn read(self, bytes: &[u8], offset: usize) -> Option<u64> {
        let bytes = bytes.get(offset..offset.checked_add(self.size())?)?;
        Some(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    /// A value in decimal and in bits, such as `-0.5 (0xbf000000)`.
    pub fn show(self, bits: u64) -> String {
        let decimal = match self {
            Self::Float(64) => format!("{:?}", self.decode(bits)),
            Self::Float(_) => format!("{:?}", self.decode(bits) as f32),
            Self::Sint(_) => self.sign_extend(bits).to_string(),
            Self::Bool | Self::Uint(_) => bits.to_string(),
        };
        format!("{decimal} (0x{bits:0digits$x})", digits = self.size() * 2)
    }

    /// The scalar type that `ty` declares, if it declares one.
    pub fn declared_by(ty: &Instruction) -> Option<Self> {
        let width = || ty.literal_at(0).filter(|w| [8, 16, 32, 64].contains(w)).map(|w| w as u8);
        match ty.op() {
            Op::TypeBool => Some(Self::Bool),
            Op::TypeInt if ty.literal_at(1)? == 0 => width().map(Self::Uint),
            Op::TypeInt => width().map(Self::Sint),
            Op::TypeFloat => width().map(Self::Float),
            _ => None,
        }
    }

    /// The id of the type with `lanes` of these, which is declared if the module lacks it.
    pub fn intern(self, module: &mut Module, lanes: u32) -> Word {
        let bits = self.bits().into();
        let scalar = match self {
            Self::Bool => module.intern(Op::TypeBool, None, vec![]),
            Self::Float(_) => module.intern(Op::TypeFloat, None, vec![bits]),
            Self::Sint(_) => module.intern(Op::TypeInt, None, vec![bits, 1_u32.into()]),
            Self::Uint(_) => module.intern(Op::TypeInt, None, vec![bits, 0_u32.into()]),
        };
        module.vector_type(scalar, lanes)
    }

    /// The opcode and operands of the instruction that declares `bits` as a constant.
    pub fn constant(self, bits: u64) -> (Op, Vec<Operand>) {
        let literal = match self {
            Self::Bool if bits == 0 => return (Op::ConstantFalse, Vec::new()),
            Self::Bool => return (Op::ConstantTrue, Vec::new()),
            _ if self.bits() == 64 => Operand::LiteralBit64(bits),
            // A narrow signed literal is sign-extended to its word (SPIR-V §2.2.1).
            Self::Sint(_) => Operand::LiteralBit32(self.sign_extend(bits) as u32),
            _ => Operand::LiteralBit32((bits & (u64::MAX >> self.unused_bits())) as u32),
        };
        (Op::Constant, vec![literal])
    }

    fn unused_bits(self) -> usize {
        64 - self.size() * 8
    }

    fn sign_extend(self, bits: u64) -> i64 {
        (bits << self.unused_bits()) as i64 >> self.unused_bits()
    }
}

impl fmt::Display for ScalarType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Sint(bits) => write!(f, "i{bits}"),
            Self::Uint(bits) => write!(f, "u{bits}"),
            Self::Float(bits) => write!(f, "f{bits}"),
        }
    }
}
