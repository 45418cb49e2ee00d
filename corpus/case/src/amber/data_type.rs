//! The types of buffer elements, laid out as Amber does.

use super::tokens::{Number, Tokens};
use super::{MAX_BYTES, Result};
use crate::{Numeric, ScalarType, TexelFormat};

const SCRIPT_NAMES: [(&str, &str, &str, ScalarType); 11] = [
    // AmberScript's name, VkScript's name, and the prefix of VkScript's vectors.
    ("int8", "int8_t", "i8", ScalarType::Sint(8)),
    ("int16", "int16_t", "i16", ScalarType::Sint(16)),
    ("int32", "int", "i", ScalarType::Sint(32)),
    ("int64", "int64_t", "i64", ScalarType::Sint(64)),
    ("uint8", "uint8_t", "u8", ScalarType::Uint(8)),
    ("uint16", "uint16_t", "u16", ScalarType::Uint(16)),
    ("uint32", "uint", "u", ScalarType::Uint(32)),
    ("uint64", "uint64_t", "u64", ScalarType::Uint(64)),
    ("float16", "float16_t", "f16", ScalarType::Float(16)),
    ("float", "float", "", ScalarType::Float(32)),
    ("double", "double", "d", ScalarType::Float(64)),
];

pub(super) fn scalar_name(scalar: ScalarType) -> &'static str {
    SCRIPT_NAMES.iter().find(|row| row.3 == scalar).map_or("uint32", |row| row.0)
}

#[derive(Clone, Debug)]
pub(super) enum DataType {
    /// A scalar, a vector or a matrix.
    Numbers {
        scalar: ScalarType,
        columns: usize,
        rows: usize,
        is_array: bool,
    },
    Texel(TexelFormat),
    /// Each member may have an offset of its own.
    Struct {
        members: Vec<(DataType, Option<usize>)>,
        stride: Option<usize>,
    },
}

/// Where the scalars of one element lie.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// Never empty.
    scalars: Vec<(usize, ScalarType)>,
    pub(super) stride: usize,
    alignment: usize,
}

/// The columns and rows in `vec3`, `mat2` or `mat4x3`.
fn shape(name: &str) -> Option<(usize, usize)> {
    let size = |digit: &str| digit.parse().ok().filter(|size| (2..=4).contains(size));
    if let Some(rows) = name.strip_prefix("vec") {
        return Some((1, size(rows)?));
    }
    let sizes = name.strip_prefix("mat")?;
    let (columns, rows) = sizes.split_once('x').unwrap_or((sizes, sizes));
    Some((size(columns)?, size(rows)?))
}

/// A Vulkan format's name such as `R32G32_SFLOAT`.
fn texel_format(name: &str) -> Option<TexelFormat> {
    let (channels, numeric) = name.split_once('_')?;
    let numeric = match numeric {
        "SFLOAT" if channels == "D32" => {
            return Some(TexelFormat { channels: 1, bits: 32, numeric: Numeric::Depth });
        }
        "SFLOAT" => Numeric::Float,
        "SINT" => Numeric::Sint,
        "UINT" => Numeric::Uint,
        "UNORM" => Numeric::Unorm,
        "SNORM" => Numeric::Snorm,
        _ => return None,
    };
    let formats =
        [1, 2, 4].map(|channels| [8, 16, 32].map(|bits| TexelFormat { channels, bits, numeric }));
    formats.into_iter().flatten().find(|format| {
        let each =
            "RGBA".chars().take(format.channels.into()).map(|c| format!("{c}{}", format.bits));
        format.exists() && each.collect::<String>() == channels
    })
}

impl DataType {
    /// Such as `uint32`, `vec3<float>[]` or `R32_UINT`.
    pub(super) fn from_amber_script(name: &str) -> Option<Self> {
        if let Some(format) = texel_format(name) {
            return Some(Self::Texel(format));
        }
        let (name, is_array) = name.strip_suffix("[]").map_or((name, false), |name| (name, true));
        let ((columns, rows), name) = match name.split_once('<') {
            Some((outer, inner)) => (shape(outer)?, inner.strip_suffix('>')?),
            None => ((1, 1), name),
        };
        let scalar = SCRIPT_NAMES.iter().find(|row| row.0 == name)?.3;
        Some(Self::Numbers { scalar, columns, rows, is_array })
    }

    /// Such as `uint`, `ivec3` or `dmat2x3`.
    pub(super) fn from_vkscript(name: &str) -> Option<Self> {
        SCRIPT_NAMES.iter().find_map(|&(_, own, prefix, scalar)| {
            let (columns, rows) =
                if name == own { (1, 1) } else { shape(name.strip_prefix(prefix)?)? };
            Some(Self::Numbers { scalar, columns, rows, is_array: false })
        })
    }

