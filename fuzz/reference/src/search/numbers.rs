//! The numbers that the search tries.

use super::reach::Compared;
use crate::float::{FloatFormat, power_of_two};
use crate::value::{mask, signed};
use fastrand::Rng;
use spvhunt_case::ScalarType;
use spvhunt_spirv::spirv::{Capability, Op};
use spvhunt_spirv::{InstructionExt, Module};

const MOST_LANDMARKS: usize = 256;
/// A scalar may repeat one of this many that were drawn before it.
const RECENT: usize = 8;

#[derive(Clone, Copy)]
enum Kind {
    Small,
    Boundary,
    Wide,
    /// At or beside one of the module's constants, or a value that it has compared.
    Landmark,
    /// At or beside another input.
    Echo,
}

const KINDS: [Kind; 5] = [Kind::Small, Kind::Boundary, Kind::Wide, Kind::Landmark, Kind::Echo];

pub(super) struct Numbers {
    pub(super) random: Rng,
    landmarks: Vec<(ScalarType, u64)>,
    recent: Vec<(ScalarType, u64)>,
    /// Whether a float control could give a meaning to infinities, NaN and denormals.
    has_float_controls: bool,
    /// What most of this set's scalars are.
    kind: Kind,
    /// Whether this set's floats stay short, so that arithmetic on them is exact.
    keeps_floats_short: bool,
}

impl Numbers {
    pub(super) fn new(module: &Module, seed: u64) -> Self {
        let globals = &module.types_global_values;
        let types = globals.iter().filter_map(|ty| ty.result_id.zip(ScalarType::declared_by(ty)));
        let types: Vec<_> = types.collect();
        let constants = globals.iter().filter(|global| global.op() == Op::Constant);
        let constants = constants.filter_map(|constant| {
            let &(_, scalar) = types.iter().find(|ty| Some(ty.0) == constant.result_type)?;
            Some((scalar, constant.wide_literal_at(0)? & mask(scalar.bits())))
        });
        use Capability::{
            DenormFlushToZero, DenormPreserve, FloatControls2, SignedZeroInfNanPreserve,
        };
        let controls =
            [DenormFlushToZero, DenormPreserve, FloatControls2, SignedZeroInfNanPreserve];
        let mut declared = module.capabilities.iter().flat_map(|each| &each.operands);
        Self {
            random: Rng::with_seed(seed),
            landmarks: constants.collect(),
            recent: Vec::new(),
            has_float_controls: declared.any(|it| controls.iter().any(|&one| *it == one.into())),
            kind: Kind::Small,
            keeps_floats_short: true,
        }
    }

    pub(super) fn learn(&mut self, compared: &[Compared]) {
        for value in compared.iter().flat_map(|each| each.sides.map(|bits| (each.scalar, bits))) {
            if self.landmarks.len() < MOST_LANDMARKS && !self.landmarks.contains(&value) {
                self.landmarks.push(value);
            }
        }
    }

    /// Begins a set, and gives the share of its scalars to redraw.
    pub(super) fn next_set(&mut self) -> f32 {
        self.kind = self.pick(&KINDS);
        self.keeps_floats_short = self.random.bool();
        self.recent.clear();
        self.pick(&[1.0, 0.6, 0.3])
    }

