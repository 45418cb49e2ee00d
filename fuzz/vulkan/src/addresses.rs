//! Putting the device's own addresses where a case's inputs name one.

use super::plan::Uses;
use super::resources::Resources;
use super::{Device, Result, unsupported};
use ash::vk;
use spvhunt_case::{Address, Descriptor, Inputs, Observed, StoredAddress};
use std::collections::BTreeMap;

pub(super) struct Addresses {
    /// Each with the start of the buffer that it points to.
    placed: Vec<(StoredAddress, u64)>,
    pub push_constants: Vec<u8>,
}

impl Addresses {
    /// Writes them into the buffers that the pipelines can reach.
    pub(super) fn place(
        device: &Device,
        inputs: &Inputs,
        resources: &Resources,
        uses: &BTreeMap<Descriptor, Uses>,
    ) -> Result<Self> {
        let mut all = Self { placed: Vec::new(), push_constants: inputs.push_constants.clone() };
        let has_address = |descriptor| {
            let usage = vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
            uses.get(&descriptor).is_some_and(|uses| uses.buffer.contains(usage))
        };
        for stored in inputs.addresses() {
            let target = stored.address.buffer;
            let Some(target) = resources.buffer(target).filter(|_| has_address(target)) else {
                continue;
            };
            let start = device.address_of(target.raw);
            if !start.is_multiple_of(Address::ALIGNMENT.into()) {
                return unsupported(format!(
                    "buffers at multiples of {} bytes",
                    Address::ALIGNMENT
                ));
            }
            match stored.holder.map(|holder| resources.buffer(holder)) {
                None => all.push_constants[stored.at..][..8].copy_from_slice(&stored.placed(start)),
                Some(Some(holder)) => holder.write(stored.at, &stored.placed(start)),
                Some(None) => continue,
            }
            all.placed.push((stored, start));
        }
        Ok(all)
    }

    pub(super) fn restore(&self, observed: &mut Observed) {
        self.placed.iter().for_each(|&(stored, start)| stored.restore(start, &mut observed.memory));
    }
}
