//! One wave of a graphics stage: the records that it reads, its first registers, and its outputs.

use super::{Driver, Result, put, table};
use crate::chain::{Batch, Entry, Outputs};
use crate::subjects::compiler::bindings;
use half::f16;
use spvhunt_case::{Slot, Stage, Varying};
use spvhunt_compiler::backend::{Exit, Linkage, Passed};
use spvhunt_simulator::{self as simulator, Buffer, Export, Format, Launch, Memory, Numeric};
use spvhunt_spirv::spirv::BuiltIn;

const FIRST_LOCATION: usize = 32;
/// In an emitted vertex, from gfx11.
const STREAM_DWORD: usize = 24;
const MOST_VERTICES: u32 = 32;
const ROW: Format = Format::new(4, 32, Numeric::Uint);
const HALF: u32 = 0.5f32.to_bits();
const ONE: u32 = 1f32.to_bits();
/// Added to any value, even with a weight of zero, it changes nothing.
const NEGATIVE_ZERO: u32 = (-0f32).to_bits();
/// What the hardware can give a fragment: seven sets of barycentrics, the stipple, the position,
/// the face, the sample's number and the coverage.
#[rustfmt::skip]
const FRAGMENT_INPUTS: [&[u32]; 15] = [
    &[0; 2], &[0; 2], &[0; 2], &[0; 3], &[0; 2], &[0; 2], &[0; 2], &[0],
    &[HALF], &[HALF], &[0], &[ONE], &[ONE], &[0], &[1],
];

fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    bytes.get(offset..)?.first_chunk().map(|&bytes| u32::from_le_bytes(bytes))
}

impl Driver<'_> {
    pub(super) fn run_stage(&mut self, entry: Entry, batch: &Batch) -> Result<Outputs> {
        let ((linkage, shader), stage, chip) = (self.shader(entry)?, entry.0, self.machine.chip());
        if batch.invocations.max(batch.input_vertices) > MOST_VERTICES {
            return Err(simulator::Stop::Lacks(format!(
                "patches of over {MOST_VERTICES} vertices"
            )));
        }
        let passed = linkage.inputs.iter().chain(linkage.outputs.iter().map(|output| &output.0));
        let dwords =
            passed.fold(FIRST_LOCATION, |most, passed| most.max(passed.dword as usize + 2));
        let stride = 4 * dwords.next_multiple_of(4);
        let records = input_records(linkage, batch, stride);
        let system = |invocation, built_in, index| {
            batch.input(invocation, None, Slot::BuiltIn { built_in, index }) as u32
        };

        let mut table = vec![0; table::SIZE];
        // A geometry shader may emit more vertices than it declares, and those are lost.
        let most_written = linkage.modes.output_vertices.unwrap_or(0).clamp(MOST_VERTICES, 1024);
        let ring_length = stride * (1 + most_written as usize);
        let rings = [
            (table::INPUT_RING, &records),
            (table::OUTPUT_RING, &vec![0; ring_length]),
            (table::FACTOR_RING, &vec![0; 24]),
        ];
        let [input_ring, output_ring, _] = rings.map(|(offset, bytes)| {
            let address = self.memory.add(bytes);
            put(&mut table, offset, &Buffer::raw(chip, address, bytes.len() as u32).descriptor());
            address
        });
        put(&mut table, table::STRIDES, &[stride as u32; 2]);
        put(&mut table, table::PATCH_VERTICES, &[system(0, BuiltIn::PatchVertices, 0)]);
        put(&mut table, table::SAMPLE_POSITIONS, &[HALF; 32]);
        let vertex = system(0, BuiltIn::VertexIndex, 0);
        for row in (FIRST_LOCATION / 4..stride / 16).filter(|_| stage == Stage::Vertex) {
            // The buffer starts early, so that this vertex's element is the row.
            let start = input_ring + 16 * row as u64 - 16 * u64::from(vertex);
            let offset = table::VERTEX_BUFFERS + 16 * (row - FIRST_LOCATION / 4);
            put(&mut table, offset, &Buffer::of_texels(chip, start, vertex + 1, ROW)?.descriptor());
        }

        let mut launch = Launch::default();
        launch.scalars = self.user_data(linkage, &table)?;
        launch.scalars.extend(matches!(stage, Stage::Geometry | Stage::Fragment).then_some(0));
        launch.lanes = (1 << batch.invocations) - 1;
        let (id, record) =
            (|lane| system(lane, BuiltIn::InvocationId, 0), |n: u32| (n + 1) * stride as u32);
        let coordinate = |axis| system(0, BuiltIn::TessCoord, axis);
        launch.vectors = match stage {
            Stage::TessellationControl => {
                (0..batch.invocations).map(|n| vec![0, id(n), record(0), 0, 0]).collect()
            }
            Stage::TessellationEvaluation => vec![vec![coordinate(0), coordinate(1), 0, 0, 0]],
            Stage::Geometry => vec![(0..6).map(record).chain([0, id(0), 0]).collect()],
            // The three helpers are given the same inputs, so that they take the same path.
            Stage::Fragment => {
                let enabled =
                    (0..).zip(FRAGMENT_INPUTS).filter(|(bit, _)| shader.inputs >> bit & 1 == 1);
                vec![enabled.flat_map(|(_, values)| values).copied().collect(); 4]
            }
            _ => vec![vec![vertex, 0, 0]],
        };
        let value = |row: u32, channel: usize| {
            word(&records, 16 * row as usize + 4 * channel).expect("the record has each row")
        };
        let parameter = |&row: &u32| {
            [0, 1, 2, 3].map(|channel| [value(row, channel), NEGATIVE_ZERO, NEGATIVE_ZERO])
        };
        launch.parameters = linkage.attributes.iter().map(parameter).collect();

        let mut lds = records.clone();
        let exports = self.machine.launch(&mut self.memory, &shader, &launch, &mut lds)?;
        let ring = self.memory.bytes(output_ring, ring_length).expect("it was allocated above");
        Ok(Results { linkage, exports: &exports, lds: &lds, ring, stride }.outputs(stage, batch))
    }
}

