//! Which files get other inputs than those that they load with.

use spvhunt_case::{find_inputs, is_amber_file};
use std::path::Path;

/// Sets of inputs tried on a user's module.
const TRIES: usize = 64;

/// None if the user has stated the inputs.
pub(crate) fn tries_for(file: &Path) -> usize {
    if is_amber_file(file) || find_inputs(file).is_some() { 0 } else { TRIES }
}
