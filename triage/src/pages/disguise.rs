//! What a report says of a disguise: its parent, and the diff between the two.

use crate::Lineage;
use serde::Serialize;
use similar::TextDiff;
use spvhunt_case::{Case, disassemble};
use spvhunt_spirv::words_to_bytes;

/// A longer parent or diff is named, but not shown.
const MAX_SHOWN_LINES: usize = 250;

#[derive(Serialize)]
pub(crate) struct Disguised {
    parent: Listing,
    diff: Listing,
    #[serde(skip)]
    binary: Vec<u8>,
}

#[derive(Serialize)]
struct Listing {
    text: String,
    is_short: bool,
}

impl Listing {
    fn new(text: String) -> Self {
        Self { is_short: text.lines().count() <= MAX_SHOWN_LINES, text }
    }
}

impl Disguised {
    /// `None` if neither the parent nor a transformation has a part in the failure.
    pub(crate) fn new(lineage: &Lineage, reduced: &Case) -> Option<Self> {
        (lineage.is_needed || !lineage.disguise.is_empty()).then_some(())?;
        let variant = if lineage.is_needed { reduced } else { &lineage.variant() };
        let [old, new] = [&lineage.parent, variant].map(|case| disassemble(&case.words).ok());
        let (old, new) = (old?, new?);
        let diff = TextDiff::from_lines(&old, &new)
            .unified_diff()
            .header("parent", "disguise")
            .to_string();
        let binary = words_to_bytes(&lineage.parent.words);
        Some(Self { parent: Listing::new(old), diff: Listing::new(diff), binary })
    }

    pub(crate) fn files(self) -> [(String, Vec<u8>); 3] {
        [
            ("parent.spv".to_owned(), self.binary),
            ("parent.spvasm".to_owned(), self.parent.text.into_bytes()),
            ("disguise.diff".to_owned(), self.diff.text.into_bytes()),
        ]
    }
}
