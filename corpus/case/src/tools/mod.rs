//! The linked SPIRV-Tools: assembler, disassembler and validator.

#[allow(unsafe_code)]
mod ffi;
mod unknown;

use serde::{Deserialize, Serialize};
use spvhunt_spirv::raw_instructions;
use spvhunt_spirv::spirv::{ExecutionMode, Op};

/// The release of the linked SPIRV-Tools.
pub const SPIRV_TOOLS_VERSION: &str = env!("SPIRV_TOOLS_VERSION");

/// What SPIRV-Tools said about a module or its text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct ToolError {
    /// The line of assembly, from 1.
    pub line: Option<usize>,
    /// The rule on the first line, and often the instruction after it.
    pub message: String,
}

/// spirv-val's target and layout options.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ValidatorOptions {
    /// As for `--target-env`. The default is the oldest Vulkan from 1.1 that takes the module.
    pub target_env: Option<String>,
    pub relax_block_layout: bool,
    pub uniform_buffer_standard_layout: bool,
    pub scalar_block_layout: bool,
    pub workgroup_scalar_block_layout: bool,
    pub skip_block_layout: bool,
    pub relax_logical_pointer: bool,
    pub relax_struct_store: bool,
    pub allow_localsizeid: bool,
    pub before_hlsl_legalization: bool,
}

impl ValidatorOptions {
    /// The environment in which `words` are validated.
    pub fn target_env_for(&self, words: &[u32]) -> &str {
        let minor = words.get(1).map_or(0, |version| version >> 8 & 0xff);
        self.target_env.as_deref().unwrap_or(match minor {
            _ if raw_instructions(words).any(is_local_size_id) => "vulkan1.3",
            // Not Vulkan 1.0, which refuses the relaxed layouts that DXC writes at any version.
            0..=3 => "vulkan1.1",
            4 => "vulkan1.1spv1.4",
            5 => "vulkan1.2",
            _ => "vulkan1.3",
        })
    }

    /// Fails if SPIRV-Tools does not know `target_env`.
    pub fn check(&self) -> Result<(), ToolError> {
        ffi::with_context(self.target_env_for(&[]), |_| Ok(()))
    }

    /// The arguments that make the `spirv-val` command judge `words` in the same way.
    pub fn arguments(&self, words: &[u32]) -> Vec<String> {
        let flags = ffi::flags(self).into_iter().filter(|flag| flag.on).map(|flag| flag.name);
        let target = ["--target-env", self.target_env_for(words)];
        target.into_iter().chain(flags).map(str::to_owned).collect()
    }
}

fn is_local_size_id(instruction: &[u32]) -> bool {
    instruction[0] & 0xffff == Op::ExecutionModeId as u32
        && instruction.get(2) == Some(&(ExecutionMode::LocalSizeId as u32))
}

/// Runs spirv-val.
pub fn validate(words: &[u32], options: &ValidatorOptions) -> Result<(), ToolError> {
    ffi::with_context(options.target_env_for(words), |context| context.validate(words, options))
}

/// Assembles text at the version of its `; Version:` line, else as SPIR-V 1.3.
pub fn assemble(text: &str) -> Result<Vec<u32>, ToolError> {
    let version = text.lines().find_map(|line| {
        line.trim_start().strip_prefix(';')?.trim_start().strip_prefix("Version:")
    });
    let version = version.and_then(|rest| rest.split_whitespace().next()).unwrap_or("1.3");
    assemble_as(text, &format!("spv{version}"))
}

/// Assembles text for a target environment such as `spv1.4` or `vulkan1.1`.
pub fn assemble_as(text: &str, target_env: &str) -> Result<Vec<u32>, ToolError> {
    ffi::with_context(target_env, |context| context.assemble(text))
}

/// Text that [`assemble`] turns back into the same instructions at the same version.
pub fn disassemble(words: &[u32]) -> Result<String, ToolError> {
    let text = ffi::with_context("spv1.6", |context| context.disassemble(words))?;
    let is_noise = |line: &&str| line.starts_with("; ") && !line.starts_with("; Version:");
    let header_length = text.lines().take_while(|line| line.starts_with("; ")).count();
    let mut lines = text.split_inclusive('\n');
    let header: String = lines.by_ref().take(header_length).filter(|l| !is_noise(l)).collect();
    Ok(header + &lines.collect::<String>())
}
