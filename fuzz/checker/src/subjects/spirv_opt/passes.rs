//! The passes that must keep the behaviour of any valid Vulkan module, and random lists of them.
//!
//! Left out are those that change precision, bindings, specialisation, the interface between
//! stages or the memory model, and those that repair invalid modules.

const PASSES: &[&str] = &[
    "--ccp",
    "--cfg-cleanup",
    "--code-sink",
    "--combine-access-chains",
    "--compact-ids",
    "--convert-local-access-chains",
    "--copy-propagate-arrays",
    "--eliminate-dead-branches",
    "--eliminate-dead-code-aggressive",
    "--eliminate-dead-const",
    "--eliminate-dead-functions",
    "--eliminate-dead-inserts",
    "--eliminate-dead-variables",
    "--eliminate-local-multi-store",
    "--eliminate-local-single-block",
    "--eliminate-local-single-store",
    "--flatten-decorations",
    "--fold-spec-const-op-composite",
    "--if-conversion",
    "--inline-entry-points-exhaustive",
    "--local-redundancy-elimination",
    "--loop-fission=8",
    "--loop-fusion=32",
    "--loop-invariant-code-motion",
    "--loop-peeling",
    "--loop-unroll",
    "--loop-unroll-partial=2",
    "--loop-unswitch",
    "--merge-blocks",
    "--merge-return",
    "--private-to-local",
    "--reduce-load-size",
    "--redundancy-elimination",
    "--remove-duplicates",
    "--replace-desc-array-access-using-var-index",
    "--scalar-replacement",
    "--simplify-instructions",
    "--ssa-rewrite",
    "--strength-reduction",
    "--strip-debug",
    "--strip-nonsemantic",
    "--trim-capabilities",
    "--unify-const",
    "--vector-dce",
    "--workaround-1209",
    "--wrap-opkill",
];

/// Most passes find little to do until calls are inlined and variables are values.
const OPENING: [&str; 3] = ["--merge-return", "--inline-entry-points-exhaustive", "--ssa-rewrite"];

/// The passes that a program's `--help` documents.
pub(super) fn offered(help: &str) -> Vec<&'static str> {
    let name = |flag: &'static str| flag.split('=').next().unwrap_or(flag);
    let words: Vec<_> = help.split(|c: char| c.is_whitespace() || "[=".contains(c)).collect();
    PASSES.iter().copied().filter(|flag| words.contains(&name(flag))).collect()
}

pub(super) fn random_list(offered: &[&'static str], seed: u64) -> Vec<&'static str> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut list = OPENING[random.usize(..=OPENING.len())..].to_vec();
    list.extend((0..random.usize(2..=10)).filter_map(|_| random.choice(offered)));
    with_preconditions(&list)
}

/// `--merge-return` is documented to need `--eliminate-dead-branches` first.
pub(super) fn with_preconditions<'a>(list: &[&'a str]) -> Vec<&'a str> {
    let mut complete = Vec::new();
    for &pass in list {
        if pass == "--merge-return" && complete.last() != Some(&"--eliminate-dead-branches") {
            complete.push("--eliminate-dead-branches");
        }
        complete.push(pass);
    }
    complete
}

/// The passes that `--help` lists for `-O` or `-Os`.
pub(super) fn recipe(help: &str, flag: &str) -> Vec<String> {
    // A pass has a section too, and the next list after it is not its own.
    if flag.starts_with("--") {
        return Vec::new();
    }
    let section = help.lines().skip_while(|line| line.split_whitespace().next() != Some(flag));
    let is_pass =
        |line: &&str| line.starts_with("\t\t") || line.trim_start_matches(' ').starts_with('\t');
    let passes = section.skip_while(|line| !is_pass(line)).take_while(is_pass);
    passes.map(|name| format!("--{}", name.trim())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HELP: &str = "  --ccp\n   Text.\n  --scalar-replacement[=<n>]\n  --merge-return\n  \
        -O\n    Names:\n\n     \t\twrap-opkill\n\t\tccp\n\n  -Os\n    Names:\n\t\tvector-dce\n";

    #[test]
    fn help_gives_the_passes_and_the_recipes() {
        assert_eq!(offered(HELP), ["--ccp", "--merge-return", "--scalar-replacement"]);
        assert_eq!(recipe(HELP, "-O"), ["--wrap-opkill", "--ccp"]);
        assert_eq!(recipe(HELP, "-Os"), ["--vector-dce"]);
        assert!(recipe(HELP, "--ccp").is_empty());
    }

    #[test]
    fn merge_return_always_follows_dead_branch_elimination() {
        let lists = (0..100).map(|seed| random_list(&offered(HELP), seed).join(" "));
        let all = lists.collect::<Vec<_>>().join("\n");
        let guarded = all.matches("--eliminate-dead-branches --merge-return").count();
        assert!(guarded > 0 && guarded == all.matches("--merge-return").count());
    }
}
