//! The files of a new finding.

use crate::finding::Finding;
use crate::pages::{self, Affected, Disguised, Report};
use crate::{FORMAT, Investigation};
use spvhunt_case::disassemble;
use spvhunt_checker::{
    Checker, Failure, Kind, KnownBug, KnownFindings, LlvmRun, Outcome, Scope, SetupError, Verdict,
    subject_names,
};
use spvhunt_reducer::{Llc, reduce_llvm_ir};
use spvhunt_spirv::words_to_bytes;
use std::time::Duration;

const LLVM_REDUCTION_LIMIT: Duration = Duration::from_secs(15);
/// Each row of a hang's table can take the whole time limit.
const HANG_VARIANTS: usize = 2;

/// A finding with its files, ready for a [`Folder`](crate::Folder).
pub struct Dossier {
    pub(crate) finding: Finding,
    /// By name; `finding.json` is not among them.
    pub(crate) files: Vec<(String, Vec<u8>)>,
}

impl Investigation {
    /// Tries the other variants and versions, and makes the report.
    pub fn document(
        self,
        checker: &mut Checker,
        known: &KnownFindings,
    ) -> Result<Dossier, SetupError> {
        let affected = self.affected(checker)?;
        let needs_parent = self.sighting.parent().is_some();
        let lit_test = self.explanation.llvm.as_ref().and_then(|run| self.lit_test(run));
        let Self {
            sighting,
            reduced,
            fully_reduced,
            flaky,
            failure,
            explanation,
            signature,
            evidence,
            ..
        } = self;
        let standing = known.identify(&evidence);
        let transformations = sighting.lineage.iter().flat_map(|it| it.disguise.names());
        let disguised = sighting.lineage.as_ref().and_then(|it| Disguised::new(it, &reduced));
        let finding = Finding {
            format: FORMAT,
            subject: sighting.settings.subject.clone(),
            version: checker.info().version.clone(),
            kind: failure.kind,
            title: pages::title(&sighting.settings.subject, failure.kind, &signature),
            signature,
            culprit: explanation.culprit.clone(),
            count: 1,
            counts: [(sighting.origin, 1)].into(),
            found_after_seconds: sighting.found_after_seconds,
            flaky,
            original_instructions: sighting.case.instruction_count(),
            reduced_instructions: reduced.instruction_count(),
            fully_reduced,
            failure,
            settings: sighting.settings,
            known: standing.known().map(|bug| bug.name.clone()),
            rule: explanation.rule.clone(),
            cures: explanation.cures.clone(),
            other_cases: Vec::new(),
            shaders: sighting.shader.iter().cloned().collect(),
            shader: sighting.shader,
            transformations: transformations.map(str::to_owned).collect(),
            needs_parent,
            namesakes: 0,
            evidence: Some(evidence.clone()),
        };
        let assembly = disassemble(&reduced.words).unwrap_or_else(|error| format!("; {error}\n"));
        let report = pages::report(&Report {
            finding: &finding,
            case: &reduced,
            assembly: &assembly,
            explanation: &explanation,
            affected: &affected,
            lit_test: lit_test.as_deref(),
            standing,
            disguised: disguised.as_ref(),
        });
        let entry = || KnownFindings::file_of(KnownBug::covering(&finding.id(), &evidence));
        let texts = [
            ("known.toml", standing.known().is_none().then(entry)),
            ("report.md", Some(report)),
            ("reproduce.sh", Some(pages::script(&finding))),
            ("reduced.spvasm", Some(assembly)),
            ("reduced.inputs.json", Some(reduced.inputs_json())),
            ("original.inputs.json", Some(sighting.case.inputs_json())),
            ("reduced.amber", explanation.amber),
            ("lit-test.ll", lit_test),
        ];
        let texts = texts.into_iter().filter_map(|(name, text)| Some((name.to_owned(), text?)));
        let mut files: Vec<_> = explanation
            .attachments
            .into_iter()
            .chain(texts)
            .map(|(n, t)| (n, t.into_bytes()))
            .collect();
        files.extend(disguised.into_iter().flat_map(Disguised::files));
        files.push(("reduced.spv".to_owned(), words_to_bytes(&reduced.words)));
        files.push(("original.spv".to_owned(), words_to_bytes(&sighting.case.words)));
        Ok(Dossier { finding, files })
    }

