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

/// Whether `text` fits a pattern in which `*` stands for any text.
pub(crate) fn fits(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(mut rest) = pieces.next().and_then(|first| text.strip_prefix(first)) else {
        return false;
    };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

/// The pattern of the words that two signatures share, in their order.
pub(crate) fn common_words(first: &str, second: &str) -> String {
    let [first, second] = [first, second].map(|text| Vec::from_iter(text.split(' ')));
    let shared = |(a, b): &(&&str, &&str)| a == b;
    let mut words: Vec<_> = if first.len() == second.len() {
        first.iter().zip(&second).map(|pair| if shared(&pair) { pair.0 } else { "*" }).collect()
    } else {
        let start = first.iter().zip(&second).take_while(shared).count();
        let rest = first[start..].iter().rev().zip(second[start..].iter().rev());
        [&first[..start], &["*"], &first[first.len() - rest.take_while(shared).count()..]].concat()
    };
    words.dedup_by(|a, b| *a == "*" && *b == "*");
    let pattern = words.join(" ");
    // One of them may have no word in the gap, and so no second space.
    if [&first, &second].iter().all(|text| fits(&pattern, &text.join(" "))) {
        pattern
    } else {
        pattern.replace(" *", "*")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_two_signatures_share_fits_both_and_no_other() {
        for (first, second, pattern) in [
            ("crash: no tmp.aB in x1", "crash: no tmp.Qz in y2", "crash: no * in *"),
            ("crash: at a b end", "crash: at c end", "crash: at * end"),
            ("crash: at b end", "crash: at end", "crash: at* end"),
        ] {
            assert_eq!(common_words(first, second), pattern);
            assert!(
                fits(pattern, first) && fits(pattern, second) && !fits(pattern, "crash: other")
            );
        }
        assert!(!fits("a*a", "a") && !fits("a", "ab") && fits("*b*", "abc"));
    }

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
