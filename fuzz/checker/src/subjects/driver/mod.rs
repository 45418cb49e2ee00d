//! Vulkan drivers: lavapipe and the machine's own device run a case; RADV compiles it for chips
//! that need not be there.

mod environment;
mod family;

use crate::config::{Config, SubjectConfig};
use crate::stop::Stop;
use crate::subject::Subject;
use crate::trial::Trial;
use crate::{Explanation, Failure, Kind, Settings, SetupError, SubjectInfo, ToolCommand};
use crate::{crash, processes};
use family::{FAMILIES, Family};
use spvhunt_case::{Feature, Rasteriser};
use spvhunt_vulkan::{self as vulkan, Device, DeviceChoice, DriverId};
use std::collections::BTreeMap;

pub(super) const KEYS: &[&str] = &["manifest", "env", "device"];
pub(super) const RADV_KEYS: &[&str] = &["manifest", "env", "chips"];

const CHIP_VARIABLE: &str = "RADV_FORCE_FAMILY";
/// One of each generation that compiles differently. A campaign gives the first every case.
const DEFAULT_CHIPS: [&str; 5] = ["navi21", "gfx1100", "vega10", "polaris10", "tahiti"];
/// RADV's names for the GPUs that `--gpu` names as LLVM does.
const CHIP_NAMES: [(&str, &str); 9] = [
    ("gfx600", "tahiti"),
    ("gfx700", "kaveri"),
    ("gfx701", "hawaii"),
    ("gfx704", "bonaire"),
    ("gfx803", "polaris10"),
    ("gfx900", "vega10"),
    ("gfx906", "vega20"),
    ("gfx1010", "navi10"),
    ("gfx1030", "navi21"),
];
/// The only variant of a driver that executes.
const RUN: &str = "run";

const RUNNING: &str = "compiling or running the pipelines";

fn family(settings: &Settings, config: &Config) -> Option<&'static Family> {
    FAMILIES.iter().find(|family| family.kind == config.kind_of(&settings.subject))
}

/// What a driver's worker must start with, since the dynamic linker reads some of it.
pub(super) fn worker_environment(
    settings: &Settings,
    config: &Config,
) -> Result<BTreeMap<String, String>, SetupError> {
    let of = |family| environment::variables(family, &config.of(settings));
    family(settings, config).map_or(Ok(BTreeMap::new()), of)
}

/// A CPU driver that hands LLVM invalid IR makes it crash somewhere new each time, so those frames
/// tell nothing about the bug.
pub(crate) fn without_llvm_frames(crash: Failure, log: &str) -> Failure {
    let is_in_llvm = crash::top_frames(log).iter().any(|name| name.to_lowercase().contains("llvm"));
    if crash.step != RUNNING || !is_in_llvm || crash.signal.is_none() {
        return crash;
    }
    Failure::new(Kind::Crash, RUNNING, "inside LLVM", crash.message).vague()
}

struct Driver {
    family: &'static Family,
    own: SubjectConfig,
    validation: bool,
    variants: Vec<String>,
    /// By variant.
    devices: BTreeMap<String, Device>,
    info: SubjectInfo,
}

pub(super) fn open(settings: &Settings, config: &Config) -> Result<Box<dyn Subject>, SetupError> {
    let Some(family) = family(settings, config).filter(|_| processes::is_worker()) else {
        return Err(SetupError(format!("{} runs only in a worker process", settings.subject)));
    };
    let own = config.of(settings);
    let variants = match family.driver {
        Some(DriverId::MESA_RADV) => chips(settings, &own),
        _ => vec![RUN.to_owned()],
    };
    let info = SubjectInfo { version: String::new(), features: Default::default() };
    let validation = settings.validation_layer;
    Ok(Box::new(Driver { family, own, validation, variants, devices: BTreeMap::new(), info }))
}

fn chips(settings: &Settings, own: &SubjectConfig) -> Vec<String> {
    let radv_name = |gpu: &String| match CHIP_NAMES.iter().find(|row| row.0 == gpu) {
        Some(row) => row.1.to_owned(),
        None => gpu.clone(),
    };
    match (&settings.gpu, &own.chips[..], environment::inherited(CHIP_VARIABLE)) {
        (Some(gpu), ..) => vec![radv_name(gpu)],
        (None, [], Some(chip)) => vec![chip],
        (None, [], None) => DEFAULT_CHIPS.map(str::to_owned).into(),
        (None, chips, _) => chips.iter().map(radv_name).collect(),
    }
}

impl Driver {
    fn device(&mut self, variant: &str) -> Result<&Device, SetupError> {
        if !self.devices.contains_key(variant) {
            let mut choice = DeviceChoice::default();
            (choice.driver, choice.name) = (self.family.driver, self.own.device.as_deref());
            choice.variable = (variant != RUN).then_some((CHIP_VARIABLE, variant));
            choice.validation = self.validation;
            let failed = |cause| SetupError(format!("{}: {cause}", self.family.kind));
            let device = Device::open(choice).map_err(failed)?;
            if self.devices.values().any(|other| other.name == device.name) {
                let advice = "list one chip in `chips`, and choose it through `env`";
                return Err(failed(format!("this Mesa ignores {CHIP_VARIABLE}; {advice}")));
            }
            // A driver may have installed handlers of its own.
            processes::print_stack_on_crash();
            self.devices.insert(variant.to_owned(), device);
        }
        Ok(&self.devices[variant])
    }

