//! The release number in what a subject or a tool says of itself, and whether it is current.

use regex_lite::Regex;
use std::fmt;
use std::sync::LazyLock;

/// The releases of `docs/findings.md`: a project's name, its current release, and the oldest that
/// is within about a year of that.
const CURRENT: [(&str, &str, &str); 4] = [
    ("Mesa", "26.2", "25.2"),
    ("SPIRV-Tools", "2026.4", "2025.3"),
    ("SPIRV-Cross", "1.4.357", "1.4.321"),
    ("LLVM", "23.1", "21.0"),
];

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

    /// That of a part which `version` names, as in `spvhunt 0.1.0 with LLVM 22.1.8`.
    pub(crate) fn after(name: &str, version: &str) -> Option<Self> {
        Self::of(version.split_once(name)?.1)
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

/// A release that is older than its project's current one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lag {
    project: &'static str,
    release: Release,
    current: &'static str,
    is_far: bool,
}

impl Lag {
    /// Of the project that `blamed` names, whose release follows that name in `version`.
    pub fn of(blamed: &str, version: &str) -> Option<Self> {
        let (project, current, oldest) = CURRENT.into_iter().find(|row| blamed.contains(row.0))?;
        let release = Release::after(project, version)?;
        let is_far = release < Release::of(oldest)?;
        (release < Release::of(current)?).then_some(Self { project, release, current, is_far })
    }

    /// Whether it is more than about a year old.
    pub fn is_far(&self) -> bool {
        self.is_far
    }
}

impl fmt::Display for Lag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let far = if self.is_far { "far " } else { "" };
        write!(f, "{} {} is {far}behind {}", self.project, self.release, self.current)
    }
}

#[cfg(test)]
mod tests {
    use super::{CURRENT, Lag, Release};

    #[test]
    fn only_the_release_of_the_blamed_project_can_lag() {
        let (old, ours) = ("Mesa 22.3.6 (LLVM 15.0.6)", "spvhunt 0.1.0 with LLVM 22.1.8");
        let current = "Mesa 26.2.0 (LLVM 15.0.6)";
        for (blamed, version, lag) in [
            ("Mesa", old, Some("Mesa 22.3.6 is far behind 26.2")),
            ("LLVM (llvm/llvm-project)", ours, Some("LLVM 22.1.8 is behind 23.1")),
            ("spvhunt", ours, None),
            ("Mesa", current, None),
            ("SPIRV-Tools", "SPIRV-Tools v2027.1", None),
            ("SPIRV-Cross", "SPIRV-Cross of unknown version", None),
        ] {
            assert_eq!(Lag::of(blamed, version).map(|lag| lag.to_string()).as_deref(), lag);
        }
    }

    #[test]
    fn the_current_releases_are_those_of_the_findings() {
        let findings = include_str!("../../../docs/findings.md");
        for (project, current, _) in CURRENT {
            assert!(findings.contains(&format!("| {project} {current} |")), "{project} {current}");
        }
    }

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
