//! `spvhunt reduce` beside spirv-reduce, on the same inputs with the same scripts.
//!
//! `cargo bench --bench reduce -- [MODULES [MOST]]`. The cases are findings on generated modules,
//! and large modules in the folder MODULES; MOST bounds how many there are of each sort.

use serde_json::Value;
use spvhunt_case::{Case, ValidatorOptions, validate};
use spvhunt_spirv::{InstructionExt, words_to_bytes};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

const SPVHUNT: &str = env!("CARGO_BIN_EXE_spvhunt");
/// A subject's arguments, and how many findings with different signatures to take from it.
const SUBJECTS: &[(&str, usize)] = &[
    ("--subject compiler --inject frexp-f16-zext", 1),
    ("--subject naga", 4),
    ("--subject compiler --inject keep-dead-io", 1),
    ("--subject compiler --inject frexp-exp-i64", 1),
    ("--subject compiler --inject interface-type-on-non-struct", 1),
    ("--subject compiler --inject sampled-image-as-image", 1),
    ("--subject spirv-opt", 1),
];
/// spirv-reduce takes minutes on a larger finding.
const LARGEST_FINDING: usize = 200;
/// spirv-reduce takes minutes on a larger module too.
const LARGEST_MODULE: usize = 1000;
const LARGE_MODULES: usize = 12;

struct Job {
    name: String,
    module: PathBuf,
    script: String,
    /// The arguments that make spvhunt run the script's check itself.
    built_in: Option<Vec<String>>,
}

/// Instructions and seconds.
#[derive(Clone, Copy, Default)]
struct Outcome(usize, f64);

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|each| each != "--bench"));
    let most = arguments.get(1).map_or(usize::MAX, |most| most.parse().expect("MOST is a number"));
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let pool = generate(folder);
    let subjects = SUBJECTS.iter().flat_map(|&(subject, count)| findings(&pool, subject, count));
    let mut jobs: Vec<Job> = subjects.take(most).collect();
    let source = arguments.first().map_or(folder.join("generated"), PathBuf::from);
    jobs.extend(large_modules(&source, folder).into_iter().take(most));

    println!(
        "{:<52} {:>6} {:>16} {:>16} {:>9}",
        "case", "input", "spirv-reduce", "spvhunt", "built in"
    );
    let (mut theirs, mut ours, mut larger) = (Outcome::default(), Outcome::default(), 0);
    let (mut driven_seconds, mut built_in_seconds) = (0.0, 0.0);
    for job in &jobs {
        let script = folder.join("test.sh");
        fs::write(&script, &job.script).unwrap();
        let by_script = ["--".to_owned(), "sh".to_owned(), script.display().to_string()];
        let a = reduce(Command::new("spirv-reduce"), job, &by_script, folder);
        let b = reduce(spvhunt("reduce --jobs 1"), job, &by_script, folder);
        let c =
            job.built_in.as_ref().map(|own| reduce(spvhunt("reduce --jobs 1"), job, own, folder));
        let input = Case::load(&job.module).unwrap().instruction_count();
        let built_in = c.map(|c| format!("{:.2} s", c.1)).unwrap_or_default();
        println!(
            "{:<52.52} {input:>6} {:>6} {:>7.2} s {:>6} {:>7.2} s {built_in:>9}",
            job.name, a.0, a.1, b.0, b.1
        );
        (theirs, ours) =
            (Outcome(theirs.0 + a.0, theirs.1 + a.1), Outcome(ours.0 + b.0, ours.1 + b.1));
        larger += usize::from(b.0 > a.0);
        if let Some(c) = c {
            (driven_seconds, built_in_seconds) = (driven_seconds + a.1, built_in_seconds + c.1);
        }
    }
    println!("{} cases; spvhunt's result is the larger in {larger}", jobs.len());
    println!("instructions: {:.2} times spirv-reduce's", ours.0 as f64 / theirs.0 as f64);
    println!("time with the same script: {:.2} times spirv-reduce's", ours.1 / theirs.1);
    println!("with the subject built in: {:.1} times as fast", driven_seconds / built_in_seconds);
}

fn spvhunt(arguments: &str) -> Command {
    let mut command = Command::new(SPVHUNT);
    command.args(arguments.split(' ')).stderr(Stdio::null());
    command
}

fn reduce(mut command: Command, job: &Job, test: &[String], folder: &Path) -> Outcome {
    let output = folder.join("reduced.spv");
    // spirv-reduce writes nothing if it fails, and an earlier result must not count for it.
    fs::copy(&job.module, &output).unwrap();
    command.arg(&job.module).arg("-o").arg(&output).args(test).current_dir(folder);
    let started = Instant::now();
    let status =
        command.stdout(Stdio::null()).stderr(Stdio::null()).status().expect("it is installed");
    let seconds = started.elapsed().as_secs_f64();
    if !status.success() {
        println!("{} ended with {status} on the next case", command.get_program().display());
    }
    let words = spvhunt_spirv::words_from_bytes(&fs::read(output).unwrap()).unwrap();
    Outcome(spvhunt_spirv::instruction_count(&words), seconds)
}

