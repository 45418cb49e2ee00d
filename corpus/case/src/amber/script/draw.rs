//! Graphics pipelines that draw rectangles, at a sample of their pixels (`docs/amber.md`).
//!
//! Such a draw changes nothing but its colours. So each EXPECT runs, for each of its sampled pixels,
//! the draws that have covered that pixel since the last CLEAR.

use super::{Declared, Script, named};
use crate::amber::Result;
use crate::amber::claims::tolerances;
use crate::amber::pixel_shader::{COLOURS, LOCATIONS, attributes};
use crate::{
    Bounds, Expectation, Expected, Numeric, Pipeline, Resource, ScalarType, Stage, StageEntry,
};
use std::collections::BTreeMap;

const F32: ScalarType = ScalarType::Float(32);
const MAX_SIDE: usize = 1 << 14;
/// An EXPECT gets its corners and its centre while a script has fewer draws, and then one pixel.
const AMPLE_DRAWS: usize = 24;
const MAX_DRAWS: usize = 256;
/// Amber's, for an EXPECT that gives none.
const DEFAULT_TOLERANCE: f64 = 0.002;
/// How far, in steps of an 8-bit channel, a colour may lie from the step that it is rounded to.
const ROUNDING: f64 = 0.6;

/// What only a graphics PIPELINE says.
#[derive(Clone)]
pub(super) struct Graphics<'t> {
    pub(super) has_vertex_stage: bool,
    pub(super) size: [u32; 2],
    /// By location.
    pub(super) colours: BTreeMap<u32, &'t str>,
    clear_colour: [f64; 4],
}

impl Default for Graphics<'_> {
    fn default() -> Self {
        Self {
            has_vertex_stage: false,
            size: [250; 2],
            colours: BTreeMap::new(),
            clear_colour: [0.0; 4],
        }
    }
}

/// A colour buffer since it was last cleared.
pub(super) struct Framebuffer {
    size: [u32; 2],
    /// `None` for data of the buffer's own.
    background: Option<[f64; 4]>,
    draws: Vec<Draw>,
}

struct Draw {
    entry: String,
    location: u32,
    corner: [u32; 2],
    size: [u32; 2],
}

impl<'t> Script<'t> {
    pub(super) fn pair(&mut self, what: &str) -> Result<[u32; 2]> {
        Ok([self.tokens.count(what, MAX_SIDE)? as u32, self.tokens.count(what, MAX_SIDE)? as u32])
    }

    /// CLEAR and CLEAR_COLOR.
    pub(super) fn clear(&mut self, command: &str) -> Result<()> {
        let name = named(&mut self.tokens, &self.pipelines, "pipeline")?;
        let graphics = self.pipelines.get_mut(name).and_then(|it| it.graphics.as_mut());
        let graphics = graphics.ok_or_else(|| self.tokens.unsupported(command))?;
        if command == "CLEAR_COLOR" {
            for channel in &mut graphics.clear_colour {
                *channel = self.tokens.count("a channel", 255)? as f64 / 255.0;
            }
            return Ok(());
        }
        for &buffer in graphics.colours.values() {
            let (size, background) = (graphics.size, Some(graphics.clear_colour));
            self.framebuffers.insert(buffer, Framebuffer { size, background, draws: Vec::new() });
        }
        Ok(())
    }

    /// Reads what follows `RUN NAME`, and gives the rectangle's corner and size.
    pub(super) fn rectangle(&mut self, graphics: &Graphics) -> Result<[[u32; 2]; 2]> {
        let kind = self.tokens.word("DRAW_RECT")?;
        if !matches!(kind, "DRAW_RECT" | "DRAW_GRID") {
            return Err(self.tokens.unexpected(kind, "RUN"));
        } else if !graphics.has_vertex_stage {
            return Err(self.tokens.invalid("the pipeline has no vertex shader"));
        }
        self.tokens.expect("POS")?;
        let corner = self.pair("POS")?;
        self.tokens.expect("SIZE")?;
        let size = self.pair("SIZE")?;
        if kind == "DRAW_GRID" {
            self.tokens.expect("CELLS")?;
            self.pair("CELLS")?;
        }
        Ok([corner, size])
    }

