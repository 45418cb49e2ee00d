//! Users' WGSL. Its case is the SPIR-V that naga makes of it, which every subject takes, and which
//! carries the text so that naga itself can start from that.
//!
//! The text is in OpStrings, after one with a hash of the module. Whatever edits the module so ends
//! the tie, and naga then reads the SPIR-V.

use super::errors::chain;
use super::read::{Validated, validate};
use super::write::spirv_options;
use crate::panics;
use naga::back::pipeline_constants::process_overrides;
use naga::back::{PipelineConstants, spv};
use naga::valid::Capabilities;
use spvhunt_case::{ValidatorOptions, assemble};
use spvhunt_spirv::spirv::Op;
use spvhunt_spirv::{InstructionExt, Module, instruction};
use std::collections::HashMap;
use std::path::Path;

const HEADING: &str = "WGSL source of module ";
/// An instruction has at most 65,535 words.
const CHARACTERS_IN_A_STRING: usize = 50_000;

/// Stands for valid WGSL of which naga makes no valid SPIR-V.
const PLACEHOLDER: &str = r#"OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %main = OpFunction %void None %signature
    %entry = OpLabel
    OpReturn
    OpFunctionEnd"#;

/// The WGSL that a module was made from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WgslSource {
    pub text: String,
    /// Why the module is only a placeholder.
    pub(crate) untranslated: Option<String>,
}

impl WgslSource {
    /// `None` unless the module is just as [`compile_wgsl`] gave it.
    pub fn of(module: &Module) -> Option<Self> {
        let mut strings = module.debug_string_source.iter().filter_map(|each| each.string_at(0));
        let heading = strings.next()?.strip_prefix(HEADING)?;
        let (hash, reason) = heading.split_once('\n')?;
        let source = Self {
            text: strings.collect(),
            untranslated: (!reason.is_empty()).then(|| reason.to_owned()),
        };
        (hash == fingerprint(module, &source.text)).then_some(source)
    }
}

/// It survives disassembly, which renumbers ids.
fn fingerprint(module: &Module, text: &str) -> String {
    let (mut bare, mut numbers) = (module.clone(), HashMap::new());
    bare.debug_string_source.clear();
    bare.for_each_id(|id| {
        let next = numbers.len() as u32 + 1;
        *id = *numbers.entry(*id).or_insert(next);
    });
    bare.header = None;
    let bytes = [spvhunt_spirv::words_to_bytes(&bare.encode()), text.into()].concat();
    format!("{:016x}", twox_hash::XxHash3_64::oneshot(&bytes))
}

/// The module for a WGSL file, or naga's message about a mistake in it. A panic of naga, or a
/// failure of its SPIR-V writer, is no error here: the subject `naga` meets it again and reports it.
pub fn compile_wgsl(text: &str, path: &Path) -> Result<Vec<u32>, String> {
    let translated = match panics::catch(|| read(text, path).map(|input| translate(&input))) {
        Ok(read) => read?,
        Err(panic) => Err(format!("it panics: {}", panic.message)),
    };
    let reason = translated.as_ref().err().cloned().unwrap_or_default();
    let mut module = translated.unwrap_or_else(|_| {
        let words = assemble(PLACEHOLDER).expect("the placeholder assembles");
        spvhunt_spirv::decode(&words).expect("the placeholder is well formed")
    });
    let heading = format!("{HEADING}{}\n{reason}", fingerprint(&module, text));
    let characters: Vec<_> = text.chars().collect();
    let pieces = characters.chunks(CHARACTERS_IN_A_STRING).map(String::from_iter);
    for string in [heading].into_iter().chain(pieces) {
        let id = module.fresh_id();
        let string = instruction(Op::String, None, Some(id), vec![string.into()]);
        module.debug_string_source.push(string);
    }
    Ok(module.encode())
}

fn read(text: &str, path: &Path) -> Result<Validated, String> {
    let name = path.display().to_string();
    let said = |message: String| format!("naga: {}", message.trim_end());
    let module = naga::front::wgsl::parse_str(text)
        .map_err(|error| said(error.emit_to_string_with_path(text, &name)))?;
    let info = validate(&module, Capabilities::all())
        .map_err(|error| said(error.emit_to_string_with_path(text, &name)))?;
    match module.entry_points.is_empty() {
        true => Err("no entry point: no function is @vertex, @fragment or @compute".to_owned()),
        false => Ok(Validated { module, info }),
    }
}

fn translate(Validated { module, info }: &Validated) -> Result<Module, String> {
    validate(module, spv::supported_capabilities()).map_err(|error| chain(&*error))?;
    let (module, info) = process_overrides(module, info, None, &missing_overrides(module))
        .map_err(|error| chain(&error))?;
    let write = |minor| {
        let words = spv::write_vec(&module, &info, &spirv_options((1, minor)), None);
        let words = words.map_err(|error| chain(&error))?;
        spvhunt_case::validate(&words, &ValidatorOptions::default()).map_err(|e| e.to_string())?;
        spvhunt_spirv::decode(&words).map_err(|error| error.to_string())
    };
    // Mesh shaders and ray queries need 1.4.
    write(3).or_else(|error| write(4).map_err(|_| error))
}

/// A value for each override that has no default.
pub(super) fn missing_overrides(module: &naga::Module) -> PipelineConstants {
    let missing = module.overrides.iter().filter(|(_, each)| each.init.is_none());
    let keys =
        missing.filter_map(|(_, each)| each.id.map(|id| id.to_string()).or(each.name.clone()));
    keys.map(|key| (key, 1.0)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use spvhunt_case::disassemble;

    #[test]
    fn the_text_stays_with_its_module_until_that_is_edited() {
        let text = "// \"é\\\n@fragment fn main() -> @location(0) f32 { return 2.5; }\n";
        let assembly = disassemble(&compile_wgsl(text, "a".as_ref()).unwrap()).unwrap();
        let source = |assembly: &str| {
            WgslSource::of(&spvhunt_spirv::decode(&assemble(assembly).unwrap()).unwrap())
        };
        assert_eq!(source(&assembly).unwrap().text, text);
        assert!(source(&assembly.replace("%float 2.5", "%float 3.5")).is_none());
    }
}
