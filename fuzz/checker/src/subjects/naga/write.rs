//! naga's SPIR-V, WGSL, HLSL and MSL writers.

use super::errors::{chain, refusal};
use super::read::{Validated, validate};
use crate::stop::Stop;
use crate::subject_clock::in_subject;
use crate::trial::Trial;
use crate::{Kind, WgslSource};
use naga::back::{hlsl, msl, spv, wgsl};
use naga::valid::Capabilities;

pub(super) const SPIRV_STEP: &str = "spv-out";
const METAL_VERSION: (u8, u8) = (3, 1);
const SHADER_MODEL: (hlsl::ShaderModel, (u8, u8)) = (hlsl::ShaderModel::V5_1, (5, 1));

/// A writer may assume that the module stays within what it declares.
pub(super) fn require(input: &Validated, capabilities: Capabilities) -> Result<(), Stop> {
    validate(&input.module, capabilities)
        .map(drop)
        .map_err(|error| Stop::Unsupported(chain(&*error)))
}

/// Subgroups came with SPIR-V 1.3, which the writers must be asked for.
pub(super) fn uses_subgroups(trial: &Trial) -> bool {
    let capabilities = trial.module.capabilities.iter().flat_map(|each| &each.operands);
    let mut names = capabilities.map(ToString::to_string);
    names.any(|name| name.starts_with("GroupNonUniform") || name.starts_with("Subgroup"))
}

/// What makes naga's command write `file` as the functions here do.
pub(super) fn options(file: &str, trial: &Trial) -> Vec<String> {
    let (option, (major, minor), separator) = match file.rsplit('.').next() {
        Some("spv") => ("--spirv-version", spirv_version(trial), "."),
        Some("metal") => ("--metal-version", METAL_VERSION, "."),
        Some("hlsl") => ("--shader-model", SHADER_MODEL.1, ""),
        _ => return Vec::new(),
    };
    vec![option.to_owned(), format!("{major}{separator}{minor}")]
}

fn spirv_version(trial: &Trial) -> (u8, u8) {
    match WgslSource::of(trial.module) {
        Some(_) => trial.module.version(),
        None => (1, if uses_subgroups(trial) { 3 } else { 0 }),
    }
}

pub(super) fn spirv_options(lang_version: (u8, u8)) -> spv::Options<'static> {
    // The other flags change results on purpose.
    let flags = spv::WriterFlags::LABEL_VARYINGS;
    spv::Options { flags, lang_version, ..spv::Options::default() }
}

pub(super) fn spirv(input: &Validated, trial: &mut Trial) -> Result<Vec<u32>, Stop> {
    spirv_with_lines(input, None, trial)
}

/// With an OpLine for each instruction, if the WGSL that `input` was read from is given.
pub(super) fn spirv_with_lines(
    input: &Validated,
    wgsl: Option<&str>,
    trial: &mut Trial,
) -> Result<Vec<u32>, Stop> {
    trial.step(SPIRV_STEP);
    require(input, spv::supported_capabilities())?;
    let mut options = spirv_options(spirv_version(trial));
    options.flags.set(spv::WriterFlags::DEBUG, wgsl.is_some());
    let (file_name, language) = ("output.wgsl", spv::SourceLanguage::WGSL);
    options.debug_info =
        wgsl.map(|source_code| spv::DebugInfo { source_code, file_name, language });
    in_subject(|| spv::write_vec(&input.module, &input.info, &options, None))
        .map_err(|error| refusal(trial, Kind::Rejected, &error))
}

pub(super) fn wgsl(input: &Validated, trial: &mut Trial) -> Result<String, Stop> {
    trial.step("wgsl-out");
    require(input, wgsl::supported_capabilities())?;
    in_subject(|| wgsl::write_string(&input.module, &input.info, wgsl::WriterFlags::empty()))
        .map_err(|error| refusal(trial, Kind::Rejected, &error))
}

/// Nothing here reads HLSL or MSL, so only a crash is a finding.
pub(super) fn hlsl(input: &Validated, trial: &mut Trial) -> Result<(), Stop> {
    trial.step("hlsl-out");
    require(input, hlsl::supported_capabilities())?;
    let options = hlsl::Options {
        shader_model: SHADER_MODEL.0,
        // The writer requires a target for push constants.
        immediates_target: Some(hlsl::BindTarget::default()),
        ..hlsl::Options::default()
    };
    let pipeline = hlsl::PipelineOptions::default();
    let mut writer = hlsl::Writer::new(String::new(), &options, &pipeline);
    let written = in_subject(|| writer.write(&input.module, &input.info, None));
    written.map(drop).map_err(|error| Stop::Unsupported(chain(&error)))
}

pub(super) fn msl(input: &Validated, trial: &mut Trial) -> Result<(), Stop> {
    trial.step("msl-out");
    require(input, msl::supported_capabilities())?;
    let options = msl::Options { lang_version: METAL_VERSION, ..msl::Options::default() };
    let written =
        in_subject(|| msl::write_string(&input.module, &input.info, &options, &Default::default()));
    written.map(drop).map_err(|error| Stop::Unsupported(chain(&error)))
}
