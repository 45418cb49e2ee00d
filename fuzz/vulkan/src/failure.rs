//! Why a case did not compile or run to its end.

use ash::vk;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// The device lacks what is named.
    Unsupported(String),
    /// The case breaks a rule of Vulkan that spirv-val cannot see.
    Unfit(String),
    /// The driver refused a valid pipeline.
    Rejected(String),
    /// A call other than compilation failed, as when memory runs out.
    Call(vk::Result),
    Lost,
    Hang,
    /// The validation layer objected, so the fault is spvhunt's.
    Misuse(String),
}

impl From<vk::Result> for Failure {
    fn from(result: vk::Result) -> Self {
        match result {
            vk::Result::ERROR_DEVICE_LOST => Self::Lost,
            vk::Result::TIMEOUT => Self::Hang,
            other => Self::Call(other),
        }
    }
}

pub(crate) type Result<T> = std::result::Result<T, Failure>;

pub(crate) fn unsupported<T>(what: impl ToString) -> Result<T> {
    Err(Failure::Unsupported(what.to_string()))
}

pub(crate) fn unfit<T>(why: impl ToString) -> Result<T> {
    Err(Failure::Unfit(why.to_string()))
}

pub(crate) fn within(value: impl Into<u64>, limit: u32, name: &str) -> Result<()> {
    if value.into() <= limit.into() { Ok(()) } else { unsupported(format!("more than {name}")) }
}
