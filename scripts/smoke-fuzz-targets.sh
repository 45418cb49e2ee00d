#!/usr/bin/env bash
# Runs each cargo-fuzz target briefly, then shows that multi_stage finds an injected fault.
set -euo pipefail
cd -- "$(dirname -- "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Usage: fuzz TARGET RUNS
fuzz() {
    mkdir -p "$scratch/$1"
    cargo fuzz run --dev -s none "$1" "$scratch/$1" -- -runs="$2" -seed=1 \
        -artifact_prefix="$scratch/" &>"$scratch/log"
}

# An optimised build takes several times as long as these runs.
cargo fuzz build --dev -s none
for target in $(cargo fuzz list); do
    if fuzz "$target" 25; then
        echo "$target: $(grep DONE "$scratch/log")"
    # A bug in naga that is not known yet is the target doing its job.
    elif ! grep '^naga: ' "$scratch/log"; then
        tail -n 60 "$scratch/log"
        exit 1
    fi
done
if SPVHUNT_INJECT=sampled-image-as-image fuzz multi_stage 5000 || ! grep 'compiler: validator' "$scratch/log"; then
    echo "multi_stage missed an injected fault" >&2
    exit 1
fi
