//! AmberScript's declarations of data: STRUCT, BUFFER, IMAGE and SAMPLER.

use super::data_type::{DataType, Layout, check_size, grow, store_one};
use super::tokens::{Number, Tokens};
use super::{MAX_BYTES, Result, invalid};
use crate::{AddressMode, CompareOp, Image, ImageShape, Sampler};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

/// Bounds the size of a struct's description, however its members nest.
const MAX_STRUCT_SCALARS: usize = 4096;
const MAX_EXTENT: usize = 1 << 16;
const MAX_LEVELS: usize = 17;

pub(super) const ADDRESS_MODES: [(&str, AddressMode); 3] = [
    ("repeat", AddressMode::Repeat),
    ("mirrored_repeat", AddressMode::MirroredRepeat),
    ("clamp_to_edge", AddressMode::ClampToEdge),
];
pub(super) const COMPARE_OPS: [(&str, CompareOp); 4] = [
    ("less", CompareOp::Less),
    ("less_or_equal", CompareOp::LessOrEqual),
    ("greater", CompareOp::Greater),
    ("greater_or_equal", CompareOp::GreaterOrEqual),
];

pub(super) type Structs<'t> = BTreeMap<&'t str, DataType>;

/// A BUFFER or an IMAGE.
pub(super) struct Buffer {
    pub(super) element: DataType,
    pub(super) layout: Layout,
    pub(super) bytes: Vec<u8>,
    shape: ImageShape,
    extent: [u32; 3],
    pub(super) levels: u32,
    pub(super) samples: u32,
    /// Blue comes first, which is read only for a colour buffer.
    is_swizzled: bool,
}

fn data_type(tokens: &Tokens, name: &str, structs: &Structs) -> Result<DataType> {
    let known = structs.get(name).cloned().or_else(|| DataType::from_amber_script(name));
    known.ok_or_else(|| match name.contains('_') {
        true => tokens.unsupported(format!("the format {name}")),
        false => tokens.invalid(format!("unknown data type {name:?}")),
    })
}

pub(super) fn read_struct(tokens: &mut Tokens, structs: &Structs) -> Result<DataType> {
    let (line, mut members, mut scalars) = (tokens.line, Vec::new(), 0);
    let stride = tokens.accept("STRIDE").then(|| tokens.count("STRIDE", MAX_BYTES)).transpose()?;
    loop {
        tokens.end_line("STRUCT")?;
        let member = match tokens.next_command() {
            Some("END") if !members.is_empty() => return Ok(DataType::Struct { members, stride }),
            Some(name) => data_type(tokens, name, structs)?,
            None => return Err(invalid(line, "STRUCT has no END")),
        };
        scalars += member.layout(false).scalars_in_element();
        if scalars > MAX_STRUCT_SCALARS || structs.len() > MAX_STRUCT_SCALARS / 16 {
            return Err(tokens.unsupported("a STRUCT this large"));
        }
        tokens.word("the member's name")?;
        let offset = tokens.accept("OFFSET").then(|| tokens.count("OFFSET", MAX_BYTES));
        members.push((member, offset.transpose()?));
    }
}

