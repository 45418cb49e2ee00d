//! What this crate's own tests need in order to reach the IR. It is no part of the API.

use crate::validate::Rule;
use crate::{Error, Options, Shader};
use strum::VariantArray;

/// Reads the text that a [`Shader`] prints as. The result may be invalid.
pub fn parse(text: &str) -> Result<Shader, String> {
    crate::text::parse(text)
}

pub fn validate(shader: &Shader) -> Result<(), Error> {
    crate::validate::validate(shader, "parsing")
}

/// Every rule that the validator enforces.
pub fn rules() -> impl Iterator<Item = &'static str> {
    Rule::VARIANTS.iter().map(Into::into)
}

/// The name of each pass, once for each of its places in the pipeline.
pub fn passes() -> impl Iterator<Item = &'static str> {
    crate::passes::names()
}

/// Runs one pass and then the validator, and tells whether the pass changed the shader.
pub fn run_pass(name: &str, shader: &mut Shader, options: &Options) -> Result<bool, Error> {
    crate::passes::run_alone(name, shader, options)
}
