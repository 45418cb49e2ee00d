//! The sizes past which a module is refused.

use crate::Error;

#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub what: &'static str,
    pub limit: u64,
}

impl Limit {
    pub(crate) fn check(self, amount: impl TryInto<u64>) -> Result<(), Error> {
        match amount.try_into() {
            Ok(amount) if amount <= self.limit => Ok(()),
            _ => Err(Error::Limit { what: self.what, limit: self.limit }),
        }
    }
}

const fn limit(limit: u64, what: &'static str) -> Limit {
    Limit { what, limit }
}

pub(crate) const TYPE_DEPTH: Limit = limit(255, "levels of nested types");
pub(crate) const TYPE_NODES: Limit = limit(1 << 16, "members in a type, nested ones included");
pub(crate) const NESTING: Limit = limit(256, "levels of nested control flow");
pub(crate) const CALL_DEPTH: Limit = limit(256, "nested calls");
pub(crate) const INSTRUCTIONS: Limit = limit(1 << 21, "instructions once expanded");
pub(crate) const VALUE_SCALARS: Limit = limit(1 << 16, "scalars in one value");
pub(crate) const TOTAL_SCALARS: Limit = limit(1 << 23, "scalars in all composite values");
pub(crate) const LOCATIONS: Limit = limit(256, "input or output locations");
pub(crate) const PRIVATE_BYTES: Limit = limit(64 << 10, "bytes of private memory");
pub(crate) const WORKGROUP_BYTES: Limit = limit(64 << 10, "bytes of workgroup memory");
pub(crate) const INVOCATIONS: Limit = limit(1024, "invocations in a workgroup or patch");