impl Buffer {
    /// Reads what follows the name. BUFFER and IMAGE share most of their options.
    pub(super) fn read(tokens: &mut Tokens, structs: &Structs, folder: &Path) -> Result<Self> {
        let element = match tokens.word("DATA_TYPE or FORMAT")? {
            "DATA_TYPE" | "FORMAT" => tokens.word("a type")?,
            other => {
                return Err(
                    tokens.invalid(format!("expected DATA_TYPE or FORMAT, found {other:?}"))
                );
            }
        };
        let is_swizzled = element == "B8G8R8A8_UNORM";
        let element =
            data_type(tokens, if is_swizzled { "R8G8B8A8_UNORM" } else { element }, structs)?;
        let layout = element.layout(!tokens.accept("STD430") && tokens.accept("STD140"));
        let (shape, extent) = (ImageShape::D2, [1; 3]);
        let mut buffer = Self {
            element,
            layout,
            bytes: Vec::new(),
            shape,
            extent,
            levels: 1,
            samples: 1,
            is_swizzled,
        };
        let mut elements = None;
        while let Some(option) = tokens.next() {
            match option {
                "DIM_1D" => buffer.shape = ImageShape::D1,
                "DIM_2D" => buffer.shape = ImageShape::D2,
                "DIM_3D" => buffer.shape = ImageShape::D3,
                "WIDTH" | "HEIGHT" | "DEPTH" | "SAMPLES" => {
                    let [width, height, depth] = &mut buffer.extent;
                    *match option {
                        "WIDTH" => width,
                        "HEIGHT" => height,
                        "DEPTH" => depth,
                        _ => &mut buffer.samples,
                    } = tokens.count(option, MAX_EXTENT)? as u32;
                    elements = Some(buffer.texels());
                }
                "MIP_LEVELS" => buffer.levels = tokens.count(option, MAX_LEVELS)?.max(1) as u32,
                "SIZE" => elements = Some(tokens.count("SIZE", MAX_BYTES)?),
                "DATA" | "FILL" | "SERIES_FROM" | "FILE" => {
                    buffer.initialise(tokens, option, elements, folder)?;
                }
                _ => return Err(tokens.unexpected(option, "BUFFER or IMAGE")),
            }
        }
        let stride = buffer.layout.stride;
        let elements = elements.unwrap_or(0).max(buffer.bytes.len().div_ceil(stride));
        grow(&mut buffer.bytes, elements.saturating_mul(stride), tokens)?;
        Ok(buffer)
    }

    fn texels(&self) -> usize {
        self.extent
            .iter()
            .fold(self.samples as usize, |all, &size| all.saturating_mul(size as usize))
    }

    fn initialise(
        &mut self,
        tokens: &mut Tokens,
        how: &str,
        elements: Option<usize>,
        folder: &Path,
    ) -> Result<()> {
        let Self { layout, bytes, .. } = self;
        grow(bytes, elements.unwrap_or(0).saturating_mul(layout.stride), tokens)?;
        let count = elements.map(|elements| elements * layout.scalars_in_element());
        // Members that overlap take less room than a byte each.
        check_size(count.unwrap_or(0), tokens)?;
        match (how, count) {
            ("DATA", _) => {
                let line = tokens.line;
                let mut places = layout.scalars_from(0);
                loop {
                    let word =
                        tokens.next_command().ok_or_else(|| invalid(line, "DATA has no END"))?;
                    let Some(place) = places.next().filter(|_| word != "END") else {
                        return Ok(());
                    };
                    store_one(bytes, place, tokens.parse(word)?, tokens)?;
                }
            }
            ("FILE", _) => {
                let kind = tokens.word("TEXT or BINARY")?;
                if !matches!(kind, "TEXT" | "BINARY") {
                    return Err(tokens.unsupported(format!("FILE {kind}")));
                }
                let contents = read_file(tokens, folder)?;
                if kind == "BINARY" {
                    *bytes = contents;
                    return Ok(());
                }
                let text = String::from_utf8_lossy(&contents);
                let mut words = Tokens::new(text.trim_start_matches('\u{feff}'));
                for place in layout.scalars_from(0) {
                    let Some(word) = words.next_command() else { break };
                    store_one(bytes, place, tokens.parse(word)?, tokens)?;
                }
                Ok(())
            }
            (_, None) => Err(tokens.invalid(format!("{how} needs a SIZE before it"))),
            ("FILL", Some(count)) => {
                let value = tokens.number("the value to fill with")?;
                layout.store(bytes, 0, std::iter::repeat_n(value, count), tokens)
            }
            (_, Some(count)) => {
                let first = tokens.number("the first value")?;
                tokens.expect("INC_BY")?;
                let step = tokens.number("the step")?;
                let term = |index: usize| match (first, step) {
                    (Number::Integer(first), Number::Integer(step)) => {
                        Number::Integer(first.wrapping_add(step.wrapping_mul(index as i128)))
                    }
                    _ => Number::Float(first.as_f64() + step.as_f64() * index as f64),
                };
                layout.store(bytes, 0, (0..count).map(term), tokens)
            }
        }
    }

