//! The CPU time inside the subject and the validators of its output.
//!
//! Only a call that is wrapped in [`in_subject`] counts, so whatever is overlooked counts as ours.

use crate::processes::own_cpu_seconds;
use std::cell::Cell;

thread_local! {
    static SECONDS: Cell<f64> = const { Cell::new(0.0) };
}

pub(crate) fn seconds() -> f64 {
    SECONDS.get()
}

/// For time that was measured elsewhere.
pub(crate) fn add(seconds: f64) {
    SECONDS.set(SECONDS.get() + seconds);
}

/// Counts all of this process's threads, and the programs that `work` waits for.
pub(crate) fn in_subject<T>(work: impl FnOnce() -> T) -> T {
    let (before, start) = (seconds(), own_cpu_seconds());
    let result = work();
    SECONDS.set(before + own_cpu_seconds() - start);
    result
}

/// Nothing in `work` counts, not even a compiler that is another subject's.
pub(crate) fn stopped<T>(work: impl FnOnce() -> T) -> T {
    let before = seconds();
    let result = work();
    SECONDS.set(before);
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_wrapped_work_counts_and_it_counts_once() {
        stopped(|| add(1000.0));
        assert_eq!(seconds(), 0.0);
        in_subject(|| add(1000.0));
        assert!(seconds() < 1000.0);
    }
}
