//! naga: its SPIR-V reader, its validator, each of its writers and its WGSL reader.

mod errors;
mod features;
mod frexp;
mod glsl;
mod read;
mod source;
mod version;
mod write;

pub use source::{WgslSource, compile_wgsl};

use super::support::unknown_variant;
use crate::config::Config;
use crate::glslang::Glslang;
use crate::oracles::Changes;
use crate::stop::Stop;
use crate::subject::Subject;
use crate::trial::Trial;
use crate::{Explanation, Failure, Kind, Settings, SetupError, SubjectInfo, ToolCommand};
use read::Validated;
use std::rc::Rc;

const SPIRV: &str = "spv";
const WGSL: &str = "wgsl";
const GLSL: &str = "glsl-out";
const GLSLANG: &str = "glslang";
const HLSL: &str = "hlsl";
const MSL: &str = "msl";
const FREXP: &str = "wgsl-frexp";
const SOURCE_FILE: &str = "reduced.wgsl";

struct Naga {
    glslang: Option<Glslang>,
    /// The current case as naga read it, which all writers share.
    input: Option<Result<Rc<Validated>, Stop>>,
    specialised: Option<Result<Rc<Validated>, Stop>>,
}

pub(super) fn open(_: &Settings, _: &Config) -> Result<Box<dyn Subject>, SetupError> {
    Ok(Box::new(Naga { glslang: Glslang::find(), input: None, specialised: None }))
}

impl Naga {
    fn input(&mut self, trial: &mut Trial) -> Result<Rc<Validated>, Stop> {
        self.input.get_or_insert_with(|| read::input(trial).map(Rc::new)).clone()
    }

    fn specialised(&mut self, trial: &mut Trial) -> Result<Rc<Validated>, Stop> {
        let input = self.input(trial)?;
        self.specialised.get_or_insert_with(|| read::specialise(input, trial)).clone()
    }

    /// The module that this variant's writer is given. Like naga's command, WGSL keeps overrides.
    fn writer_input(&mut self, variant: &str, trial: &mut Trial) -> Result<Rc<Validated>, Stop> {
        if variant == WGSL { self.input(trial) } else { self.specialised(trial) }
    }

    /// What naga wrote on the way to a failure, by file name.
    fn written_text(&mut self, variant: &str, trial: &mut Trial) -> Option<(String, String)> {
        let input = self.writer_input(variant, trial).ok()?;
        match variant {
            WGSL => Some(("output.wgsl".to_owned(), write::wgsl(&input, trial).ok()?)),
            SPIRV => {
                let text = spvhunt_case::disassemble(&write::spirv(&input, trial).ok()?).ok()?;
                Some(("output.spvasm".to_owned(), text))
            }
            GLSLANG => glsl::first_source(&input, trial),
            _ => None,
        }
    }

    /// `written` is the name and text of what the variant wrote.
    fn wrong_lines(
        &mut self,
        variant: &str,
        written: (&str, &str),
        trial: &mut Trial,
    ) -> Option<String> {
        let (input, (name, text)) = (self.writer_input(variant, trial).ok()?, written);
        match variant {
            WGSL => trial.wrong_source(name, text, |trial| check_wgsl(text, true, &input, trial)),
            GLSLANG => glsl::wrong_lines(&input, written, trial),
            _ => {
                let words = write::spirv(&input, trial).ok()?;
                trial.wrong_assembly(&words, |trial| {
                    trial.check_translation(&words, &Changes::default())
                })
            }
        }
    }
}

/// Reads back the WGSL that was written for `input`, and judges the SPIR-V that naga makes of it.
fn check_wgsl(
    text: &str,
    with_lines: bool,
    input: &Validated,
    trial: &mut Trial,
) -> Result<(), Stop> {
    let mut reread = read::wgsl(text, trial)?;
    // WGSL has one name space for all stages, and reserved words. Its entry points are in the
    // order of naga's module, which is not that of the OpEntryPoints.
    for (new, old) in reread.module.entry_points.iter_mut().zip(&input.module.entry_points) {
        new.name.clone_from(&old.name);
    }
    let output = read::specialise(Rc::new(reread), trial)?;
    let words = write::spirv_with_lines(&output, with_lines.then_some(text), trial)?;
    trial.check_translation(&words, &Changes::default())
}

impl Subject for Naga {
    fn info(&self) -> SubjectInfo {
        let version = format!("naga {}", version::version());
        SubjectInfo { version, features: features::supported() }
    }

    fn variants(&self, trial: &Trial) -> Vec<String> {
        let is_spirv = WgslSource::of(trial.module).is_none();
        let frexp = (is_spirv && frexp::applies(trial.module)).then_some(FREXP);
        let glslang = self.glslang.as_ref().map(|_| GLSLANG);
        let variants = [SPIRV, WGSL, GLSL, HLSL, MSL].into_iter().chain(frexp).chain(glslang);
        variants.map(str::to_owned).collect()
    }

    fn is_slow(&self, variant: &str, _: &mut Trial) -> bool {
        variant == GLSLANG && self.glslang.as_ref().is_some_and(Glslang::is_slow)
    }

    fn reads_wgsl(&self) -> bool {
        true
    }

    fn begin_case(&mut self) {
        (self.input, self.specialised) = (None, None);
    }

