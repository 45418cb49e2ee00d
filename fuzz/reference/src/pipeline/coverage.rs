//! Whether a primitive covers the one pixel, whose centre is the origin of clip space.

use crate::float::Interval;

/// In normalised device coordinates, where the pixel is 2 wide: twice the least sub-pixel step.
const MARGIN: f64 = 0.25;
/// A larger primitive may lose precision in clipping.
const FARTHEST: f64 = 1024.0;

/// A vertex's x and y after the perspective division, if it is well inside the depth range.
pub(super) fn project([x, y, z, w]: [Interval; 4]) -> Option<[f64; 2]> {
    let is_inside = w.lo >= 1.0 / FARTHEST && w.hi <= FARTHEST && z.lo >= 0.0 && z.hi <= w.lo;
    let divide = |along: Interval| {
        let ratio = along * w.reciprocal();
        (ratio.hi - ratio.lo < MARGIN / 16.0 && ratio.largest() <= FARTHEST).then_some(ratio.lo)
    };
    is_inside.then(|| Some([divide(x)?, divide(y)?]))?
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Coverage {
    /// With the winding that Vulkan calls clockwise, or the other.
    Inside {
        is_clockwise: bool,
    },
    Outside,
    Unsure,
}

/// `corners` go round a triangle or a quad.
pub(super) fn coverage(corners: &[[f64; 2]]) -> Coverage {
    let corner = |index: usize| corners[index % corners.len()];
    let cross = |a: [f64; 2], b: [f64; 2]| a[0] * b[1] - a[1] * b[0];
    let edge = |index| [0, 1].map(|axis| corner(index + 1)[axis] - corner(index)[axis]);
    let turns = (0..corners.len()).map(|index| cross(edge(index), edge(index + 1)));
    let is_clockwise = turns.clone().all(|turn| turn > 0.0);
    if !is_clockwise && !turns.clone().all(|turn| turn < 0.0) {
        return Coverage::Unsure;
    }
    let inwards = |index| {
        let [dx, dy] = edge(index);
        let distance = cross(corner(index), corner(index + 1)) / dx.hypot(dy);
        if is_clockwise { distance } else { -distance }
    };
    match (0..corners.len()).map(inwards).fold(f64::INFINITY, f64::min) {
        depth if depth >= MARGIN => Coverage::Inside { is_clockwise },
        depth if depth <= -MARGIN => Coverage::Outside,
        _ => Coverage::Unsure,
    }
}
