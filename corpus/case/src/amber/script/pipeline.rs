//! The body of a PIPELINE: ATTACH, BIND and SUBGROUP.

use super::{Binding, Declared, Script, named};
use crate::amber::data_type::{DataType, encode};
use crate::amber::pixel_shader::LOCATIONS;
use crate::amber::{Result, invalid};
use crate::{Descriptor, RequiredSize, Stage};

impl<'t> Script<'t> {
    pub(super) fn pipeline(&mut self, name: &'t str, mut pipeline: Declared<'t>) -> Result<()> {
        let line = self.tokens.line;
        loop {
            self.tokens.end_line("PIPELINE")?;
            match self.tokens.next_command().ok_or_else(|| invalid(line, "PIPELINE has no END"))? {
                "END" => break,
                "ATTACH" => self.attach(&mut pipeline)?,
                "BIND" => self.bind(&mut pipeline)?,
                "SUBGROUP" => self.subgroup(&mut pipeline)?,
                "FRAMEBUFFER_SIZE" if let Some(graphics) = &mut pipeline.graphics => {
                    graphics.size = self.pair("FRAMEBUFFER_SIZE")?;
                }
                other => return Err(self.tokens.unexpected(other, "PIPELINE")),
            }
        }
        self.pipelines.insert(name, pipeline);
        Ok(())
    }

    fn attach(&mut self, pipeline: &mut Declared<'t>) -> Result<()> {
        let tokens = &mut self.tokens;
        let name = named(tokens, &self.shaders, "shader")?;
        match (self.shaders[name].stage, &mut pipeline.graphics) {
            (Stage::Vertex, Some(graphics)) => {
                graphics.has_vertex_stage = true;
                tokens.skip_line();
            }
            (Stage::Fragment, Some(_)) | (Stage::Compute, None) => pipeline.shader = Some(name),
            _ if tokens.peek() == Some("TYPE") => {
                return Err(tokens.unsupported("SHADER multi in a draw"));
            }
            _ => return Err(tokens.invalid("the shader is not of a stage of this pipeline")),
        }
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

    fn subgroup(&mut self, pipeline: &mut Declared<'t>) -> Result<()> {
        let (line, tokens) = (self.tokens.line, &mut self.tokens);
        if Some(named(tokens, &self.shaders, "shader")?) != pipeline.shader {
            return Err(tokens.invalid("SUBGROUP names a shader that is not attached"));
        }
        let control = &mut pipeline.subgroups;
        loop {
            tokens.end_line("SUBGROUP")?;
            let option =
                tokens.next_command().ok_or_else(|| invalid(line, "SUBGROUP has no END"))?;
            let flag = match option {
                "END" => return Ok(()),
                "FULLY_POPULATED" => &mut control.full,
                "VARYING_SIZE" => &mut control.varying,
                "REQUIRED_SIZE" => {
                    let size = RequiredSize::parse(tokens.word("the size")?);
                    let wrong = "REQUIRED_SIZE is MIN, MAX or a power of two up to 128";
                    control.required = Some(size.ok_or_else(|| tokens.invalid(wrong))?);
                    continue;
                }
                _ => return Err(tokens.unexpected(option, "SUBGROUP")),
            };
            *flag = match tokens.word("on or off")? {
                "on" => true,
                "off" => false,
                other => return Err(tokens.invalid(format!("expected on or off, found {other:?}"))),
            };
        }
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
                "color"
                    if let (Some(graphics), Some(name)) =
                        (&mut pipeline.graphics, bindings[0].buffer) =>
                {
                    tokens.expect("LOCATION")?;
                    let location = tokens.count("LOCATION", LOCATIONS as usize - 1)?;
                    if self.buffers[name].samples > 1 {
                        return Err(tokens.unsupported("a multisampled colour buffer"));
                    }
                    graphics.colours.insert(location as u32, name);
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
}