    pub(super) fn draw(
        &mut self,
        pipeline: &Declared<'t>,
        entry: String,
        [corner, size]: [[u32; 2]; 2],
    ) -> Result<()> {
        let graphics = pipeline.graphics.clone().unwrap_or_default();
        let mut images = pipeline.bindings.values().filter(|it| it.kind.contains("image"));
        if images.any(|it| it.buffer.is_some_and(|name| self.buffers[name].levels > 1)) {
            return Err(self.tokens.unsupported("a draw with mipmaps"));
        } else if self
            .used
            .bindings
            .keys()
            .any(|at| (at.set, at.binding) == (COLOURS.set, COLOURS.binding))
        {
            return Err(self.tokens.unsupported(format!("a draw beside {COLOURS}")));
        }
        // It runs even if no EXPECT speaks of it.
        let first = self.new_sample([0.0; 4]);
        self.shade(&entry, [0, 1].map(|axis| corner[axis] + size[axis] / 2), first)?;
        for (&location, &name) in &graphics.colours {
            let is_blank = self.buffers[name].bytes.iter().all(|&byte| byte == 0);
            let blank = Framebuffer {
                size: graphics.size,
                background: is_blank.then_some([0.0; 4]),
                draws: Vec::new(),
            };
            let draws = &mut self.framebuffers.entry(name).or_insert(blank).draws;
            draws.push(Draw { entry: entry.clone(), location, corner, size });
        }
        Ok(())
    }

    /// The index of a new colour in the buffer. It has room on both sides for a draw's other colours.
    fn new_sample(&mut self, background: [f64; 4]) -> u32 {
        let colours =
            self.case.inputs.resources.entry(COLOURS).or_insert(Resource::Buffer(Vec::new()));
        let Resource::Buffer(bytes) = colours else { return 0 };
        let room = vec![0; 16 * (LOCATIONS as usize - 1)];
        let colour = background.map(|channel| (channel as f32).to_le_bytes());
        let first = (bytes.len() + room.len()) / 4;
        bytes.extend([&room, colour.as_flattened(), &room].concat());
        first as u32
    }

    fn shade(&mut self, entry: &str, pixel: [u32; 2], first: u32) -> Result<()> {
        if self.draw_count() == MAX_DRAWS {
            return Err(self
                .tokens
                .unsupported(format!("a script that needs over {MAX_DRAWS} pixels")));
        }
        let stages = [Stage::Vertex, Stage::Fragment]
            .map(|stage| StageEntry { stage, entry: entry.to_owned() });
        let attributes = attributes(pixel, first);
        self.case.pipelines.push(Pipeline::Graphics {
            stages: stages.into(),
            vertices: 3,
            attributes,
        });
        Ok(())
    }

    pub(super) fn draw_count(&self) -> usize {
        self.case.pipelines.iter().filter(|it| matches!(it, Pipeline::Graphics { .. })).count()
    }

