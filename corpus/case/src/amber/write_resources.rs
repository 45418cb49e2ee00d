//! Buffers, images, samplers and their expectations in AmberScript.
//!
//! An Amber buffer has one type. One whose expectations have several is written as unsigned
//! integers of the narrowest width among them.

use super::data_type::scalar_name;
use super::resources::{ADDRESS_MODES, COMPARE_OPS};
use crate::{
    Bounds, Descriptor, Expectation, Expected, Image, ImageShape, Numeric, Resource, Sampler,
    ScalarType,
};

const VALUES_IN_A_LINE: usize = 8;

/// The lines and names for the descriptors of one binding.
#[derive(Default)]
pub(super) struct Written {
    pub(super) declarations: Vec<String>,
    pub(super) expectations: Vec<String>,
    pub(super) buffers: Vec<String>,
    pub(super) samplers: Vec<String>,
}

/// Amber takes a number for a float only if it has a point.
fn decimal(number: f64) -> String {
    let text = format!("{number:?}");
    if text.contains('.') { text } else { text.replacen('e', ".0e", 1) }
}

/// `None` for a value that Amber would not read back bit for bit.
pub(super) fn literal(scalar: ScalarType, bits: u64) -> Option<String> {
    let number = scalar.decode(bits);
    let smallest =
        if scalar == ScalarType::Float(16) { half::f16::MIN_POSITIVE.to_f64() } else { 0.0 };
    match scalar {
        ScalarType::Float(_) => (number.is_finite() && (number == 0.0 || number.abs() >= smallest))
            .then(|| decimal(number)),
        _ => scalar.show(bits).split(' ').next().map(str::to_owned),
    }
}

fn literals(bytes: &[u8], scalar: ScalarType) -> Option<Vec<String>> {
    bytes.chunks(scalar.size()).map(|chunk| literal(scalar, scalar.read(chunk, 0)?)).collect()
}

/// `bytes` must have literals of the type.
pub(super) fn data(bytes: &[u8], scalar: ScalarType) -> String {
    let values = literals(bytes, scalar).unwrap_or_default();
    let lines = values.chunks(VALUES_IN_A_LINE).map(|line| format!("  {}\n", line.join(" ")));
    format!("DATA\n{}END", lines.collect::<String>())
}

fn buffer_name(Descriptor { set, binding, element }: Descriptor) -> String {
    format!("set{set}_binding{binding}")
        + &if element == 0 { String::new() } else { format!("_{element}") }
}

pub(super) fn write_resource(
    descriptor: Descriptor,
    resource: &Resource,
    expectations: &[Expectation],
    written: &mut Written,
) -> Result<(), String> {
    let name = buffer_name(descriptor);
    let claims: Vec<_> =
        expectations.iter().filter(|claim| claim.descriptor == descriptor).collect();
    if let Resource::Sampler(sampler) | Resource::CombinedSampler(_, sampler) = resource {
        written.declarations.push(format!("SAMPLER {name}_sampler {}", sampler_options(*sampler)));
        written.samplers.push(format!("{name}_sampler"));
    }
    let (declaration, unit) = match resource {
        Resource::Sampler(_) => return Ok(()),
        Resource::Buffer(bytes) => {
            let unit = buffer_type(bytes, &claims);
            (format!("BUFFER {name} DATA_TYPE {} {}", scalar_name(unit), data(bytes, unit)), unit)
        }
        Resource::Image(image) | Resource::CombinedSampler(image, _) => {
            let declaration = image_declaration(&name, image);
            (
                declaration.ok_or(format!("Amber cannot make the image at {descriptor}"))?,
                image.format.channel_type(),
            )
        }
    };
    written.declarations.push(declaration);
    for claim in claims {
        let mut lines = expectation(&name, claim, unit);
        lines.retain(|line| written.expectations.last() != Some(line));
        written.expectations.extend(lines);
    }
    written.buffers.push(name);
    Ok(())
}

fn buffer_type(bytes: &[u8], claims: &[&Expectation]) -> ScalarType {
    let shared = claims.first().map(|first| first.scalar).filter(|&scalar| {
        claims.iter().all(|claim| claim.scalar == scalar) && literals(bytes, scalar).is_some()
    });
    let divides = |size: &usize| {
        bytes.len().is_multiple_of(*size) && claims.iter().all(|claim| claim.scalar.size() >= *size)
    };
    shared.unwrap_or(ScalarType::Uint(8 * [4, 2].into_iter().find(divides).unwrap_or(1) as u8))
}

