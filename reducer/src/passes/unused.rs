//! Functions, values and declarations that nothing needs.

use super::{Edit, change};
use crate::base::Base;

pub(super) fn remove(base: &Base) -> Vec<Edit> {
    base.unused.iter().map(|&id| change(move |draft| draft.delete(id))).collect()
}
