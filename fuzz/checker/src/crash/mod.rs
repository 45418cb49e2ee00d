//! From what a dying process printed to a failure.

mod symbols;

use crate::processes::STACK_OVERFLOW;
use crate::{Failure, Kind};
use regex_lite::{Match, Regex};
use rustix::process::Signal;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::LazyLock;

const MESSAGE_LINES: usize = 40;
const SIGNATURE_FRAMES: usize = 3;

/// Text that tells why a process died, most telling first. The first group is the gist.
const CAUSES: &[(&str, Kind)] = &[
    (r"(?m)^\*\*\* (Bad machine code: .*) \*\*\*", Kind::Selection),
    (
        r"(?m)(LLVM ERROR: (?:Cannot select|unable to|cannot select|Do not know how).*)",
        Kind::Selection,
    ),
    (r"(?m)(Do not know how to .*)", Kind::Selection),
    // LLVM's verifier gives the rule that is broken, then the value, and last the same error for all.
    (r"(?ms)^([A-Z][^\n]*)\n(?:  |ptr |%).*^LLVM ERROR: Broken function found", Kind::Validator),
    (r"(?m)(LLVM ERROR: .*)", Kind::Crash),
    (r"(?s)NIR validation failed.*?error: ([^\n]*)", Kind::Validator),
    (r"(?s)ACO ERROR:\s*(?:In file [^\n]*\s*)?([^\n:]*)", Kind::Crash),
    (r"(?m)(Assertion .* failed)", Kind::Crash),
    (r"(?m)^(UNREACHABLE executed.*)", Kind::Crash),
    (r"(?m)^thread .* panicked at .*\n(.*)", Kind::Crash),
    (r"(?m)^\s*what\(\):\s*(.*)", Kind::Crash),
    (r"(?m)^(terminate called .*)", Kind::Crash),
    (r"(stack smashing detected)", Kind::Crash),
    (r"(has overflowed its stack)", Kind::Crash),
    (r"(?m)^(memory allocation of \d+ bytes failed|out of memory$)", Kind::Crash),
];

static COMPILED: LazyLock<Vec<(Regex, Kind)>> =
    LazyLock::new(|| CAUSES.iter().map(|&(pattern, kind)| (compile(pattern), kind)).collect());

/// glibc's `library(symbol+offset)[address]`, and LLVM's `#3 address symbol (library+offset)`.
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    compile(concat!(
        r"(?m)^(?:.*/)?(?P<library>[^/\s(]+)\((?P<symbol>[^+)]*)\+(?P<offset>0x\w+)\) ?\[0x\w+\]$",
        r"|^\s*#?\d+ +(?:(?P<library2>\S+) +)?0x[0-9a-f]+ *(?P<symbol2>[A-Za-z_][\w:]*)?.*?",
        r"(?:\((?:\S*/)?(?P<library3>[^/\s]+)\+(?P<offset2>0x\w+)\))?$",
    ))
});

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are constant")
}

/// The failure of a process that ended with `status` in `step`, having printed `output`.
pub(crate) fn diagnose(status: ExitStatus, output: &str, step: &str) -> Failure {
    let is_overflow = output.contains(STACK_OVERFLOW);
    let ending = if is_overflow { "stack overflow".to_owned() } else { describe(status) };
    let output = &*symbols::with_names(output);
    if let Some((kind, gist)) = cause(output) {
        let message = format!("{}({ending} in {step})", excerpt(output, gist.start()));
        return Failure::new(kind, step, gist.as_str(), message);
    }
    // The stack is unwound by then, so its frames are only ours.
    if output.contains("Rust cannot catch foreign exceptions") {
        let message = format!("a C++ exception escapes in {step}; gdb's `catch throw` shows where");
        return Failure::new(Kind::Crash, step, "a C++ exception escapes", message).vague();
    }
    let tail = output.rmatch_indices('\n').nth(MESSAGE_LINES).map_or(0, |(at, _)| at + 1);
    let start = FRAME.find(output).map_or(tail, |frame| frame.end());
    let message = format!("{ending} in {step}\n{}", excerpt(output, start)).trim_end().to_owned();
    let mut failure =
        Failure { signal: status.signal(), ..Failure::new(Kind::Crash, step, &ending, message) };
    match top_frames(output) {
        frames if frames.is_empty() => failure.vague(),
        frames => {
            // Offsets are all that a stripped library gives, so they escape normalisation.
            failure.signature += &format!(" in {}", frames.join(" < "));
            failure
        }
    }
}

