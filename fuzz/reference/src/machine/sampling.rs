//! Nearest sampling and gathering (Vulkan, "Image Operations").
//!
//! A device computes coordinates with few bits, so a texel is known only when the coordinate is
//! clear of its edges.

use super::image::{Bound, Options, integer};
use super::texel::Texel;
use super::{Invocation, Machine};
use crate::Stop;
use crate::float::{FloatFormat, Interval};
use crate::operations::Argument;
use crate::value::{Known, Loss, Value};
use spvhunt_case::{AddressMode, CompareOp, ImageShape, Numeric, Resource, Sampler};
use spvhunt_spirv::InstructionExt;
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::{ImageOperands, Op};

/// Vulkan's least sub-texel and mipmap precision is four bits.
const MARGIN: f64 = 1.0 / 16.0;
/// Beyond this many texels, a coordinate's fraction may be lost.
const FARTHEST: f64 = 4096.0;
/// The offsets that every device allows.
const OFFSETS: std::ops::RangeInclusive<i64> = -8..=7;
/// From the lowest texel of a footprint to each gathered one.
const GATHER_ORDER: [[i64; 3]; 4] = [[0, 1, 0], [1, 1, 0], [1, 0, 0], [0, 0, 0]];

/// Where an instruction samples.
struct Site {
    /// Normalised; on a cube, within the face.
    coordinates: [Interval; 3],
    layer: i64,
    level: i64,
    reference: Option<Interval>,
    /// How far from an edge it must be.
    margin: f64,
}

fn float(argument: Argument, lane: usize) -> Known<Interval> {
    let width = FloatFormat::of(argument.scalar).ok_or(Loss::Unknown)?;
    Ok(argument.lane(lane).interval(width)?.flushed(width))
}

fn quotient(dividend: Interval, divisor: Interval) -> Known<Interval> {
    (divisor.smallest() > 1e-30).then_some(()).ok_or(Loss::Doubtful)?;
    let quotient = dividend * divisor.reciprocal();
    Ok(quotient.widened(quotient.largest() * 8.0 * FloatFormat::Single.epsilon()))
}

/// What `choose` makes of the floor of `x`, if that is the same all through the margin.
fn choice(x: Interval, margin: f64, choose: impl Fn(i64) -> Known<i64>) -> Known<i64> {
    let Interval { lo, hi } = x.widened(margin).map(f64::floor);
    (hi - lo <= 1.0 && x.largest() < FARTHEST).then_some(()).ok_or(Loss::Unknown)?;
    let (low, high) = (choose(lo as i64)?, choose(hi as i64)?);
    (low == high).then_some(low).ok_or(Loss::Unknown)
}

/// The nearest of `count` layers or levels.
fn nearest(x: Interval, margin: f64, count: u32) -> Known<i64> {
    let last = f64::from(count.saturating_sub(1));
    choice(x.map(|x| x.clamp(0.0, last)) + Interval::point(0.5), margin, Ok)
}

fn wrap(index: i64, size: i64, mode: AddressMode) -> i64 {
    match mode {
        AddressMode::ClampToEdge => index.clamp(0, size - 1),
        AddressMode::Repeat => index.rem_euclid(size),
        AddressMode::MirroredRepeat => {
            let folded = index.rem_euclid(2 * size);
            folded.min(2 * size - 1 - folded)
        }
    }
}

/// A direction's face, and its coordinates there.
fn cube_face([x, y, z]: [Interval; 3]) -> Known<(i64, [Interval; 3])> {
    let leads =
        |a: Interval, b: Interval, c: Interval| a.smallest() > 1.001 * b.largest().max(c.largest());
    let (face, major, s, t) = match () {
        _ if leads(x, y, z) && x.lo > 0.0 => (0, x, -z, -y),
        _ if leads(x, y, z) => (1, -x, z, -y),
        _ if leads(y, x, z) && y.lo > 0.0 => (2, y, x, z),
        _ if leads(y, x, z) => (3, -y, x, -z),
        _ if leads(z, x, y) && z.lo > 0.0 => (4, z, x, -y),
        _ if leads(z, x, y) => (5, -z, -x, -y),
        _ => return Err(Loss::Doubtful),
    };
    let half = Interval::point(0.5);
    let across = |along| quotient(along, major).map(|ratio| ratio * half + half);
    Ok((face, [across(s)?, across(t)?, half]))
}

fn compare(op: CompareOp, reference: Interval, depth: Value) -> Known<Value> {
    let depth = depth.interval(FloatFormat::Single)?;
    // Devices differ on whether they clamp either side to [0, 1].
    let [reference, depth] = [reference, depth].map(|x| x.hull(x.map(|x| x.clamp(0.0, 1.0))));
    let (small, large) = match op {
        CompareOp::Less | CompareOp::LessOrEqual => (reference, depth),
        CompareOp::Greater | CompareOp::GreaterOrEqual => (depth, reference),
    };
    let holds =
        |a: f64, b: f64| a < b || (a == b && !matches!(op, CompareOp::Less | CompareOp::Greater));
    let number = |holds: bool| FloatFormat::Single.encode(f64::from(u8::from(holds)));
    Ok(Value::either(number(holds(small.hi, large.lo)), number(holds(small.lo, large.hi))))
}

fn compares(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageDrefGather
    )
}

fn projects(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        ImageSampleProjImplicitLod
            | ImageSampleProjExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
    )
}

fn gathers(op: Op) -> bool {
    matches!(op, Op::ImageGather | Op::ImageDrefGather)
}