fn modules_in(folder: &Path) -> Vec<(PathBuf, Case)> {
    let paths = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let paths =
        paths.map(|entry| entry.into_path()).filter(|path| spvhunt_case::is_case_file(path));
    let cases = paths.filter_map(|path| Case::load(&path).ok().map(|case| (path, case)));
    cases.filter(|(_, case)| validate(&case.words, &ValidatorOptions::default()).is_ok()).collect()
}

/// Small bare modules: spirv-reduce knows nothing of inputs files, so both tools get seeded inputs.
fn generate(folder: &Path) -> PathBuf {
    let (generated, pool) = (folder.join("generated"), folder.join("pool"));
    spvhunt("gen --seed 1 --count 2000 --out").arg(&generated).output().unwrap();
    fs::create_dir(&pool).unwrap();
    let small = modules_in(&generated)
        .into_iter()
        .filter(|(_, case)| case.instruction_count() <= LARGEST_FINDING);
    for (index, (_, case)) in small.enumerate() {
        let batch = pool.join((index / 25).to_string());
        fs::create_dir_all(&batch).unwrap();
        fs::write(batch.join(format!("{index}.spv")), words_to_bytes(&case.words)).unwrap();
    }
    pool
}

/// Different kinds of finding come first.
fn findings(pool: &Path, subject: &str, count: usize) -> Vec<Job> {
    let mut found: Vec<Value> = Vec::new();
    for batch in
        (0..).map(|index: u32| pool.join(index.to_string())).take_while(|batch| batch.exists())
    {
        let lines = spvhunt(&format!("check --json {subject}")).arg(batch).output().unwrap().stdout;
        for line in serde_json::Deserializer::from_slice(&lines).into_iter::<Value>().flatten() {
            if line["verdict"] == "finding"
                && found.iter().all(|old| old["signature"] != line["signature"])
            {
                found.push(line);
            }
        }
        if found.len() > 4 * (count - 1) {
            break;
        }
    }
    let mut seen = BTreeMap::new();
    found.sort_by_cached_key(|line| {
        *seen.entry(line["kind"].to_string()).and_modify(|n| *n += 1).or_insert(0)
    });
    let job = |line: &Value| {
        let text = |field: &str| line[field].as_str().unwrap_or_default().to_owned();
        let quote = |word: &str| shlex::try_quote(word).unwrap().into_owned();
        let (program, variant) = (quote(SPVHUNT), quote(&text("variant")));
        let signature = quote(&line["signature"].to_string());
        Job {
            name: format!(
                "{} {}",
                subject.rsplit(' ').next().unwrap_or_default(),
                text("signature")
            ),
            module: text("file").into(),
            script: format!(
                "cp \"$1\" bare.spv\n{program} check bare.spv --json {subject} --variant {variant} | grep -qF {signature}\n"
            ),
            built_in: Some(subject.split(' ').map(str::to_owned).collect()),
        }
    };
    found.iter().take(count).map(job).collect()
}

/// A module stays interesting while it has its rarest operation.
fn large_modules(source: &Path, folder: &Path) -> Vec<Job> {
    let mut modules = modules_in(source);
    modules.retain(|(_, case)| case.instruction_count() <= LARGEST_MODULE);
    modules.sort_by_key(|(_, case)| std::cmp::Reverse(case.instruction_count()));
    let job = |(index, (path, case)): (usize, (PathBuf, Case))| {
        let mut counts = BTreeMap::new();
        for function in &case.module().ok()?.functions {
            let all = function.blocks.iter().flat_map(|block| &block.instructions);
            for operation in
                all.filter(|each| each.result_type.is_some() && each.id_at(0).is_some())
            {
                *counts.entry(operation.class.opname).or_insert(0) += 1;
            }
        }
        let (rarest, _) = counts.into_iter().min_by_key(|&(_, count)| count)?;
        let module = folder.join(format!("large-{index}.spv"));
        fs::write(&module, words_to_bytes(&case.words)).unwrap();
        let name = format!("Op{rarest} in {}", path.file_stem()?.display());
        Some(Job {
            name,
            module,
            script: format!("spirv-dis \"$1\" | grep -qw Op{rarest}\n"),
            built_in: None,
        })
    };
    modules.into_iter().enumerate().filter_map(job).take(LARGE_MODULES).collect()
}
