//! Which lines of a translator's output give a wrong result.

use crate::stop::Stop;
use crate::trial::Trial;
use spvhunt_case::{Rasteriser, disassemble};
use spvhunt_reference::{predict, sources};
use spvhunt_spirv::dr::Instruction;
use spvhunt_spirv::spirv::Op;
use spvhunt_spirv::{InstructionExt, Module};
use std::collections::BTreeSet;

const MAX_LINES: usize = 12;

impl Trial<'_> {
    /// Quotes the lines of the SPIR-V in `words` that make `check` fail, as `spirv-dis` prints them.
    pub(crate) fn wrong_assembly(
        &mut self,
        words: &[u32],
        check: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Option<String> {
        let text = disassemble(words).ok()?;
        // A function has one line for each instruction, and the functions come last.
        let line_of = |module: &Module, wanted: &Instruction| {
            let code = Vec::from_iter(module.functions.iter().flat_map(|f| f.all_inst_iter()));
            let after = code.iter().rev().position(|&each| each == wanted)?;
            text.lines().count().checked_sub(after).filter(|_| module.interludes.is_empty())
        };
        self.wrong_lines("output.spvasm", &text, line_of, check)
    }

    /// The same for source text. `check` must judge SPIR-V that was compiled from it with OpLine.
    pub(crate) fn wrong_source(
        &mut self,
        name: &str,
        text: &str,
        check: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Option<String> {
        let line_of = |module: &Module, wanted: &Instruction| {
            let code = module.functions.iter().flat_map(|f| f.all_inst_iter());
            let marks =
                code.take_while(|&each| each != wanted).filter(|each| each.op() == Op::Line);
            Some(marks.last()?.literal_at(1)? as usize)
        };
        self.wrong_lines(name, text, line_of, check)
    }

    fn wrong_lines(
        &mut self,
        name: &str,
        text: &str,
        line_of: impl Fn(&Module, &Instruction) -> Option<usize>,
        check: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Option<String> {
        (self.tally.first_mismatch, self.tally.wrong_translation) = (None, None);
        check(self).err()?;
        let (case, module) = self.tally.wrong_translation.take()?;
        let (heading, instructions) = match self.tally.first_mismatch {
            Some(place) => match sources(&case, &module, place) {
                none if none.is_empty() => {
                    return Some(format!("No line of {name} writes {place}."));
                }
                found => (format!("The wrong value comes from these lines of {name}:"), found),
            },
            None => {
                let stop = predict(&case, &module, Rasteriser::Chained).err()?.to_string();
                let id = stop.rsplit_once(", at %")?.1.split(' ').next()?.parse().ok()?;
                let found = module.all_inst_iter().filter(|each| each.result_id == Some(id));
                (format!("This line of {name} has undefined behaviour:"), found.cloned().collect())
            }
        };
        let mut numbers = BTreeSet::new();
        for instruction in &instructions {
            if numbers.len() < MAX_LINES {
                numbers.extend(line_of(&module, instruction));
            }
        }
        let quote = |&number: &usize| {
            Some(format!("{number:>4} | {}", text.lines().nth(number.checked_sub(1)?)?.trim()))
        };
        let lines: Vec<_> = numbers.iter().filter_map(quote).collect();
        (!lines.is_empty()).then(|| format!("{heading}\n{}", lines.join("\n")))
    }
}
