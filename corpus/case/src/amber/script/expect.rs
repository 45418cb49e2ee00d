//! EXPECT, on values and on whole buffers.

use super::{Script, named};
use crate::amber::claims::{Probe, Relation, tolerances};
use crate::amber::data_type::check_size;
use crate::amber::tokens::Number;
use crate::amber::{MAX_BYTES, Result};
use crate::{Descriptor, Expectation, Expected, Resource};

/// Where a buffer goes that is spoken of before any run binds it. No shader can declare this set.
const UNBOUND_SET: u32 = u32::MAX;
/// The most scalars that a script may speak of, with its repeats written out.
const MAX_CLAIMS: usize = 1 << 20;

impl Script<'_> {
    /// After the last run, a copy is another view of its source.
    pub(super) fn copy(&mut self) -> Result<()> {
        let source = named(&mut self.tokens, &self.buffers, "buffer")?;
        self.tokens.expect("TO")?;
        let target = named(&mut self.tokens, &self.buffers, "buffer")?;
        if [source, target].iter().any(|name| self.framebuffers.contains_key(name)) {
            return Err(self.tokens.unsupported("COPY of a colour buffer"));
        } else if self.bound_at(target).is_some() {
            return Err(self.tokens.unsupported("COPY to a buffer that a run has used"));
        }
        let bytes = self.buffers[source].bytes.clone();
        self.buffers.entry(target).and_modify(|buffer| buffer.bytes = bytes);
        self.copies.insert(target, self.copies.get(source).unwrap_or(&source));
        check_size(self.buffers.values().map(|buffer| buffer.bytes.len()).sum(), &self.tokens)
    }

    /// Where the runs so far have bound a buffer.
    fn bound_at(&self, name: &str) -> Option<Descriptor> {
        let name = self.copies.get(name).copied().unwrap_or(name);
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

    pub(super) fn expect(&mut self) -> Result<()> {
        let name = named(&mut self.tokens, &self.buffers, "buffer")?;
        if self.framebuffers.contains_key(name) {
            return self.expect_pixels(name);
        }
        match self.tokens.word("IDX or EQ_BUFFER")? {
            "IDX" => self.expect_values(name)?,
            "EQ_BUFFER" => self.expect_same(name)?,
            other => return Err(self.tokens.unexpected(other, "EXPECT")),
        }
        if self.case.expectations.len() > MAX_CLAIMS {
            return Err(self.tokens.unsupported(format!("EXPECT on over {MAX_CLAIMS} values")));
        }
        Ok(())
    }

    fn expect_values(&mut self, name: &str) -> Result<()> {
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
        if self.framebuffers.contains_key(second) {
            return Err(self.tokens.unsupported("EQ_BUFFER on a colour buffer"));
        }
        let (own, other) =
            if self.bound_at(first).is_some() { (first, second) } else { (second, first) };
        let (descriptor, computed, line) =
            (self.held_at(own), self.bound_at(other), self.tokens.line);
        let (own, other) = (&self.buffers[own], &self.buffers[other].bytes);
        if own.bytes.len() != other.len() {
            return Err(self.tokens.invalid("the buffers of EQ_BUFFER differ in size"));
        }
        for (offset, scalar) in own.layout.scalars_from(0).take(MAX_CLAIMS + 1) {
            let Some(bits) = scalar.read(other, offset) else { break };
            let expected =
                computed.map_or(Expected::Value { bits, bounds: None }, Expected::SameAs);
            self.case.expectations.push(Expectation { line, descriptor, offset, scalar, expected });
        }
        Ok(())
    }
}
