//! The ways in which code gets at a buffer that addresses point to.
//!
//! Addresses may alias each other. But a descriptor and an address are different references in
//! Vulkan's memory model, and a Restrict pointer is the only way to what it reaches.

use super::{Access, Memory};
use crate::Stop;
use crate::value::Route;

/// How one pipeline has reached one byte.
#[derive(Clone, Copy)]
pub(super) struct Reached {
    /// `None` after two.
    route: Option<Route>,
    is_written: bool,
}

impl Memory<'_> {
    #[inline]
    pub(crate) fn note_route(
        &mut self,
        access: Access,
        route: Route,
        writes: bool,
    ) -> Result<(), Stop> {
        if !self.regions[access.region as usize].is_addressed {
            return Ok(());
        }
        for byte in Self::bytes_of(access) {
            let key = [access.by.pipeline, byte.region, byte.offset];
            let first = Reached { route: Some(route), is_written: false };
            let reached = self.routes.entry(key).or_insert(first);
            reached.route = reached.route.filter(|&earlier| earlier == route);
            reached.is_written |= writes;
            if reached.route.is_none() && reached.is_written {
                return Err(Stop::indeterminate(
                    "written memory is reached both by an address and by a descriptor or a Restrict pointer",
                ));
            }
        }
        Ok(())
    }
}
