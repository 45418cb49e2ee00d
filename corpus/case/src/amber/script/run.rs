//! RUN and REPEAT, which add dispatches and their resources to the case.

use super::units::{Slot, Unit};
use super::{Binding, Declared, Script, named};
use crate::amber::data_type::check_size;
use crate::amber::{MAX_RUNS, Result, invalid};
use crate::{Descriptor, Expectation, Expected, Pipeline, Resource};
use std::collections::BTreeMap;

impl Binding<'_> {
    fn is_written(&self) -> bool {
        self.kind.starts_with("storage")
    }

    /// Whether one resource of a case can stand for both, though one may only read it.
    fn holds_same(&self, other: &Self) -> bool {
        let form = |binding: &Self| binding.kind.split_once('_').map(|words| words.1.to_owned());
        (self.buffer, self.sampler, form(self)) == (other.buffer, other.sampler, form(other))
    }
}

/// The elements of each set and binding.
fn by_slot<'t>(pipeline: &Declared<'t>) -> BTreeMap<Slot, Vec<Binding<'t>>> {
    let mut slots: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (at, binding) in &pipeline.bindings {
        slots.entry((at.set, at.binding)).or_default().push(binding.clone());
    }
    slots
}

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
        let pipeline =
            self.pipelines[named(&mut self.tokens, &self.pipelines, "pipeline")?].clone();
        let rectangle = pipeline.graphics.as_ref().map(|it| self.rectangle(it)).transpose()?;
        let groups = if rectangle.is_none() { self.tokens.groups()? } else { [0; 3] };
        let tokens = &self.tokens;
        let mut buffers = pipeline.bindings.values().filter_map(|binding| binding.buffer);
        let shader = pipeline.shader.ok_or_else(|| tokens.invalid("the pipeline has no ATTACH"))?;
        if !self.copies.is_empty() {
            return Err(tokens.unsupported("a RUN after a COPY"));
        } else if buffers.any(|name| self.framebuffers.contains_key(name)) {
            return Err(tokens.unsupported("a RUN that reads a colour buffer"));
        } else if rectangle.is_none() && self.draw_count() > 0 {
            return Err(tokens.unsupported("a dispatch after a draw"));
        } else if self.case.pipelines.len() >= MAX_RUNS {
            return Err(tokens.unsupported(format!("a script of over {MAX_RUNS} runs")));
        }
        if let Some(name) = pipeline.push_constants {
            if *self.used.push_constants.get_or_insert(name) != name {
                return Err(tokens.unsupported("a RUN with other push constants"));
            }
            self.case.inputs.push_constants = self.buffers[name].bytes.clone();
        }
        let moves = self.place_bindings(&pipeline)?;
        let (name, specialisation) =
            (pipeline.entry.unwrap_or("main"), pipeline.specialisation.clone());
        let fragment = rectangle.map(|_| name);
        let unit = Unit { shader, fragment, specialisation, moves, subgroups: pipeline.subgroups };
        let entry = self.entry_of(unit, name)?;
        if let Some(rectangle) = rectangle {
            return self.draw(&pipeline, entry, rectangle);
        }
        self.case.pipelines.push(Pipeline::Compute { entry, groups });
        Ok(())
    }

    /// Puts what a pipeline binds where an earlier run had it, or else where there is room. Gives
    /// the bindings that are then not at their own place.
    fn place_bindings(&mut self, pipeline: &Declared<'t>) -> Result<BTreeMap<Slot, Slot>> {
        let (own, earlier) = (by_slot(pipeline), by_slot(&self.used));
        let mut places: BTreeMap<Slot, Slot> = BTreeMap::new();
        for (&slot, elements) in &own {
            let is_free = |place: &Slot| places.values().all(|taken| taken != place);
            let is_same = |place: &Slot| {
                earlier.get(place).is_some_and(|held| {
                    held.len() == elements.len()
                        && held.iter().zip(elements).all(|(a, b)| a.holds_same(b))
                })
            };
            let spare = (0..).map(|binding| (slot.0, binding)).filter(|at| !own.contains_key(at));
            let known = [slot].into_iter().chain(earlier.keys().copied()).filter(is_same);
            let new = [slot].into_iter().chain(spare).filter(|at| !earlier.contains_key(at));
            let (set, binding) = known.chain(new).find(is_free).expect("the bindings are few");
            places.insert(slot, (set, binding));
            for (element, held) in (0..).zip(elements) {
                self.hold(Descriptor { set, binding, element }, held)?;
            }
        }
        places.retain(|from, to| from != to);
        Ok(places)
    }

    fn hold(&mut self, descriptor: Descriptor, binding: &Binding<'t>) -> Result<()> {
        let is_twin = |(&at, other): (&Descriptor, &Binding)| {
            at != descriptor
                && other.buffer == binding.buffer
                && (binding.is_written() || other.is_written())
        };
        let is_claimed = |claim: &Expectation| {
            claim.descriptor == descriptor || claim.expected == Expected::SameAs(descriptor)
        };
        if self.used.bindings.iter().any(is_twin) {
            return Err(self.tokens.unsupported("a RUN that binds a writable buffer twice"));
        } else if binding.is_written() && self.case.expectations.iter().any(is_claimed) {
            return Err(self.tokens.unsupported("a RUN that may change a buffer after its EXPECT"));
        }
        let earlier = self.used.bindings.get(&descriptor).map(Binding::is_written);
        if earlier != Some(true) {
            self.used.bindings.insert(descriptor, binding.clone());
        }
        if earlier.is_none() {
            let resource = self.resource(binding)?;
            let resources = &mut self.case.inputs.resources;
            resources.insert(descriptor, resource);
            // Each descriptor holds a copy of its buffer.
            let sizes = resources.values().filter_map(Resource::bytes).map(<[u8]>::len);
            check_size(sizes.sum(), &self.tokens)?;
        }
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
                    command @ ("RUN" | "EXPECT" | "CLEAR" | "CLEAR_COLOR") => {
                        self.command(command)?
                    }
                    other => return Err(self.tokens.unexpected(other, "REPEAT")),
                }
            }
        }
        Ok(())
    }
}