impl Site {
    /// The texel under the site, after it is moved by `shift` texels and `offset` whole ones.
    fn texel(&self, bound: &Bound, sampler: Sampler, shift: f64, offset: [i64; 3]) -> Known<Texel> {
        let extent = bound.image.level_extent(self.level as u32).map(i64::from);
        let mut texel = Texel { layer: self.layer, level: self.level, ..Texel::default() };
        for axis in 0..bound.dimensions() {
            let size = extent[axis];
            let scaled = self.coordinates[axis] * Interval::point(size as f64);
            texel.position[axis] = choice(scaled + Interval::point(shift), self.margin, |index| {
                match (bound.image.shape, index + offset[axis]) {
                    // Past its edge, a footprint goes on into the next face.
                    (ImageShape::Cube, index) if !(0..size).contains(&index) => Err(Loss::Unknown),
                    (_, index) => Ok(wrap(index, size, sampler.address)),
                }
            })?;
        }
        Ok(texel)
    }
}

impl Machine<'_> {
    fn site(
        &self,
        invocation: &Invocation,
        instruction: &Instruction,
        bound: &Bound,
    ) -> Known<Site> {
        let (op, image, options) = (instruction.op(), bound.image, Options::of(instruction));
        let operand = |operand| self.operand(invocation, operand);
        let vector = operand(instruction.operands.get(1));
        let is_cube = image.shape == ImageShape::Cube;
        let count = bound.dimensions() + usize::from(is_cube);
        let project = |x| if projects(op) { quotient(x, float(vector, count)?) } else { Ok(x) };
        let mut coordinates = [Interval::point(0.0); 3];
        for (lane, coordinate) in coordinates.iter_mut().enumerate().take(count) {
            *coordinate = project(float(vector, lane)?)?;
        }
        let margin = if self.guesser.is_some() { 0.0 } else { MARGIN };
        let faces = if is_cube { 6 } else { 1 };
        let mut layer = match image.arrayed {
            true => {
                nearest(float(vector, count)?, margin, image.layers / faces)? * i64::from(faces)
            }
            false => 0,
        };
        if is_cube {
            let (face, on_face) = cube_face(coordinates)?;
            (layer, coordinates) = (layer + face, on_face);
        }
        let level = match options.get(ImageOperands::LOD) {
            lod @ Some(_) => nearest(float(operand(lod), 0)?, margin, image.levels)?,
            None if image.levels == 1 || gathers(op) => 0,
            None => self.guess_level(invocation, image.levels).ok_or(Loss::Unknown)?,
        };
        let reference = || project(float(operand(instruction.operands.get(2)), 0)?);
        let reference = compares(op).then(reference).transpose()?;
        Ok(Site { coordinates, layer, level, reference, margin })
    }

    pub(super) fn sample(
        &mut self,
        invocation: &Invocation,
        instruction: &Instruction,
        bound: &Bound,
        sampler: u32,
    ) -> Result<[Value; 4], Stop> {
        let (op, options) = (instruction.op(), Options::of(instruction));
        let Some((_, &Resource::Sampler(sampler) | &Resource::CombinedSampler(_, sampler))) =
            self.memory.regions[sampler as usize].binding
        else {
            return Err(Stop::indeterminate("a sampler's descriptor holds something else"));
        };
        let component = match op {
            Op::ImageGather => self
                .operand(invocation, instruction.operands.get(2))
                .lane(0)
                .decided("a component")?,
            _ => 0,
        };
        if component > 3 {
            return Err(Stop::undefined(format_args!("component {component} is gathered")));
        }
        let is_depth = bound.image.format.numeric == Numeric::Depth;
        let site = match self.site(invocation, instruction, bound) {
            _ if compares(op) != sampler.compare.is_some() => return Ok([Value::DOUBTFUL; 4]),
            _ if compares(op) && !is_depth => return Ok([Value::DOUBTFUL; 4]),
            Ok(site) => site,
            Err(loss) => return Ok([Value::Lost(loss.min(Loss::Doubtful)); 4]),
        };
        let each_offset = options.get(ImageOperands::CONST_OFFSETS);
        let offsets = self.operand(invocation, each_offset.or(options.offset()));
        let mut results = [Value::UNDEFINED; 4];
        for corner in 0..if gathers(op) { 4 } else { 1 } {
            let locate = || {
                // With an offset of its own, each corner is the lowest texel of its footprint.
                let is_spread = gathers(op) && each_offset.is_none();
                let mut offset = if is_spread { GATHER_ORDER[corner] } else { [0; 3] };
                let first = if each_offset.is_some() { 2 * corner } else { 0 };
                for (axis, offset) in offset.iter_mut().enumerate().take(bound.dimensions()) {
                    let own = integer(offsets, first + axis).ok().filter(|o| OFFSETS.contains(o));
                    *offset += own.ok_or(Loss::Doubtful)?;
                }
                site.texel(bound, sampler, if gathers(op) { -0.5 } else { 0.0 }, offset)
            };
            let mut channels = match locate() {
                Ok(texel) => self.read_texel(invocation, bound, texel)?,
                Err(loss) => [Value::Lost(loss); 4],
            };
            if let Some((op, reference)) = sampler.compare.zip(site.reference) {
                channels[0] = compare(op, reference, channels[0]).into();
            }
            if !gathers(op) {
                return Ok(channels);
            }
            results[corner] = channels[component as usize];
        }
        Ok(results)
    }
}
