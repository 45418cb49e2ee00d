//! Telling what glslang's errors mean, and which of them have one cause.

use crate::stop::Stop;
use crate::{Failure, Kind};
use regex_lite::Regex;
use std::sync::LazyLock;

/// glslang's errors that show a limit of glslang or of GLSL, and no mistake in the source.
const GAPS: &[&str] = &[
    "not supported",
    "ambiguous best function",
    "is too large",
    "must be less than",
    "condition must be a scalar integer expression",
    "global const initializers must be constant",
];

const TYPE_ERRORS: &[&str] = &[
    "boolean expression expected",
    "cannot convert",
    "construct",
    "no matching overloaded",
    "scalar integer expression required",
    "swizzle",
    "type does not match",
    "wrong operand type",
];

/// Types that need an extension, such as `uint16_t` and `f16vec2`: the kind and the width.
static SIZED_TYPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\bu?(i|u|f)(?:nt|loat)?(8|16|64)(?:_t|vec\d|mat\d)").expect("a constant pattern")
});

/// What the log of a failed compilation says of the subject that wrote `source`.
pub(super) fn judge(log: &str, source: &str, step: &str) -> Stop {
    let Some(error) = log.lines().find(|line| line.starts_with("ERROR: ")) else {
        return Stop::Inconclusive(format!("glslang failed: {}", log.trim()));
    };
    if GAPS.iter().any(|gap| error.contains(gap)) {
        return Stop::Inconclusive(format!("glslang: {error}"));
    }
    let number = error.split(':').nth(2).and_then(|number| number.parse::<usize>().ok());
    let line = number.and_then(|number| source.lines().nth(number.checked_sub(1)?));
    let line = line.unwrap_or_default().trim();
    let message = format!("glslang: {error}\n{line}");
    let fail = |gist: &str| {
        Failure::new(Kind::InvalidOutput, step, &format!("glslang: {gist}"), message.clone())
    };
    // `ERROR: FILE:LINE: 'TOKEN' : REASON`. Most tokens are names that happened to be there, and
    // the types in a reason vary by case.
    let (place, reason) = error.split_once("' : ").unwrap_or(("", error));
    let token = place.split_once('\'').map_or("", |(_, token)| token);
    let mut parts = reason.split(['\'', ':', '(']).map(str::trim);
    let (reason, detail) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    Stop::from(match reason {
        _ if let Some(ty) = undeclared_type(line, source) => {
            fail(&format!("{ty} without its extension"))
        }
        "ERROR" => fail(error),
        _ if let Some(family) = family(token).filter(|_| reason.starts_with("no matching")) => {
            fail(&format!("{family}: {reason}"))
        }
        "undeclared identifier" if token.starts_with("gl_") => fail(&format!("{token}: {reason}")),
        "required extension not requested" if token.starts_with("atomic") => {
            fail(&format!("atomics: {reason}"))
        }
        "required extension not requested" => fail(&format!("{reason}: {detail}")),
        _ if TYPE_ERRORS.iter().any(|words| reason.contains(words)) => {
            fail(reason).into_type_error("glslang")
        }
        _ => fail(reason),
    })
}

/// glslang takes such a type for a name, and then fails in whatever way the context leads to.
fn undeclared_type(line: &str, source: &str) -> Option<String> {
    let name = |found: regex_lite::Captures| {
        format!("{}{}", if &found[1] == "f" { "float" } else { "int" }, &found[2])
    };
    let extensions = || source.lines().filter(|line| line.starts_with("#extension"));
    let mut names = SIZED_TYPE.captures_iter(line).map(name);
    names.find(|name| !extensions().any(|extension| extension.contains(name)))
}

/// The built-in functions that GLSL has for few types, so that a call may fail with sound operands.
fn family(function: &str) -> Option<&'static str> {
    match function {
        "uaddCarry" | "usubBorrow" | "umulExtended" | "imulExtended" => Some("extended arithmetic"),
        _ if function.starts_with("pack") || function.starts_with("unpack") => Some("packing"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signature(token: &str, reason: &str, source: &str) -> Option<String> {
        match judge(&format!("ERROR: 0:1: '{token}' : {reason}"), source, "") {
            Stop::Failed(failure) => Some(failure.signature),
            _ => None,
        }
    }

    #[test]
    fn errors_of_one_cause_have_one_signature() {
        let unmatched = |name, source| signature(name, "no matching overloaded function", source);
        assert_eq!(unmatched("uaddCarry", ""), unmatched("imulExtended", ""));
        assert_ne!(unmatched("uaddCarry", ""), unmatched("mix", ""));
        assert_eq!(unmatched("mix", ""), signature("=", " cannot convert from ' uint'", ""));
        let undeclared = signature("", "syntax error", "void f(uint16_t a) {");
        assert_eq!(
            undeclared.as_deref(),
            Some("invalid-output: glslang: int16 without its extension")
        );
        assert_eq!(undeclared, unmatched("i16vec2", "a = i16vec2(0);"));
        assert_eq!(unmatched("mix", "mix(i16vec2(0));\n#extension GL_int16"), unmatched("mix", ""));
    }

    #[test]
    fn an_extension_that_glslang_lacks_is_no_finding() {
        assert_eq!(signature("#extension", "extension not supported: GL_EXT_new", ""), None);
    }
}
