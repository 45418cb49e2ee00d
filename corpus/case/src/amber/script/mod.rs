//! AmberScript.

mod draw;
mod expect;
mod pipeline;
mod run;
mod units;

use super::data_type::check_size;
use super::resources::{Buffer, Structs, read_file, read_sampler, read_struct};
use super::tokens::Tokens;
use super::{Result, Source, invalid};
use crate::{Case, Descriptor, Sampler, Stage, SubgroupControl};
use std::collections::BTreeMap;
use std::path::Path;

/// What a BIND puts in one descriptor.
#[derive(Clone, PartialEq)]
struct Binding<'t> {
    /// `None` for a sampler alone.
    buffer: Option<&'t str>,
    kind: &'t str,
    sampler: Option<Sampler>,
}

/// What a PIPELINE says.
#[derive(Clone, Default)]
struct Declared<'t> {
    shader: Option<&'t str>,
    entry: Option<&'t str>,
    specialisation: BTreeMap<u32, u64>,
    push_constants: Option<&'t str>,
    bindings: BTreeMap<Descriptor, Binding<'t>>,
    subgroups: SubgroupControl,
    /// With this, `shader` is the fragment shader.
    graphics: Option<draw::Graphics<'t>>,
}

struct Script<'t> {
    tokens: Tokens<'t>,
    folder: &'t Path,
    has_3d_images: bool,
    has_spirv_1_4: bool,
    shaders: BTreeMap<&'t str, Source>,
    structs: Structs<'t>,
    buffers: BTreeMap<&'t str, Buffer>,
    samplers: BTreeMap<&'t str, Sampler>,
    pipelines: BTreeMap<&'t str, Declared<'t>>,
    /// By the name of a colour buffer that has been cleared or drawn to.
    framebuffers: BTreeMap<&'t str, draw::Framebuffer>,
    /// The buffer that each target of a COPY stands for.
    copies: BTreeMap<&'t str, &'t str>,
    /// The push constants and bindings of the runs so far, at their places in the case.
    used: Declared<'t>,
    units: Vec<units::Unit<'t>>,
    case: Case,
}

pub(super) fn read(text: &str, folder: &Path) -> Result<Case> {
    let mut script = Script {
        tokens: Tokens::new(text),
        folder,
        has_3d_images: text.contains("DIM_3D"),
        has_spirv_1_4: false,
        shaders: BTreeMap::new(),
        structs: BTreeMap::new(),
        buffers: BTreeMap::new(),
        samplers: BTreeMap::new(),
        pipelines: BTreeMap::new(),
        framebuffers: BTreeMap::new(),
        copies: BTreeMap::new(),
        used: Declared::default(),
        units: Vec::new(),
        case: Case::default(),
    };
    while let Some(command) = script.tokens.next_command() {
        script.command(command)?;
        script.tokens.end_line(command)?;
    }
    if script.units.is_empty() {
        return Err(invalid(script.tokens.line.max(1), "the script ends without a RUN"));
    }
    script.link_units()?;
    Ok(script.case)
}

/// Reads the name of something that is declared in `all`.
fn named<'t, T>(
    tokens: &mut Tokens<'t>,
    all: &BTreeMap<&'t str, T>,
    kind: &str,
) -> Result<&'t str> {
    let name = tokens.word(&format!("the name of a {kind}"))?;
    if all.contains_key(name) {
        Ok(name)
    } else {
        Err(tokens.invalid(format!("unknown {kind} {name:?}")))
    }
}

fn new_name<'t, T>(tokens: &mut Tokens<'t>, all: &BTreeMap<&'t str, T>) -> Result<&'t str> {
    let name = tokens.word("a name")?;
    if all.contains_key(name) {
        Err(tokens.invalid(format!("{name:?} is declared twice")))
    } else {
        Ok(name)
    }
}

