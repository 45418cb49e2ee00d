//! Addresses as an inputs file states them: in a list, apart from the bytes.

use super::{Address, StoredAddress};
use crate::{Descriptor, Inputs};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StatedAddress {
    /// Left out for the push constants.
    #[serde(rename = "in", default, skip_serializing_if = "Option::is_none")]
    holder: Option<Descriptor>,
    at: usize,
    to: Descriptor,
    #[serde(default)]
    offset: u32,
}

impl StatedAddress {
    /// Lists the addresses, and leaves zeros in their place.
    pub(crate) fn take_all(inputs: &mut Inputs) -> Vec<Self> {
        let addresses = inputs.addresses();
        let take = |StoredAddress { holder, at, address }| {
            inputs.overwrite(holder, at, 0);
            Self { holder, at, to: address.buffer, offset: address.offset }
        };
        addresses.into_iter().map(take).collect()
    }

    pub(crate) fn store_all(all: &[Self], inputs: &mut Inputs) -> Result<(), String> {
        let mut places: Vec<_> = all.iter().map(|stated| (stated.holder, stated.at)).collect();
        places.sort_unstable();
        for stated in all {
            let next = places.partition_point(|&place| place < (stated.holder, stated.at)) + 1;
            let overlaps = |&(holder, at): &_| holder == stated.holder && at - stated.at < 8;
            let stored = match places.get(next).is_some_and(overlaps) {
                true => Err("overlaps another".to_owned()),
                false => stated.store(inputs),
            };
            let holder = stated.holder.map_or("the push constants".into(), |at| at.to_string());
            stored.map_err(|fault| {
                format!("the address at byte {} of {holder} {fault}", stated.at)
            })?;
        }
        Ok(())
    }

    fn store(&self, inputs: &mut Inputs) -> Result<(), String> {
        let Self { holder, at, to, offset } = *self;
        let limits = "points past set 31, binding 2047, element 255 or 16 MiB";
        let address = Address::new(to, offset).ok_or(limits)?;
        if !inputs.holds(address) {
            return Err(format!("points to byte {offset} of {to}, which no buffer has"));
        } else if !at.is_multiple_of(4) {
            return Err("is not at a multiple of 4".to_owned());
        }
        let stored = inputs.overwrite(holder, at, address.bits());
        Ok(stored.ok_or("has no room there")?)
    }
}
