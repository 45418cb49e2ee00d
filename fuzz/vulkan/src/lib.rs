//! Compiles and runs a case on a Vulkan device, as `docs/internals/execution.md` describes.
//!
//! A driver may do anything with an invalid pipeline, and blaming it would be a false alarm. So
//! `plan` first holds each pipeline to Vulkan's rules and to the device's limits, and the modules
//! that call the driver rely on that.
//!
//! ```no_run
//! let device = spvhunt_vulkan::Device::open(Default::default())?;
//! let compiled = device.compile(&spvhunt_case::Case::default(), &Default::default());
//! # Ok::<(), String>(())
//! ```

#[allow(unsafe_code)]
mod abilities;
mod addresses;
mod clock;
#[allow(unsafe_code)]
mod commands;
mod compiled;
#[allow(unsafe_code)]
mod device;
#[allow(unsafe_code)]
mod execute;
mod failure;
mod formats;
#[allow(unsafe_code)]
mod messages;
#[allow(unsafe_code)]
mod multisample;
#[allow(unsafe_code)]
mod objects;
#[allow(unsafe_code)]
mod pipeline;
mod plan;
mod probe;
mod requirements;
#[allow(unsafe_code)]
mod resources;
#[allow(unsafe_code)]
mod target;

pub use ash::vk::DriverId;
pub use device::{Device, DeviceChoice};
pub use failure::Failure;

use failure::{Result, unfit, unsupported, within};
use objects::Objects;
use spvhunt_case::{Case, FeatureSet, Observed, SubgroupSizes, ValidatorOptions};
use std::time::Duration;

impl Device {
    pub fn features(&self) -> FeatureSet {
        requirements::features(&self.abilities)
    }

    pub fn subgroup_sizes(&self) -> SubgroupSizes {
        self.abilities.subgroup_sizes()
    }

    /// Creates every pipeline of a case whose module is valid under `options`.
    pub fn compile(&self, case: &Case, options: &ValidatorOptions) -> Result<()> {
        let case = &*plan::with_offered_promise(&self.abilities, case, options);
        let plan = plan::plan(self, case, options)?;
        self.watched(|objects| pipeline::create_all(objects, case, &plan).map(drop))
    }

    /// Runs a case that has no undefined behaviour. A GPU gets `timeout` to finish.
    pub fn run(
        &self,
        case: &Case,
        options: &ValidatorOptions,
        timeout: Duration,
    ) -> Result<Observed> {
        let case = &*plan::with_offered_promise(&self.abilities, case, options);
        let plan = plan::plan(self, case, options)?;
        let uses = plan::resource_uses(self, case, &plan)?;
        self.watched(|objects| execute::run(objects, case, &plan, &uses, timeout))
    }

    /// Frees what `work` made, and lets the validation layer overrule its result.
    fn watched<T>(&self, work: impl FnOnce(&Objects) -> Result<T>) -> Result<T> {
        self.messages.take_from_driver();
        let objects = Objects::new(self);
        let result = work(&objects);
        match result {
            // The device may still be using them.
            Err(Failure::Hang) => std::mem::forget(objects),
            _ => drop(objects),
        }
        self.messages.check().and(result)
    }
}