/// The failure that a process has printed, though it lives on.
pub(crate) fn complaint(output: &str, step: &str) -> Option<Failure> {
    static PANIC: LazyLock<Regex> = LazyLock::new(|| compile(r"(?m)^thread .* panicked at (.*)$"));
    let (kind, gist) = cause(output)?;
    // Panics all over a compiler say the same, so the file is part of what tells them apart.
    let place = PANIC.captures(output).and_then(|found| found.get(1));
    let text = format!("{} {}", place.map_or("", |place| place.as_str()), gist.as_str());
    let message = excerpt(output, place.unwrap_or(gist).start()).trim_end().to_owned();
    Some(Failure::new(kind, step, &text, message))
}

fn cause(output: &str) -> Option<(Kind, Match<'_>)> {
    COMPILED.iter().find_map(|(pattern, kind)| Some((*kind, pattern.captures(output)?.get(1)?)))
}

/// The lines from the one that holds the offset `from`, without our own frames.
fn excerpt(output: &str, from: usize) -> String {
    let line_start = output[..from].rfind('\n').map_or(0, |end| end + 1);
    let lines = output[line_start..].lines().filter(|line| !line.starts_with("spvhunt("));
    let lines = lines.take(MESSAGE_LINES);
    lines.map(|line| line.chars().take(400).collect::<String>() + "\n").collect()
}

fn describe(status: ExitStatus) -> String {
    let name = match status.signal().and_then(Signal::from_named_raw) {
        Some(Signal::SEGV) => "SIGSEGV",
        Some(Signal::ABORT) => "SIGABRT",
        Some(Signal::BUS) => "SIGBUS",
        Some(Signal::ILL) => "SIGILL",
        Some(Signal::FPE) => "SIGFPE",
        Some(Signal::TRAP) => "SIGTRAP",
        Some(Signal::KILL) => "SIGKILL",
        Some(Signal::XFSZ) => "flooded its output",
        _ => return status.to_string(),
    };
    name.to_owned()
}

