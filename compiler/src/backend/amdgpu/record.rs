//! Where each input and output lies in a vertex's record, and which of them a shader uses.

use crate::backend::emit::{Emitter, Val};
use crate::backend::{Result, unsupported, within_limit};
use crate::ir::{BuiltIn, Io, Op, Scalar, Shader, Slot, Stage};
use std::collections::{BTreeMap, BTreeSet};

/// Where values lie in a record. Four dwords make a row.
pub(super) mod dword {
    pub(crate) const POSITION: u32 = 0;
    pub(crate) const POINT_SIZE: u32 = 4;
    pub(crate) const PRIMITIVE_ID: u32 = 5;
    pub(crate) const LAYER: u32 = 6;
    pub(crate) const VIEWPORT: u32 = 7;
    pub(crate) const CLIP: u32 = 8;
    pub(crate) const CULL: u32 = 16;
    pub(crate) const OUTER_LEVELS: u32 = 24;
    pub(crate) const INNER_LEVELS: u32 = 28;
    pub(crate) const POINT_COORD: u32 = 30;
    /// In an emitted vertex: its stream, and above that whether it starts a strip.
    pub(crate) const STRIP: u32 = 24;
    /// In a fragment's outputs, where the sample mask is two dwords further on.
    pub(crate) const DEPTH: u32 = 0;
    pub(crate) const LOCATIONS: u32 = 32;
}

const MAX_LOCATIONS: u64 = 128;
/// How many rows the rasteriser interpolates.
pub(super) const MAX_PARAMETERS: u64 = 32;

pub(super) fn built_in_dword(built_in: BuiltIn, index: u32) -> Option<u32> {
    let (first, count) = match built_in {
        BuiltIn::Position => (dword::POSITION, 4),
        BuiltIn::PointSize => (dword::POINT_SIZE, 1),
        BuiltIn::PrimitiveId => (dword::PRIMITIVE_ID, 1),
        BuiltIn::Layer => (dword::LAYER, 1),
        BuiltIn::ViewportIndex => (dword::VIEWPORT, 1),
        BuiltIn::ClipDistance => (dword::CLIP, 8),
        BuiltIn::CullDistance => (dword::CULL, 8),
        BuiltIn::TessLevelOuter => (dword::OUTER_LEVELS, 4),
        BuiltIn::TessLevelInner => (dword::INNER_LEVELS, 2),
        BuiltIn::PointCoord => (dword::POINT_COORD, 2),
        BuiltIn::FragDepth => (dword::DEPTH, 1),
        BuiltIn::SampleMask => (dword::DEPTH + 2, 1),
        _ => return None,
    };
    (index < count).then(|| first + index)
}

pub(super) fn dword_of(io: Io) -> Result<u32> {
    match io.slot {
        Slot::Location { location, component } => {
            // The second source of dual-source blending goes to the next colour target.
            let row = u64::from(location) + u64::from(io.blend_index);
            within_limit(row + 1, MAX_LOCATIONS, "locations")?;
            Ok(dword::LOCATIONS + 4 * row as u32 + component)
        }
        Slot::BuiltIn { built_in, index } => match built_in_dword(built_in, index) {
            Some(dword) => Ok(dword),
            None => unsupported(format!("{built_in:?}[{index}] between stages")),
        },
    }
}

/// What the shader reads and writes, which must be known before its first instruction.
pub(super) struct Interface<'c> {
    /// A stack slot for each output dword. A tessellation control shader has none: its
    /// invocations share their outputs, so it writes straight to the ring.
    pub outputs: BTreeMap<u32, Val<'c>>,
    /// The rows that a fragment shader reads, in order. A row's position is its attribute number.
    pub attributes: Vec<u32>,
    /// A geometry shader's count of emitted vertices, and whether the next one starts a strip.
    pub geometry_state: Option<[Val<'c>; 2]>,
}

impl<'c> Interface<'c> {
    pub(super) fn new(e: &Emitter<'c, '_>, shader: &Shader) -> Result<Self> {
        let function = shader.entry();
        let (mut written, mut rows) = (BTreeSet::new(), BTreeSet::new());
        for instruction in function.values().map(|value| &function[value]) {
            match instruction.op {
                Op::StoreOutput(io) if shader.stage != Stage::TessellationControl => {
                    let scalar = function[instruction.operands[1]].ty.scalar();
                    let first = dword_of(io)?;
                    written.extend(first..first + scalar.map_or(1, |s| s.bits().div_ceil(32)));
                }
                _ if shader.stage != Stage::Fragment => {}
                Op::LoadInput(io) | Op::InterpolateInput(io, _) => {
                    rows.insert(dword_of(io)? / 4);
                }
                Op::SystemValue(built_in, index) if built_in != BuiltIn::SampleMask => {
                    rows.extend(built_in_dword(built_in, index).map(|dword| dword / 4));
                }
                _ => {}
            }
        }
        within_limit(rows.len() as u64, MAX_PARAMETERS, "fragment input locations")?;
        let slot = |scalar, bits| {
            let slot = e.allocate(e.ty(scalar), 4);
            e.store(slot, e.constant(scalar, bits));
            slot
        };
        Ok(Self {
            outputs: written.into_iter().map(|dword| (dword, slot(Scalar::F32, 0))).collect(),
            attributes: rows.into_iter().collect(),
            geometry_state: (shader.stage == Stage::Geometry)
                .then(|| [slot(Scalar::I32, 0), slot(Scalar::I32, 1)]),
        })
    }
}
