#!/usr/bin/env bash
# Usage: check-conformance.sh DIR [SHARE%] SUBJECT...
# Fails unless each subject passes that share (95%) of the Amber files in DIR and contradicts none.
set -euo pipefail
folder=$1
shift
share=95
if [[ $1 == *% ]]; then
    share=${1%\%}
    shift
fi
total=$(find "$folder" -iname '*.amber' | wc -l)
for subject in "$@"; do
    lines=$("${SPVHUNT:-spvhunt}" check "$folder" --subject "$subject" --json) || true
    passed=$(grep -c '"verdict":"pass"' <<<"$lines") || true
    contradicted=$(grep -c '"verdict":"finding"' <<<"$lines") || true
    grep -v '"verdict":"pass"' <<<"$lines" || true
    echo "$subject passes $passed of $total files and contradicts $contradicted"
    ((total > 0 && contradicted == 0 && passed * 100 >= total * share))
done
