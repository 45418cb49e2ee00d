//! `state.json`: where the folder's own campaign goes on from.

use super::Shard;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use spvhunt_case::Feature;
use spvhunt_triage::{FORMAT, read_json, write_json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const FILE: &str = "state.json";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Resume {
    format: u32,
    /// The campaign's name in `campaigns/`, and in each finding's `counts`.
    pub(super) id: String,
    /// That of the last run.
    pub(super) seed: u64,
    /// How many cases have been handed out, by seed, shard and subject.
    positions: BTreeMap<String, u64>,
    /// The hashes of the coverage features seen.
    pub(super) features: BTreeSet<u64>,
    /// By subject, how likely each avoided feature is to be allowed in a case. A new version of
    /// the subject clears it.
    #[serde(default)]
    pub(super) avoided: BTreeMap<String, BTreeMap<Feature, f64>>,
}

impl Resume {
    pub(super) fn open(folder: &Path, seed: Option<u64>) -> Result<Self> {
        let path = folder.join(FILE);
        let mut resume = match path.exists() {
            true => read_json(&path)?,
            false => Self {
                format: FORMAT,
                id: format!("{:016x}", fastrand::u64(..)),
                seed: fastrand::u32(..).into(),
                positions: BTreeMap::new(),
                features: BTreeSet::new(),
                avoided: BTreeMap::new(),
            },
        };
        resume.seed = seed.unwrap_or(resume.seed);
        Ok(resume)
    }

    pub(super) fn save(&self, folder: &Path) -> Result<()> {
        Ok(write_json(&folder.join(FILE), self)?)
    }

    /// The number of a subject's next case.
    pub(super) fn take_number(&mut self, subject: &str, shard: Shard) -> u64 {
        let key = format!("seed {} shard {}/{} {subject}", self.seed, shard.first, shard.count);
        let position = self.positions.entry(key).or_default();
        *position += 1;
        shard.number(*position - 1)
    }
}
