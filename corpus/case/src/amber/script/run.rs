//! RUN and REPEAT, which add dispatches and their resources to the case.

use super::{Binding, Declared, Script, named};
use crate::amber::data_type::check_size;
use crate::amber::{MAX_RUNS, Result, invalid};
use crate::{Descriptor, Expectation, Expected, Pipeline, Resource};

impl<'t> Script<'t> {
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

    pub(super) fn run(&mut self) -> Result<()> {
        self.tokens.accept("TIMED_EXECUTION");
        let pipeline = &self.pipelines[named(&mut self.tokens, &self.pipelines, "pipeline")?];
        let (groups, tokens) = (self.tokens.groups()?, &self.tokens);
        if pipeline.shader.is_none() {
            return Err(tokens.invalid("the pipeline has no ATTACH"));
        }
        if !self.copies.is_empty() {
            return Err(tokens.unsupported("a RUN after a COPY"));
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
                let resources = &mut self.case.inputs.resources;
                resources.insert(descriptor, resource);
                // Each descriptor holds a copy of its buffer.
                let sizes = resources.values().filter_map(Resource::bytes).map(<[u8]>::len);
                check_size(sizes.sum(), tokens)?;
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

    pub(super) fn repeat(&mut self) -> Result<()> {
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
}
