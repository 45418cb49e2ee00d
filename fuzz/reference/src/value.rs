//! One scalar, as the set of values that Vulkan allows it. Composites are runs of these.

use crate::Stop;
use crate::address::{Address, Carry};
use crate::float::{FloatFormat, Interval, Real};
use spvhunt_case::ScalarType;
use spvhunt_spirv::spirv::Word;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Value {
    /// Exactly these bits, zero-extended.
    Bits(u64),
    /// One of two patterns.
    Either(u64, u64),
    /// A computed float. A bitcast may have moved it into an integer.
    Real(Real),
    Lost(Loss),
    Pointer(Pointer),
    Address(Address),
    Carry(Carry),
    /// Whether one half of an address is zero; with `false`, whether it is not.
    IsZero(Address, bool),
    /// The regions of an image and of a sampler.
    Handle {
        image: u32,
        sampler: u32,
    },
}

/// Why a value may be anything, from the mildest reason to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Loss {
    /// It is defined, but the reference cannot bound it.
    Unknown,
    /// It may be undefined, as after an infinity, a NaN or an argument outside a domain.
    Doubtful,
    /// It is undefined in every execution.
    Undefined,
}

pub(crate) type Known<T> = Result<T, Loss>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pointer {
    pub(crate) space: Space,
    pub(crate) offset: u32,
    /// The layout of the matrices in the struct member that it points into.
    pub(crate) matrix_stride: u32,
    pub(crate) row_major: bool,
    pub(crate) coherent: bool,
    pub(crate) relaxed: bool,
    /// The index of the array element that it points at, and the length of the array.
    pub(crate) element: [u32; 2],
    /// For a variable that holds pointers, the route that they get.
    pub(crate) route: Route,
}

/// How a pointer came by its memory. Any other value is the id of a Restrict declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Route(pub(crate) Word);

impl Route {
    pub(crate) const VARIABLE: Self = Self(0);
    pub(crate) const ADDRESS: Self = Self(Word::MAX);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    /// The invocation's registers; offsets count scalars.
    Local,
    /// A region that invocations share; offsets count scalars.
    Shared(u32),
    /// A buffer, an image, a sampler or the workgroup's blocks; offsets count bytes.
    Bytes(u32),
    /// The descriptor array that this variable declares.
    Descriptors(Word),
    /// This variable's descriptor, which the case does not supply.
    Unbound(Word),
}

impl Pointer {
    pub(crate) fn is_address(self) -> bool {
        self.route != Route::VARIABLE && self.space != Space::Local
    }

    pub(crate) fn new(space: Space, offset: u32) -> Self {
        let (matrix_stride, row_major, coherent, relaxed) = Default::default();
        let (element, route) = ([0, 1], Route::VARIABLE);
        Self { space, offset, matrix_stride, row_major, coherent, relaxed, element, route }
    }
}

impl Value {
    pub(crate) const UNKNOWN: Self = Self::Lost(Loss::Unknown);
    pub(crate) const DOUBTFUL: Self = Self::Lost(Loss::Doubtful);
    pub(crate) const UNDEFINED: Self = Self::Lost(Loss::Undefined);

    pub(crate) fn either(a: u64, b: u64) -> Self {
        if a == b { Self::Bits(a) } else { Self::Either(a, b) }
    }

    #[inline]
    pub(crate) fn bits(&self) -> Known<u64> {
        match *self {
            Self::Bits(bits) => Ok(bits),
            _ => self.candidates().and_then(|(a, b)| (a == b).then_some(a).ok_or(Loss::Unknown)),
        }
    }

    /// Its bit patterns, if there are no more than two.
    pub(crate) fn candidates(&self) -> Known<(u64, u64)> {
        match *self {
            Self::Bits(bits) => Ok((bits, bits)),
            Self::Either(a, b) => Ok((a, b)),
            Self::Real(real) => {
                let (Interval { lo, hi }, width) = (real.range()?, real.width);
                if lo == 0.0 && hi == 0.0 {
                    return Ok((0, width.sign_bit()));
                }
                let (a, b) = (width.encode(width.round_down(lo)), width.encode(width.round_up(hi)));
                let is_pair = a.abs_diff(b) <= 1 && (lo > 0.0 || hi < 0.0);
                is_pair.then_some((a, b)).ok_or(Loss::Unknown)
            }
            Self::Lost(loss) => Err(loss),
            Self::Pointer(_)
            | Self::Address(_)
            | Self::Carry(_)
            | Self::IsZero(..)
            | Self::Handle { .. } => Err(Loss::Unknown),
        }
    }

    /// The bits of a value that steers execution.
    #[inline]
    pub(crate) fn decided(&self, role: &str) -> Result<u64, Stop> {
        self.bits().map_err(|loss| match loss {
            Loss::Undefined => Stop::undefined(format_args!("{role} is an undefined value")),
            _ => Stop::indeterminate(format_args!("{role} is not exactly known")),
        })
    }

