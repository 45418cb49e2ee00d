//! What glslang's program and its library both take and give.

use crate::ToolCommand;

/// A module, or glslang's log.
pub(super) type Compiled = Result<Vec<u32>, String>;

/// Whose rules the source follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Client {
    OpenGl,
    Vulkan11,
    Vulkan13,
}

impl Client {
    pub(super) fn arguments(self) -> [&'static str; 3] {
        match self {
            Self::OpenGl => ["-G", "--auto-map-locations", "--auto-map-bindings"],
            Self::Vulkan11 => ["-V", "--target-env", "vulkan1.1"],
            Self::Vulkan13 => ["-V", "--target-env", "vulkan1.3"],
        }
    }

    /// The command that compiles `file` to `output.spv`.
    pub(crate) fn command(self, file: &str) -> ToolCommand {
        let rest = self.arguments().into_iter().chain([file, "-o", "output.spv"]);
        ToolCommand::new(["glslangValidator"].into_iter().chain(rest))
    }
}
