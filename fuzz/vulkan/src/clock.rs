//! The CPU time in which the driver compiles and runs shaders, without our work around that.

use super::Device;
use rustix::time::{ClockId, clock_gettime};

impl Device {
    /// Since the last call. Creating pipelines and submitting work count, on all threads.
    pub fn take_driver_seconds(&self) -> f64 {
        self.driver_seconds.take()
    }

    pub(super) fn timed<T>(&self, work: impl FnOnce() -> T) -> T {
        let start = process_seconds();
        let result = work();
        self.driver_seconds.update(|seconds| seconds + process_seconds() - start);
        result
    }
}

fn process_seconds() -> f64 {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}