    pub(crate) fn loss(&self) -> Option<Loss> {
        match *self {
            Self::Lost(loss) => Some(loss),
            _ => None,
        }
    }

    /// A value that covers both.
    pub(crate) fn join(self, other: Self, scalar: ScalarType) -> Self {
        if self == other {
            return self;
        }
        if let Some(loss) = self.loss().max(other.loss()) {
            return Self::Lost(loss.min(Loss::Doubtful));
        }
        match (FloatFormat::of(scalar), self.bits(), other.bits()) {
            (Some(width), ..) => {
                let hull = || Ok(self.interval(width)?.hull(other.interval(width)?));
                hull().map(|hull| Self::Real(Real::leaf(hull, width))).into()
            }
            (None, Ok(a), Ok(b)) => Self::either(a, b),
            _ => Self::UNKNOWN,
        }
    }

    /// The finite numbers that a float may be.
    pub(crate) fn interval(&self, width: FloatFormat) -> Known<Interval> {
        let finite =
            |bits| Some(width.decode(bits)).filter(|x| x.is_finite()).ok_or(Loss::Doubtful);
        match *self {
            Self::Bits(bits) => finite(bits).map(Interval::point),
            Self::Either(a, b) => Ok(Interval::between(finite(a)?, finite(b)?)),
            Self::Real(real) if real.width == width => real.range(),
            _ => Err(self.loss().unwrap_or(Loss::Unknown)),
        }
    }

    /// The bits of a float as another type sees them: Vulkan need not keep a NaN's payload, nor
    /// by default an infinity or the sign of a zero.
    pub(crate) fn exposed(self, width: FloatFormat, preserves_specials: bool) -> Self {
        match self {
            Self::Bits(bits) => match width.decode(bits) {
                x if x.is_nan() => Self::DOUBTFUL,
                _ if preserves_specials => self,
                x if x.is_infinite() => Self::DOUBTFUL,
                _ if bits == width.sign_bit() => Self::zero(width),
                _ => self,
            },
            Self::Either(..) => {
                self.interval(width).map(|x| Self::Real(Real::leaf(x, width))).into()
            }
            _ => self,
        }
    }

    /// A zero of either sign.
    pub(crate) fn zero(width: FloatFormat) -> Self {
        Self::Real(Real::leaf(Interval::point(0.0), width))
    }

    /// What is left after RelaxedPrecision, which may narrow 32 bits to 16 (SPIR-V §2.14).
    pub(crate) fn relaxed(self, scalar: ScalarType) -> Self {
        let fits = |lowest| match self.bits() {
            Ok(bits) if (lowest..=0x7fff).contains(&signed(bits, 32)) => self,
            _ => Self::Lost(self.loss().unwrap_or(Loss::Doubtful)),
        };
        match (scalar, self) {
            (_, Self::Pointer(_) | Self::Handle { .. }) => self,
            (ScalarType::Float(32), _) => Real::relax(self).into(),
            (ScalarType::Sint(32), _) => fits(-0x8000),
            (ScalarType::Uint(32), _) => fits(0),
            _ => self,
        }
    }
}

impl From<Known<Value>> for Value {
    #[inline]
    fn from(value: Known<Value>) -> Self {
        value.unwrap_or_else(Self::Lost)
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bits(value.into())
    }
}

/// The low `width` bits set.
pub(crate) fn mask(width: u32) -> u64 {
    u64::MAX.checked_shr(64u32.saturating_sub(width)).unwrap_or(0)
}

/// The low `width` bits as a signed number; `width` is 1 to 64.
pub(crate) fn signed(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// Lays `parts` of `width` bits side by side, the first one lowest.
pub(crate) fn concatenate(parts: impl Iterator<Item = Value>, width: u32) -> Value {
    let (mut first, mut second, mut loss) = (0, 0, None);
    let mut address: Option<Address> = None;
    for (part, shift) in parts.zip((0..64).step_by(width as usize)) {
        address = match shift {
            0 => Address::of(part),
            _ => address.and_then(|below| below.followed_by(Address::of(part)?)),
        };
        match part.candidates() {
            Ok((a, b)) if a != b && first != second => loss = loss.max(Some(Loss::Unknown)),
            Ok((a, b)) => (first, second) = (first | a << shift, second | b << shift),
            Err(lost) => loss = loss.max(Some(lost.min(Loss::Doubtful))),
        }
    }
    address.map_or(loss.map_or(Value::either(first, second), Value::Lost), Value::Address)
}

/// Part number `index` of a value cut into parts of `width` bits.
pub(crate) fn part(whole: Value, index: u32, width: u32) -> Value {
    if let Some(address) = Address::of(whole).and_then(|address| address.part(index, width)) {
        return Value::Address(address);
    }
    let cut = |bits: u64| bits.checked_shr(index * width).unwrap_or(0) & mask(width);
    whole.candidates().map(|(a, b)| Value::either(cut(a), cut(b))).into()
}
