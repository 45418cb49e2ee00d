//! What the oracles make of a subgroup's size, and of which invocations share it.

use crate::stop::Stop;
use crate::trial::Trial;
use spvhunt_case::{
    Case, Observed, Pipeline, Rasteriser, SubgroupControl, SubgroupSizes, uses_subgroups,
};
use spvhunt_reference::{Comparison, Conditions, Prediction, Spread, predict};
use spvhunt_spirv::Module;

/// A translation is compared at these too, after the reference's usual size.
const OTHER_SIZES: [u32; 3] = [4, 16, 128];

impl Trial<'_> {
    /// Predictions from now on are for a subject with these sizes.
    pub(crate) fn use_subgroups(&mut self, sizes: SubgroupSizes) {
        if std::mem::replace(&mut self.subgroups, sizes) != sizes && uses_subgroups(self.module) {
            self.predictions.clear();
        }
    }

    /// The same for a subject with one size, which fails if a pipeline requires another.
    #[cfg(feature = "llvm")]
    pub(crate) fn use_subgroups_of(&mut self, size: u32) -> Result<(), Stop> {
        self.use_subgroups(SubgroupSizes::only(size));
        let mut required = self.subgroup_controls().map(|control| control.size(self.subgroups));
        let other = required.find(|&required| required != size);
        other.map_or(Ok(()), |other| Err(Stop::Unsupported(format!("subgroups of {other}"))))
    }

    fn subgroup_controls(&self) -> impl Iterator<Item = SubgroupControl> {
        self.case.pipelines.iter().filter_map(|pipeline| match pipeline {
            Pipeline::Compute { entry, .. } => Some(SubgroupControl::of(self.module, entry)),
            Pipeline::Graphics { .. } => None,
        })
    }

    /// Some of the other ways in which a device may form the subgroups of this case.
    fn other_subgroups(&self) -> Vec<Conditions> {
        let SubgroupSizes { least, usual, most, .. } = self.subgroups;
        let may_vary =
            self.module.version() >= (1, 6) || self.subgroup_controls().any(|own| own.varying);
        let mut sizes = if may_vary { vec![least, usual, most] } else { vec![usual] };
        sizes.dedup();
        let are_full = self.subgroup_controls().all(|own| own.full);
        let spreads = Spread::ALL.iter().filter(|spread| !are_full || spread.fills_subgroups());
        let pairs = spreads.flat_map(|&spread| sizes.iter().map(move |&size| (size, spread)));
        let conditions = |(size, spread)| {
            let sizes = SubgroupSizes::new(least, size, most);
            Conditions::from(Rasteriser::Device).with_subgroups(sizes, spread)
        };
        pairs.filter(|&pair| pair != (usual, Spread::Packed)).map(conditions).collect()
    }

    /// Keeps only the mismatches that are the same however a device forms its subgroups. It is
    /// inconclusive if that leaves none, unless one of the ways gives all that was seen.
    pub(super) fn for_any_subgroups(
        &self,
        seen: &Observed,
        mut comparison: Comparison,
    ) -> Result<Comparison, Stop> {
        let Some(first) = comparison.mismatches.first().filter(|_| uses_subgroups(self.module))
        else {
            return Ok(comparison);
        };
        let open = Stop::beyond_reference(format!(
            "the result depends on which invocations share a subgroup; if they do in order, {first}"
        ));
        for conditions in self.other_subgroups() {
            let other = predict(self.case, self.module, conditions).map(|own| own.compare(seen));
            let other = other.unwrap_or_default();
            if other.mismatches.is_empty() && other.compared >= comparison.compared.max(1) {
                return Ok(other);
            }
            let wrong: Vec<_> = other.mismatches.iter().map(ToString::to_string).collect();
            comparison.mismatches.retain(|mismatch| wrong.contains(&mismatch.to_string()));
        }
        if comparison.mismatches.is_empty() { Err(open) } else { Ok(comparison) }
    }

    /// Fails if `judge` does at another size at which the case is well defined.
    pub(super) fn at_other_sizes(
        &mut self,
        case: &Case,
        translated: &Module,
        judge: fn(&mut Self, &Case, &Module, &Prediction) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let dispatches = case.pipelines.iter().any(|p| matches!(p, Pipeline::Compute { .. }));
        if !dispatches
            || self.activity.on_other_inputs
            || !(uses_subgroups(self.module) || uses_subgroups(translated))
        {
            return Ok(());
        }
        // A file's expectations may be for one size.
        let (case, usual) = (Case { expectations: Vec::new(), ..case.clone() }, self.subgroups);
        let result = OTHER_SIZES.into_iter().try_for_each(|size| {
            self.subgroups = SubgroupSizes::only(size);
            let original = predict(&case, self.module, self.conditions(Rasteriser::Chained));
            match original.map(|original| judge(self, &case, translated, &original)) {
                Ok(Err(Stop::Failed(mut failure))) => {
                    failure.message += &format!("\n(with subgroups of {size})");
                    Err(Stop::Failed(failure))
                }
                _ => Ok(()),
            }
        });
        self.subgroups = usual;
        result
    }
}
