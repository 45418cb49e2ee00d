#!/usr/bin/env bash
# Counts the vertex, fragment and compute modules of a folder of .spvasm files that have outputs
# compared on a driver. Only those that the driver calls unsupported are left out of the total.
# Fails under 80%.
#
#   scripts/count-compared.sh DIR [OPTION...]      such as: --config target/current.toml
#
# SPVHUNT names the command, and SUBJECT the driver.
set -euo pipefail

if [[ $# -lt 1 || ! -d $1 ]]; then
    echo "usage: $0 DIR [OPTION...]" >&2
    exit 2
fi
folder=$1
shift
spvhunt=${SPVHUNT:-$(dirname -- "$0")/../target/debug/spvhunt}
least_percent=80

modules=()
while IFS= read -r -d '' file; do
    stages=$(sed -nE 's/^\s*OpEntryPoint\s+(\w+).*/\1/p' "$file")
    grep -qvxE 'Vertex|Fragment|GLCompute' <<<"$stages" || modules+=("$file")
done < <(find "$folder" -name '*.spvasm' -print0 | sort -z)

verdicts=$("$spvhunt" check --subject "${SUBJECT:-lavapipe}" --json "$@" -- "${modules[@]}") ||
    [[ -n $verdicts ]]
supported=$(grep -v '"verdict":"unsupported"' <<<"$verdicts")
total=$(wc -l <<<"$supported")
compared=$(grep -cv '"compared":0,' <<<"$supported" || true)
echo "$compared of $total supported modules have outputs compared; ${#modules[@]} modules in all"
silent=$(grep -c '"verdict":"pass".*"compared":0,"uncompared":0,' <<<"$supported" || true)
echo "$silent of the rest write no defined output; without those, $compared of $((total - silent))"
sed -nE '/"compared":0,/s/.*"verdict":"([a-z-]+)".*"message":"([^",]*).*/\1 \2/p' <<<"$supported" |
    cut -c1-100 | sort | uniq -c | sort -rn
((100 * compared >= least_percent * total))
