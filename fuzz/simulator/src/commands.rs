//! Follows a PM4 command stream, as the GPU's front end does, and runs its dispatches.

use crate::stop::lacks;
use crate::{Dispatch, Machine, Memory, Result, Shader, Stop, field};

/// Registers, as words from 0xB000.
const START_X: usize = 0x204;
const NUM_THREAD_X: usize = 0x207;
const PGM_LO: usize = 0x20c;
const PGM_HI: usize = 0x20d;
const RSRC1: usize = 0x212;
const RSRC2: usize = 0x213;
const TMPRING_SIZE: usize = 0x218;
const RSRC3: usize = 0x228;
const USER_DATA: usize = 0x240;

/// A NOP with no body.
const PADDING: u32 = 0xffff_1000;
const DEEPEST_CALL: usize = 8;

/// The registers of shaders, which last from one submission to the next.
pub(crate) struct FrontEnd {
    registers: Box<[u32; 0x400]>,
    pub dispatches: usize,
}

impl Default for FrontEnd {
    fn default() -> Self {
        Self { registers: Box::new([0; 0x400]), dispatches: 0 }
    }
}

fn unmapped(address: u64) -> Stop {
    Stop::Lacks(format!("the memory at {address:#x} that a command names"))
}

fn address(words: &[u32]) -> u64 {
    u64::from(words[0]) | u64::from(words[1]) << 32
}

impl FrontEnd {
    pub(crate) fn run(
        &mut self,
        machine: &mut Machine,
        memory: &mut dyn Memory,
        at: u64,
        words: u32,
        depth: usize,
    ) -> Result<()> {
        let bytes = memory.bytes(at, 4 * words as usize).ok_or_else(|| unmapped(at))?;
        let words: Vec<_> =
            bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let mut rest = &words[..];
        while let Some((&header, after)) = rest.split_first() {
            let length =
                if header == PADDING || header >> 30 == 2 { 0 } else { field(header, 16, 14) + 1 };
            let Some((body, after)) =
                after.split_at_checked(length as usize).filter(|_| header >> 30 >= 2)
            else {
                return lacks(format!("the packet header {header:#x}"));
            };
            rest = after;
            match (field(header, 8, 8), body) {
                (_, []) => {}
                // INDIRECT_BUFFER
                (0x3f, &[_, _, size]) if depth < DEEPEST_CALL => {
                    self.run(machine, memory, address(body), field(size, 0, 20), depth + 1)?;
                }
                // DISPATCH_DIRECT
                (0x15, &[x, y, z, initiator]) => {
                    self.dispatches += 1;
                    machine
                        .dispatch(memory, &self.dispatch(machine.chip, [x, y, z], initiator)?)?;
                }
                (opcode, _) => self.obey(opcode, body, memory)?,
            }
        }
        Ok(())
    }

