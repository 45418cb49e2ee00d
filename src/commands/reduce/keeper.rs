//! Keeping the best case on disk, and showing progress.

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use spvhunt_case::{
    Case, FileError, find_inputs, inputs_path, is_amber_file, is_shader_source, write_atomically,
};
use spvhunt_checker::WgslSource;
use spvhunt_reducer::Progress;
use spvhunt_reference::DeviceClaims;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Between lines of progress in a log.
const LOG_PERIOD: Duration = Duration::from_secs(2);

pub(super) struct Keeper<'p> {
    output: &'p Path,
    /// Why the latest case was not saved.
    saved: Result<(), FileError>,
    has_kept: bool,
    bar: ProgressBar,
    logged: Option<Instant>,
}

impl<'p> Keeper<'p> {
    /// Fails if saving to `output` would change the case at `input`.
    pub(super) fn new(input: &Path, output: &'p Path) -> Result<Self> {
        let shown = output.display();
        let is_special = output.metadata().is_ok_and(|existing| !existing.is_file());
        ensure!(!is_special, "{shown}: not a file; the output is replaced at each step");
        let place = resolve(output).with_context(|| format!("{shown}: cannot write"))?;
        // A source leaves `a.inputs.json` to a module of the same name.
        let unwritten = match is_shader_source(input) {
            true => resolve(input)?.with_added_extension("inputs.json"),
            false => inputs_path(&resolve(input)?),
        };
        let own_inputs = find_inputs(&resolve(input)?).unwrap_or(unwritten);
        let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        let is_same =
            |a: &Path, b: &Path| a == b || identity(a).is_some_and(|a| Some(a) == identity(b));
        ensure!(!is_same(input, output), "{shown}: the output would replace the input");
        ensure!(
            !is_same(&own_inputs, &inputs_path(&place)) && !is_same(&own_inputs, &place),
            "{shown}: the output and the input would share {}; give the output another name",
            inputs_path(input).display(),
        );
        let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")?;
        Ok(Self {
            output,
            saved: Ok(()),
            has_kept: false,
            bar: ProgressBar::new_spinner().with_style(style),
            logged: None,
        })
    }

    /// False if the case could not be saved.
    pub(super) fn keep(&mut self, best: &Case, progress: Progress) -> bool {
        (self.saved, self.has_kept) = (save(best, self.output), true);
        let Progress { pass, instructions, tests, .. } = progress;
        let line = format!("{instructions} instructions after {tests} tests ({pass})");
        if !self.bar.is_hidden() {
            self.bar.set_message(line);
            self.bar.enable_steady_tick(Duration::from_millis(200));
        } else if self.logged.is_none_or(|last| last.elapsed() >= LOG_PERIOD) {
            eprintln!("{line}");
            self.logged = Some(Instant::now());
        }
        self.saved.is_ok()
    }

    pub(super) fn has_kept(&self) -> bool {
        self.has_kept
    }

    /// Fails if the latest case was not saved.
    pub(super) fn finish(self) -> Result<(), FileError> {
        self.bar.finish_and_clear();
        self.saved
    }
}

/// A script expects what the reference predicts, since the input's own claims no longer hold.
pub(super) fn save(case: &Case, output: &Path) -> Result<(), FileError> {
    if is_shader_source(output) {
        let source = case.module().ok().and_then(|module| WgslSource::of(&module));
        let why = "the smaller case has no source; reduce it to .spvasm";
        return write_atomically(output, source.ok_or(FileError::new(output, why))?.text);
    }
    let module = case.module().ok().filter(|_| is_amber_file(output));
    let Some(claims) = module.and_then(|module| DeviceClaims::new(case, &module).ok()) else {
        return case.save(output);
    };
    let script = case.to_amber_with(claims.claims()).map_err(|why| FileError::new(output, why))?;
    write_atomically(output, script)
}

/// The path with its folder, which must exist, made canonical.
fn resolve(path: &Path) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    Ok(path.parent().unwrap_or(&path).canonicalize()?.join(path.file_name().unwrap_or_default()))
}
