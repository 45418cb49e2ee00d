//! What a campaign is asked to do.

use super::Corpus;
use spvhunt_checker::{KnownFindings, Scope, Settings};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

pub(crate) struct Plan {
    pub(crate) subjects: Vec<Settings>,
    /// The only one to run.
    pub(crate) variant: Option<String>,
    pub(crate) verbose: bool,
    pub(crate) limit: Limit,
    pub(crate) jobs: usize,
    pub(crate) seed: Option<u64>,
    pub(crate) shard: Shard,
    pub(crate) corpus: Corpus,
    pub(crate) adapts: bool,
    pub(crate) known: KnownFindings,
    pub(crate) out: PathBuf,
}

impl Plan {
    /// What each case runs in first.
    pub(super) fn scope(&self) -> Scope {
        let all = if self.adapts { Scope::Quick } else { Scope::Every };
        self.variant.clone().map_or(all, Scope::Variant)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Limit {
    None,
    Time(Duration),
    /// For each subject, in this shard.
    Cases(u64),
}

/// Every `count`th case number, from `first` on.
#[derive(Clone, Copy)]
pub(crate) struct Shard {
    pub(super) first: u64,
    pub(super) count: u64,
}

impl Shard {
    /// How many of the first `cases` numbers are this shard's.
    pub(crate) fn share_of(self, cases: u64) -> u64 {
        cases.saturating_sub(self.first).div_ceil(self.count)
    }

    pub(super) fn number(self, position: u64) -> u64 {
        position.wrapping_mul(self.count).wrapping_add(self.first)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(i, n)| i.parse::<u64>().ok().zip(n.parse::<u64>().ok()));
        match numbers {
            // N/N is 0/N, so that both 0 to N-1 and 1 to N cover every case once.
            Some((index, count)) if count > 0 && index <= count => {
                Ok(Self { first: index % count, count })
            }
            _ => Err("expected I/N, with N at least 1 and I from 0 to N"),
        }
    }
}
