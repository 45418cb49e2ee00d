//! Corpus minimisation, and the seed and regression corpora that ship with spvhunt.
//!
//! ```
//! use std::collections::BTreeSet;
//! let items = [
//!     (90, BTreeSet::from(["add", "loop"])),
//!     (10, BTreeSet::from(["add"])),
//!     (20, BTreeSet::from(["loop"])),
//! ];
//! assert_eq!(spvhunt_corpus::minimise(&items), [1, 2]);
//! ```

mod minimise;
mod stored;

pub use minimise::minimise;
pub use stored::{regressions, seeds};
