//! Removing what edits left unused.

use super::Draft;
use crate::liveness::live_ids;
use spvhunt_spirv::{InstructionExt, is_mention};

impl Draft<'_> {
    pub(super) fn sweep(&mut self) {
        // A decoration can hold an id, so the stale ones must go first.
        self.prune_mentions();
        let live = live_ids(&self.module, &self.pinned);
        let interludes = std::mem::take(&mut self.module.interludes);
        self.module.retain(|each| match each.result_id {
            Some(id) => live.contains(&id),
            None => is_mention(each) || each.ids().all(|id| live.contains(&id)),
        });
        self.module.interludes = interludes;
    }
}
