//! Checking disguises against the case that they were made from.

use super::Checker;
use spvhunt_case::Case;

impl Checker {
    /// Within `work`, each case must also give the results that the subject gives for `parent`,
    /// as far as no rounding explains a difference. The caller vouches that the parent is valid and
    /// means the same, on the same inputs. No other inputs are tried. `None` lifts an outer parent.
    pub fn with_parent<T>(&mut self, parent: Option<&Case>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.set_parent(parent.cloned());
        let result = work(self);
        self.set_parent(outer);
        result
    }

    /// Answers the old one.
    fn set_parent(&mut self, parent: Option<Case>) -> Option<Case> {
        if let Some(baseline) = &mut self.baseline {
            baseline.set_parent(parent.clone());
        }
        std::mem::replace(&mut self.parent, parent)
    }

    /// The one that cases are held to now.
    pub fn parent(&self) -> Option<&Case> {
        self.parent.as_ref()
    }
}
