//! The loads that a wave has not yet waited for. Their data is in place at once, as on a lucky day
//! in hardware, so only this list tells that a read came too soon.

use crate::Register;
use crate::chip::Generation;
use std::ops::Range;

/// Operations of one queue finish in order, except for scalar loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Queue {
    Vector,
    /// From gfx12. Before, samples are in the vector queue.
    Sample,
    Lds,
    Scalar,
    Parameter,
}

struct Load {
    queue: Queue,
    /// Its place in the queue, from 1.
    number: u64,
    registers: Range<Register>,
    lanes: u64,
    bits: u32,
}

#[derive(Default)]
pub(crate) struct Waits {
    issued: [u64; 5],
    pending: Vec<Load>,
}

impl Waits {
    /// Counts an operation, whether or not it loads anything.
    pub(crate) fn issue(&mut self, queue: Queue, generation: Generation) {
        self.issued[queue as usize] += 1;
        // A wave stalls before a counter would overflow.
        let most = match queue {
            Queue::Parameter => 7,
            Queue::Lds if generation == Generation::Gfx9 => 15,
            _ => 63,
        };
        self.wait(queue, most);
    }

    /// Notes what the queue's newest operation loads.
    pub(crate) fn expect(
        &mut self,
        queue: Queue,
        registers: Range<Register>,
        lanes: u64,
        bits: u32,
    ) {
        self.pending.retain(|load| queue != Queue::Scalar || load.registers != registers);
        let number = self.issued[queue as usize];
        self.pending.push(Load { queue, number, registers, lanes, bits });
    }

    /// Until no more than `left` operations of the queue are under way.
    pub(crate) fn wait(&mut self, queue: Queue, left: u64) {
        let issued = self.issued[queue as usize];
        if queue != Queue::Scalar || left == 0 {
            self.pending.retain(|load| load.queue != queue || issued - load.number < left);
        }
    }

    pub(crate) fn is_pending(&self, register: Register, lanes: u64, bits: u32) -> bool {
        self.pending.iter().any(|load| {
            load.registers.contains(&register) && load.lanes & lanes != 0 && load.bits & bits != 0
        })
    }
}
