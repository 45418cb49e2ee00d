//! The release number in what a subject or a tool says of itself.

use regex_lite::Regex;
use std::fmt;
use std::sync::LazyLock;

/// Such as 26.2.6. A later release is greater.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(Vec<u32>);

impl Release {
    /// The first number with a dot in it, as in `SPIRV-Tools v2026.4 unknown hash`.
    pub fn of(version: &str) -> Option<Self> {
        static DOTTED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\d+(?:\.\d+)+").expect("a constant pattern"));
        let parts = DOTTED.find(version)?.as_str().split('.');
        parts.map(|part| part.parse().ok()).collect::<Option<_>>().map(Self)
    }

    /// There are at least two.
    pub fn parts(&self) -> &[u32] {
        &self.0
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().map(u32::to_string)).join("."))
    }
}

#[cfg(test)]
mod tests {
    use super::Release;

    #[test]
    fn each_subject_leads_with_its_release() {
        for (version, release) in [
            ("Mesa 22.3.6 (LLVM 15.0.6) on llvmpipe", Some("22.3.6")),
            ("SPIRV-Tools v2026.4 unknown hash, 2026-10-02T11:54:22", Some("2026.4")),
            ("Debian LLVM version 23.1.4", Some("23.1.4")),
            ("SPIRV-Cross 1.4.357.0-1", Some("1.4.357.0")),
            ("SPIRV-Cross of unknown version (XXH3 0123456789abcdef)", None),
        ] {
            assert_eq!(Release::of(version).map(|r| r.to_string()).as_deref(), release);
        }
        assert!(Release::of("2026.10") > Release::of("2026.4.1"));
    }
}
