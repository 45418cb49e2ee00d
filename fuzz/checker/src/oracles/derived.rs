//! Running a subject on a case that was made from the trial's own.

use crate::Kind;
use crate::stop::Stop;
use crate::trial::Trial;
use spvhunt_case::Case;
use std::mem::take;

impl Trial<'_> {
    /// Runs `work` on a trial of `case` that adds to this one's tally. It may try other inputs as
    /// often as this one may, up to `most_tries`.
    pub(crate) fn on_derived<T>(
        &mut self,
        case: &Case,
        most_tries: usize,
        work: impl FnOnce(&mut Trial) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let module = case.module().map_err(|error| Stop::Inconclusive(error.to_string()))?;
        let search = self.search.map(|search| search.of_other(case, most_tries));
        let lacked = take(&mut self.tally.reference_lacks);
        let mut inner = Trial {
            case,
            module: &module,
            search: search.as_ref().filter(|_| most_tries > 0),
            activity: self.activity.clone(),
            tally: take(&mut self.tally),
            predictions: Vec::new(),
            ..*self
        };
        let result = work(&mut inner);
        self.tally = inner.tally;
        self.tally.reference_lacks |= lacked;
        if matches!(&result, Err(Stop::Failed(failure)) if failure.kind == Kind::WrongResult) {
            self.tally.wrong_derived.get_or_insert_with(|| case.clone());
        }
        result
    }
}