/// The first frames that are neither a crash handler's nor the C library's.
pub(crate) fn top_frames(output: &str) -> Vec<String> {
    let frames = FRAME.captures_iter(output).filter_map(|frame| {
        let field = |names: &[&str]| {
            names.iter().find_map(|name| frame.name(name)).map_or("", |found| found.as_str())
        };
        let (library, symbol) =
            (field(&["library", "library3", "library2"]), field(&["symbol", "symbol2"]));
        let name = match (symbol, field(&["offset", "offset2"])) {
            ("", "") => library.to_owned(),
            ("", offset) => format!("{library}+{offset}"),
            _ => symbols::readable(symbol),
        };
        (!name.is_empty()).then_some((library.starts_with("libc.so"), name))
    });
    // The handler's own frames end at the C library's signal trampoline.
    let after_handler = frames.skip_while(|(in_libc, _)| !in_libc);
    let mut names: Vec<_> = after_handler.filter(|(in_libc, _)| !in_libc).map(|f| f.1).collect();
    if output.contains(STACK_OVERFLOW) {
        // Where a recursion happens to run out differs from one run to the next.
        let deep = &names[names.len() / 2..];
        let recurs = |name: &&String| deep.iter().filter(|other| other == name).count() > 1;
        return Vec::from_iter(deep.iter().filter(recurs).min().cloned());
    }
    names.truncate(SIGNATURE_FRAMES);
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signature(output: &str) -> (String, bool) {
        let failure = diagnose(ExitStatus::from_raw(11), output, "step");
        (failure.signature, failure.specific)
    }

    #[test]
    fn text_comes_before_frames() {
        let output =
            "noise\nLLVM ERROR: Cannot select: t5: i64 = ctpop t4\nlibc.so.6(+0x3c)[0x7f]\n";
        assert_eq!(signature(output).0, "selection: LLVM ERROR: Cannot select: i64 = ctpop");
    }

    #[test]
    fn frames_skip_the_handler_and_keep_offsets() {
        let output = "/bin/spvhunt(+0x11)[0x55]\n/lib/libc.so.6(+0x3c050)[0x7f]\n\
            /usr/lib/libvulkan_lvp.so(+0x1a2)[0x7e]\n/usr/lib/libLLVM.so(LLVMBuildAdd+0x20)[0x7d]\n";
        let expected = "crash: SIGSEGV in libvulkan_lvp.so+0x1a2 < LLVMBuildAdd";
        assert_eq!(signature(output), (expected.to_owned(), true));
    }

    #[test]
    fn mangled_frames_are_readable() {
        let output = "/lib/libc.so.6(+0x3c050)[0x7f]\n\
            /lib/libLLVM.so(_ZN4llvm5Value7setNameERKNS_5TwineE+0x20)[0x7d]\n";
        assert_eq!(signature(output).0, "crash: SIGSEGV in llvm::Value::setName");
    }

    #[test]
    fn llvm_stack_dumps_give_their_symbols() {
        let output = " #0 0x00007f llvm::sys::PrintStackTrace(int) (/lib/libLLVM.so+0x4f)\n \
            #1 0x00007e (/lib/libc.so.6+0x3c050)\n #2 0x00007d llvm::Foo::run() (/lib/libLLVM.so+0x5)\n";
        assert_eq!(signature(output).0, "crash: SIGSEGV in llvm::Foo::run");
    }

    #[test]
    fn a_frame_of_llvm_needs_no_symbol() {
        let output = "1  libLLVM.so 0x7f1 llvm::sys::RunSignalHandlers() + 131\n2  libc.so.6  0x7f2\n\
            3  libLLVM.so 0x7f3 llvm::Foo::run() + 278\n4  libc.so.6  0x7f4 __libc_start_main + 1\n";
        assert_eq!(signature(output).0, "crash: SIGSEGV in llvm::Foo::run");
    }

    #[test]
    fn an_exception_from_a_driver_is_not_put_down_to_our_frames() {
        let output = "fatal runtime error: Rust cannot catch foreign exceptions, aborting\n\
            /lib/libc.so.6(+0x3c050)[0x7f]\nspvhunt(+0x11)[0x55]\n";
        assert_eq!(signature(output), ("crash: a C++ exception escapes".to_owned(), false));
    }

    #[test]
    fn a_panic_that_was_caught_is_known_by_its_file_and_its_words() {
        let output =
            "\nthread '<unnamed>' (7) panicked at ../src/nak/sm70.rs:12:9:\nbad source 3\n";
        let failure = complaint(output, "step").unwrap();
        assert_eq!(failure.signature, "crash: sm70.rs: bad source N");
        assert_eq!(failure.message, output.trim());
        assert_eq!(complaint("WARNING: radv is not conformant\n", "step"), None);
    }

    #[test]
    fn an_overflow_is_known_by_the_frame_that_recurs() {
        let output = |top: &str| {
            let cycle = "/lib/a.so(walk+0x2)[0x7e]\n/lib/a.so(visit+0x1)[0x7e]\n".repeat(8);
            format!(
                "{STACK_OVERFLOW}/lib/libc.so.6(+0x3c)[0x7f]\n/lib/a.so({top}+0x1)[0x7e]\n{cycle}"
            )
        };
        assert_eq!(signature(&output("hash")).0, "crash: stack overflow in visit");
        assert_eq!(signature(&output("hash")), signature(&output("visit")));
    }

    #[test]
    fn llvms_verifier_is_known_by_the_rule_that_is_broken() {
        let output = "WARNING: noise\nInvalid bitcast\n  %26 = bitcast half %22 to float\n\
            in function main\nLLVM ERROR: Broken function found, compilation aborted!\n";
        assert_eq!(signature(output).0, "validator: Invalid bitcast");
    }

    #[test]
    fn a_bare_signal_is_vague() {
        assert_eq!(signature(""), ("crash: SIGSEGV".to_owned(), false));
    }
}
