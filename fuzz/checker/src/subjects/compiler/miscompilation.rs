//! A wrong result that is LLVM's: the pass at fault, the least IR that shows it, and a lit test.
//!
//! llvm-reduce would bring in undefined behaviour. So an instruction goes only if the code stays
//! wrong, while the other level or the other selector still gives the right results.

use super::selection::{IR_FILE, Prepared};
use super::{Target, machine};
use crate::stop::Stop;
use crate::subjects::program::Program;
use crate::trial::Trial;
use crate::{Explanation, Failure};
use std::time::{Duration, Instant};

pub(crate) const LLVM_PROJECT: &str = "LLVM (llvm/llvm-project)";
pub(crate) const GLOBAL_ISEL: &str = "-global-isel";
const REDUCTION_LIMIT: Duration = Duration::from_secs(4);
/// These keep poison from a result, so IR without them might be right only by luck.
const GUARDS: [&str; 4] = ["= and ", "= freeze ", "= select ", "= phi "];

/// One way of running `llc` on a case's IR.
pub(in crate::subjects) struct Experiment<'a> {
    pub(in crate::subjects) llc: &'a Program,
    pub(crate) target: Target,
    pub(crate) arguments: Vec<String>,
    pub(crate) prepared: &'a Prepared,
}

impl Experiment<'_> {
    /// What `llc` writes, and its log.
    fn compile(
        &self,
        trial: &mut Trial,
        ir: &str,
        arguments: &[String],
        kind: &str,
    ) -> Option<(Vec<u8>, String)> {
        let (input, output) =
            (trial.write_scratch(IR_FILE, ir.as_bytes()).ok()?, trial.fresh_scratch("shader.out"));
        let mut command = self.llc.command();
        command
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .args(arguments)
            .arg(format!("-filetype={kind}"));
        let ran = trial.run_tool(command.arg(input).arg("-o").arg(&output)).ok()?;
        Some((std::fs::read(output).ok().filter(|_| ran.status.success())?, ran.log))
    }

    /// Whether the code is right; `None` if that cannot be told.
    fn is_right(&self, trial: &mut Trial, ir: &str, arguments: &[String]) -> Option<bool> {
        let (object, _) = self.compile(trial, ir, arguments, "obj")?;
        match machine::check(trial, self.target.gpu, &object, &self.prepared.linkages) {
            Ok(()) => Some(true),
            Err(Stop::Failed(_)) => Some(false),
            Err(_) => None,
        }
    }

    /// Fills in the culprit, the command and the lit test. False if `llc` makes right code.
    pub(crate) fn explain(
        &self,
        trial: &mut Trial,
        failure: &Failure,
        explanation: &mut Explanation,
    ) -> bool {
        let ir = &self.prepared.ir;
        if self.is_right(trial, ir, &self.arguments) != Some(false) {
            return false;
        }
        LLVM_PROJECT.clone_into(&mut explanation.project);
        explanation.culprit = Some(self.culprit(trial));
        explanation.commands =
            vec![self.llc.tool_command(self.arguments.iter().map(String::as_str).chain([IR_FILE]))];
        let reduced = self.reduced(trial);
        let test = self.lit_test(trial, &reduced, failure);
        explanation.attachments.push((IR_FILE.to_owned(), ir.clone()));
        explanation.attachments.extend(test.map(|test| ("lit-test.ll".to_owned(), test)));
        true
    }

    fn uses_global_isel(&self) -> bool {
        self.arguments.iter().any(|argument| argument == GLOBAL_ISEL)
    }

    /// Bisects the passes that LLVM may skip.
    fn culprit(&self, trial: &mut Trial) -> String {
        let limited =
            |limit: i64| [&self.arguments[..], &[format!("-opt-bisect-limit={limit}")]].concat();
        let ir = &self.prepared.ir;
        let log =
            self.compile(trial, ir, &limited(-1), "null").map_or(String::new(), |made| made.1);
        let passes: Vec<(i64, &str)> = Vec::from_iter(log.lines().filter_map(|line| {
            let (number, rest) = line.strip_prefix("BISECT: running pass (")?.split_once(") ")?;
            Some((number.parse().ok()?, rest.rsplit_once(" on ")?.0))
        }));
        let mut is_wrong = |limit| self.is_right(trial, ir, &limited(limit)) == Some(false);
        let selector = if self.uses_global_isel() { "GlobalISel" } else { "SelectionDAG" };
        let first = (!is_wrong(0)).then(|| passes.partition_point(|pass| !is_wrong(pass.0)));
        match first.and_then(|first| passes.get(first)) {
            Some((_, name)) => format!("LLVM's {name}, with {selector}"),
            None => format!("LLVM's {selector} or a required pass"),
        }
    }

    /// Takes out instructions while the code stays wrong, and while the other level or the other
    /// selector still gives the reference's results, which shows that the IR means the same.
    fn reduced(&self, trial: &mut Trial) -> String {
        let (deadline, mut ir) = (Instant::now() + REDUCTION_LIMIT, self.prepared.ir.clone());
        let other_level = Target { optimise: !self.target.optimise, ..self.target }.level();
        let other_selector = format!("{GLOBAL_ISEL}={}", u8::from(!self.uses_global_isel()));
        let controls = [other_level.to_owned(), other_selector].map(|changed| {
            let replaced = if changed == other_level { self.target.level() } else { GLOBAL_ISEL };
            Vec::from_iter(
                self.arguments.iter().filter(|own| *own != replaced).cloned().chain([changed]),
            )
        });
        let Some(control) =
            controls.iter().find(|control| self.is_right(trial, &ir, control) == Some(true))
        else {
            return ir;
        };
        for index in (0..ir.lines().count()).rev().take_while(|_| Instant::now() < deadline) {
            let smaller = without_line(&ir, index).into_iter().find(|smaller| {
                self.is_right(trial, smaller, &self.arguments) == Some(false)
                    && self.is_right(trial, smaller, control) == Some(true)
            });
            ir = smaller.unwrap_or(ir);
        }
        ir
    }

    /// As LLVM's own tests of a miscompilation start out: it pins the wrong code, under a FIXME.
    fn lit_test(&self, trial: &mut Trial, ir: &str, failure: &Failure) -> Option<String> {
        let assembly =
            String::from_utf8(self.compile(trial, ir, &self.arguments, "asm")?.0).ok()?;
        let selector = if self.uses_global_isel() { "" } else { "-global-isel=0 " };
        let mut test =
            format!("; RUN: llc {selector}{} < %s | FileCheck %s\n\n", self.arguments.join(" "));
        test += "; FIXME: The code that is checked below is wrong.\n";
        test.extend(failure.message.lines().map(|line| format!("; {}\n", line.replace(':', ","))));
        test.push('\n');
        for line in assembly.lines().filter_map(|line| line.split(';').next()) {
            let is_function =
                |name| self.prepared.linkages.iter().any(|linkage| linkage.symbol == name);
            match line.trim() {
                label if label.strip_suffix(':').is_some_and(is_function) => {
                    test += &format!("; CHECK-LABEL: {label}\n")
                }
                code if line.starts_with('\t') && code.starts_with(char::is_alphabetic) => {
                    test += &format!("; CHECK: {code}\n");
                }
                _ => {}
            }
        }
        let is_preamble = |line: &&str| {
            [";", "source_filename", "target "].iter().any(|start| line.starts_with(start))
        };
        test.extend(ir.split_inclusive('\n').filter(|line| !is_preamble(line)));
        Some(test)
    }
}

