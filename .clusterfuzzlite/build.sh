#!/usr/bin/env bash
# Run from the repository's root. Leaves in $OUT each cargo-fuzz target, its seed corpus, and in
# $OUT/lib the shared libraries that the runner's image lacks.
set -euo pipefail
: "${OUT:?set OUT to the folder for the targets}"
OUT=$(realpath -m "$OUT")

scripts/setup.sh
. target/setup.env
cargo fuzz build -s "${SANITIZER:-none}" $FEATURE_FLAGS
built=${CARGO_TARGET_DIR:-target}/$(rustc -vV | sed -n 's/^host: //p')/release

mkdir -p "$OUT/lib"
for target in $(cargo fuzz list); do
    cp "$built/$target" "$OUT/"
    ldd "$built/$target" | awk '$2 == "=>" { print $3 }' |
        grep -Ev '/lib(c|m|dl|rt|pthread)\.so' | xargs -r cp -Lu -t "$OUT/lib"
    # The judge's libraries are linked by their paths, which the runner's image lacks too.
    for library in $(readelf -d "$built/$target" | sed -n 's|.*NEEDED.*\[\(/.*\)\]|\1|p'); do
        cp -au "${library%/*}/." "$OUT/lib"
        patchelf --replace-needed "$library" "${library##*/}" "$OUT/$target"
    done

    seeds=$(mktemp -d)
    if [[ $target == raw_module ]]; then
        for source in corpus/seeds/*.spvasm; do
            spirv-as --target-env "spv$(sed -n 's/^; Version: //p' "$source")" "$source" \
                -o "$seeds/$(basename "$source" .spvasm)"
        done
    else
        # The other targets read generator decisions, so a short run is what gives them seeds.
        "$OUT/$target" "$seeds" -runs=300 -seed=1 -len_control=0 -artifact_prefix="$seeds/" 2>/dev/null ||
            echo "$target has a finding already; it is among the seeds" >&2
    fi
    (cd "$seeds" && python3 -m zipfile -c "$OUT/${target}_seed_corpus.zip" ./*)
    rm -r "$seeds"
    printf '[libfuzzer]\nlen_control = 0\ndetect_leaks = 0\n' >"$OUT/$target.options"
done