    /// A `plain` float is zero or a normal number of moderate size.
    pub(super) fn draw(&mut self, scalar: ScalarType, plain: bool) -> u64 {
        let kind = if self.random.u8(..3) == 0 { self.pick(&KINDS) } else { self.kind };
        let bits = match FloatFormat::of(scalar) {
            Some(format) => self.float(kind, format, plain),
            None => self.integer(kind, scalar.bits()) & mask(scalar.bits()),
        };
        if self.recent.len() == RECENT {
            self.recent.remove(0);
        }
        self.recent.push((scalar, bits));
        bits
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn known(
        &mut self,
        kind: Kind,
        suits: impl Fn(ScalarType) -> bool,
    ) -> Option<(ScalarType, u64)> {
        let all = if let Kind::Echo = kind { &self.recent } else { &self.landmarks };
        let suitable = all.iter().filter(|(scalar, _)| suits(*scalar));
        let index = self.random.usize(..suitable.clone().count().max(1));
        suitable.copied().nth(index)
    }

    fn integer(&mut self, kind: Kind, width: u32) -> u64 {
        let is_integer = |scalar| matches!(scalar, ScalarType::Sint(_) | ScalarType::Uint(_));
        let (beside, any) = (self.pick(&[0, 0, 0, 1, u64::MAX]), self.random.u64(..));
        let size = match kind {
            Kind::Small => self.random.u64(..10),
            Kind::Boundary => {
                let bit = self.random.u32(..width);
                let bit = self.pick(&[bit, bit & !7, bit | 7, width - 1]);
                self.pick(&[1 << bit, 1 << bit, (1 << bit) - 1, 0_u64]).wrapping_add(beside)
            }
            Kind::Wide if self.random.bool() => any,
            Kind::Wide => any & mask(self.random.u32(1..=width)),
            Kind::Landmark | Kind::Echo => {
                let known = self.known(kind, is_integer);
                known
                    .map_or(any, |(scalar, bits)| signed(bits, scalar.bits()) as u64)
                    .wrapping_add(beside)
            }
        };
        if self.random.u8(..5) == 0 { size.wrapping_neg() } else { size }
    }

    fn float(&mut self, kind: Kind, format: FloatFormat, plain: bool) -> u64 {
        let (scalar, is_short) = (format.scalar(), self.keeps_floats_short);
        let short = f64::from(self.random.i32(-32..=32)) / 8.0;
        let bits = match kind {
            Kind::Boundary if self.has_float_controls && !plain && self.random.bool() => {
                let (sign, tiny) = (format.sign_bit(), 1 << (format.precision() - 1));
                let infinity = scalar.encode(f64::INFINITY);
                let (nan, denormal) = (scalar.encode(f64::NAN), self.random.u64(1..tiny));
                let size = self.pick(&[0, 0, nan, nan, infinity, infinity - 1, tiny, denormal]);
                return size | self.pick(&[0, sign]);
            }
            Kind::Boundary if is_short => {
                scalar.encode(self.pick(&[0.0, 1.0, -1.0, short.floor() + 0.5]))
            }
            Kind::Boundary => {
                let edge =
                    self.pick(&[0, 0, -1, 7, 8, 15, 16, 24, 31, 32, 63, format.precision() - 1]);
                let bits = scalar.encode(power_of_two(edge).copysign(short));
                bits.wrapping_add(self.pick(&[0, 1, u64::MAX]))
            }
            Kind::Wide if !is_short => {
                let most =
                    self.pick(&[4, 12, 26.min(format.max_exponent()), format.max_exponent()]);
                let size = (1.0 + self.random.f64()) * power_of_two(self.random.i32(-most..most));
                scalar.encode(size.copysign(short))
            }
            Kind::Landmark | Kind::Echo => {
                let known = self.known(kind, |scalar| matches!(scalar, ScalarType::Float(_)));
                let number = known.map_or(short, |(scalar, bits)| scalar.decode(bits));
                let number = self.pick(&[number, number, number, -number]);
                match is_short {
                    true => scalar.encode(number + self.pick(&[0.0, 0.0, 0.125, -0.125])),
                    false => scalar.encode(number).saturating_add_signed(self.pick(&[0, 1, -1])),
                }
            }
            _ => scalar.encode(short),
        };
        let size = format.decode(bits).abs();
        let (least, most) = match plain {
            true => (power_of_two(-12), power_of_two(12)),
            false => (format.min_normal(), format.max_finite()),
        };
        let is_ordinary = bits == 0 || (least..=most).contains(&size);
        if is_ordinary || (self.has_float_controls && !plain) { bits } else { scalar.encode(short) }
    }
}