    fn obey(&mut self, opcode: u32, body: &[u32], memory: &mut dyn Memory) -> Result<()> {
        let mut write = |at: u64, bytes: &[u8]| {
            memory
                .bytes(at, bytes.len())
                .map(|cell| cell.copy_from_slice(bytes))
                .ok_or_else(|| unmapped(at))
        };
        match (opcode, body) {
            // SET_SH_REG, SET_SH_REG_INDEX
            (0x76 | 0x9b, [first, values @ ..]) => {
                (first & 0xffff..).zip(values).for_each(|(at, &value)| self.set(at, value))
            }
            // SET_SH_REG_PAIRS
            (0xba, _) => body.as_chunks().0.iter().for_each(|&[at, value]| self.set(at, value)),
            // SET_SH_REG_PAIRS_PACKED, and its short form
            (0xbb | 0xbd, [_, triples @ ..]) => {
                for &[places, first, second] in triples.as_chunks().0 {
                    self.set(places & 0xffff, first);
                    self.set(places >> 16, second);
                }
            }
            // WRITE_DATA, to a register that is no shader's or to memory
            (0x37, [control, ..]) if field(*control, 8, 4) == 0 => {}
            (0x37, [_, _, _, values @ ..]) => {
                write(
                    address(&body[1..]),
                    &Vec::from_iter(values.iter().flat_map(|v| v.to_le_bytes())),
                )?;
            }
            // DMA_DATA. With no destination it is a prefetch.
            (0x50, &[control, .., command])
                if field(control, 20, 2) == 2 || field(command, 0, 26) == 0 => {}
            (0x50, &[control, value, _, _, _, command]) => {
                let (from, to, length) =
                    (address(&body[1..]), address(&body[3..]), field(command, 0, 26) as usize);
                let bytes = match field(control, 29, 2) {
                    2 => value.to_le_bytes().into_iter().cycle().take(length).collect(),
                    _ => memory.bytes(from, length).ok_or_else(|| unmapped(from))?.to_vec(),
                };
                memory.bytes(to, length).ok_or_else(|| unmapped(to))?.copy_from_slice(&bytes);
            }
            // NOP, CLEAR_STATE, CONTEXT_CONTROL, waits, events and caches, and the state of draws
            (
                0x10 | 0x12 | 0x28 | 0x3c | 0x42 | 0x46 | 0x49 | 0x58 | 0x68 | 0x69 | 0x79 | 0x7a
                | 0xb8 | 0xb9 | 0xbe,
                _,
            ) => {}
            _ => return lacks(format!("the packet {opcode:#x}")),
        }
        Ok(())
    }

    fn set(&mut self, at: u32, value: u32) {
        if let Some(register) = self.registers.get_mut(at as usize) {
            *register = value;
        }
    }

    fn dispatch(&self, chip: crate::Chip, mut ends: [u32; 3], initiator: u32) -> Result<Dispatch> {
        let (registers, asks) = (&self.registers, |bit| field(initiator, bit, 1) == 1);
        let (has_partial_groups, starts_at_zero, counts_threads, is_wave32) =
            (asks(1), asks(2), asks(5), asks(15));
        let threads = [0, 1, 2].map(|axis| registers[NUM_THREAD_X + axis]);
        let size = threads.map(|word| field(word, 0, 16));
        let mut last_size = if has_partial_groups { threads.map(|word| word >> 16) } else { size };
        if counts_threads && !size.contains(&0) {
            last_size = [0, 1, 2].map(|axis| ends[axis].wrapping_sub(1) % size[axis] + 1);
            ends = [0, 1, 2].map(|axis| ends[axis].div_ceil(size[axis]));
        }
        let rsrc2 = registers[RSRC2];
        let shader = Shader {
            name: String::new(),
            address: u64::from(registers[PGM_LO]) << 8 | u64::from(registers[PGM_HI] & 0xff) << 40,
            wave_size: if is_wave32 { 32 } else { 64 },
            rsrc1: registers[RSRC1],
            inputs: 0,
            lds_bytes: field(rsrc2, 15, 9) * 512,
            scratch_bytes: chip.scratch_bytes(registers[TMPRING_SIZE]) * field(rsrc2, 0, 1),
            shared_vectors: match chip.generation {
                crate::chip::Generation::Gfx10_3 => field(registers[RSRC3], 0, 4) as u16 * 8,
                _ => 0,
            },
        };
        let Some(user_data) = registers[USER_DATA..][..16].get(..field(rsrc2, 1, 5) as usize)
        else {
            return lacks("more than 16 words of user data");
        };
        Ok(Dispatch {
            shader,
            user_data: user_data.to_vec(),
            groups: [0, 1, 2]
                .map(|axis| if starts_at_zero { 0 } else { registers[START_X + axis] }..ends[axis]),
            size,
            last_size: [0, 1, 2]
                .map(|axis| if last_size[axis] == 0 { size[axis] } else { last_size[axis] }),
            system_values: field(rsrc2, 7, 4),
            local_axes: field(rsrc2, 11, 2).min(2) as usize + 1,
        })
    }
}