    /// The format of an image or a texel buffer with these elements.
    pub(super) fn texel_format(&self) -> Option<TexelFormat> {
        let (scalar, rows) = match *self {
            Self::Texel(format) => return Some(format),
            Self::Numbers { scalar, columns: 1, rows: rows @ (1 | 2 | 4), .. } => (scalar, rows),
            _ => return None,
        };
        let (numeric, bits) = match scalar {
            ScalarType::Float(bits @ ..=32) => (Numeric::Float, bits),
            ScalarType::Sint(bits @ ..=32) => (Numeric::Sint, bits),
            ScalarType::Uint(bits @ ..=32) => (Numeric::Uint, bits),
            _ => return None,
        };
        Some(TexelFormat { channels: rows as u8, bits, numeric })
    }

    pub(super) fn layout(&self, is_std140: bool) -> Layout {
        let padded = |size: usize| if is_std140 { size.next_multiple_of(16) } else { size };
        match *self {
            Self::Numbers { scalar, columns, rows, is_array } => {
                let column = scalar.size() * rows.next_power_of_two();
                let column = if is_array || columns > 1 { padded(column) } else { column };
                let at = |index| (index / rows * column + index % rows * scalar.size(), scalar);
                let scalars = (0..columns * rows).map(at).collect();
                Layout { scalars, stride: columns * column, alignment: column }
            }
            Self::Texel(format) => {
                let (scalar, rows) = (format.channel_type(), format.channels.into());
                Self::Numbers { scalar, columns: 1, rows, is_array: false }.layout(false)
            }
            Self::Struct { ref members, stride } => {
                let (mut scalars, mut end, mut alignment) = (Vec::new(), 0usize, padded(1));
                for (member, offset) in members {
                    let part = member.layout(is_std140);
                    let start = offset.unwrap_or(end.next_multiple_of(part.alignment));
                    scalars.extend(part.scalars.iter().map(|&(at, scalar)| (start + at, scalar)));
                    (end, alignment) = (start + part.stride, alignment.max(part.alignment));
                }
                let stride = stride.unwrap_or(end.next_multiple_of(alignment)).max(1);
                Layout { scalars, stride, alignment }
            }
        }
    }
}

impl Layout {
    pub(super) fn scalars_in_element(&self) -> usize {
        self.scalars.len()
    }

    /// The offset and type of each scalar, in elements without end from byte `start`.
    pub(super) fn scalars_from(&self, start: usize) -> impl Iterator<Item = (usize, ScalarType)> {
        let element =
            move |first| self.scalars.iter().map(move |&(at, scalar)| (first + at, scalar));
        (start..).step_by(self.stride).flat_map(element)
    }

    /// Writes `values` from byte `start`, and grows `bytes` to hold them.
    pub(super) fn store(
        &self,
        bytes: &mut Vec<u8>,
        start: usize,
        values: impl IntoIterator<Item = Number>,
        tokens: &Tokens,
    ) -> Result<()> {
        let mut pairs = self.scalars_from(start).zip(values);
        pairs.try_for_each(|(place, value)| store_one(bytes, place, value, tokens))
    }
}

pub(super) fn store_one(
    bytes: &mut Vec<u8>,
    (offset, scalar): (usize, ScalarType),
    value: Number,
    tokens: &Tokens,
) -> Result<()> {
    let end = offset + scalar.size();
    grow(bytes, end, tokens)?;
    bytes[offset..end]
        .copy_from_slice(&encode(scalar, value, tokens)?.to_le_bytes()[..scalar.size()]);
    Ok(())
}

pub(super) fn check_size(bytes: usize, tokens: &Tokens) -> Result<()> {
    match bytes {
        ..=MAX_BYTES => Ok(()),
        _ => Err(tokens.invalid(format!("the data is over the limit of {} MiB", MAX_BYTES >> 20))),
    }
}

pub(super) fn grow(bytes: &mut Vec<u8>, len: usize, tokens: &Tokens) -> Result<()> {
    check_size(len, tokens)?;
    bytes.resize(bytes.len().max(len), 0);
    Ok(())
}

/// An integer that is too large wraps, as in Amber.
pub(super) fn encode(scalar: ScalarType, value: Number, tokens: &Tokens) -> Result<u64> {
    match (scalar, value) {
        (ScalarType::Float(_), _) => Ok(scalar.encode(value.as_f64())),
        (_, Number::Integer(integer)) => Ok(integer as u64 & u64::MAX >> (64 - scalar.bits())),
        (_, Number::Float(float)) if float.fract() == 0.0 => Ok(scalar.encode(float)),
        (_, Number::Float(float)) => Err(tokens.invalid(format!("{float} is not an integer"))),
    }
}
