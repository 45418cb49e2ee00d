//! How an instruction addresses an image.

use super::Texel;
use super::descriptor::{Image, ImageKind};
use crate::machine::Context;
use crate::syntax::{Line, Value};
use crate::wave::{WHOLE, Wave};
use crate::{Register, Result};

/// An image, as one instruction addresses it.
pub(super) struct View {
    pub image: Image,
    pub selectors: u32,
    /// How many coordinates there are within a layer.
    pub axes: usize,
    pub has_layer: bool,
    pub has_sample: bool,
}

impl View {
    pub(super) fn of(context: &mut Context, line: &Line) -> Result<Self> {
        use ImageKind::*;
        let generation = context.machine.chip.generation;
        let (image, selectors) = Image::read(context.wave.words(line, 2)?, generation)?;
        // On gfx9 the descriptor decides what the address holds; later, the instruction does.
        let dim = line.modifier("dim").unwrap_or(match image.kind {
            D1 | D1Array => "1D",
            D3 => "3D",
            Cube => "CUBE",
            D2 | D2Array => "2D",
            D2Multisampled | D2MultisampledArray => "MSAA",
        });
        let axes = if dim.contains("1D") { 1 } else { 2 + usize::from(dim.contains("3D")) };
        let has_layer =
            dim.contains("ARRAY") || dim.contains("CUBE") || (line.has("da") && axes < 3);
        Ok(Self { image, selectors, axes, has_layer, has_sample: dim.contains("MSAA") })
    }

    fn is_multisampled(&self) -> bool {
        matches!(self.image.kind, ImageKind::D2Multisampled | ImageKind::D2MultisampledArray)
    }

    pub(super) fn levels(&self) -> u32 {
        let Image { first_level, last_level, .. } = self.image;
        if self.is_multisampled() { 1 } else { (last_level + 1).saturating_sub(first_level) }
    }

    /// The width, the height, and the depth or the count of layers, at a level of the view.
    pub(super) fn extent(&self, level: u32) -> [u32; 3] {
        let Image { extent, first_level, first_layer, kind, .. } = self.image;
        let [width, height, depth] =
            extent.map(|size| (size >> (first_level + level).min(31)).max(1));
        [
            width,
            height,
            if kind == ImageKind::D3 { depth } else { extent[2].saturating_sub(first_layer) },
        ]
    }

    /// `None` if it is outside the image.
    pub(super) fn texel(&self, level: u32, [x, y, z]: [u32; 3], sample: u32) -> Option<Texel> {
        let Image { address: image, first_layer, first_level, last_level, .. } = self.image;
        let samples = if self.is_multisampled() { 1 << last_level } else { 1 };
        let is_inside = image != 0
            && level < self.levels()
            && sample < samples
            && [x, y, z].into_iter().zip(self.extent(level)).all(|(at, size)| at < size);
        is_inside.then(|| Texel {
            image,
            level: first_level + level,
            position: [x, y, z + first_layer],
            sample,
        })
    }
}

/// Reads the first `count` registers of an image instruction's address.
pub(super) fn address_registers(
    wave: &mut Wave,
    line: &Line,
    count: usize,
) -> Result<Vec<Register>> {
    // The text does not always tell how many registers in a row there are.
    let registers: Vec<_> = match &line.operand(1)?.value {
        Value::Registers(first, _) => (0..count as u16).map(|word| first.plus(word)).collect(),
        Value::List(list) if list.len() >= count => list[..count].to_vec(),
        _ => return line.strange(),
    };
    registers.iter().try_for_each(|&register| wave.read(register, 1, wave.exec(), WHOLE))?;
    Ok(registers)
}
