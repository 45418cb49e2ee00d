//! AmberScript. A case has one module and one set of bindings, so all runs must agree on them.

use super::claims::{Probe, Relation, tolerances};
use super::data_type::{DataType, encode};
use super::resources::{Buffer, Structs, read_file, read_sampler, read_struct};
use super::tokens::{Number, Tokens};
use super::{MAX_BYTES, MAX_RUNS, Result, Source, invalid};
use crate::{Case, Descriptor, Expectation, Expected, Pipeline, Resource, Sampler};
use std::collections::BTreeMap;
use std::path::Path;

/// Where a buffer goes that is spoken of before any run binds it. No shader can declare this set.
const UNBOUND_SET: u32 = u32::MAX;

#[derive(Clone, PartialEq)]
struct Binding<'t> {
    /// `None` for a sampler alone.
    buffer: Option<&'t str>,
    kind: &'t str,
    sampler: Option<Sampler>,
}

#[derive(Clone, Default)]
struct Declared<'t> {
    shader: Option<&'t str>,
    entry: Option<&'t str>,
    specialisation: BTreeMap<u32, u64>,
    push_constants: Option<&'t str>,
    bindings: BTreeMap<Descriptor, Binding<'t>>,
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
    /// What the runs so far have used.
    used: Declared<'t>,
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
        used: Declared::default(),
        case: Case::default(),
    };
    while let Some(command) = script.tokens.next_command() {
        script.command(command)?;
        script.tokens.end_line(command)?;
    }
    let Some(shader) = script.used.shader else {
        return Err(invalid(script.tokens.line.max(1), "the script ends without a RUN"));
    };
    Ok(Case { words: script.shaders[shader].assemble(script.has_spirv_1_4)?, ..script.case })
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
                if self.buffers.values().map(|buffer| buffer.bytes.len()).sum::<usize>() > MAX_BYTES
                {
                    return Err(tokens.invalid(format!(
                        "the buffers are over the limit of {} MiB",
                        MAX_BYTES >> 20
                    )));
                }
            }
            "SAMPLER" => {
                let name = new_name(tokens, &self.samplers)?;
                self.samplers.insert(name, read_sampler(tokens, self.has_3d_images)?);
            }
            "PIPELINE" => match tokens.word("the pipeline's type")? {
                "compute" => {
                    let name = new_name(tokens, &self.pipelines)?;
                    self.pipeline(name, Declared::default())?;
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
            "CLEAR"
            | "CLEAR_COLOR"
            | "CLEAR_DEPTH"
            | "CLEAR_STENCIL"
            | "COPY"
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
        match (stage, tokens.word("the shader's language")?) {
            ("compute" | "multi", "SPIRV-ASM") => {}
            (_, "SPIRV-ASM") => return Err(tokens.unsupported(format!("SHADER {stage}"))),
            (_, language) => return Err(tokens.unsupported(format!("SHADER in {language}"))),
        }
        let target_env = tokens.accept("TARGET_ENV").then(|| tokens.word("an environment"));
        let target_env = target_env.transpose()?.map(str::to_owned);
        let mut source = Source { line: tokens.line, text: String::new(), target_env };
        if tokens.accept("FILE") {
            source.text = String::from_utf8_lossy(&read_file(tokens, self.folder)?).into_owned();
        } else {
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

    fn pipeline(&mut self, name: &'t str, mut pipeline: Declared<'t>) -> Result<()> {
        let line = self.tokens.line;
        loop {
            self.tokens.end_line("PIPELINE")?;
            match self.tokens.next_command().ok_or_else(|| invalid(line, "PIPELINE has no END"))? {
                "END" => break,
                "ATTACH" => self.attach(&mut pipeline)?,
                "BIND" => self.bind(&mut pipeline)?,
                other => return Err(self.tokens.unexpected(other, "PIPELINE")),
            }
        }
        self.pipelines.insert(name, pipeline);
        Ok(())
    }

    fn attach(&mut self, pipeline: &mut Declared<'t>) -> Result<()> {
        let tokens = &mut self.tokens;
        pipeline.shader = Some(named(tokens, &self.shaders, "shader")?);
        if tokens.accept("TYPE") {
            tokens.expect("compute")?;
        }
        if tokens.accept("ENTRY_POINT") {
            pipeline.entry = Some(tokens.word("the entry point's name")?);
        }
        while tokens.accept("SPECIALIZE") {
            let id = tokens.index("a SpecId")?;
            tokens.expect("AS")?;
            let Some(DataType::Numbers { scalar, rows: 1, .. }) =
                DataType::from_amber_script(tokens.word("a type")?)
            else {
                return Err(tokens.invalid("SPECIALIZE takes a scalar type"));
            };
            pipeline.specialisation.insert(id, encode(scalar, tokens.number("a value")?, tokens)?);
        }
        Ok(())
    }

    fn bind(&mut self, pipeline: &mut Declared<'t>) -> Result<()> {
        let tokens = &mut self.tokens;
        let (what, mut bindings) = (tokens.word("BUFFER or SAMPLER")?, Vec::new());
        while bindings.is_empty() || !matches!(tokens.peek(), Some("AS" | "DESCRIPTOR_SET") | None)
        {
            let (buffer, sampler) = match what {
                "BUFFER" | "BUFFER_ARRAY" => (Some(named(tokens, &self.buffers, "buffer")?), None),
                "SAMPLER" | "SAMPLER_ARRAY" => {
                    (None, Some(self.samplers[named(tokens, &self.samplers, "sampler")?]))
                }
                _ => return Err(tokens.unsupported(format!("BIND {what}"))),
            };
            bindings.push(Binding { buffer, kind: "sampler", sampler });
        }
        if what.starts_with("BUFFER") {
            tokens.expect("AS")?;
            let (kind, mut sampler) = (tokens.word("the binding's type")?, None);
            match kind {
                "push_constant" => {
                    pipeline.push_constants = bindings[0].buffer;
                    return Ok(());
                }
                "combined_image_sampler" => {
                    tokens.expect("SAMPLER")?;
                    sampler = Some(self.samplers[named(tokens, &self.samplers, "sampler")?]);
                }
                "uniform"
                | "storage"
                | "storage_image"
                | "sampled_image"
                | "uniform_texel_buffer"
                | "storage_texel_buffer" => {}
                _ => return Err(tokens.unsupported(format!("BIND AS {kind}"))),
            }
            bindings
                .iter_mut()
                .for_each(|binding| (binding.kind, binding.sampler) = (kind, sampler));
        }
        tokens.expect("DESCRIPTOR_SET")?;
        let set = tokens.index("DESCRIPTOR_SET")?;
        tokens.expect("BINDING")?;
        let binding = tokens.index("BINDING")?;
        pipeline
            .bindings
            .extend((0..).map(|element| Descriptor { set, binding, element }).zip(bindings));
        Ok(())
    }

    fn resource(&self, binding: &Binding) -> Result<Resource> {
        let Some(name) = binding.buffer else {
            return Ok(Resource::Sampler(binding.sampler.unwrap_or_default()));
        };
        if matches!(binding.kind, "uniform" | "storage") {
            return Ok(Resource::Buffer(self.buffers[name].bytes.clone()));
        }
        let image = self.buffers[name].image(binding.kind.ends_with("texel_buffer"));
        let image = image.ok_or_else(|| {
            self.tokens.unsupported(format!("the type or size of the image {name:?}"))
        })?;
        Ok(match binding.sampler {
            Some(sampler) => Resource::CombinedSampler(image, sampler),
            None => Resource::Image(image),
        })
    }

    fn run(&mut self) -> Result<()> {
        self.tokens.accept("TIMED_EXECUTION");
        let pipeline = &self.pipelines[named(&mut self.tokens, &self.pipelines, "pipeline")?];
        let (groups, tokens) = (self.tokens.groups()?, &self.tokens);
        if pipeline.shader.is_none() {
            return Err(tokens.invalid("the pipeline has no ATTACH"));
        }
        let settings =
            |of: &Declared<'t>| (of.shader, of.push_constants, of.specialisation.clone());
        if self.used.shader.is_some() && settings(&self.used) != settings(pipeline) {
            return Err(
                tokens.unsupported("a RUN with another shader, specialisation or push constants")
            );
        }
        (self.used.shader, self.used.push_constants, self.used.specialisation) = settings(pipeline);
        self.case.inputs.specialisation = pipeline.specialisation.clone();
        self.case.inputs.push_constants = pipeline
            .push_constants
            .map(|name| self.buffers[name].bytes.clone())
            .unwrap_or_default();
        for (&descriptor, binding) in &pipeline.bindings {
            let is_written = |binding: &Binding| binding.kind.starts_with("storage");
            let conflicts = |(&at, other): (&Descriptor, &Binding)| match at == descriptor {
                true => other != binding,
                false => {
                    other.buffer == binding.buffer && (is_written(binding) || is_written(other))
                }
            };
            let is_claimed = |claim: &Expectation| {
                claim.descriptor == descriptor || claim.expected == Expected::SameAs(descriptor)
            };
            if self.used.bindings.iter().any(conflicts) {
                return Err(tokens.unsupported(format!(
                    "a RUN that binds a buffer twice or changes {descriptor}"
                )));
            } else if is_written(binding) && self.case.expectations.iter().any(is_claimed) {
                return Err(tokens.unsupported("a RUN that may change a buffer after its EXPECT"));
            } else if self.used.bindings.insert(descriptor, binding.clone()).is_none() {
                let resource = self.resource(binding)?;
                self.case.inputs.resources.insert(descriptor, resource);
            }
        }
        if self.case.pipelines.len() == MAX_RUNS {
            return Err(tokens.unsupported(format!("a script of over {MAX_RUNS} runs")));
        }
        self.case
            .pipelines
            .push(Pipeline::Compute { entry: pipeline.entry.unwrap_or("main").to_owned(), groups });
        Ok(())
    }

    fn repeat(&mut self) -> Result<()> {
        let (line, count) =
            (self.tokens.line, self.tokens.count("the number of repeats", MAX_RUNS)?);
        if count == 0 {
            return Err(invalid(line, "REPEAT needs a count above 0"));
        }
        let body = self.tokens.clone();
        for _ in 0..count {
            self.tokens = body.clone();
            loop {
                self.tokens.end_line("REPEAT")?;
                match self
                    .tokens
                    .next_command()
                    .ok_or_else(|| invalid(line, "REPEAT has no END"))?
                {
                    "END" => break,
                    command @ ("RUN" | "EXPECT") => self.command(command)?,
                    other => return Err(self.tokens.unexpected(other, "REPEAT")),
                }
            }
        }
        Ok(())
    }

    /// Where the runs so far have bound a buffer.
    fn bound_at(&self, name: &str) -> Option<Descriptor> {
        self.used
            .bindings
            .iter()
            .find(|(_, binding)| binding.buffer == Some(name))
            .map(|row| *row.0)
    }

    /// Where the case holds a buffer as it is now.
    fn held_at(&mut self, name: &str) -> Descriptor {
        self.bound_at(name).unwrap_or_else(|| {
            let resources = &mut self.case.inputs.resources;
            let contents = Resource::Buffer(self.buffers[name].bytes.clone());
            let copy =
                resources.iter().find(|(at, held)| at.set == UNBOUND_SET && **held == contents);
            let spare =
                Descriptor { set: UNBOUND_SET, binding: resources.len() as u32, element: 0 };
            let descriptor = copy.map_or(spare, |copy| *copy.0);
            resources.insert(descriptor, contents);
            descriptor
        })
    }

    fn expect(&mut self) -> Result<()> {
        let name = named(&mut self.tokens, &self.buffers, "buffer")?;
        match self.tokens.word("IDX or EQ_BUFFER")? {
            "IDX" => {}
            "EQ_BUFFER" => return self.expect_same(name),
            other => return Err(self.tokens.unexpected(other, "EXPECT")),
        }
        let descriptor = self.held_at(name);
        let (tokens, buffer) = (&mut self.tokens, &self.buffers[name]);
        let start = tokens.count("IDX", MAX_BYTES)?;
        if tokens.peek().and_then(Number::parse).is_some() {
            return Err(tokens.unsupported("EXPECT on a rectangle of pixels"));
        }
        let tolerances = if tokens.accept("TOLERANCE") { tolerances(tokens)? } else { Vec::new() };
        let word = tokens.word("a comparison")?;
        let relation = Relation::parse(word)
            .ok_or_else(|| tokens.invalid(format!("unknown comparison {word:?}")))?;
        let (buffer_size, layout) = (buffer.bytes.len(), &buffer.layout);
        let probe =
            Probe { descriptor, buffer_size, layout, start, relation, tolerances: &tolerances };
        probe.read(tokens, &mut self.case.expectations)
    }

    fn expect_same(&mut self, first: &str) -> Result<()> {
        let second = named(&mut self.tokens, &self.buffers, "buffer")?;
        let (own, other) =
            if self.bound_at(first).is_some() { (first, second) } else { (second, first) };
        let (descriptor, computed, line) =
            (self.held_at(own), self.bound_at(other), self.tokens.line);
        let (own, other) = (&self.buffers[own], &self.buffers[other].bytes);
        if own.bytes.len() != other.len() {
            return Err(self.tokens.invalid("the buffers of EQ_BUFFER differ in size"));
        }
        for (offset, scalar) in own.layout.scalars_from(0) {
            let Some(bits) = scalar.read(other, offset) else { break };
            let expected =
                computed.map_or(Expected::Value { bits, bounds: None }, Expected::SameAs);
            self.case.expectations.push(Expectation { line, descriptor, offset, scalar, expected });
        }
        Ok(())
    }
}
