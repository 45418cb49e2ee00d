//! The faults that are put into finished assembly, where only running the code can show them.

use super::TRIPLE;
use crate::backend::Result;
use crate::backend::llvm::{Llvm, MachineKey, Unit};
use crate::{Fault, Generation, Gpu};
use inkwell::targets::FileType;

/// The addresses of PGM_RSRC1 and TMPRING_SIZE for compute, as `.AMDGPU.config` lists them.
const RSRC1: &str = ".long\t47176";
const SCRATCH_SIZE: &str = ".long\t47200";

/// The assembly with the active fault in it.
pub(super) fn sabotage(assembly: &str) -> String {
    let (mut before, mut result) = ("", String::new());
    for line in assembly.lines() {
        result += &changed(line.trim(), before).unwrap_or_else(|| line.to_owned());
        result.push('\n');
        before = line.trim();
    }
    result
}

fn changed(line: &str, before: &str) -> Option<String> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| line.starts_with(prefix));
    let value = || line.strip_prefix(".long\t")?.parse::<u32>().ok();
    let waits_for_loads = starts(&["s_waitcnt vmcnt", "s_wait_loadcnt "]);
    let restores_exec = starts(&["s_or_b32 exec_lo, exec_lo,", "s_or_b64 exec, exec,"]);
    let clears = starts(&["v_mov_b32_e32"]) && line.ends_with(", 0");
    if (Fault::DropWait.is_active() && waits_for_loads)
        || (Fault::DropExecRestore.is_active() && restores_exec)
        || (Fault::DropZeroing.is_active() && clears)
    {
        Some(String::new())
    } else if Fault::TooFewRegisters.is_active() && before == RSRC1 {
        value().map(|word| format!("\t.long\t{}", word - (word & 63).min(1)))
    } else if Fault::HalfTheScratch.is_active() && before == SCRATCH_SIZE {
        value().map(|word| format!("\t.long\t{}", (word >> 12).div_ceil(2) << 12))
    } else if Fault::ShiftLosesSign.is_active() {
        line.strip_prefix("v_ashrrev_i32").map(|rest| format!("\tv_lshrrev_b32{rest}"))
    } else {
        None
    }
}

/// An ELF object from assembly, for either size of wave. `true16` allows `v0.l` on gfx11.
#[doc(hidden)]
pub fn assemble(llvm: &Llvm, gpu: Gpu, true16: bool, assembly: &str) -> Result<Vec<u8>> {
    let features = match gpu.generation() {
        generation if generation < Generation::Gfx10 => "",
        _ if true16 => "+wavefrontsize32,+wavefrontsize64,+real-true16",
        _ => "+wavefrontsize32,+wavefrontsize64,-real-true16",
    };
    let key = MachineKey { triple: TRIPLE, cpu: gpu.name(), features, optimise: false };
    let unit = Unit::new(llvm, key);
    unit.module.set_inline_assembly(assembly);
    Ok(unit.generate(FileType::Object)?.as_slice().to_vec())
}
