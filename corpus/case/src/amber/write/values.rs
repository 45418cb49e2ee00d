//! Numbers and formats as Amber reads them.

use crate::{Numeric, ScalarType, TexelFormat};

const VALUES_IN_A_LINE: usize = 8;

/// Amber takes a number for a float only if it has a point.
pub(super) fn decimal(number: f64) -> String {
    let text = if number.is_infinite() {
        format!("{}e999", number.signum())
    } else {
        format!("{number:?}")
    };
    if text.contains('.') || number.is_nan() { text } else { text.replacen('e', ".0e", 1) }
}

/// `None` for a value that Amber would not read back bit for bit.
pub(super) fn literal(scalar: ScalarType, bits: u64) -> Option<String> {
    let shortest = scalar.show(bits).split(' ').next()?.to_owned();
    let ScalarType::Float(width) = scalar else { return Some(shortest) };
    let number = scalar.decode(bits);
    // Amber reads a double and then rounds it, which the shortest digits may not survive.
    let short = shortest.parse().ok().filter(|&x| width == 32 && scalar.encode(x) == bits);
    let is_flushed =
        width == 16 && number != 0.0 && number.abs() < half::f16::MIN_POSITIVE.to_f64();
    (number.is_finite() && !is_flushed).then(|| decimal(short.unwrap_or(number)))
}

/// The initialiser of a buffer or an image, if each value has a literal.
pub(super) fn data(bytes: &[u8], scalar: ScalarType) -> Option<String> {
    let values = bytes.chunks(scalar.size()).map(|chunk| literal(scalar, scalar.read(chunk, 0)?));
    let values: Vec<_> = values.collect::<Option<_>>()?;
    let lines = values.chunks(VALUES_IN_A_LINE).map(|line| format!("  {}\n", line.join(" ")));
    Some(format!("DATA\n{}END", lines.collect::<String>()))
}

fn format_name(channels: u8, bits: u32, numeric: &str) -> String {
    let each = "RGBA".chars().take(channels.into()).map(|channel| format!("{channel}{bits}"));
    format!("{}_{numeric}", each.collect::<String>())
}

/// The Vulkan format whose channels hold `scalar` as it is.
pub(super) fn plain_format(scalar: ScalarType, channels: u8) -> String {
    let numeric = match scalar {
        ScalarType::Float(_) => "SFLOAT",
        ScalarType::Sint(_) => "SINT",
        _ => "UINT",
    };
    format_name(channels, scalar.bits(), numeric)
}

pub(super) fn texel_format(format: TexelFormat) -> String {
    match format.numeric {
        Numeric::Depth => "D32_SFLOAT".to_owned(),
        Numeric::Unorm => format_name(format.channels, format.bits.into(), "UNORM"),
        Numeric::Snorm => format_name(format.channels, format.bits.into(), "SNORM"),
        _ => plain_format(format.channel_type(), format.channels),
    }
}