    /// As an image, or with `is_texel_buffer` as a row of texels.
    pub(super) fn image(&self, is_texel_buffer: bool) -> Option<Image> {
        let format = self
            .element
            .texel_format()
            .filter(|f| f.size() == self.layout.stride && !self.is_swizzled)?;
        let texels = self.bytes.len() / format.size();
        let (shape, extent) = match is_texel_buffer {
            true => (ImageShape::Buffer, [texels as u32, 1, 1]),
            false if texels == self.texels() => (self.shape, self.extent),
            false => return None,
        };
        let (samples, bytes) = (self.samples, self.bytes.clone());
        let mut image = Image {
            shape,
            arrayed: false,
            format,
            extent,
            layers: 1,
            levels: self.levels,
            samples,
            texels: bytes,
        };
        // Amber fills every level from the start of the data.
        for level in 1..self.levels {
            image
                .texels
                .extend_from_within(..image.level_offset(level + 1) - image.level_offset(level));
        }
        (texels > 0).then_some(image)
    }
}

/// Reads the file that the next word names.
pub(super) fn read_file(tokens: &mut Tokens, folder: &Path) -> Result<Vec<u8>> {
    let path = folder.join(tokens.word("a file's name")?.trim_matches('"'));
    let fail =
        |cause: &dyn std::fmt::Display| tokens.invalid(format!("{}: {cause}", path.display()));
    if path.metadata().is_ok_and(|about| !about.is_file() || about.len() > MAX_BYTES as u64) {
        return Err(fail(&format!("not a file of at most {} MiB", MAX_BYTES >> 20)));
    }
    let mut contents = Vec::new();
    let file = std::fs::File::open(&path).map_err(|error| fail(&error))?;
    file.take(MAX_BYTES as u64).read_to_end(&mut contents).map_err(|error| fail(&error))?;
    Ok(contents)
}

/// Reads a SAMPLER's options.
pub(super) fn read_sampler(tokens: &mut Tokens, has_third_axis: bool) -> Result<Sampler> {
    let (mut modes, mut compares, mut compare) = ([AddressMode::Repeat; 3], false, None);
    while let Some(option) = tokens.next() {
        if option == "NORMALIZED_COORDS" {
            continue;
        }
        let value = tokens.word(&format!("the value of {option}"))?;
        let lacking = || tokens.unsupported(format!("{option} {value}"));
        match (option, value) {
            ("MAG_FILTER" | "MIN_FILTER", "nearest")
            | ("BORDER_COLOR" | "MIN_LOD" | "MAX_LOD", _) => {}
            ("ADDRESS_MODE_U" | "ADDRESS_MODE_V" | "ADDRESS_MODE_W", _) => {
                let axis = ['U', 'V'].iter().take_while(|&&axis| !option.ends_with(axis)).count();
                modes[axis] =
                    ADDRESS_MODES.iter().find(|row| row.0 == value).ok_or_else(lacking)?.1;
            }
            ("COMPARE", "on" | "off") => compares = value == "on",
            ("COMPARE_OP", _) => {
                compare =
                    Some(COMPARE_OPS.iter().find(|row| row.0 == value).ok_or_else(lacking)?.1);
            }
            _ => return Err(lacking()),
        }
    }
    if compares && compare.is_none() {
        return Err(tokens.unsupported("COMPARE_OP never"));
    }
    // The third axis matters only for 3D images, and scripts for others rarely set it.
    if modes[0] != modes[1] || (has_third_axis && modes[0] != modes[2]) {
        return Err(tokens.unsupported("a different address mode on each axis"));
    }
    Ok(Sampler { address: modes[0], compare: compare.filter(|_| compares) })
}
