//! Weighted set cover.

use rustc_hash::FxHashMap;
use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeSet, BinaryHeap};
use std::hash::Hash;

/// Picks items, each a size and its features, that together have every feature. The answer is
/// their indices in rising order.
///
/// Small items are preferred, and then early ones. Every item kept has a feature that no other kept
/// item has, so minimising the answer keeps all of it.
pub fn minimise<F: Hash + Eq>(items: &[(usize, BTreeSet<F>)]) -> Vec<usize> {
    let mut numbers = FxHashMap::default();
    let mut number = |feature| {
        let next = numbers.len();
        *numbers.entry(feature).or_insert(next)
    };
    let features: Vec<Vec<usize>> =
        items.iter().map(|(_, features)| features.iter().map(&mut number).collect()).collect();
    let mut holders = vec![0_u32; numbers.len()];

    // Gains only fall as the cover grows, so an offer that is still true when popped is the best.
    let offer = |index: usize, gain| Offer { gain, size: items[index].0.max(1), index };
    let mut offers: BinaryHeap<_> = (0..items.len()).map(|i| offer(i, features[i].len())).collect();
    let mut kept = Vec::new();
    while let Some(Offer { gain: promised, index, .. }) = offers.pop() {
        match features[index].iter().filter(|&&feature| holders[feature] == 0).count() {
            0 => {}
            gain if gain < promised => offers.push(offer(index, gain)),
            _ => {
                features[index].iter().for_each(|&feature| holders[feature] += 1);
                kept.push(index);
            }
        }
    }

    kept.sort_by_key(|&index| Reverse((items[index].0, index)));
    kept.retain(|&index| {
        let is_needed = features[index].iter().any(|&feature| holders[feature] == 1);
        if !is_needed {
            features[index].iter().for_each(|&feature| holders[feature] -= 1);
        }
        is_needed
    });
    kept.sort_unstable();
    kept
}

/// Ordered by new features for each unit of size.
#[derive(PartialEq, Eq)]
struct Offer {
    gain: usize,
    size: usize,
    index: usize,
}

impl Ord for Offer {
    fn cmp(&self, other: &Self) -> Ordering {
        let worth = |a: &Self, b: &Self| a.gain as u128 * b.size as u128;
        let ties = (other.size, other.index).cmp(&(self.size, self.index));
        worth(self, other).cmp(&worth(other, self)).then(ties)
    }
}

impl PartialOrd for Offer {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