/// The record of what has no vertex, then one for each vertex.
fn input_records(linkage: &Linkage, batch: &Batch, stride: usize) -> Vec<u8> {
    let mut records = vec![0; stride * (1 + batch.input_vertices as usize)];
    for passed in &linkage.inputs {
        for number in if passed.per_vertex { 1..batch.input_vertices + 1 } else { 0..1 } {
            let bits = batch.input(0, number.checked_sub(1), bindings::slot(passed.slot));
            let low = if passed.is_half {
                f16::from_bits(bits as u16).to_f32().to_bits()
            } else {
                bits as u32
            };
            let words = &[low, (bits >> 32) as u32][..passed.bits.div_ceil(32) as usize];
            put(&mut records, number as usize * stride + 4 * passed.dword as usize, words);
        }
    }
    records
}

/// All the ways by which outputs leave a wave.
struct Results<'a> {
    linkage: &'a Linkage,
    exports: &'a [Export],
    lds: &'a [u8],
    ring: &'a [u8],
    stride: usize,
}

impl Results<'_> {
    fn outputs(&self, stage: Stage, batch: &Batch) -> Outputs {
        let all = |record: usize, vertex: Option<u32>| {
            let outputs = self
                .linkage
                .outputs
                .iter()
                .filter(move |output| output.0.per_vertex == vertex.is_some());
            outputs.filter_map(move |(passed, exit)| {
                Some((
                    Varying { vertex, slot: bindings::slot(passed.slot) },
                    self.read(passed, exit, record)?,
                ))
            })
        };
        match stage {
            Stage::Geometry => self.emitted().map(|record| all(record, None).collect()).collect(),
            Stage::Fragment if self.exports.iter().all(|export| export.lane != 0) => Vec::new(),
            _ => {
                let vertices = (0..batch.invocations).flat_map(|n| all(1 + n as usize, Some(n)));
                vec![all(0, None).chain(vertices).collect()]
            }
        }
    }

    /// The records of the vertices on stream 0. Messages tell of them, or else the ring does.
    fn emitted(&self) -> impl Iterator<Item = usize> {
        let messages = self.exports.iter().filter(|export| export.target.contains("GS_OP_EMIT"));
        let in_ring = (1..=word(self.ring, 0).unwrap_or(0) as usize)
            .map_while(|record| word(self.ring, record * self.stride + 4 * STREAM_DWORD));
        let on_stream_zero = messages
            .map(|message| message.target.ends_with('0'))
            .chain(in_ring.map(|word| word & 3 == 0));
        (1..).zip(on_stream_zero).filter_map(|(record, is_wanted)| is_wanted.then_some(record))
    }

    fn read(&self, passed: &Passed, exit: &Exit, record: usize) -> Option<u64> {
        let dword = |further: u32| match exit {
            Exit::Export(target, channel) => {
                let export = self
                    .exports
                    .iter()
                    .rfind(|export| export.target == *target && export.lane == 0)?;
                *export.values.get((channel + further) as usize)?
            }
            Exit::Lds(at) => word(self.lds, 4 * (at + further) as usize),
            Exit::Ring(at) => word(self.ring, record * self.stride + 4 * (at + further) as usize),
            _ => None,
        };
        Some(match passed.bits {
            _ if passed.is_half => f16::from_f32(f32::from_bits(dword(0)?)).to_bits().into(),
            64 => u64::from(dword(0)?) | u64::from(dword(1)?) << 32,
            bits => u64::from(dword(0)?) & ((1 << bits) - 1),
        })
    }
}
