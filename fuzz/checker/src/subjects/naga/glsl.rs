//! naga's GLSL writer, whose output glslang compiles for OpenGL.

use super::errors::chain;
use super::read::Validated;
use super::write::{require, uses_subgroups};
use crate::ToolCommand;
use crate::glslang::{Client, Glslang};
use crate::oracles::Changes;
use crate::stop::Stop;
use crate::subject_clock::in_subject;
use crate::trial::Trial;
use naga::back::glsl::{self, Options, PipelineOptions, Version, Writer, WriterFlags};
use naga::{AddressSpace, EntryPoint, ShaderStage};
use regex_lite::{Captures, Regex};
use spvhunt_case::Stage;
use spvhunt_case::reflect::Reflection;
use std::borrow::Cow;
use std::sync::LazyLock;

/// OpenGL has no sets, so each binding gets a number of its own.
fn flat_bindings(module: &naga::Module) -> glsl::BindingMap {
    let bindings = module.global_variables.iter().filter_map(|(_, variable)| variable.binding);
    bindings.zip(0..=u8::MAX).collect()
}

fn changes(input: &Validated) -> Changes {
    let bindings = flat_bindings(&input.module).into_iter();
    let bindings =
        bindings.map(|(original, flat)| (flat.into(), (original.group, original.binding)));
    Changes { flattened_bindings: Some(bindings.collect()), ..Changes::default() }
}

fn client(trial: &Trial) -> Client {
    if uses_subgroups(trial) { Client::OpenGlWithSubgroups } else { Client::OpenGl }
}

fn stage_of(entry: &EntryPoint) -> Stage {
    match entry.stage {
        ShaderStage::Vertex => Stage::Vertex,
        ShaderStage::Fragment => Stage::Fragment,
        _ => Stage::Compute,
    }
}

/// An error is the writer's way of saying that GLSL cannot express the shader.
fn write(input: &Validated, entry: &EntryPoint, trial: &mut Trial) -> Result<String, Stop> {
    trial.step("glsl-out");
    let options = Options {
        version: Version::Desktop(460),
        writer_flags: WriterFlags::DRAW_PARAMETERS,
        binding_map: flat_bindings(&input.module),
        ..Options::default()
    };
    let entry_point = entry.name.clone();
    let pipeline = PipelineOptions { shader_stage: entry.stage, entry_point, multiview: None };
    let mut text = String::new();
    let Validated { module, info } = input;
    let write =
        || Writer::new(&mut text, module, info, &options, &pipeline, Default::default())?.write();
    in_subject(write).map_err(|error| Stop::Unsupported(chain(&error)))?;
    Ok(text)
}

/// glslang folds constants as doubles, and does not first round a literal to its type. So it gets
/// all the digits of the float that naga meant.
fn with_exact_floats(text: &str) -> Cow<'_, str> {
    static FLOAT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\b\d+(?:\.\d+(?:e-?\d+)?|e-?\d+)\b").expect("the pattern is constant")
    });
    FLOAT.replace_all(text, |literal: &Captures| {
        format!("{:?}", f64::from(literal[0].parse::<f32>().expect("the pattern is a float's")))
    })
}

pub(super) fn write_all(input: &Validated, trial: &mut Trial) -> Result<(), Stop> {
    require(input, glsl::supported_capabilities())?;
    input.module.entry_points.iter().try_for_each(|entry| write(input, entry, trial).map(drop))
}

pub(super) fn check_all(
    input: &Validated,
    glslang: &Glslang,
    trial: &mut Trial,
) -> Result<(), Stop> {
    require(input, glsl::supported_capabilities())?;
    let changes = changes(input);
    for (index, entry) in input.module.entry_points.iter().enumerate() {
        let text = write(input, entry, trial)?;
        let words =
            glslang.compile(trial, &with_exact_floats(&text), stage_of(entry), client(trial))?;
        // OpenGL's samplers and plain uniforms have no counterpart among the case's inputs.
        let uses = input.info.get_entry_point(index);
        let stays_vulkan = input.module.global_variables.iter().all(|(handle, variable)| {
            uses[handle].is_empty()
                || !matches!(variable.space, AddressSpace::Handle | AddressSpace::Immediate)
        });
        if stays_vulkan {
            trial.check_entry_translation(&words, (stage_of(entry), &entry.name), &changes)?;
        }
    }
    Ok(())
}

/// The file name and GLSL of the first entry point, which in a reduced case is the only one.
pub(super) fn first_source(input: &Validated, trial: &mut Trial) -> Option<(String, String)> {
    let entry = input.module.entry_points.first()?;
    Some((file_name(stage_of(entry)), write(input, entry, trial).ok()?))
}

/// `written` is from [`first_source`].
pub(super) fn wrong_lines(
    input: &Validated,
    written: (&str, &str),
    trial: &mut Trial,
) -> Option<String> {
    let (entry, client) = (input.module.entry_points.first()?, client(trial));
    Glslang::wrong_lines(trial, written, (stage_of(entry), &entry.name), client, &changes(input))
}

fn file_name(stage: Stage) -> String {
    format!("output.{}", Glslang::extension(stage))
}

/// `naga` makes the command that translates one file to another.
pub(super) fn commands(
    trial: &Trial,
    naga: impl Fn(&str, &str) -> ToolCommand,
) -> Vec<ToolCommand> {
    let entries = Reflection::new(trial.module, &trial.case.inputs.specialisation).entry_points();
    let commands = entries.iter().flat_map(|entry| {
        let file = file_name(entry.stage);
        let mut write = naga("reduced.spv", &file);
        let options = ["--profile", "core460", "--entry-point", entry.name];
        write.words.splice(1..1, options.map(str::to_owned));
        [write, client(trial).command(&file)]
    });
    commands.collect()
}
