//! Editing a module: methods of [`Module`](crate::Module) by topic, and an index of its ids.

mod code;
mod declare;
mod definitions;
mod uses;

pub use code::{At, new_block};
pub use definitions::Definitions;
pub use uses::{ids_mut, is_mention, substitute};
