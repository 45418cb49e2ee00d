//! The names of registers.

use std::fmt;

/// A scalar, vector or special register. It prints as in assembly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub(crate) u16);

const SPECIAL: [(&str, Register, u16); 14] = [
    ("vcc_lo", Register::VCC, 1),
    ("vcc_hi", Register(107), 1),
    ("vcc", Register::VCC, 2),
    ("m0", Register::M0, 1),
    ("exec_lo", Register::EXEC, 1),
    ("exec_hi", Register(125), 1),
    ("exec", Register::EXEC, 2),
    ("scc", Register::SCC, 1),
    ("src_scc", Register::SCC, 1),
    ("flat_scratch_lo", Register(127), 1),
    ("flat_scratch_hi", Register(128), 1),
    ("flat_scratch", Register(127), 2),
    ("null", Register::NULL, 1),
    ("null", Register(131), 1),
];

impl Register {
    pub(crate) const VCC: Self = Self(106);
    pub(crate) const TTMP: Self = Self(108);
    pub(crate) const EXEC: Self = Self(124);
    pub(crate) const M0: Self = Self(126);
    /// Before `NULL`, so that as a 64-bit source its high half is zero.
    pub(crate) const SCC: Self = Self(129);
    /// Reads as zero at any width, and so is the last.
    pub(crate) const NULL: Self = Self(130);
    pub(crate) const V0: Self = Self(256);

    /// The first register of `s4`, `v[2:3]` or `vcc`, and how many there are.
    pub(crate) fn parse(text: &str) -> Option<(Self, u16)> {
        let numbered = |prefix, base: Self| {
            let rest = text.strip_prefix(prefix)?;
            let range = rest.strip_prefix('[').and_then(|r| r.strip_suffix(']')?.split_once(':'));
            let (first, last) = range.unwrap_or((rest, rest));
            let (first, last) = (first.parse::<u8>().ok()?, last.parse::<u8>().ok()?);
            Some((base.plus(first.into()), u16::from(last.checked_sub(first)?) + 1))
        };
        numbered("v", Self::V0)
            .or_else(|| numbered("s", Self(0)))
            .or_else(|| numbered("ttmp", Self::TTMP))
            .or_else(|| SPECIAL.iter().find(|row| row.0 == text).map(|row| (row.1, row.2)))
    }

    pub(crate) fn plus(self, count: u16) -> Self {
        Self(self.0.saturating_add(count))
    }

    pub(crate) fn is_vector(self) -> bool {
        self >= Self::V0
    }

    pub(crate) fn is_null(self) -> bool {
        (Self::NULL..Self::V0).contains(&self)
    }

    pub(crate) fn index(self) -> usize {
        self.0.into()
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match SPECIAL.iter().find(|row| row.1 == *self) {
            Some(row) => f.write_str(row.0),
            None if self.is_vector() => write!(f, "v{}", self.0 - Self::V0.0),
            None if *self >= Self::TTMP => write!(f, "ttmp{}", self.0 - Self::TTMP.0),
            None => write!(f, "s{}", self.0),
        }
    }
}
