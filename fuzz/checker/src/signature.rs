//! Making a message the same for every case that shows one bug, in every build.

use regex_lite::Regex;
use std::sync::LazyLock;

const MAX_CHARACTERS: usize = 240;

/// Applied in order. Digits inside a word stay, since they are widths, as in `v4f32`.
const RULES: &[(&str, &str)] = &[
    // A selection failure keeps the node's types and operation, and drops its operands.
    (r"Cannot select: (?:t\d+|0x[0-9a-f]+): (\S+ = (?:<<[^>]*>>|[\w:]+)).*", "Cannot select: $1"),
    // The fields of a value that Rust prints vary by case.
    (r"(\b[A-Z]\w+) \{ .*", "$1"),
    // A missing extension is one bug, whichever of its capabilities comes first.
    (r"operand \w+\(\d+\) requires one", "requires one"),
    (r"\(in function: .*", ""),
    (r#"(^|[\s'"`(=])(?:[\w.+@~-]*/)+([\w+-]+\.\w+)"#, "$1$2"),
    (r"(\.\w+)(?::\d+)+", "$1"),
    (r"\b0x[0-9a-fA-F]+\b", "N"),
    (r"GLSL\.std\.450 ", ""),
    (r"%(llvm\.)", "\u{1}$1"),
    (r"%[\w.]+", "%"),
    ("\u{1}", "%"),
    (r"\b(?:t|ssa_|_e|_)\d+\b", "%"),
    (r"([a-z])(?:_\d+)+\b", "$1"),
    (r"-?\b\d+(?:\.\d+)?(?:e[+-]?\d+)?\b", "N"),
    (r"N\[%\]", "%"),
    (r"N(?:, N)+", "N"),
    (r"\s+", " "),
];

static COMPILED: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let compile = |pattern| Regex::new(pattern).expect("the patterns are constant");
    RULES.iter().map(|&(pattern, replacement)| (compile(pattern), replacement)).collect()
});

/// The first line of `text`, without ids, numbers, addresses, folders and line numbers.
pub(crate) fn normalise(text: &str) -> String {
    let line = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let line: String = line.chars().take(MAX_CHARACTERS * 4).collect();
    let plain = COMPILED.iter().fold(line, |line, (pattern, replacement)| {
        pattern.replace_all(&line, *replacement).into_owned()
    });
    plain.trim().chars().filter(|c| !c.is_control()).take(MAX_CHARACTERS).collect()
}

#[cfg(test)]
mod tests {
    use super::normalise;

    #[test]
    fn ids_addresses_paths_and_lines_go() {
        assert_eq!(normalise("ID '12[%12]' is bad at 0x7ffe\nmore"), "ID '%' is bad at N");
        assert_eq!(
            normalise("../src/compiler/nir/nir_validate.c:1502: x: Assertion `a < 4' failed."),
            "nir_validate.c: x: Assertion `a < N' failed."
        );
        assert_eq!(normalise("no member_3 in _e17"), normalise("no member_12 in _e4"));
        assert_eq!(normalise("bad type: Array { size: Dynamic }"), "bad type: Array");
    }

    #[test]
    fn selection_keeps_the_operation_and_its_types() {
        assert_eq!(
            normalise("LLVM ERROR: Cannot select: 0x55d0: v2f16 = fldexp nnan 0x1, 0x2"),
            "LLVM ERROR: Cannot select: v2f16 = fldexp"
        );
        assert_eq!(
            normalise("Cannot select: t7: v4i32,ch = <<Unknown DAG Node>> Constant:i32<1>, t2"),
            "Cannot select: v4i32,ch = <<Unknown DAG Node>>"
        );
        let intrinsic = "LLVM ERROR: Cannot select: intrinsic %llvm.amdgcn.frexp.exp";
        assert_eq!(normalise(intrinsic), intrinsic);
    }
}
