//! Moving bits between lanes of different widths, and the normalised formats.

use super::term::Term;
use crate::ir::{Alu, Scalar};

/// The same bits as lanes of type `to`. Lower lanes hold the lower bits.
pub(super) fn reinterpret(value: Term, to: Scalar) -> Term {
    let (from_bits, to_bits) = (value.width(), i64::from(to.bits()));
    if from_bits == to_bits {
        return value.convert(Alu::Bitcast, to);
    }
    let lanes = value.bits().lanes();
    let regrouped = if from_bits > to_bits {
        let shifts = (0..from_bits).step_by(to_bits as usize);
        let pieces = lanes.iter().flat_map(|&lane| shifts.clone().map(move |shift| lane >> shift));
        value.vector(pieces.map(|piece| piece.convert(Alu::Narrow, to.as_int())))
    } else {
        value.vector(lanes.chunks((to_bits / from_bits) as usize).filter_map(|pieces| {
            let widened = pieces.iter().map(|piece| piece.convert(Alu::ZExt, to.as_int()));
            widened
                .zip(0..)
                .map(|(piece, n)| piece << (n * from_bits))
                .reduce(|low, high| low | high)
        }))
    };
    regrouped.convert(Alu::Bitcast, to)
}

/// A fixed-point channel that spans [0, 1], or [-1, 1] if signed.
#[derive(Clone, Copy)]
pub(super) struct Normalised {
    pub channel: Scalar,
    pub signed: bool,
}

impl Normalised {
    fn scale(self) -> f64 {
        (self.channel.mask() >> u32::from(self.signed)) as f64
    }

    pub(super) fn pack(self, floats: Term) -> Term {
        let lowest = if self.signed { -1.0 } else { 0.0 };
        let scaled = floats.binary(Alu::FMax, lowest).binary(Alu::FMin, 1.0) * self.scale();
        let integers = scaled.unary(Alu::RoundEven).convert(Alu::FToS, Scalar::I32);
        reinterpret(integers.convert(Alu::Narrow, self.channel), Scalar::I32)
    }

    pub(super) fn unpack(self, word: Term) -> Term {
        let to_float = if self.signed { Alu::SToF } else { Alu::UToF };
        let floats = reinterpret(word, self.channel).convert(to_float, Scalar::F32) / self.scale();
        if self.signed { floats.binary(Alu::FMax, -1.0) } else { floats }
    }
}
