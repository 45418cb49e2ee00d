//! VkScript, Amber's older dialect, in sections such as `[test]`.

use super::claims::{Probe, Relation, Tolerance, tolerances};
use super::data_type::{DataType, Layout, check_size, grow};
use super::tokens::Tokens;
use super::{MAX_BYTES, MAX_RUNS, Result, Source, invalid};
use crate::{Case, Descriptor, Pipeline, Resource, Stage};
use std::collections::BTreeMap;
use std::path::Path;

struct Script<'t> {
    tokens: Tokens<'t>,
    entry: &'t str,
    tolerances: Vec<Tolerance>,
    buffers: BTreeMap<Descriptor, Vec<u8>>,
    case: Case,
}

fn is_heading(line: &str) -> bool {
    line.trim_start().starts_with('[')
}

pub(super) fn read(text: &str, folder: &Path) -> Result<Case> {
    let (buffers, case) = (BTreeMap::new(), Case::default());
    let mut script =
        Script { tokens: Tokens::new(text), entry: "main", tolerances: Vec::new(), buffers, case };
    let (mut section, mut shader, mut has_spirv_1_4) = (String::new(), None, false);
    while let Some(word) = script.tokens.next_command() {
        let tokens = &mut script.tokens;
        if is_heading(word) {
            section =
                std::iter::successors(Some(word), |_| tokens.next()).collect::<Vec<_>>().join(" ");
            match section.as_str() {
                "[compute shader spirv]" | "[compute shader]" if shader.is_none() => {
                    shader = Some(source(tokens, section == "[compute shader]"));
                }
                "[require]" | "[test]" | "[comment]" => {}
                _ => return Err(tokens.unsupported(format!("the section {section}"))),
            }
        } else if section == "[test]" {
            script.command(word)?;
            script.tokens.end_line(word)?;
        } else {
            has_spirv_1_4 |= section == "[require]" && word == "VK_KHR_spirv_1_4";
            tokens.skip_line();
        }
    }
    let Script { tokens, buffers, mut case, .. } = script;
    let shader = shader.filter(|_| !case.pipelines.is_empty());
    let shader =
        shader.ok_or_else(|| invalid(tokens.line, "the script ends without running a shader"))?;
    case.words = shader.words(has_spirv_1_4, folder)?;
    case.inputs.resources =
        buffers.into_iter().map(|(at, bytes)| (at, Resource::Buffer(bytes))).collect();
    Ok(case)
}

/// The lines up to the next section.
fn source(tokens: &mut Tokens, is_glsl: bool) -> Source {
    let mut source = Source {
        line: tokens.line,
        text: String::new(),
        target_env: None,
        is_glsl,
        stage: Stage::Compute,
    };
    while let Some(line) = tokens.clone().raw_line().filter(|line| !is_heading(line)) {
        let is_comment = !is_glsl && line.starts_with('#');
        source.text.extend([if is_comment { "" } else { line }, "\n"]);
        tokens.raw_line();
    }
    source
}

impl Script<'_> {
    fn command(&mut self, command: &str) -> Result<()> {
        let tokens = &mut self.tokens;
        let has_run = !self.case.pipelines.is_empty();
        match command {
            "ssbo" | "uniform" if has_run => {
                return Err(tokens.unsupported(format!("{command} after a compute command")));
            }
            "ssbo" => {
                let bytes = self.buffers.entry(descriptor(tokens)?).or_default();
                match tokens.accept("subdata") {
                    true => store(tokens, bytes, false)?,
                    false => grow(bytes, tokens.count("the size", MAX_BYTES)?, tokens)?,
                }
            }
            "uniform" if tokens.accept("ubo") => {
                let bytes = self.buffers.entry(descriptor(tokens)?).or_default();
                store(tokens, bytes, true)?;
            }
            "uniform" => store(tokens, &mut self.case.inputs.push_constants, false)?,
            "compute" if tokens.accept("entrypoint") => self.entry = tokens.word("a name")?,
            "compute" if !self.case.expectations.is_empty() => {
                return Err(tokens.unsupported("compute after a probe"));
            }
            "compute" if self.case.pipelines.len() == MAX_RUNS => {
                return Err(tokens.unsupported(format!("a script of over {MAX_RUNS} runs")));
            }
            "compute" => {
                let groups = tokens.groups()?;
                self.case
                    .pipelines
                    .push(Pipeline::Compute { entry: self.entry.to_owned(), groups });
            }
            "tolerance" => self.tolerances = tolerances(tokens)?,
            "probe" if tokens.accept("ssbo") => self.probe()?,
            _ => return Err(tokens.unsupported(format!("the command {command}"))),
        }
        check_size(self.buffers.values().map(Vec::len).sum(), &self.tokens)
    }

    fn probe(&mut self) -> Result<()> {
        let tokens = &mut self.tokens;
        let (layout, descriptor) = (layout(tokens, false)?, descriptor(tokens)?);
        let buffer = self.buffers.get(&descriptor);
        let buffer_size =
            buffer.ok_or_else(|| tokens.invalid(format!("{descriptor} has no buffer")))?.len();
        let (start, word) = (tokens.count("the offset", MAX_BYTES)?, tokens.word("a comparison")?);
        let relation = Relation::parse(word)
            .ok_or_else(|| tokens.invalid(format!("unknown comparison {word:?}")))?;
        let tolerances = if word == "~=" { &self.tolerances[..] } else { &[] };
        let probe = Probe { descriptor, buffer_size, layout: &layout, start, relation, tolerances };
        probe.read(tokens, &mut self.case.expectations)
    }
}

/// `SET:BINDING`, or a binding of set 0.
fn descriptor(tokens: &mut Tokens) -> Result<Descriptor> {
    let word = tokens.word("a binding")?;
    let (set, binding) = word.split_once(':').unwrap_or(("0", word));
    match (set.parse(), binding.parse()) {
        (Ok(set), Ok(binding)) => Ok(Descriptor { set, binding, element: 0 }),
        _ => Err(tokens.invalid(format!("{word:?} is not a binding"))),
    }
}

fn layout(tokens: &mut Tokens, is_std140: bool) -> Result<Layout> {
    let name = tokens.word("a type")?;
    let ty = DataType::from_vkscript(name)
        .ok_or_else(|| tokens.invalid(format!("unknown data type {name:?}")))?;
    Ok(ty.layout(is_std140))
}

fn store(tokens: &mut Tokens, bytes: &mut Vec<u8>, is_std140: bool) -> Result<()> {
    let (layout, start) = (layout(tokens, is_std140)?, tokens.count("the offset", MAX_BYTES)?);
    let values = tokens.numbers()?;
    let elements = values.len().div_ceil(layout.scalars_in_element());
    grow(bytes, start + elements * layout.stride, tokens)?;
    layout.store(bytes, start, values, tokens)
}
