//! How many sets of inputs each case is tried on.

/// What a campaign starts with, and what one that does not adapt keeps.
const FIRST_TRIES: usize = 12;
const MOST_TRIES: usize = 48;
/// Other inputs may take this share of the workers' time.
const SHARE: f64 = 0.15;
/// Earlier cases count less by this factor, so that the budget follows the campaign.
const DECAY: f64 = 0.99;

pub(super) struct InputBudget {
    pub(super) tries: usize,
    /// Positive while the search has had less than its share.
    balance_seconds: f64,
}

impl Default for InputBudget {
    fn default() -> Self {
        Self { tries: FIRST_TRIES, balance_seconds: 0.0 }
    }
}

impl InputBudget {
    /// A case took `seconds` of CPU time, of which `search_seconds` went to other inputs.
    pub(super) fn charge(&mut self, seconds: f64, search_seconds: f64) {
        let balance = seconds * SHARE - search_seconds;
        self.balance_seconds = self.balance_seconds * DECAY + balance;
        if self.balance_seconds < 0.0 && balance < 0.0 {
            self.tries = self.tries.saturating_sub(1);
        } else if self.balance_seconds > 0.0 && (search_seconds > 0.0 || self.tries == 0) {
            self.tries = MOST_TRIES.min(self.tries + 1);
        }
    }
}
