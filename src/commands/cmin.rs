//! `spvhunt cmin`.

use crate::inputs::{Loader, case_files, files, is_case};
use crate::options::{ValidatorArgs, default_jobs};
use anyhow::{Context, Result, ensure};
use spvhunt_case::{
    Case, FileError, SourceOptions, coverage_hashes, find_inputs, inputs_path, is_case_file,
};
use spvhunt_compiler::{Observer, Options, PassRun, Shader};
use spvhunt_spirv::words_to_bytes;
use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Keep few, small cases that together have every feature of a corpus
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spvhunt cmin shaders more-shaders --out corpus")]
pub(crate) struct Cmin {
    /// Folders of cases, which are never changed
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Gets a copy of each case that is kept; it must hold no cases yet
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Print the counts as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    validator: ValidatorArgs,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Feature {
    OfCase(u64),
    /// A pass of our compiler that changed something.
    Pass(&'static str),
    Rule(&'static str),
}

/// A case's size and features.
type Item = (usize, BTreeSet<Feature>);

impl Cmin {
    pub(super) fn run(self) -> Result<ExitCode> {
        let sources = self.validator.sources()?;
        let mut found = Vec::new();
        for folder in &self.folders {
            ensure!(folder.exists(), "{}: no such folder", folder.display());
            found.extend(case_files(folder)?);
        }
        self.check_out()?;
        let (mut paths, mut items, mut left_out) = (Vec::new(), Vec::new(), 0);
        for (path, measured) in found.iter().zip(measure_all(&found, &self.validator)?) {
            match measured {
                Ok(item) => {
                    paths.push(path.as_path());
                    items.push(item);
                }
                Err(error) => {
                    eprintln!("spvhunt: {error}");
                    left_out += 1;
                }
            }
        }
        let kept = spvhunt_corpus::minimise(&items);
        copy_cases(kept.iter().map(|&index| paths[index]), &sources, &self.out)?;

        let features_before = count_features(items.iter());
        let features_after = count_features(kept.iter().map(|&index| &items[index]));
        let (cases_before, cases_after) = (items.len(), kept.len());
        let line = match self.json {
            true => serde_json::json!({
                "cases_before": cases_before,
                "cases_after": cases_after,
                "features_before": features_before,
                "features_after": features_after,
                "left_out": left_out,
            })
            .to_string(),
            false => format!(
                "{}: {cases_after} of {cases_before} cases, with {features_after} of {features_before} features",
                self.out.display(),
            ),
        };
        writeln!(std::io::stdout(), "{line}")?;
        Ok(if left_out == 0 { ExitCode::SUCCESS } else { ExitCode::from(crate::EXIT_ERROR) })
    }

    fn check_out(&self) -> Result<()> {
        let (out, shown) = (std::path::absolute(&self.out)?, self.out.display());
        // Where `..` leads from a folder that is yet to be made cannot be checked.
        let is_unclear = out.ancestors().any(|part| part.ends_with("..") && !part.exists());
        ensure!(!is_unclear, "{shown}: `..` follows a folder that does not exist");
        let existing = out.ancestors().find_map(|ancestor| ancestor.canonicalize().ok());
        for folder in &self.folders {
            let input = folder.canonicalize()?;
            let is_inside = existing.as_ref().is_some_and(|existing| existing.starts_with(&input));
            ensure!(!is_inside, "{shown}: it lies in {}, which is never changed", folder.display());
        }
        ensure!(!out.exists() || out.is_dir(), "{shown}: not a folder");
        let is_free = !out.exists() || files(&out, is_case)?.is_empty();
        ensure!(is_free, "{shown}: it holds cases already; name a new or empty folder");
        Ok(())
    }
}

fn count_features<'i>(items: impl Iterator<Item = &'i Item>) -> usize {
    items.flat_map(|(_, features)| features).collect::<HashSet<_>>().len()
}

fn measure_all(paths: &[PathBuf], options: &ValidatorArgs) -> Result<Vec<Result<Item, FileError>>> {
    let measure_share = |share: &[PathBuf]| -> Result<Vec<_>> {
        let mut loader = Loader::start(options, None)?;
        share.iter().map(|path| Ok(loader.load(path)?.map(|case| measure(&case)))).collect()
    };
    std::thread::scope(|scope| {
        let shares = paths.chunks(paths.len().div_ceil(default_jobs()).max(1));
        let jobs = Vec::from_iter(shares.map(|share| scope.spawn(move || measure_share(share))));
        let results = jobs
            .into_iter()
            .map(|job| job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        Ok(results.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    })
}

fn measure(case: &Case) -> Item {
    let mut fired = Fired(coverage_hashes(case).into_iter().map(Feature::OfCase).collect());
    let module = case.module().expect("the case is valid");
    for entry in spvhunt_compiler::entry_points(&module) {
        let mut options = Options::default();
        (options.entry, options.stage) = (Some(entry.name), entry.stage);
        options.specialisation.clone_from(&case.inputs.specialisation);
        // A case that our compiler refuses still has its other features.
        let _ = spvhunt_compiler::lower(&module, &options, &mut fired);
    }
    (case.instruction_count(), fired.0)
}

struct Fired(BTreeSet<Feature>);

impl Observer for Fired {
    fn after_pass(&mut self, pass: PassRun, progress: bool, _: &Shader) {
        self.0.extend(progress.then_some(Feature::Pass(pass.name)));
    }

    fn allows_rule(&mut self, rule: &'static str) -> bool {
        self.0.insert(Feature::Rule(rule));
        true
    }
}

/// Names must differ before the extension too, since that part names the inputs file.
fn copy_cases<'p>(
    paths: impl Iterator<Item = &'p Path>,
    sources: &SourceOptions,
    out: &Path,
) -> Result<()> {
    fs::create_dir_all(out).with_context(|| format!("{}: cannot write", out.display()))?;
    let mut taken = HashSet::new();
    for path in paths {
        let stem = path.file_stem().unwrap_or_default();
        let suffixes = [String::new()].into_iter().chain((2..).map(|number| format!("-{number}")));
        let extension = path.extension().unwrap_or("spv".as_ref());
        let mut names = suffixes
            .map(|suffix| OsString::from_iter([stem, suffix.as_ref(), ".".as_ref(), extension]));
        let mut is_free = |inputs: PathBuf| {
            !inputs.exists() && taken.insert(inputs.as_os_str().to_ascii_lowercase())
        };
        let copy = out.join(
            names.find(|name| is_free(inputs_path(&out.join(name)))).expect("the names never end"),
        );
        let inputs = find_inputs(path).map(|from| (from, inputs_path(&copy)));
        for (from, to) in inputs.into_iter().chain([(path.to_owned(), copy.clone())]) {
            let bytes = fs::read(&from).with_context(|| from.display().to_string())?;
            spvhunt_case::write_atomically(&to, bytes)?;
        }
        // A source that needs its headers, its macros or its name is kept as a module.
        if !is_case_file(path) {
            let mut plain = SourceOptions::default();
            plain.wgsl = sources.wgsl;
            let words = Case::load_with(path, sources)?.words;
            if !Case::load_with(&copy, &plain).is_ok_and(|case| case.words == words) {
                fs::remove_file(&copy)?;
                spvhunt_case::write_atomically(
                    &copy.with_extension("spv"),
                    words_to_bytes(&words),
                )?;
            }
        }
    }
    Ok(())
}
