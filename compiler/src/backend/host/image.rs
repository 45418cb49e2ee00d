//! Images on the host: their layout and formats, and every access but sampling.

use super::{Channel, ImageLayout, Resource, Sampler};
use crate::backend::abi::role_range;
use crate::ir::{AtomicOp, Dim, ImageAccess, ImageAction, ImageType, Role};
use half::f16;
use std::ops::Range;

#[derive(Clone, Copy, Default)]
pub(super) struct Texel {
    pub position: [u32; 3],
    pub layer: u32,
    pub level: u32,
    pub sample: u32,
}

impl ImageLayout {
    pub(super) fn level_extent(&self, level: u32) -> [u32; 3] {
        self.extent.map(|size| size.checked_shr(level).unwrap_or(0).max(1))
    }

    /// Where a texel's bytes lie; `None` if it is outside the image.
    fn locate(&self, texel: Texel) -> Option<Range<usize>> {
        let is_known = (1..=4).contains(&self.channels) && matches!(self.channel_bytes, 1 | 2 | 4);
        (is_known && texel.level < self.levels.min(u32::BITS)).then_some(())?;
        let counts = |level| {
            let [width, height, depth] = self.level_extent(level);
            [self.layers, depth, height, width, self.samples].map(|count| count as usize)
        };
        let [x, y, z] = texel.position;
        let indices = [texel.layer, z, y, x, texel.sample].map(|index| index as usize);
        let mut number = 0usize;
        for (index, count) in indices.into_iter().zip(counts(texel.level)) {
            (index < count).then_some(())?;
            number = number.checked_mul(count)?.checked_add(index)?;
        }
        for level in 0..texel.level {
            number =
                number.checked_add(counts(level).into_iter().try_fold(1, usize::checked_mul)?)?;
        }
        let size = usize::from(self.channels * self.channel_bytes);
        let start = number.checked_mul(size)?;
        Some(start..start.checked_add(size)?)
    }

    /// Four channels as a shader sees them. One that the format lacks is 0, or for alpha 1.
    pub(super) fn read(&self, bytes: &[u8], texel: Texel) -> Option<[u32; 4]> {
        let is_integer = matches!(self.channel, Channel::Sint | Channel::Uint);
        let mut channels = [0, 0, 0, if is_integer { 1 } else { 1f32.to_bits() }];
        let stored = bytes.get(self.locate(texel)?)?.chunks(self.channel_bytes.into());
        for (channel, stored) in channels.iter_mut().zip(stored) {
            *channel =
                self.decode(stored.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte)));
        }
        Some(channels)
    }

    fn write(&self, bytes: &mut [u8], texel: Texel, channels: &[u32]) -> Option<()> {
        let stored = bytes.get_mut(self.locate(texel)?)?.chunks_mut(self.channel_bytes.into());
        for (stored, &channel) in stored.zip(channels) {
            stored.copy_from_slice(&self.encode(channel).to_le_bytes()[..stored.len()]);
        }
        Some(())
    }

    fn unused_bits(&self) -> u32 {
        32 - 8 * u32::from(self.channel_bytes)
    }

    fn decode(&self, stored: u32) -> u32 {
        let unused = self.unused_bits();
        let signed = (stored << unused) as i32 >> unused;
        match self.channel {
            Channel::Float if self.channel_bytes == 2 => {
                f16::from_bits(stored as u16).to_f32().to_bits()
            }
            Channel::Float | Channel::Uint => stored,
            Channel::Sint => signed as u32,
            Channel::Unorm => (stored as f32 / (u32::MAX >> unused) as f32).to_bits(),
            Channel::Snorm => (signed as f32 / (i32::MAX >> unused) as f32).max(-1.0).to_bits(),
        }
    }

    fn encode(&self, channel: u32) -> u32 {
        let (unused, float) = (self.unused_bits(), f32::from_bits(channel));
        let scaled = |least, unit: u32| {
            (f64::from(float).clamp(least, 1.0) * f64::from(unit)).round_ties_even()
        };
        match self.channel {
            Channel::Float if self.channel_bytes == 2 => f16::from_f32(float).to_bits().into(),
            Channel::Float => channel,
            Channel::Uint => channel.min(u32::MAX >> unused),
            Channel::Sint => (channel as i32).clamp(i32::MIN >> unused, i32::MAX >> unused) as u32,
            Channel::Unorm => scaled(0.0, u32::MAX >> unused) as u32,
            Channel::Snorm => scaled(-1.0, u32::MAX >> (unused + 1)) as i32 as u32,
        }
    }
}

