//! The stored form of everything in a case but its module (`docs/formats.md`).

use super::check_format;
use crate::address::StatedAddress;
use crate::{Case, Expectation, Image, Inputs, Pipeline, Resource};
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
/// Vulkan's least limits: a patch's size, and workgroups in each dimension.
const MAX_VERTICES: u32 = 32;
const MAX_GROUPS: u32 = 65_535;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct InputsFile {
    format: u32,
    pipelines: Vec<Pipeline>,
    inputs: Inputs,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    addresses: Vec<StatedAddress>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    expectations: Vec<Expectation>,
}

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

impl Case {
    /// The text of the inputs file.
    pub fn inputs_json(&self) -> String {
        let mut inputs = self.inputs.clone();
        let file = InputsFile {
            format: FORMAT,
            pipelines: self.pipelines.clone(),
            addresses: StatedAddress::take_all(&mut inputs),
            inputs,
            expectations: self.expectations.clone(),
        };
        serde_json::to_string(&file).expect("every key is text or a number") + "\n"
    }

    /// A case from a module and the text of its inputs file.
    pub fn with_inputs_json(words: Vec<u32>, json: &str) -> Result<Self, String> {
        let Versioned { format } = serde_json::from_str(json).map_err(|error| error.to_string())?;
        check_format(format, FORMAT)?;
        let InputsFile { pipelines, mut inputs, addresses, expectations, .. } =
            serde_json::from_str(json).map_err(|error| error.to_string())?;
        pipelines.iter().try_for_each(check_pipeline)?;
        StatedAddress::store_all(&addresses, &mut inputs)?;
        for (descriptor, resource) in &inputs.resources {
            if let Resource::Image(image) | Resource::CombinedSampler(image, _) = resource {
                check_image(image).map_err(|fault| format!("the image at {descriptor} {fault}"))?;
            }
        }
        Ok(Self { words, pipelines, inputs, expectations })
    }
}

fn check_pipeline(pipeline: &Pipeline) -> Result<(), String> {
    match pipeline {
        Pipeline::Compute { groups, .. } if groups.iter().any(|&count| count > MAX_GROUPS) => {
            Err(format!("a dispatch has more than {MAX_GROUPS} groups in one dimension"))
        }
        Pipeline::Graphics { vertices, .. } if !(1..=MAX_VERTICES).contains(vertices) => {
            Err(format!("a draw has {vertices} vertices, not 1 to {MAX_VERTICES}"))
        }
        Pipeline::Graphics { stages, .. } if !stages.is_sorted_by(|a, b| a.stage < b.stage) => {
            Err("a draw's stages are not in pipeline order".to_owned())
        }
        _ => Ok(()),
    }
}

fn check_image(image: &Image) -> Result<(), String> {
    let counts = [image.layers, image.levels, image.samples];
    let needed = image.level_offset(image.levels);
    if !image.format.exists() {
        Err("has an unknown format".to_owned())
    } else if image.extent.contains(&0) || counts.contains(&0) {
        Err("has a size of 0".to_owned())
    } else if needed != image.texels.len() {
        Err(format!("has {} bytes of texels, but needs {needed}", image.texels.len()))
    } else {
        Ok(())
    }
}
