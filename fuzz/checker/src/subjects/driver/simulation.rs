//! RADV behind its shim: the simulator runs the dispatches that the shim would drop.
//!
//! RADV fills and reads back images with compute shaders of its own, which are simulated like any
//! other. For that, cases go to its compute queue.

use super::{Driver, RUNNING};
use crate::stop::Stop;
use crate::trial::{Activity, Trial};
use crate::verdict::SIMULATED_DISPATCH;
use spvhunt_case::Rasteriser;
use spvhunt_simulator::drm;
use spvhunt_vulkan::Device;
use std::fs::File;

/// The shim's names for chips, and LLVM's.
const CHIPS: [(&str, &str); 12] = [
    ("vega10", "gfx900"),
    ("raven", "gfx902"),
    ("vega20", "gfx906"),
    ("raven2", "gfx909"),
    ("renoir", "gfx90c"),
    ("navi21", "gfx1030"),
    ("vangogh", "gfx1033"),
    ("raphael_mendocino", "gfx1036"),
    ("navi31", "gfx1100"),
    ("navi33", "gfx1102"),
    ("phoenix", "gfx1103"),
    ("strix1", "gfx1150"),
];

impl Driver {
    /// Compiles for a chip that is not there, and runs the code if the simulator can.
    pub(super) fn run_for_chip(&mut self, chip: &str, trial: &mut Trial) -> Result<(), Stop> {
        let (case, settings) = (trial.case, trial.settings);
        let name = CHIPS.iter().find(|row| row.0 == chip).map_or(chip, |row| row.1);
        let obstacle = match () {
            () if !self.family.is_radv() => return self.compile(trial),
            () if !self.submits => Some("this Mesa has no DRM shim to submit to"),
            () if trial.draws() => Some("a driver's draws are not simulated"),
            () => None,
        };
        obstacle.inspect(|reason| trial.only_compiled(reason));
        let Some(chip) = obstacle.is_none().then(|| trial.chip_to_simulate(name)).flatten() else {
            return self.compile(trial);
        };
        if let Err(stop) = trial.may_execute(Rasteriser::Device) {
            return self.compile(trial).and(Err(stop));
        }
        trial.simulate(chip, Rasteriser::Device, &mut |trial, machine| {
            // LLVM's disassembler can crash on a bad encoding, and that is no crash of the driver.
            let (file, variant) = (
                trial.activity.file.map(File::try_clone).transpose()?,
                trial.activity.variant.clone(),
            );
            let on_submit = move || {
                let (variant, step) = (variant.clone(), SIMULATED_DISPATCH.to_owned());
                Activity {
                    file: file.as_ref(),
                    variant,
                    step,
                    in_oracle: true,
                    ..Activity::default()
                }
                .publish();
            };
            let (observed, simulated) = self.on_device(trial, RUNNING, |device: &Device| {
                let run = || device.run(case, &settings.validator, settings.timeout / 2);
                let (observed, simulated) = drm::simulate(machine, on_submit, run);
                Ok((observed?, simulated))
            })?;
            // It ran inside the driver's call to submit.
            crate::subject_clock::add(-simulated.seconds);
            trial.tally.simulator_seconds += simulated.seconds;
            Ok((simulated.machine, simulated.result.map(|()| observed)))
        })
    }
}
