//! Catching a subject's panic with its message and place.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

#[derive(Default)]
pub(crate) struct Panic {
    pub(crate) message: String,
    pub(crate) file: String,
    pub(crate) line: u32,
}

thread_local! {
    /// `Some` while this thread is inside `catch`.
    static CAUGHT: RefCell<Option<Panic>> = const { RefCell::new(None) };
}

pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);
    let outer = CAUGHT.replace(Some(Panic::default()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let caught = CAUGHT.replace(outer);
    result.map_err(|_| caught.expect("it was set above"))
}

/// Other panics go on to the earlier hook, which under libFuzzer aborts.
fn install_hook() {
    let earlier = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if CAUGHT.with_borrow(Option::is_none) {
            return earlier(info);
        }
        let message = info.payload_as_str().unwrap_or("a panic with no message").to_owned();
        let (file, line) = info.location().map_or(("", 0), |at| (at.file(), at.line()));
        // The path from the crate's folder on is the same on every machine.
        let start =
            file.rfind("/src/").and_then(|src| file[..src].rfind('/')).map_or(0, |at| at + 1);
        CAUGHT.set(Some(Panic { message, file: file[start..].to_owned(), line }));
    }));
}