fn image_declaration(name: &str, image: &Image) -> Option<String> {
    let (scalar, [width, height, depth]) = (image.format.channel_type(), image.extent);
    let is_plain = matches!(image.format.numeric, Numeric::Float | Numeric::Sint | Numeric::Uint);
    (is_plain && !image.arrayed && image.levels == 1 && image.samples == 1).then_some(())?;
    let element = match image.format.channels {
        1 => scalar_name(scalar).to_owned(),
        channels => format!("vec{channels}<{}>", scalar_name(scalar)),
    };
    let (command, size) = match image.shape {
        ImageShape::Buffer => ("BUFFER", String::new()),
        ImageShape::D1 => ("IMAGE", format!("DIM_1D WIDTH {width} ")),
        ImageShape::D2 => ("IMAGE", format!("DIM_2D WIDTH {width} HEIGHT {height} ")),
        ImageShape::D3 => ("IMAGE", format!("DIM_3D WIDTH {width} HEIGHT {height} DEPTH {depth} ")),
        ImageShape::Cube => return None,
    };
    literals(&image.texels, scalar)?;
    Some(format!("{command} {name} DATA_TYPE {element} {size}{}", data(&image.texels, scalar)))
}

fn sampler_options(sampler: Sampler) -> String {
    let mode =
        ADDRESS_MODES.iter().find(|row| row.1 == sampler.address).map_or("repeat", |row| row.0);
    let compare = COMPARE_OPS.iter().find(|row| Some(row.1) == sampler.compare);
    let compare =
        compare.map(|row| format!(" COMPARE on COMPARE_OP {}", row.0)).unwrap_or_default();
    format!("ADDRESS_MODE_U {mode} ADDRESS_MODE_V {mode} ADDRESS_MODE_W {mode}{compare}")
}

/// The lines for a claim on a buffer of `unit`s. What Amber cannot check becomes a comment.
fn expectation(name: &str, claim: &Expectation, unit: ScalarType) -> Vec<String> {
    let Expectation { offset, scalar, .. } = *claim;
    let (bits, bounds) = match claim.expected {
        Expected::SameAs(other) => {
            return vec![format!("EXPECT {name} EQ_BUFFER {}", buffer_name(other))];
        }
        Expected::Value { bits, bounds } => (bits, bounds),
    };
    let is_float = matches!(scalar, ScalarType::Float(_));
    let line =
        |offset, relation, value| Some(format!("EXPECT {name} IDX {offset} {relation} {value}"));
    // An integer bound is rounded inwards; a float is rounded to nearest, which keeps the order.
    let end = |relation, x: f64, inwards: fn(f64) -> f64| {
        line(
            offset,
            relation,
            if is_float { decimal(x) } else { literal(scalar, scalar.encode(inwards(x)))? },
        )
    };
    let pieces = scalar.size() / unit.size();
    let piece = |bits: u64, index: usize| unit.read(&bits.to_le_bytes(), index * unit.size());
    let lines: Option<Vec<String>> = match bounds {
        None if unit == scalar => {
            [literal(scalar, bits).and_then(|v| line(offset, "EQ", v))].into_iter().collect()
        }
        Some(bounds) if unit == scalar => match bounds {
            Bounds::Within { low, high } => {
                vec![end("GE", low, f64::ceil), end("LE", high, f64::floor)]
            }
            Bounds::AtLeast(low) => vec![end("GE", low, f64::ceil)],
            Bounds::AtMost(high) => vec![end("LE", high, f64::floor)],
            Bounds::Except(value) => vec![end("NE", value, f64::round)],
        }
        .into_iter()
        .collect(),
        _ if !matches!(unit, ScalarType::Uint(_)) || pieces == 0 => None,
        None if !is_float || scalar.decode(bits) != 0.0 => {
            let values: Option<Vec<_>> =
                (0..pieces).map(|index| literal(unit, piece(bits, index)?)).collect();
            values.and_then(|values| line(offset, "EQ", values.join(" "))).map(|line| vec![line])
        }
        // Numbers of one sign are in the order of their bits, and so of their highest pieces.
        Some(Bounds::Within { low, high }) if low > 0.0 || high < 0.0 => {
            let tops = [low, high].map(|x| piece(scalar.encode(x), pieces - 1));
            let top = |relation, bits: Option<u64>| {
                line(offset + (pieces - 1) * unit.size(), relation, literal(unit, bits?)?)
            };
            [top("GE", tops[0].min(tops[1])), top("LE", tops[0].max(tops[1]))].into_iter().collect()
        }
        _ => None,
    };
    let wanted = bounds.map_or(scalar.show(bits), |bounds| bounds.to_string());
    let comment = format!("# The {scalar} at byte {offset} of {name} should be {wanted}.");
    let is_obscure = unit != scalar && is_float;
    match lines {
        Some(lines) if !is_obscure => lines,
        lines => [comment].into_iter().chain(lines.into_iter().flatten()).collect(),
    }
}
