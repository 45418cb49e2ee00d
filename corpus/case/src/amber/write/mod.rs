//! A case as an AmberScript, which a driver's maintainer can run without spvhunt.

mod draw;
mod expect;
mod features;
mod resources;
mod shaders;
mod subgroups;
mod values;

use crate::reflect::{EntryPoint, Reflection};
use crate::{Case, Claim, Pipeline};
use std::collections::BTreeSet;

/// Why Amber cannot express a case.
type Result<T> = std::result::Result<T, String>;

/// A script, in the order of its parts.
struct Writer<'c> {
    case: &'c Case,
    claims: &'c [Claim],
    reflection: &'c Reflection<'c>,
    declarations: Vec<String>,
    runs: Vec<String>,
    checks: Vec<String>,
}

impl Case {
    /// An AmberScript that runs the case and checks its `expectations`. The error says what Amber
    /// cannot express.
    pub fn to_amber(&self) -> Result<String> {
        self.to_amber_with(&self.expectations.iter().map(Claim::from).collect::<Vec<_>>())
    }

    /// The same with other claims, which may speak of colours too.
    pub fn to_amber_with(&self, claims: &[Claim]) -> Result<String> {
        if self.pipelines.is_empty() {
            return Err("the case has no dispatch or draw".to_owned());
        }
        if !self.inputs.addresses().is_empty() {
            return Err("Amber cannot put a buffer's device address among the inputs".to_owned());
        }
        let module = self.module().map_err(|error| error.to_string())?;
        let reflection = &Reflection::new(&module, &self.inputs.specialisation);
        let has_draw = self.pipelines.iter().any(|p| matches!(p, Pipeline::Graphics { .. }));
        let mut declarations = vec!["#!amber".to_owned()];
        declarations.extend(features::lines(&module, has_draw));
        let (runs, checks) = (Vec::new(), Vec::new());
        let mut writer = Writer { case: self, claims, reflection, declarations, runs, checks };
        let specialisation = writer.declare_module()?;
        let entries = self.pipelines.iter().map(|pipeline| writer.entries(pipeline));
        let entries = entries.collect::<Result<Vec<_>>>()?;
        let bindings = writer.declare_resources(&entries.concat())?;
        for (index, entries) in entries.iter().enumerate() {
            writer.pipeline(index, entries, &specialisation, &bindings)?;
        }
        let lines = [writer.declarations, writer.runs, writer.checks].concat();
        Ok(lines.join("\n") + "\n")
    }
}

impl<'c> Writer<'c> {
    fn entries(&self, pipeline: &Pipeline) -> Result<Vec<EntryPoint<'c>>> {
        let entry = |(stage, name): (_, &str)| {
            let found = self.reflection.entry_point(stage, name);
            found.ok_or(format!("the module has no {stage} entry point {name:?}"))
        };
        pipeline.entries().into_iter().map(entry).collect()
    }

    /// The variables that the entry points use.
    fn used_by(&self, entries: &[EntryPoint]) -> BTreeSet<u32> {
        entries.iter().flat_map(|entry| self.reflection.used_variables(entry.function)).collect()
    }

    fn pipeline(
        &mut self,
        index: usize,
        entries: &[EntryPoint],
        specialisation: &str,
        bindings: &[String],
    ) -> Result<()> {
        let attach = |entry: &EntryPoint| {
            let shader = shaders::name(entry.stage);
            format!(
                "ATTACH {shader} ENTRY_POINT {}{specialisation}",
                shaders::entry_name(entry.name)
            )
        };
        let mut body: Vec<_> = entries.iter().map(attach).collect();
        let (kind, run) = match &self.case.pipelines[index] {
            Pipeline::Compute { entry, groups: [x, y, z] } => {
                body.extend(subgroups::block(self.reflection.module, entry));
                ("compute", format!("{x} {y} {z}"))
            }
            Pipeline::Graphics { vertices, attributes, .. } => {
                ("graphics", self.draw(index, entries, *vertices, attributes, &mut body)?)
            }
        };
        self.declarations.push(format!("\nPIPELINE {kind} pipeline{index}"));
        self.declarations.extend(body.iter().chain(bindings).map(|line| format!("  {line}")));
        self.declarations.push("END\n".to_owned());
        self.runs.push(format!("RUN pipeline{index} {run}"));
        Ok(())
    }
}
