#!/usr/bin/env bash
# Compiles every entry point of every module in a folder to an object, for each GPU named.
# Fails if under 90% of the modules compile, or if one fails other than as unsupported.
#
#   scripts/check-modules.sh DIR [GPU...]
#
# SPVHUNT names the command, and LEVEL is 0 or 2.
set -euo pipefail

if [[ $# -lt 1 || ! -d $1 ]]; then
    echo "usage: $0 DIR [GPU...]" >&2
    exit 2
fi
folder=$1
shift
[[ $# -gt 0 ]] || set -- gfx600 gfx900 gfx1030 gfx1100 gfx1200
spvhunt=${SPVHUNT:-$(dirname -- "$0")/../target/debug/spvhunt}
least_percent=90

# The variant that is named after a GPU and a level is code generation for every entry point.
# Only then does it run the code, so a module that the reference or the simulator gives up on has compiled.
readonly COMPILED='"verdict":"pass"|"verdict":"inconclusive".*"message":"(reference:|the simulator) '
status=0
for gpu in "$@"; do
    verdicts=$("$spvhunt" check --subject compiler --variant "$gpu-O${LEVEL:-2}" --json -- "$folder") ||
        [[ -n $verdicts ]]
    count() { grep -c "\"verdict\":\"$1\"" <<<"$verdicts" || true; }
    total=$(count '[a-z-]*') findings=$(count finding)
    compiled=$(grep -cE "$COMPILED" <<<"$verdicts" || true)
    echo "$gpu: $compiled of $total modules compiled"
    sed -nE "/$COMPILED/d"'; s/.*"message":"(([^"\\]|\\.)*)".*/\1/p' <<<"$verdicts" |
        sort | uniq -c | sort -rn
    grep '"verdict":"finding"' <<<"$verdicts" || true
    if ((findings > 0 || 100 * compiled < least_percent * total)); then
        status=1
    fi
done
exit $status