/// One execution of an image instruction.
pub(super) struct ImageRequest<'a> {
    pub access: ImageAccess,
    pub ty: ImageType,
    pub sampler: Sampler,
    /// The bits of its scalar operands.
    pub operands: &'a [u32],
    pub may_write: bool,
}

impl ImageRequest<'_> {
    pub(super) fn words(&self, role: Role) -> &[u32] {
        self.operands.get(role_range(self.access, role)).unwrap_or_default()
    }

    /// 0 if there is no such operand.
    pub(super) fn word(&self, role: Role, index: usize) -> u32 {
        self.words(role).get(index).copied().unwrap_or(0)
    }

    /// `None` if it has no results, or misses the image.
    pub(super) fn perform(&self, resource: &mut Resource) -> Option<[u32; 4]> {
        let (layout, bytes) = (resource.image?, &mut resource.bytes);
        let data = self.words(Role::Data);
        match self.access.action {
            ImageAction::Sample => self.sample(&layout, bytes),
            ImageAction::Gather(channel) => self.gather(&layout, bytes, channel),
            ImageAction::QueryLod => Some([0, f32::NEG_INFINITY.to_bits(), 0, 0]),
            ImageAction::Read | ImageAction::Atomic(AtomicOp::Load) => {
                layout.read(bytes, self.texel())
            }
            ImageAction::Write | ImageAction::Atomic(_) if !self.may_write => None,
            ImageAction::Write => layout.write(bytes, self.texel(), data).and(None),
            ImageAction::Atomic(op) => {
                let old = layout.read(bytes, self.texel())?;
                let [operand, expected] = [0, 1].map(|index| self.word(Role::Data, index));
                layout.write(bytes, self.texel(), &[updated(op, old[0], operand, expected)])?;
                Some(old)
            }
            ImageAction::Size => Some(self.size(&layout)),
            ImageAction::Levels => Some([layout.levels; 4]),
            ImageAction::Samples => Some([layout.samples; 4]),
        }
    }

    /// The axes within one layer or face.
    pub(super) fn plane_axes(&self) -> usize {
        if self.ty.dim == Dim::Cube { 2 } else { self.ty.axes() as usize }
    }

    fn texel(&self) -> Texel {
        let (axes, coordinate) = (self.plane_axes(), |index| self.word(Role::Coordinate, index));
        Texel {
            position: std::array::from_fn(|axis| if axis < axes { coordinate(axis) } else { 0 }),
            layer: coordinate(axes),
            level: self.word(Role::Lod, 0),
            sample: self.word(Role::Sample, 0),
        }
    }

    fn size(&self, layout: &ImageLayout) -> [u32; 4] {
        let extent = layout.level_extent(self.word(Role::Lod, 0));
        let layers = if self.ty.dim == Dim::Cube { layout.layers / 6 } else { layout.layers };
        std::array::from_fn(|lane| if lane < self.plane_axes() { extent[lane] } else { layers })
    }
}

fn updated(op: AtomicOp, old: u32, operand: u32, expected: u32) -> u32 {
    let as_floats =
        |op: fn(f32, f32) -> f32| op(f32::from_bits(old), f32::from_bits(operand)).to_bits();
    match op {
        AtomicOp::CompareExchange if old == expected => operand,
        AtomicOp::Load | AtomicOp::CompareExchange => old,
        AtomicOp::Store | AtomicOp::Exchange => operand,
        AtomicOp::Add => old.wrapping_add(operand),
        AtomicOp::Sub => old.wrapping_sub(operand),
        AtomicOp::SMin => (old as i32).min(operand as i32) as u32,
        AtomicOp::UMin => old.min(operand),
        AtomicOp::SMax => (old as i32).max(operand as i32) as u32,
        AtomicOp::UMax => old.max(operand),
        AtomicOp::And => old & operand,
        AtomicOp::Or => old | operand,
        AtomicOp::Xor => old ^ operand,
        AtomicOp::FAdd => as_floats(|old, operand| old + operand),
        AtomicOp::FMin => as_floats(f32::min),
        AtomicOp::FMax => as_floats(f32::max),
    }
}
