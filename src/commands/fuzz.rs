//! `spvhunt fuzz`.

use crate::EXIT_FINDING;
use crate::campaign::{self, Corpus, Limit, Plan, Shader, Shard};
use crate::input_search::tries_for;
use crate::inputs::case_files;
use crate::options::{BaselineArgs, KnownArgs, SubjectArgs, default_jobs, seconds};
use crate::summary::conclude;
use anyhow::{Result, ensure};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

/// Generate cases, check them, and reduce and report what fails
///
/// With no --time or --cases it runs until Ctrl-C. Running again on the same folder resumes.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  spvhunt fuzz --time 60
  spvhunt fuzz --subject lavapipe --cases 5000 --seed 1 --fail-on-findings --out hunt
  spvhunt fuzz --subject spirv-opt-new --baseline spirv-opt --variant=--loop-unroll --time 600")]
pub(crate) struct Fuzz {
    /// Search for this long, then finish the reports
    #[arg(long, value_name = "SECONDS", value_parser = seconds, conflicts_with = "cases")]
    time: Option<Duration>,
    /// Give each subject this many cases; shards share them out
    #[arg(long, value_name = "N")]
    cases: Option<u64>,
    /// Cases checked at once [default: the number of cores]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Decides the cases [default: the folder's last seed, else a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Take every Nth case; I may count from 0 or from 1
    #[arg(long, value_name = "I/N", default_value = "0/1")]
    shard: Shard,
    /// Also check these shaders, and spend half of the cases on disguises of them
    #[arg(long, value_name = "DIR")]
    corpus: Vec<PathBuf>,
    /// Run every oracle on every case, triage every failure and never leave a feature out, so
    /// that the findings depend on the seed alone
    #[arg(long)]
    no_adapt: bool,
    /// Exit 1 for a new finding, or a waiting failure that no known bug could explain
    #[arg(long)]
    fail_on_findings: bool,
    /// Hunt in this configuration of the subject alone, such as one pass of spirv-opt
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    variant: Option<String>,
    /// Also print known bugs, missing features and every fix
    #[arg(long, short)]
    verbose: bool,
    /// The findings folder
    #[arg(long, value_name = "DIR", default_value = "hunt")]
    out: PathBuf,
    #[command(flatten)]
    known: KnownArgs,
    #[command(flatten)]
    baseline: BaselineArgs,
    #[command(flatten)]
    subjects: SubjectArgs,
}

impl Fuzz {
    pub(super) fn run(self) -> Result<ExitCode> {
        let plan = Plan {
            subjects: self.baseline.apply(self.subjects.settings()?)?,
            variant: self.variant.clone(),
            verbose: self.verbose,
            limit: match (self.time, self.cases) {
                (Some(time), _) => Limit::Time(time),
                (_, Some(cases)) => Limit::Cases(self.shard.share_of(cases)),
                _ => Limit::None,
            },
            jobs: self.jobs.map_or_else(default_jobs, usize::from),
            seed: self.seed,
            shard: self.shard,
            corpus: self.corpus()?,
            adapts: !self.no_adapt,
            known: self.known.load()?,
            out: self.out,
        };
        let mut folder = campaign::run(&plan)?;
        let new = conclude(&mut folder, &plan.known, plan.verbose)?;
        let is_known = |name: &String| plan.known.bugs().any(|bug| bug.name == *name);
        let unsettled =
            folder.pending()?.iter().any(|it| !it.is_reported && !it.suspects.iter().any(is_known));
        let fails = self.fail_on_findings && (new > 0 || unsettled);
        Ok(ExitCode::from(if fails { EXIT_FINDING } else { 0 }))
    }

    fn corpus(&self) -> Result<Corpus> {
        let mut corpus = Corpus::default();
        for folder in &self.corpus {
            let mut loader = self.subjects.loader()?;
            let before = corpus.shaders.len();
            for file in case_files(folder)? {
                let name = file.display().to_string();
                match loader.load(&file)? {
                    Ok(case) => corpus.shaders.push(Shader::new(name, case, tries_for(&file))),
                    Err(error) => {
                        eprintln!("spvhunt: skipping {error}");
                        let gist = error.cause.lines().next().unwrap_or_default();
                        corpus.skipped.insert(name, gist.to_owned());
                    }
                }
            }
            let has_any = corpus.shaders.len() > before;
            ensure!(has_any, "{}: no valid case for the corpus", folder.display());
        }
        Ok(corpus)
    }
}
