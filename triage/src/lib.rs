//! Turns failures into findings: one folder for each bug, with a reduced case and a report.
//!
//! A [`Sighting`] waits in the [`Folder`] until [`investigate`] has confirmed and reduced it. If its
//! signature is new, [`Investigation::document`] makes the files of its finding.
//!
//! ```
//! let place = tempfile::tempdir()?;
//! let folder = spvhunt_triage::Folder::open(place.path())?;
//! assert_eq!(folder.findings().count(), 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod artifact;
mod dossier;
mod finding;
mod folder;
mod investigation;
mod lead;
mod lineage;
mod pages;
mod recheck;
mod reduction;
mod same_bug;
mod sighting;
mod tally;
mod wgsl;

pub use artifact::{cases_of_artifact, is_artifact};
pub use dossier::Dossier;
pub use finding::Finding;
pub use folder::{Folder, Suspects, finding_folders, is_findings_folder, read_json, write_json};
pub use investigation::{Confirmed, Investigation, confirm, investigate};
pub use lead::{Lead, leads};
pub use lineage::Lineage;
pub use recheck::{Status, recheck};
pub use reduction::reduce_failure;
pub use sighting::Sighting;
pub use tally::{ShaderTally, SubjectTally, Tally};

/// The `format` of every JSON file in a findings folder.
pub const FORMAT: u32 = 1;

fn hash(text: &str) -> u64 {
    twox_hash::XxHash3_64::oneshot(text.as_bytes())
}