/// The IR without one instruction: dropped if nothing uses it, else replaced by each operand.
fn without_line(ir: &str, index: usize) -> Vec<String> {
    let mut lines: Vec<_> = ir.split_inclusive('\n').collect();
    let line = lines.remove(index);
    let (rest, is_name) = (lines.concat(), |c: char| c.is_alphanumeric() || "%._".contains(c));
    let Some((name, operands)) = line.strip_prefix("  ").and_then(|line| line.split_once(" = "))
    else {
        return Vec::from_iter((line.starts_with("  ") && line.contains("store")).then_some(rest));
    };
    let renamed = |new: &str| {
        let pieces = rest.split_inclusive(|c| !is_name(c));
        pieces
            .map(|piece| match piece.strip_prefix(name).filter(|end| !end.starts_with(is_name)) {
                Some(end) => format!("{new}{end}"),
                None => piece.to_owned(),
            })
            .collect::<String>()
    };
    if renamed("") == rest {
        return vec![rest];
    }
    let is_kept = GUARDS.iter().any(|guard| line.contains(guard))
        || line.contains("ptr ")
        || line.contains("buffer");
    let operands = operands.split(|c| !is_name(c)).filter(|word| word.starts_with('%') && !is_kept);
    operands.map(renamed).collect()
}