    fn stop(&mut self, failure: vulkan::Failure, variant: &str, trial: &Trial) -> Stop {
        let mut fatal = |kind, symptom: &str| {
            // The next case opens a new device, and the old one's driver must stay loaded.
            std::mem::forget(self.devices.remove(variant));
            Failure::new(kind, &trial.activity.step, symptom, symptom.to_owned()).vague().into()
        };
        match failure {
            vulkan::Failure::Unsupported(what) => Stop::Unsupported(what),
            vulkan::Failure::Unfit(why) => Stop::Inconclusive(format!("not valid Vulkan: {why}")),
            vulkan::Failure::Rejected(message) => {
                // Mesa gives the cause on the second line.
                let gist = message.lines().take(2).collect::<String>();
                trial.fail_as(Kind::Rejected, &gist, message)
            }
            vulkan::Failure::Lost => fatal(Kind::Crash, "the device is lost"),
            vulkan::Failure::Hang => fatal(Kind::Hang, "the device does not finish"),
            vulkan::Failure::Misuse(message) => {
                Stop::Invalid(format!("the validation layer faults spvhunt: {message}"))
            }
            vulkan::Failure::Call(error) => Stop::Inconclusive(format!("Vulkan gives {error:?}")),
            other => Stop::Inconclusive(format!("{other:?}")),
        }
    }
}

impl Subject for Driver {
    /// Starting a device takes RADV as long as thirty cases, so `run` starts only the one it needs.
    fn inspect(&mut self) -> Result<(), SetupError> {
        for variant in self.variants.clone() {
            let device = self.device(&variant)?;
            let version = match &*variant {
                RUN => format!("{} on {}", device.version, device.name),
                _ => device.version.clone(),
            };
            let features = device.features().iter().chain(self.info.features.iter()).collect();
            self.info = SubjectInfo { version, features };
        }
        // The layer's own spirv-opt crashes or hangs on many of them.
        self.info.features =
            self.info.features.without(self.validation.then_some(Feature::DecorationGroups));
        Ok(())
    }

    fn prepare(&mut self, variant: &str) -> Result<(), SetupError> {
        if self.variants.iter().any(|own| own == variant) {
            self.device(variant)?;
        }
        Ok(())
    }

    fn info(&self) -> SubjectInfo {
        self.info.clone()
    }

    fn variants(&self, _: &Trial) -> Vec<String> {
        self.variants.clone()
    }

    fn is_slow(&self, variant: &str) -> bool {
        variant != self.variants[0]
    }

    fn run(&mut self, variant: &str, trial: &mut Trial) -> Result<(), Stop> {
        let executes = self.variants[0] == RUN;
        if executes != (variant == RUN) {
            return Err(Stop::Unsupported(format!("the variant {variant}")));
        }
        trial.as_validator(|_| self.device(variant).map(drop)).map_err(Stop::Broken)?;
        let (device, case, settings) = (&self.devices[variant], trial.case, trial.settings);
        let prediction = executes.then(|| trial.predict(Rasteriser::Device)).transpose();
        if let Ok(Some(_)) = prediction {
            trial.step(RUNNING);
            // Half, so that the wait ends before the worker's own time does.
            return match device.run(case, &settings.validator, settings.timeout / 2) {
                Ok(observed) => trial.compare(observed, Rasteriser::Device),
                Err(failure) => Err(self.stop(failure, variant, trial)),
            };
        }
        // A case that must not run must still compile.
        trial.step("compiling the pipelines");
        let compiled = device.compile(case, &settings.validator);
        compiled.map_err(|failure| self.stop(failure, variant, trial))?;
        prediction.map(drop)
    }

    fn explain(&mut self, failure: &Failure, trial: &mut Trial) -> Explanation {
        let variables = environment::variables(self.family, &self.own);
        let mut variables = variables.expect("the worker was started with them");
        let given = self.own.environment();
        variables.retain(|name, _| {
            ["VK_DRIVER_FILES", "MESA_SHADER_CACHE_DISABLE", "RADV_DEBUG"].contains(&name.as_str())
                || given.iter().any(|(own, _)| own == name)
        });
        let mut words = vec!["amber", "-v", "1.3", "-d"];
        if failure.variant != RUN {
            variables.insert(CHIP_VARIABLE.to_owned(), failure.variant.clone());
            words.push("-ps");
        }
        words.push("reduced.amber");
        let mut command =
            ToolCommand { environment: variables.into_iter().collect(), ..ToolCommand::new(words) };
        let amber = if failure.kind == Kind::WrongResult {
            // The script must expect the value that went wrong, which only a run can tell.
            self.run(&failure.variant, trial)
                .err()
                .and_then(|_| trial.evidence(Rasteriser::Device).1)
        } else {
            trial.case.to_amber().ok()
        };
        // Amber checks only memory, and cannot express every case.
        let own_runner = ["spvhunt", "check", "reduced.spv", "--subject", self.family.kind];
        if amber.is_none() {
            command.words = own_runner.map(str::to_owned).into();
        }
        let is_mesa =
            self.device(&failure.variant).is_ok_and(|device| device.version.contains("Mesa"));
        Explanation {
            project: if is_mesa { "Mesa (mesa/mesa)" } else { "the driver's vendor" }.to_owned(),
            commands: vec![command],
            amber,
            related_variants: self.variants(trial),
            ..Explanation::default()
        }
    }

    fn rasteriser(&self) -> Rasteriser {
        Rasteriser::Device
    }
}
