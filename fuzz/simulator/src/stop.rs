//! Why a run did not reach its end.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// Names an instruction, a modifier, a format or a packet. It says nothing about the code.
    #[error("the simulator lacks {0}")]
    Lacks(String),
    #[error("the simulator ran out of fuel")]
    OutOfFuel,
    /// One workgroup has used up [`Machine::group_fuel`](crate::Machine::group_fuel).
    #[error("the machine code does not end")]
    Endless,
    /// The code is wrong, though hardware might let it pass. The text says where.
    #[error("{0}: {1}")]
    Hazard(Hazard, String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hazard {
    MissingWait,
    UndeclaredRegister,
    OutsideAllocations,
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::MissingWait => "a register is read before its load was waited for",
            Self::UndeclaredRegister => "a register is beyond the declared count",
            Self::OutsideAllocations => "an access is outside every allocation",
        })
    }
}

pub(crate) fn lacks<T>(what: impl Into<String>) -> Result<T, Stop> {
    Err(Stop::Lacks(what.into()))
}

pub(crate) fn outside(what: String) -> Stop {
    Stop::Hazard(Hazard::OutsideAllocations, what)
}
