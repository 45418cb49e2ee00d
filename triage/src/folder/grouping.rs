//! Which finding of a folder a failure belongs to.

use super::Folder;
use crate::{Finding, Investigation, Lead};
use spvhunt_case::{Case, FileError, disassemble, write_atomically};
use spvhunt_checker::KnownFindings;
use std::collections::BTreeSet;

/// A new finding keeps this many reduced cases beside its first.
const MAX_OTHER_CASES: usize = 3;

/// What could explain a lead before it is reduced.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Suspects {
    /// The finding that it clearly belongs to, and that has no use for another case.
    pub certain: Option<String>,
    /// The known bugs and the findings that it could turn out to be.
    pub names: Vec<String>,
}

impl Folder {
    /// Notes in each finding which of these bugs it is.
    pub fn recognise(&mut self, known: &KnownFindings) {
        for (id, finding) in &mut self.findings {
            let name = finding.standing(known).known().map(|bug| bug.name.clone());
            if std::mem::replace(&mut finding.known, name) != finding.known {
                self.recounted.insert(id.clone());
            }
        }
    }

    fn id_where(&self, is_it: impl Fn(&Finding) -> bool) -> Option<String> {
        self.findings.iter().find(|(_, finding)| is_it(finding)).map(|(id, _)| id.clone())
    }

    pub(super) fn id_of_same_bug(&self, other: &Finding) -> Option<String> {
        let (known, evidence) = (other.known.as_deref(), other.evidence.as_ref());
        self.id_where(|finding| finding.takes(&other.subject, known, evidence))
    }

    pub fn suspects(&self, subject: &str, lead: &Lead, known: &KnownFindings) -> Suspects {
        if let Some(bug) = lead.known(known) {
            // Ever fewer of them are reduced all the same: the 4th, the 16th, the 64th.
            let is_sampled =
                |count: u64| count.is_power_of_two() && count.trailing_zeros().is_multiple_of(2);
            let own = self.id_where(|finding| finding.takes(subject, Some(&bug.name), None));
            let certain = own.filter(|id| !is_sampled(self.findings[id].count + 1));
            return Suspects { certain, names: vec![bug.name.clone()] };
        }
        let alike = self.findings.iter().filter(|(_, finding)| {
            finding.known.is_none()
                && finding.evidence.as_ref().is_some_and(|own| own.could_explain(&lead.evidence))
        });
        // Each of the first few sightings has its own count, and may give another case.
        let has_cases = |(_, finding): &(_, &Finding)| finding.counts.len() > MAX_OTHER_CASES;
        let certain = alike.clone().find(has_cases).filter(|_| lead.evidence.is_conclusive());
        let bugs = known.fitting(&lead.evidence).into_iter().map(|bug| &bug.name);
        Suspects {
            certain: certain.map(|(id, _)| id.clone()),
            names: bugs.chain(alike.map(|(id, _)| id)).cloned().collect(),
        }
    }

    /// Counts a reduced failure under the finding with its cause, if there is one, and gives its
    /// name. A new finding keeps the case if it is unlike those that it has.
    pub fn count_again(
        &mut self,
        found: &Investigation,
        known: &KnownFindings,
    ) -> Result<Option<String>, FileError> {
        self.forget_deleted();
        let bug = known.identify(&found.evidence).known().map(|bug| &*bug.name);
        let subject = &found.sighting.settings.subject;
        let Some(id) = self.id_where(|it| it.takes(subject, bug, Some(&found.evidence))) else {
            return Ok(None);
        };
        self.count(&id, &found.sighting.origin, 1);
        self.note_shaders(&id, &found.sighting.shader);
        if bug.is_none() && found.fully_reduced && found.sighting.parent().is_none() {
            self.keep_other_case(&id, &found.reduced)?;
        }
        Ok(Some(id))
    }

    /// Adds to the shaders that show a finding.
    pub fn note_shaders<'s>(&mut self, id: &str, shaders: impl IntoIterator<Item = &'s String>) {
        if let Some(finding) = self.findings.get_mut(id) {
            finding.shaders.extend(shaders.into_iter().cloned());
            self.recounted.insert(id.to_owned());
        }
    }

    fn keep_other_case(&mut self, id: &str, case: &Case) -> Result<(), FileError> {
        let folder = self.finding_path(id);
        let names = &mut self.findings.get_mut(id).expect("it was just counted").other_cases;
        let opcodes = |case: &Case| {
            let module = case.module().ok()?;
            Some(BTreeSet::from_iter(module.all_inst_iter().map(|each| each.class.opname)))
        };

        let is_like = |name: &str| {
            Case::load(&folder.join(format!("{name}.spvasm")))
                .is_ok_and(|kept| opcodes(&kept) == opcodes(case))
        };
        if names.len() == MAX_OTHER_CASES
            || is_like("reduced")
            || names.iter().any(|name| is_like(name))
        {
            return Ok(());
        }
        let name = format!("reduced-{}", names.len() + 2);
        let path = folder.join(&name).with_extension("spvasm");
        write_atomically(
            &path,
            disassemble(&case.words).map_err(|error| FileError::new(&path, error))?,
        )?;
        write_atomically(&path.with_extension("inputs.json"), case.inputs_json())?;
        names.push(name);
        Ok(())
    }
}
