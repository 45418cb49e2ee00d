//! Refusals that may only show the age of SPIRV-Tools.

use super::ToolError;

/// Releases before this year's lack parts of SPIR-V that today's compilers write.
const CURRENT_YEAR: u32 = 2026;

/// What follows `Invalid ` in its messages about a word or a number that its tables lack.
const TABLES: [&str; 17] = [
    "addressing model",
    "built-in",
    "capability",
    "decoration",
    "dimensionality",
    "execution mode",
    "extended instruction",
    "function control",
    "group operation",
    "image operand",
    "loop control",
    "memory access",
    "opcode",
    "source language",
    "spir-v binary version",
    "storage class '",
    "storage class operand",
];

impl ToolError {
    /// Whether SPIRV-Tools met something that it has no name for, which a later release may know.
    pub fn is_about_unknown_word(&self) -> bool {
        let message = self.message.to_lowercase();
        let names_a_table = |rest: &str| TABLES.iter().any(|table| rest.starts_with(table));
        message.strip_prefix("invalid ").is_some_and(names_a_table)
    }

    /// Tells the user of an old release what to do about such a word.
    pub(super) fn with_advice(mut self, version: &str) -> Self {
        let year = version.split('.').next().and_then(|year| year.parse::<u32>().ok());
        if year.is_some_and(|year| year < CURRENT_YEAR) && self.is_about_unknown_word() {
            let advice = format!(
                " (SPIRV-Tools {version} does not know it. For a newer one, install micromamba, run \
                 scripts/judge.sh and build spvhunt again)"
            );
            self.message.insert_str(self.message.find('\n').unwrap_or(self.message.len()), &advice);
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_old_release_and_an_unknown_word_bring_advice() {
        let advises = |message: &str, version| {
            let error = ToolError { line: None, message: message.to_owned() }.with_advice(version);
            assert!(error.message.starts_with(message));
            error.message.contains("scripts/judge.sh")
        };
        for unknown in [
            "Invalid source language 'Slang'.",
            "Invalid source language operand: 11",
            "Invalid execution mode operand: 6023",
            "Invalid Opcode name 'OpFmaKHR'",
        ] {
            assert!(advises(unknown, "2023.1") && !advises(unknown, "2026.4.1"), "{unknown}");
        }
        for wrong in ["Invalid storage class for target environment", "Invalid SPIR-V header."] {
            assert!(!advises(wrong, "2023.1"), "{wrong}");
        }
    }
}