    fn run(&mut self, variant: &str, trial: &mut Trial) -> Result<(), Stop> {
        if ![SPIRV, WGSL, GLSL, GLSLANG, HLSL, MSL, FREXP].contains(&variant) {
            return Err(unknown_variant(variant));
        }
        let input = match self.writer_input(variant, trial) {
            Ok(_) | Err(Stop::Failed(_)) if variant == FREXP => return frexp::check(trial),
            // The case stays unsupported, but it still names a type to split.
            Err(stop) if variant == FREXP => return frexp::check(trial).and(Err(stop)),
            input => input?,
        };
        let source = WgslSource::of(trial.module);
        let untranslated = source.as_ref().and_then(|source| source.untranslated.as_ref());
        match (variant, &self.glslang) {
            // This is how the case's own module was made, so there is nothing to compare.
            (SPIRV, _) if source.is_some() => {
                let words = write::spirv(&input, trial)?;
                trial.validate_output(&words)
            }
            (WGSL, _) if untranslated.is_some() => {
                let text = write::wgsl(&input, trial)?;
                read::wgsl(&text, trial).map(drop)
            }
            (GLSLANG, _) if untranslated.is_some() => {
                Err(Stop::Unsupported("SPIR-V to compare with".to_owned()))
            }
            (SPIRV, _) => {
                let words = write::spirv(&input, trial)?;
                trial.check_translation(&words, &Changes::default())
            }
            (WGSL, _) => {
                let text = write::wgsl(&input, trial)?;
                check_wgsl(&text, false, &input, trial)
            }
            (GLSL, _) => glsl::write_all(&input, trial),
            (GLSLANG, Some(glslang)) => glsl::check_all(&input, glslang, trial),
            (HLSL, _) => write::hlsl(&input, trial),
            (MSL, _) => write::msl(&input, trial),
            _ => Err(Stop::Unsupported("glslang, which is not installed".to_owned())),
        }
    }

    fn culprit(&mut self, failure: &Failure, _: &mut Trial) -> Option<String> {
        let culprit = match (failure.kind, &*failure.variant) {
            (Kind::WrongResult | Kind::Interface, SPIRV) => "spv-in or spv-out",
            (Kind::WrongResult | Kind::Interface, WGSL) => "wgsl-out or wgsl-in",
            (Kind::WrongResult | Kind::Interface, FREXP) => "wgsl-in or spv-out",
            _ => &failure.step,
        };
        Some(culprit.to_owned())
    }

    fn explain(&mut self, failure: &Failure, trial: &mut Trial) -> Explanation {
        let variant = failure.variant.as_str();
        let survives = !matches!(failure.kind, Kind::Crash | Kind::Hang);
        let mut attachments: Vec<_> =
            survives.then(|| self.written_text(variant, trial)).flatten().into_iter().collect();
        let written = attachments.first().filter(|_| failure.kind == Kind::WrongResult);
        let wrong_lines =
            written.and_then(|(name, text)| self.wrong_lines(variant, (name, text), trial));
        let source = WgslSource::of(trial.module);
        let naga = |from: &str, to: &str| {
            let from = if source.is_some() && from == "reduced.spv" { SOURCE_FILE } else { from };
            let mut words = vec!["naga".to_owned(), "--keep-coordinate-space".to_owned()];
            if variant != FREXP && to != "output.wgsl" {
                let overrides = read::override_values(trial).into_iter();
                let option = |(id, value)| ["--override".to_owned(), format!("{id}={value}")];
                words.extend(overrides.flat_map(option));
            }
            words.extend(write::options(to, trial));
            words.extend([from, to].map(str::to_owned));
            ToolCommand::new(words)
        };
        let inspect = || match failure.kind {
            Kind::InvalidOutput => {
                let options = trial.settings.validator.arguments(&trial.case.words);
                ToolCommand::new(
                    ["spirv-val".to_owned(), "output.spv".to_owned()].into_iter().chain(options),
                )
            }
            _ => ToolCommand::new(["spirv-dis", "output.spv"]),
        };
        let mut commands = match variant {
            WGSL => vec![naga("reduced.spv", "output.wgsl"), naga("output.wgsl", "output.spv")],
            HLSL => vec![naga("reduced.spv", "output.hlsl")],
            MSL => vec![naga("reduced.spv", "output.metal")],
            GLSL | GLSLANG => glsl::commands(trial, naga),
            FREXP => vec![naga("frexp.wgsl", "output.spv")],
            _ => vec![naga("reduced.spv", "output.spv")],
        };
        if matches!(variant, SPIRV | WGSL | FREXP) && survives && failure.step == write::SPIRV_STEP
        {
            commands.push(inspect());
        }
        if variant == FREXP {
            attachments = frexp::sources(trial.module)
                .map(|text| ("frexp.wgsl".to_owned(), text))
                .take(1)
                .collect();
        }
        attachments.splice(0..0, source.map(|source| (SOURCE_FILE.to_owned(), source.text)));
        Explanation {
            project: "naga (gfx-rs/wgpu)".to_owned(),
            culprit: self.culprit(failure, trial),
            commands,
            attachments,
            wrong_lines,
            related_variants: self.variants(trial),
            ..Explanation::default()
        }
    }
}
