//! Stopping in good order on Ctrl-C or SIGTERM.

use signal_hook::consts::{SIGINT, SIGTERM};
use spvhunt_checker::SetupError;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// From now on a signal only asks to stop. A second Ctrl-C ends the process.
    pub(crate) fn install() -> std::io::Result<Self> {
        let flag = spvhunt_checker::interruption().clone();
        signal_hook::flag::register_conditional_default(SIGINT, flag.clone())?;
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, flag.clone())?;
        }
        Ok(Self(flag))
    }

    pub(crate) fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub(crate) fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Work that a signal has cut short is no error: it is taken up again, as after a kill.
pub(crate) fn unless_interrupted(result: anyhow::Result<()>) -> anyhow::Result<()> {
    result.or_else(|error| if is_interruption(&error) { Ok(()) } else { Err(error) })
}

pub(crate) fn is_interruption(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(SetupError::is_interruption)
}