    /// Reads what follows `EXPECT NAME`, for a colour buffer.
    pub(super) fn expect_pixels(&mut self, name: &str) -> Result<()> {
        match self.tokens.word("IDX")? {
            "IDX" => {}
            whole => return Err(self.tokens.unsupported(format!("{whole} on a colour buffer"))),
        }
        let x = self.tokens.count("IDX", usize::MAX)?;
        if self.tokens.peek().is_none_or(|word| word.parse::<u32>().is_err()) {
            return Err(self.tokens.unsupported("EXPECT on the bytes of a colour buffer"));
        }
        let corner = [x.min(MAX_SIDE) as u32, self.tokens.count("IDX", MAX_SIDE)? as u32];
        let size = if self.tokens.accept("SIZE") { self.pair("SIZE")? } else { [1, 1] };
        let Framebuffer { size: whole, background, .. } = self.framebuffers[name];
        if (0..2).any(|axis| size[axis] == 0 || corner[axis] + size[axis] > whole[axis]) {
            return Err(self
                .tokens
                .invalid("the rectangle is empty, or not within the framebuffer"));
        }
        let background =
            background.ok_or_else(|| self.tokens.unsupported("a draw over a buffer's own data"))?;
        let channels = self.channels(name)?;
        if self.case.expectations.len() > MAX_DRAWS * 64 {
            return Err(self.tokens.unsupported("EXPECT on so many pixels"));
        }
        let [[left, right, x], [top, bottom, y]] =
            [0, 1].map(|axis| [0, size[axis] - 1, size[axis] / 2].map(|step| corner[axis] + step));
        let mut pixels = vec![[x, y]];
        if self.draw_count() < AMPLE_DRAWS {
            pixels.extend([[left, top], [right, top], [left, bottom], [right, bottom]]);
            pixels.sort_unstable();
            pixels.dedup();
        }
        for pixel in pixels {
            let covers =
                |it: &&Draw| (0..2).all(|at| pixel[at].wrapping_sub(it.corner[at]) < it.size[at]);
            let draws = self.framebuffers[name].draws.iter().filter(covers);
            let draws = Vec::from_iter(draws.map(|draw| (draw.entry.clone(), draw.location)));
            let first = self.new_sample(background);
            draws
                .iter()
                .try_for_each(|(entry, location)| self.shade(entry, pixel, first - 4 * location))?;
            self.case.expectations.extend((first..).zip(&channels).map(|(index, expected)| {
                Expectation {
                    line: self.tokens.line,
                    descriptor: COLOURS,
                    offset: 4 * index as usize,
                    scalar: F32,
                    expected: expected.clone(),
                }
            }));
        }
        Ok(())
    }

    /// Reads from EQ_RGB or EQ_RGBA on, as the floats that a shader may write to satisfy it.
    fn channels(&mut self, buffer: &str) -> Result<Vec<Expected>> {
        let tokens = &mut self.tokens;
        let count = match tokens.word("EQ_RGBA")? {
            "EQ_RGB" => 3,
            "EQ_RGBA" => 4,
            other => return Err(tokens.unexpected(other, "EXPECT")),
        };
        let values = (0..count).map(|_| Ok(tokens.count("a channel", 255)? as f64 / 255.0));
        let values = values.collect::<Result<Vec<_>>>()?;
        let tolerances = if tokens.accept("TOLERANCE") { tolerances(tokens)? } else { Vec::new() };
        let format = self.buffers[buffer].element.texel_format();
        let is_rounded = match format.map(|it| (it.channels, it.bits, it.numeric)) {
            Some((4, 8, Numeric::Unorm)) => true,
            Some((4, 32, Numeric::Float)) => false,
            _ => return Err(tokens.unsupported("the format of this colour buffer")),
        };
        let expected = values.into_iter().enumerate().map(|(channel, value)| {
            let tolerance = tolerances.get(channel).or(tolerances.first());
            let size = tolerance.map_or(DEFAULT_TOLERANCE, |it| it.around(value)) + 1e-6;
            let (lowest, highest) =
                (((value - size) * 255.0).ceil(), ((value + size) * 255.0).floor());
            let (low, high) = ((lowest - ROUNDING) / 255.0, (highest + ROUNDING) / 255.0);
            // The attachment clamps a colour.
            let bounds = match (lowest <= 0.0, highest >= 255.0) {
                _ if !is_rounded => Bounds::Within { low: value - size, high: value + size },
                (true, true) => Bounds::AtLeast(f64::MIN),
                (true, false) => Bounds::AtMost(high),
                (false, true) => Bounds::AtLeast(low),
                (false, false) => Bounds::Within { low, high },
            };
            Expected::Value { bits: F32.encode(value), bounds: Some(bounds) }
        });
        Ok(expected.collect())
    }
}
