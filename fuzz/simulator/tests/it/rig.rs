//! Assembles a few instructions into a shader.

use spvhunt_compiler::backend::{Llvm, assemble};
use spvhunt_simulator::{Allocations, Chip, Object, Shader};

pub(crate) const CHIPS: [&str; 4] = ["gfx900", "gfx1030", "gfx1100", "gfx1200"];

/// `None` if the chip lacks an instruction. The shader has 512 bytes of LDS, some scratch memory,
/// 96 scalar registers and 64 vector registers, or 128 in a wave of 32.
pub(crate) fn object(chip: &str, code: &str) -> Option<Object> {
    let rsrc1 = 15 | 11 << 6 | 0xf0 << 12 | 1 << 21;
    let config = format!("47176, {rsrc1}, 47180, {}, 47200, {}, 8, 0", 1 << 15, 16 << 12);
    let text = format!(
        ".section .AMDGPU.config\n.long {config}\n.text\n.type main,@function\nmain:\n{}\ns_endpgm\n",
        code.replace(';', "\n")
    );
    let true16 = code.contains(".l") || code.contains(".h");
    let elf = assemble(&Llvm::default(), chip.parse().unwrap(), true16, &text).ok()?;
    Some(Object::parse(&elf).unwrap())
}

pub(crate) fn load(
    object: &Object,
    chip: &str,
    wave_size: u32,
    memory: &mut Allocations,
) -> Shader {
    object.load(Chip::named(chip).unwrap(), memory, |_| wave_size).remove(0)
}