impl<'t> Script<'t> {
    fn command(&mut self, command: &'t str) -> Result<()> {
        let tokens = &mut self.tokens;
        match command {
            "DEVICE_FEATURE" | "DEVICE_PROPERTY" | "INSTANCE_EXTENSION" | "SET" => {
                tokens.skip_line()
            }
            "DEVICE_EXTENSION" => {
                self.has_spirv_1_4 |= tokens.word("a name")? == "VK_KHR_spirv_1_4"
            }
            "SHADER" => self.shader()?,
            "STRUCT" => {
                let name = new_name(tokens, &self.structs)?;
                self.structs.insert(name, read_struct(tokens, &self.structs)?);
            }
            "BUFFER" | "IMAGE" => {
                let name = new_name(tokens, &self.buffers)?;
                self.buffers.insert(name, Buffer::read(tokens, &self.structs, self.folder)?);
                check_size(self.buffers.values().map(|buffer| buffer.bytes.len()).sum(), tokens)?;
            }
            "SAMPLER" => {
                let name = new_name(tokens, &self.samplers)?;
                self.samplers.insert(name, read_sampler(tokens, self.has_3d_images)?);
            }
            "PIPELINE" => match tokens.word("the pipeline's type")? {
                kind @ ("compute" | "graphics") => {
                    let name = new_name(tokens, &self.pipelines)?;
                    let graphics = (kind == "graphics").then(Default::default);
                    self.pipeline(name, Declared { graphics, ..Declared::default() })?;
                }
                other => return Err(tokens.unsupported(format!("PIPELINE {other}"))),
            },
            "DERIVE_PIPELINE" => {
                let name = new_name(tokens, &self.pipelines)?;
                tokens.expect("FROM")?;
                let parent = named(tokens, &self.pipelines, "pipeline")?;
                self.pipeline(name, self.pipelines[parent].clone())?;
            }
            "RUN" => self.run()?,
            "REPEAT" => self.repeat()?,
            "EXPECT" => self.expect()?,
            "COPY" => self.copy()?,
            "CLEAR" | "CLEAR_COLOR" => self.clear(command)?,
            "CLEAR_DEPTH"
            | "CLEAR_STENCIL"
            | "DEBUG"
            | "VIRTUAL_FILE"
            | "ACCELERATION_STRUCTURE" => return Err(tokens.unsupported(command)),
            _ => return Err(tokens.unexpected(command, "a script")),
        }
        Ok(())
    }

    fn shader(&mut self) -> Result<()> {
        let tokens = &mut self.tokens;
        let (stage, name) = (tokens.word("the shader's type")?, new_name(tokens, &self.shaders)?);
        let (stage, language) = match (stage, tokens.word("the shader's language")?) {
            ("compute" | "multi", language @ "SPIRV-ASM") | ("compute", language @ "GLSL") => {
                (Stage::Compute, language)
            }
            ("fragment", language @ ("SPIRV-ASM" | "GLSL")) => (Stage::Fragment, language),
            ("vertex", language @ "PASSTHROUGH") => (Stage::Vertex, language),
            (_, "SPIRV-ASM" | "GLSL") => return Err(tokens.unsupported(format!("SHADER {stage}"))),
            (_, language) => return Err(tokens.unsupported(format!("SHADER in {language}"))),
        };
        let target_env = tokens.accept("TARGET_ENV").then(|| tokens.word("an environment"));
        let target_env = target_env.transpose()?.map(str::to_owned);
        let mut source = Source {
            line: tokens.line,
            text: String::new(),
            target_env,
            is_glsl: language == "GLSL",
            stage,
        };
        if tokens.accept("FILE") {
            source.text = String::from_utf8_lossy(&read_file(tokens, self.folder)?).into_owned();
        } else if stage != Stage::Vertex {
            tokens.end_line("SHADER")?;
            loop {
                match tokens.raw_line().ok_or_else(|| invalid(source.line, "SHADER has no END"))? {
                    line if line.split('#').next().is_some_and(|code| code.trim() == "END") => {
                        break;
                    }
                    line => source.text.extend([line, "\n"]),
                }
            }
        }
        self.shaders.insert(name, source);
        Ok(())
    }
}
