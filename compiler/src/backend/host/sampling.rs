//! Nearest sampling and gathers (Vulkan, "Image Operations").

use super::image::{ImageRequest, Texel};
use super::{Compare, ImageLayout, Wrap};
use crate::ir::{Dim, Role};

/// For each face of a cube, the axis and sign of s, of t and of the face itself.
const FACES: [[(usize, f64); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

/// The face that a direction points at, and the position on it from 0 to 1.
fn project(direction: [f64; 3]) -> (usize, [f64; 3]) {
    let [x, y, z] = direction.map(f64::abs);
    let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    let face = 2 * axis + usize::from(direction[axis] < 0.0);
    let [s, t, major] = on_face(face, direction);
    (face, [0.5 * s / major + 0.5, 0.5 * t / major + 0.5, 0.0])
}

fn on_face(face: usize, vector: [f64; 3]) -> [f64; 3] {
    FACES[face].map(|(axis, sign)| vector[axis] * sign)
}

impl Wrap {
    fn apply(self, index: i64, size: u32) -> u32 {
        let size = i64::from(size);
        (match self {
            Self::ClampToEdge => index.clamp(0, size - 1),
            Self::Repeat => index.rem_euclid(size),
            Self::MirroredRepeat => {
                let within = index.rem_euclid(2 * size);
                within.min(2 * size - 1 - within)
            }
        }) as u32
    }
}

impl ImageRequest<'_> {
    fn float(&self, role: Role, index: usize) -> f64 {
        f32::from_bits(self.word(role, index)).into()
    }

    fn vector(&self, role: Role) -> [f64; 3] {
        let axes = self.ty.axes() as usize;
        std::array::from_fn(|axis| if axis < axes { self.float(role, axis) } else { 0.0 })
    }

    pub(super) fn sample(&self, layout: &ImageLayout, bytes: &[u8]) -> Option<[u32; 4]> {
        let level = (self.level_of_detail(layout) + 0.5).ceil() - 1.0;
        let level = (level as u32).min(layout.levels.saturating_sub(1));
        let (face, position) = self.place(self.vector(Role::Coordinate));
        let indices = self.indices(layout, level, position, 0.0);
        self.fetch(layout, bytes, level, face, indices)
    }

    pub(super) fn gather(
        &self,
        layout: &ImageLayout,
        bytes: &[u8],
        channel: u8,
    ) -> Option<[u32; 4]> {
        let (face, position) = self.place(self.vector(Role::Coordinate));
        let [x, y, _] = self.indices(layout, 0, position, 0.5);
        let mut channels = [0; 4];
        for (result, (right, down)) in channels.iter_mut().zip([(0, 1), (1, 1), (1, 0), (0, 0)]) {
            let (face, indices) = self.across_seam(layout, face, [x + right, y + down, 0]);
            *result = self.fetch(layout, bytes, 0, face, indices)?[usize::from(channel & 3)];
        }
        Some(channels)
    }

    fn place(&self, coordinates: [f64; 3]) -> (usize, [f64; 3]) {
        if self.ty.dim == Dim::Cube { project(coordinates) } else { (0, coordinates) }
    }

    /// With no neighbouring fragments an implicit level has no gradients, and so is the lowest.
    fn level_of_detail(&self, layout: &ImageLayout) -> f64 {
        if !self.words(Role::Lod).is_empty() {
            return self.float(Role::Lod, 0);
        }
        let length = |role| {
            let mut gradient = self.vector(role);
            if self.ty.dim == Dim::Cube {
                let direction = self.vector(Role::Coordinate);
                let face = project(direction).0;
                let (at, change) = (on_face(face, direction), on_face(face, gradient));
                let slope = |axis: usize| {
                    0.5 * (at[2] * change[axis] - at[axis] * change[2]) / (at[2] * at[2])
                };
                gradient = [slope(0), slope(1), 0.0];
            }
            let in_texels =
                gradient.into_iter().zip(layout.extent).map(|(g, size)| g * f64::from(size));
            in_texels.fold(0.0, f64::hypot)
        };
        let lod = length(Role::Ddx).max(length(Role::Ddy)).log2() + self.float(Role::Bias, 0);
        lod.max(self.float(Role::MinLod, 0))
    }

    /// Not yet wrapped.
    fn indices(
        &self,
        layout: &ImageLayout,
        level: u32,
        position: [f64; 3],
        shift: f64,
    ) -> [i64; 3] {
        let extent = layout.level_extent(level);
        std::array::from_fn(|axis| {
            let index = (position[axis] * f64::from(extent[axis]) - shift).floor() as i32;
            i64::from(index) + i64::from(self.word(Role::Offset, axis) as i32)
        })
    }

    /// A texel beyond the edge of a cube's face lies on the next face.
    fn across_seam(
        &self,
        layout: &ImageLayout,
        face: usize,
        indices: [i64; 3],
    ) -> (usize, [i64; 3]) {
        if self.ty.dim != Dim::Cube {
            return (face, indices);
        }
        let size = f64::from(layout.level_extent(0)[0]);
        let centre = |index: i64| (2.0 * index as f64 + 1.0) / size - 1.0;
        let mut direction = [0.0; 3];
        for ((axis, sign), value) in
            FACES[face].into_iter().zip([centre(indices[0]), centre(indices[1]), 1.0])
        {
            direction[axis] = value * sign;
        }
        let (face, position) = project(direction);
        (face, self.indices(layout, 0, position, 0.0))
    }

    /// Wraps, reads and compares one texel.
    fn fetch(
        &self,
        layout: &ImageLayout,
        bytes: &[u8],
        level: u32,
        face: usize,
        indices: [i64; 3],
    ) -> Option<[u32; 4]> {
        let (wrap, faces) = match self.ty.dim {
            Dim::Cube => (Wrap::ClampToEdge, 6),
            _ => (self.sampler.wrap, 1),
        };
        let extent = layout.level_extent(level);
        let position = std::array::from_fn(|axis| wrap.apply(indices[axis], extent[axis]));
        let layer = self.float(Role::Coordinate, self.ty.axes() as usize).round_ties_even() as u32;
        let layer = layer.min((layout.layers / faces).saturating_sub(1)) * faces + face as u32;
        let channels = layout.read(bytes, Texel { position, layer, level, sample: 0 })?;
        let Some(&reference) = self.words(Role::Dref).first() else { return Some(channels) };
        let (reference, depth) = (f32::from_bits(reference), f32::from_bits(channels[0]));
        let passes = match self.sampler.compare? {
            Compare::Less => reference < depth,
            Compare::LessOrEqual => reference <= depth,
            Compare::Greater => reference > depth,
            Compare::GreaterOrEqual => reference >= depth,
        };
        Some([f32::from(u8::from(passes)).to_bits(); 4])
    }
}
