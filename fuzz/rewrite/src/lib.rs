//! Rewrites that keep a module's meaning. One that takes a bug's trigger out is a *cure* for it.
//!
//! ```
//! use spvhunt_rewrite::{Casts, with_casts};
//! let nothing_to_cast = spvhunt_spirv::Module::default();
//! assert!(with_casts(&nothing_to_cast, Casts::Matching).is_none());
//! ```

mod signedness;

pub use signedness::{Casts, MIXED_SIGNEDNESS, with_casts};