    /// Tries the reduced case on the subject's other variants, and on its other installed versions.
    fn affected(&self, checker: &mut Checker) -> Result<Vec<Affected>, SetupError> {
        let row = |checker: &mut Checker, variant: &str| {
            let scope = Scope::Variant(variant.to_owned());
            let verdict = checker
                .with_parent(self.sighting.parent(), |it| it.check(&self.reduced, &scope))?;
            let (version, variant) = (checker.info().version.clone(), variant.to_owned());
            Ok::<_, SetupError>(Affected { version, variant, result: self.describe(&verdict) })
        };
        let own = &self.failure.variant;
        let version = checker.info().version.clone();
        let mut rows = vec![Affected { version, variant: own.clone(), result: "fails" }];
        let limit = if self.failure.kind == Kind::Hang { HANG_VARIANTS } else { usize::MAX };
        for variant in self.explanation.related_variants.iter().filter(|v| *v != own).take(limit) {
            rows.push(row(checker, variant)?);
        }
        let settings = &self.sighting.settings;
        let names = subject_names(settings.config.as_deref())?;
        let extends = |name: &str, base: &str| {
            name.strip_prefix(base).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        };
        // Built-in names come first, so this is the subject's kind if it is named after one.
        let kind = names.iter().find(|base| extends(&settings.subject, base)).map(String::as_str);
        // `llc` takes our compiler's IR to other releases of LLVM.
        let is_of_llvm =
            self.explanation.project.starts_with("LLVM") || self.explanation.llvm.is_some();
        let kinds = [kind, (is_of_llvm && settings.fault.is_none()).then_some("llc")];
        for name in &names {
            if *name != settings.subject && kinds.iter().flatten().any(|kind| extends(name, kind)) {
                let mut settings = settings.clone();
                (settings.subject, settings.baseline) = (name.clone(), None);
                // A version that is not installed has no row.
                rows.extend(
                    Checker::start(settings).and_then(|mut other| row(&mut other, own)).ok(),
                );
            }
        }
        Ok(rows)
    }

    fn describe(&self, verdict: &Verdict) -> &'static str {
        match verdict.outcome {
            _ if verdict.repeat_of(&self.failure).is_some() => "fails",
            Outcome::Finding(_) => "fails in another way",
            Outcome::Pass(_) if !verdict.looked_for(self.failure.kind) => {
                "only checked for crashes"
            }
            _ if verdict.rules_out(self.failure.kind) => "passes",
            _ => "not tested",
        }
    }

    /// `None` if llc alone does not fail in that way, or llvm-reduce is missing.
    fn lit_test(&self, run: &LlvmRun) -> Option<String> {
        let llc = Llc { program: run.llc.clone(), arguments: run.arguments.clone() };
        reduce_llvm_ir(&run.ir, &llc, text_to_match(&self.failure)?, LLVM_REDUCTION_LIMIT).ok()
    }
}

/// A piece of the signature that the tool prints word for word: the last, which says the most.
fn text_to_match(failure: &Failure) -> Option<&str> {
    // Frames differ from one program to another, so for a bare signal any crash of llc must do.
    if failure.signal.is_some() {
        return Some("Stack dump:");
    }
    let gist = failure.signature.rsplit(": ").next()?;
    let pieces = [gist].into_iter().chain(gist.split(['N', '%'])).chain(gist.split('(').take(1));
    pieces.filter(|piece| failure.message.contains(piece)).max_by_key(|piece| piece.len())
}
