//! Making a case of a user's shaders: separate stage files, and specialisation values.

use crate::inputs::{Loader, ensure_distinct};
use anyhow::{Context, Result, bail, ensure};
use spvhunt_case::reflect::{Reflection, Type};
use spvhunt_case::{
    Case, FileError, ScalarType, SourceOptions, inputs_path, link, separate_bindings,
};
use spvhunt_checker::WgslSource;
use spvhunt_spirv::spirv::Decoration;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(next_help_heading = "Your own shaders")]
pub(crate) struct StageArgs {
    /// Check the files together, as the stages of one pipeline
    #[arg(long)]
    pub(crate) link: bool,
    /// Write the linked case to this .spv or .spvasm file, for `run` and `reduce`
    #[arg(long, value_name = "FILE", requires = "link")]
    save: Option<PathBuf>,
    /// Set the constant with this SpecId, such as 3=0.5 or 7=true
    #[arg(long, alias = "specialize", value_name = "ID=VALUE", value_parser = assignment)]
    pub(crate) specialise: Vec<(u32, String)>,
}

impl StageArgs {
    /// The files as one case, and each as a case of its own.
    pub(crate) fn linked(
        &self,
        files: &[PathBuf],
        mut loader: Loader,
    ) -> Result<(Case, Vec<Case>)> {
        let words = |file: &PathBuf| Ok(loader.load(file)??.words);
        let modules = files.iter().map(words).collect::<Result<Vec<_>>>()?;
        let linked = separate_bindings(&link(&modules).context("cannot link")?, false)?;
        let case = self.specialised(Case::from_module(linked)?)?;
        if let Some(path) = &self.save {
            for file in files {
                ensure_distinct(file, path)?;
                ensure_distinct(&inputs_path(file), &inputs_path(path))?;
            }
            case.save(path)?;
        }
        let alone =
            |words| Case::from_specialised_module(words, case.inputs.specialisation.clone());
        let parts = modules.into_iter().map(alone).collect::<Result<_, _>>()?;
        Ok((case, parts))
    }

    pub(crate) fn load(&self, file: &Path, sources: &SourceOptions) -> Result<Case, FileError> {
        self.specialised(Case::load_with(file, sources)?)
            .map_err(|error| FileError::new(file, error))
    }

    fn specialised(&self, mut case: Case) -> Result<Case> {
        if self.specialise.is_empty() {
            return Ok(case);
        }
        let module = case.module()?;
        let reflection = Reflection::new(&module, &BTreeMap::new());
        let mut values = case.inputs.specialisation.clone();
        for (id, text) in &self.specialise {
            let ty = module.types_global_values.iter().find_map(|constant| {
                let spec_id =
                    reflection.decoration_number(constant.result_id?, None, Decoration::SpecId);
                constant.result_type.filter(|_| spec_id == Some(*id))
            });
            let Some(Type::Scalar(scalar)) = ty.map(|ty| reflection.type_of(ty)) else {
                ensure!(WgslSource::of(&module).is_none(), "a WGSL override takes its default");
                bail!("no constant has SpecId {id}");
            };
            let bits = parse(scalar, text);
            values.insert(
                *id,
                bits.with_context(|| format!("SpecId {id} is {scalar}, and {text:?} is not"))?,
            );
        }
        // Seeded inputs follow the sizes of arrays, which the values may change.
        if case == Case::from_module(case.words.clone())? {
            return Ok(Case::from_specialised_module(case.words, values)?);
        }
        case.inputs.specialisation = values;
        Ok(case)
    }
}

fn assignment(text: &str) -> Result<(u32, String)> {
    let parts = text.split_once('=').and_then(|(id, value)| Some((id.trim().parse().ok()?, value)));
    parts.map(|(id, value)| (id, value.trim().to_owned())).context("expected ID=VALUE")
}

/// Hexadecimal gives the bits, whatever the type.
fn parse(scalar: ScalarType, text: &str) -> Option<u64> {
    let all_ones = u64::MAX >> (64 - scalar.bits());
    if let Some(digits) = text.strip_prefix("0x").filter(|_| scalar != ScalarType::Bool) {
        return u64::from_str_radix(digits, 16).ok().filter(|&bits| bits <= all_ones);
    }
    match scalar {
        ScalarType::Bool => ["false", "true", "0", "1"]
            .iter()
            .position(|word| *word == text)
            .map(|at| at as u64 % 2),
        ScalarType::Float(_) => Some(scalar.encode(text.parse().ok()?)),
        ScalarType::Uint(_) => text.parse().ok().filter(|&value| value <= all_ones),
        ScalarType::Sint(bits) => {
            let value: i64 = text.parse().ok()?;
            matches!(value >> (bits - 1), 0 | -1).then_some(value as u64 & all_ones)
        }
    }
}
