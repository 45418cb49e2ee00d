//! From what a driver returned and printed to a verdict.

use super::RUNNING;
use crate::stop::Stop;
use crate::trial::Trial;
use crate::{Failure, Kind, crash};
use spvhunt_vulkan as vulkan;

const PRINTED_LINES: usize = 20;

/// In a release build a validator prints its complaint and goes on, and NVK turns a panic of its
/// compiler into an error code. So what was printed counts first, even after a success.
pub(super) fn judge<T>(
    result: Result<T, vulkan::Failure>,
    printed: &str,
    trial: &Trial,
) -> Result<T, Stop> {
    let step = &trial.activity.step;
    if let Ok(_) | Err(vulkan::Failure::Rejected(_)) = result
        && let Some(complaint) = crash::complaint(printed, step)
    {
        return Err(complaint.into());
    }
    let with_printed = |message: &str| {
        let lines = printed.lines().filter(|line| !message.contains(line)).take(PRINTED_LINES);
        Vec::from_iter([message].into_iter().chain(lines)).join("\n")
    };
    let fatal = |kind, symptom| Failure::new(kind, step, symptom, with_printed(symptom)).vague();
    result.map_err(|failure| match failure {
        vulkan::Failure::Unsupported(what) => Stop::Unsupported(what),
        vulkan::Failure::Unfit(why) => Stop::Inconclusive(format!("not valid Vulkan: {why}")),
        vulkan::Failure::Rejected(message) => {
            // Mesa gives the cause on the second line.
            let message = with_printed(&message);
            let gist = message.lines().take(2).collect::<String>();
            trial.fail_as(Kind::Rejected, &gist, message)
        }
        vulkan::Failure::Lost => fatal(Kind::Crash, "the device is lost").into(),
        vulkan::Failure::Hang => fatal(Kind::Hang, "the device does not finish").into(),
        vulkan::Failure::Misuse(message) => {
            Stop::Invalid(format!("the validation layer faults spvhunt: {message}"))
        }
        vulkan::Failure::Call(error) => Stop::Inconclusive(format!("Vulkan gives {error:?}")),
        other => Stop::Inconclusive(format!("{other:?}")),
    })
}

/// A CPU driver that hands LLVM invalid IR makes it crash somewhere new each time, so those frames
/// tell nothing about the bug.
pub(crate) fn without_llvm_frames(crash: Failure, log: &str) -> Failure {
    let is_in_llvm = crash::top_frames(log).iter().any(|name| name.to_lowercase().contains("llvm"));
    if crash.step != RUNNING || !is_in_llvm || crash.signal.is_none() {
        return crash;
    }
    Failure::new(Kind::Crash, RUNNING, "inside LLVM", crash.message).vague()
}
