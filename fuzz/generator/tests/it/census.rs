//! Counts what generated cases hold, and what the validator and the reference make of them.

use spvhunt_case::{Case, Feature, FeatureSet, Rasteriser, ValidatorOptions, validate};
use spvhunt_generator::generate_seeded;
use spvhunt_reference::{Stop, predict};
use spvhunt_spirv::spirv::Op;
use spvhunt_spirv::{InstructionExt, Module};
use std::collections::BTreeSet;
use std::ops::Range;

const FAMILIES: &[(&str, &[Feature])] = &[
    ("subgroups", &[Feature::Subgroups]),
    ("device addresses", &[Feature::DeviceAddresses]),
    ("variable pointers", &[Feature::VariablePointers, Feature::FullVariablePointers]),
    (
        "float atomics",
        &[Feature::FloatAtomics, Feature::FloatAtomicAdd, Feature::FloatAtomicMinMax],
    ),
    ("Vulkan memory model", &[Feature::MemoryModel]),
    ("explicit workgroup layout", &[Feature::WorkgroupLayout]),
    ("float_controls2", &[Feature::FloatControls2]),
    ("debug info", &[Feature::DebugInfo]),
];

#[derive(Default)]
pub(crate) struct Census {
    /// The instructions in each case, in rising order.
    pub(crate) sizes: Vec<usize>,
    /// The index of each case that is not valid, and why.
    pub(crate) invalid: Vec<(u64, String)>,
    pub(crate) opcodes: BTreeSet<u32>,
    pub(crate) glsl_instructions: BTreeSet<u32>,
    pub(crate) versions: BTreeSet<(u8, u8)>,
    pub(crate) features: FeatureSet,
    /// The features of each case.
    pub(crate) used: Vec<FeatureSet>,
    pub(crate) multi_stage: usize,
    pub(crate) chained: Predictions,
    pub(crate) device: Predictions,
}

#[derive(Default)]
pub(crate) struct Predictions {
    pub(crate) stops: Vec<(u64, Stop)>,
    /// The index of each case that has no output to compare.
    pub(crate) blind: Vec<u64>,
    pub(crate) compared: usize,
    pub(crate) uncompared: usize,
}

impl Census {
    pub(crate) fn take(seed: u64, indices: Range<u64>, allowed: FeatureSet) -> Self {
        let mut census = Self::default();
        for index in indices {
            let generated = generate_seeded(seed, index, allowed);
            let case = generated.case;
            census.sizes.push(case.instruction_count());
            census.features = generated.features.iter().fold(census.features, FeatureSet::with);
            census.used.push(generated.features);
            if let Err(error) = validate(&case.words, &ValidatorOptions::default()) {
                census.invalid.push((index, error.to_string()));
                continue;
            }
            let module = case.module().expect("a valid module decodes");
            census.count_contents(&module);
            census.chained.add(index, &case, &module, Rasteriser::Chained);
            census.device.add(index, &case, &module, Rasteriser::Device);
        }
        census.sizes.sort_unstable();
        census
    }

    fn count_contents(&mut self, module: &Module) {
        let mut imports = module.ext_inst_imports.iter();
        let glsl = imports.find(|import| import.string_at(0) == Some("GLSL.std.450"));
        for instruction in module.all_inst_iter() {
            self.opcodes.insert(instruction.op() as u32);
            if instruction.op() == Op::ExtInst
                && instruction.id_at(0) == glsl.and_then(|set| set.result_id)
            {
                self.glsl_instructions.extend(instruction.literal_at(1));
            }
        }
        self.versions.insert(module.version());
        let mut models = module.entry_points.iter().map(|entry| &entry.operands[0]);
        let first = models.next();
        self.multi_stage += usize::from(models.any(|model| Some(model) != first));
    }

    pub(crate) fn percent(&self, cases: usize) -> f64 {
        100.0 * cases as f64 / self.sizes.len() as f64
    }

    /// Each family of recent features, and the percentage of cases that use one of them.
    pub(crate) fn families(&self) -> impl Iterator<Item = (&'static str, f64)> {
        FAMILIES.iter().map(|&(name, features)| {
            let uses = |used: &&FeatureSet| features.iter().any(|&feature| used.contains(feature));
            (name, self.percent(self.used.iter().filter(uses).count()))
        })
    }

    /// The size that this percentage of the cases is within.
    pub(crate) fn size_at(&self, percentile: usize) -> usize {
        self.sizes[(self.sizes.len() - 1) * percentile / 100]
    }
}

impl Predictions {
    fn add(&mut self, index: u64, case: &Case, module: &Module, rasteriser: Rasteriser) {
        match predict(case, module, rasteriser) {
            Ok(prediction) => {
                let comparison = prediction.compare_translation(&prediction);
                self.blind.extend((comparison.compared == 0).then_some(index));
                self.compared += comparison.compared;
                self.uncompared += comparison.uncompared;
            }
            Err(stop) => self.stops.push((index, stop)),
        }
    }

    pub(crate) fn percent_compared(&self) -> f64 {
        100.0 * self.compared as f64 / (self.compared + self.uncompared) as f64
    }
}
