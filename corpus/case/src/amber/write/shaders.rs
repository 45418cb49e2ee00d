//! The modules of a script.

use super::{Result, Writer};
use crate::reflect::Type;
use crate::{Pipeline, Stage, disassemble};
use spvhunt_spirv::dr::Operand;
use spvhunt_spirv::spirv::Decoration;
use std::collections::BTreeSet;

const MODULE_FILE: &str = "module.spvasm";

fn keyword(stage: Stage) -> String {
    stage.to_string().replace('-', "_")
}

pub(super) fn name(stage: Stage) -> String {
    format!("{}_shader", keyword(stage))
}

/// Amber takes only a plain word for the name of an entry point.
pub(super) fn entry_name(name: &str) -> String {
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_graphic() && !"#,()".contains(c))
        && !name.eq_ignore_ascii_case("nan");
    if is_word { name.to_owned() } else { format!("entry_{}", hex::encode(name)) }
}

/// Amber validates for this environment too, and only Vulkan's allow relaxed block layouts.
fn target_env(words: &[u32]) -> String {
    match words.get(1).map_or(0, |version| version >> 8 & 0xff) {
        3 => "vulkan1.1".to_owned(),
        4 => "vulkan1.1spv1.4".to_owned(),
        5 => "vulkan1.2".to_owned(),
        6 => "vulkan1.3".to_owned(),
        minor => format!("spv1.{minor}"),
    }
}

/// Amber ends a shader at the letters END, wherever they stand. The assembler drops a backslash
/// in a string, and elsewhere they are part of an id's name.
fn text(words: &[u32]) -> Result<String> {
    let (mut text, mut is_quoted, mut is_escaped) = (String::new(), false, false);
    for c in disassemble(words).map_err(|error| error.to_string())?.chars() {
        if c == 'D' && text.ends_with("EN") {
            text.push(if is_quoted { '\\' } else { '_' });
        }
        is_quoted ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        text.push(c);
    }
    Ok(text + "END\n")
}

fn header(stage: Stage, name: &str, words: &[u32]) -> String {
    format!("SHADER {} {name} SPIRV-ASM TARGET_ENV {}", keyword(stage), target_env(words))
}

pub(super) fn inline(stage: Stage, name: &str, words: &[u32]) -> Result<String> {
    Ok(format!("\n{}\n{}", header(stage, name, words), text(words)?))
}

impl Writer<'_> {
    /// Declares a shader for each stage, and gives the options of ATTACH that specialise it.
    pub(super) fn declare_module(&mut self) -> Result<String> {
        let (words, options) = self.specialised();
        let entries = self.case.pipelines.iter().flat_map(Pipeline::entries);
        let stages: Vec<_> = Vec::from_iter(entries.map(|e| e.0).collect::<BTreeSet<_>>());
        if let [stage] = stages[..] {
            self.declarations.push(inline(stage, &name(stage), &words)?);
            return Ok(options);
        }
        // Amber attaches a shader only once to a pipeline, even one of type `multi`.
        self.declarations.push(format!("\nVIRTUAL_FILE {MODULE_FILE}\n{}", text(&words)?));
        for stage in stages {
            let header = header(stage, &name(stage), &words);
            self.declarations.push(format!("{header} VIRTUAL_FILE {MODULE_FILE}"));
        }
        Ok(options)
    }

    /// The module as Amber needs it. It specialises only 32-bit constants, so the others get their values as defaults.
    fn specialised(&self) -> (Vec<u32>, String) {
        let (mut module, mut options) = (self.reflection.module.clone(), BTreeSet::new());
        for name in module.entry_points.iter_mut().flat_map(|entry| entry.operands.get_mut(2)) {
            if let Operand::LiteralString(name) = name {
                *name = entry_name(name);
            }
        }
        for constant in &mut module.types_global_values {
            let spec_id = constant
                .result_id
                .and_then(|id| self.reflection.decoration_number(id, None, Decoration::SpecId));
            let given = spec_id.and_then(|id| self.case.inputs.specialisation.get_key_value(&id));
            match (given, self.reflection.type_of(constant.result_type.unwrap_or(0))) {
                (Some((id, &bits)), Type::Scalar(scalar)) if scalar.bits() == 32 => {
                    options.insert(format!(" SPECIALIZE {id} AS uint32 {}", bits as u32));
                }
                (Some((_, &bits)), Type::Scalar(scalar)) => {
                    constant.operands = scalar.constant(bits).1;
                }
                _ => {}
            }
        }
        (module.encode(), options.into_iter().collect())
    }
}
