#!/usr/bin/env bash
# Usage: line-coverage.sh [SECONDS]
# Prints the lines that three runs at once cover: of our compiler under multi_stage, and of naga's
# SPIR-V reader under naga and under byte-level fuzzing, which starts from 2,000 generated modules.
# It needs the llvm-cov and llvm-profdata of the LLVM that `rustc -vV` names.
set -euo pipefail
cd -- "$(dirname -- "$0")/.."
seconds=${1:-600}
host=$(rustc -vV | sed -n 's/^host: //p')
llvm=$(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
built=target/coverage/$host/release
out=target/coverage/runs
rm -rf "$out"

# What cargo-fuzz passes, with line counters beside it, so that the run itself is measured.
RUSTFLAGS="-Cinstrument-coverage --cfg fuzzing -Cpasses=sancov-module
    -Cllvm-args=-sanitizer-coverage-level=4 -Cllvm-args=-sanitizer-coverage-inline-8bit-counters
    -Cllvm-args=-sanitizer-coverage-pc-table -Cllvm-args=-sanitizer-coverage-trace-compares" \
    cargo build --release --locked --target "$host" --target-dir target/coverage \
    -p spvhunt-fuzz --bin multi_stage --bin naga --example naga_bytes

# Usage: measure PROGRAM SOURCES
measure() {
    local name=${1##*/} round=0 end=$((SECONDS + seconds))
    mkdir -p "$out/$name"
    # A finding ends the process, so it starts again on the corpus that it has.
    while ((SECONDS < end)); do
        round=$((round + 1))
        LLVM_PROFILE_FILE=$out/$name-$round.profraw "$built/$1" "$out/$name" -seed=$round \
            -max_total_time=$((end - SECONDS)) -artifact_prefix="$out/" -print_final_stats=1 \
            &>>"$out/$name.log" || true
    done
    # A process that ends on a finding writes no counters, so its corpus runs once more.
    LLVM_PROFILE_FILE=$out/$name-0.profraw "$built/$1" "$out/$name" -runs=0 &>"$out/$name.replay"
    "llvm-profdata-$llvm" merge -sparse "$out/$name"-*.profraw -o "$out/$name.profdata"
    "llvm-cov-$llvm" report "$built/$1" -instr-profile="$out/$name.profdata" "$2" >"$out/$name.txt"
    local inputs
    inputs=$(awk '/number_of_executed_units/ { sum += $2 } END { print sum }' "$out/$name.log")
    awk -v run="$name, $inputs inputs" '$1 == "TOTAL" { print run ": " $10 " of " $8 " lines" }' \
        "$out/$name.txt"
}

mkdir -p "$out/naga_bytes"
cargo run --release --locked -- gen --subject naga --count 2000 --out "$out/naga_bytes"
rm "$out"/naga_bytes/*.inputs.json
naga=$(cargo metadata --format-version 1 --locked | grep -o '[^"]*/naga-[0-9.]*/src/lib.rs')
measure multi_stage compiler &
measure naga "${naga%/*}/front/spv" &
measure examples/naga_bytes "${naga%/*}/front/spv" &
wait
echo "Each file's figures are in $out/*.txt"
