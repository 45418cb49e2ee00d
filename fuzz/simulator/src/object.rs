//! Loads the ELF objects that LLVM makes for the triple `amdgcn--`.

use crate::chip::Generation;
use crate::stop::lacks;
use crate::{Allocations, Chip, Result, Shader, Stop, field};
use object::{Object as _, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};

/// The registers in `.AMDGPU.config`, by their addresses. A function's first is its PGM_RSRC1.
const COMPUTE_RSRC2: u32 = 0xb84c;
const SCRATCH_SIZES: [u32; 2] = [0xb860, 0x286e8];
const PS_INPUT_ADDR: u32 = 0x286d0;
/// The count of spilled vector registers, which ends a function's list.
const LAST: u32 = 8;
const MOST_WAVES_IN_GROUP: usize = 32;

pub struct Object {
    code: Vec<u8>,
    /// Each function's name, its offset in the code and its registers.
    functions: Vec<(String, u64, Vec<[u32; 2]>)>,
    /// Where the code wants each of the first two words of the scratch descriptor.
    scratch_words: Vec<(usize, usize)>,
}

impl Object {
    pub fn parse(elf: &[u8]) -> Result<Self> {
        let unreadable = |error| Stop::Lacks(format!("a reader for this object ({error})"));
        let file = object::File::parse(elf).map_err(unreadable)?;
        let (Some(text), Some(config)) =
            (file.section_by_name(".text"), file.section_by_name(".AMDGPU.config"))
        else {
            return lacks("a loader for objects with no .AMDGPU.config");
        };
        let words = config.data().map_err(unreadable)?.as_chunks().0.iter();
        let words: Vec<_> = words.map(|&bytes| u32::from_le_bytes(bytes)).collect();
        let configs = words.as_chunks::<2>().0.split_inclusive(|pair| pair[0] == LAST);
        let mut symbols: Vec<_> = file.symbols().filter(|s| s.kind() == SymbolKind::Text).collect();
        symbols.sort_by_key(ObjectSymbol::address);
        let mut functions = Vec::new();
        for (symbol, config) in symbols.iter().zip(configs) {
            let name = symbol.name().map_err(unreadable)?.to_owned();
            functions.push((name, symbol.address(), config.to_vec()));
        }
        let code = text.data().map_err(unreadable)?.to_vec();
        let mut scratch_words = Vec::new();
        for (offset, relocation) in text.relocations() {
            let name = match relocation.target() {
                RelocationTarget::Symbol(index) => {
                    file.symbol_by_index(index).and_then(|s| s.name())
                }
                _ => Ok(""),
            };
            let word =
                ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"].iter().position(|n| Ok(*n) == name);
            match word.filter(|_| offset.saturating_add(4) <= code.len() as u64) {
                Some(word) => scratch_words.push((offset as usize, word)),
                None => return lacks("relocations other than the scratch descriptor's"),
            }
        }
        Ok(Self { code, functions, scratch_words })
    }

    /// Puts the code and its scratch memory into `memory`, and gives the functions in order.
    /// An object does not tell a function's wave size, so `wave_size` is asked, except on gfx9.
    pub fn load(
        &self,
        chip: Chip,
        memory: &mut Allocations,
        wave_size: impl Fn(&str) -> u32,
    ) -> Vec<Shader> {
        let mut shaders = Vec::new();
        for (name, offset, config) in &self.functions {
            // A register that is not listed stays zero.
            let get =
                |keys: &[u32]| config.iter().find(|p| keys.contains(&p[0])).map_or(0, |p| p[1]);
            shaders.push(Shader {
                name: name.clone(),
                address: *offset,
                wave_size: if chip.generation == Generation::Gfx9 { 64 } else { wave_size(name) },
                rsrc1: config[0][1],
                inputs: get(&[PS_INPUT_ADDR]),
                lds_bytes: field(get(&[COMPUTE_RSRC2]), 15, 9) * 512,
                scratch_bytes: chip.scratch_bytes(get(&SCRATCH_SIZES)),
                shared_vectors: 0,
            });
        }
        let mut code = self.code.clone();
        if !self.scratch_words.is_empty() {
            const SWIZZLE: u32 = 1 << 31;
            let each = shaders.iter().fold(0, |most, shader| shader.scratch_bytes.max(most));
            let scratch = memory.reserve(each as usize * MOST_WAVES_IN_GROUP);
            let words = [scratch as u32, (scratch >> 32) as u32 | SWIZZLE];
            for &(offset, word) in &self.scratch_words {
                code[offset..offset + 4].copy_from_slice(&words[word].to_le_bytes());
            }
        }
        let start = memory.add(&code);
        shaders.iter_mut().for_each(|shader| shader.address += start);
        shaders
    }
}
