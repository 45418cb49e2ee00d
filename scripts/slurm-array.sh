#!/usr/bin/env bash
#SBATCH --job-name=spvhunt
#SBATCH --signal=B:TERM@60
#SBATCH --requeue
# One shard of a campaign for each task of a job array, whose indices must be consecutive:
#
#   sbatch --array=0-15 --cpus-per-task=8 scripts/slurm-array.sh shards --subject radv --seed 1 --time 3600
#   spvhunt triage shards/* --out merged
#
# The first argument is a folder that all nodes share; the rest go to `spvhunt fuzz`.
# A task that is stopped saves its state, and resumes if it is queued again.
set -euo pipefail
out=${1:?usage: slurm-array.sh DIR [OPTIONS OF FUZZ]}
shift
shard=$((${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array} - SLURM_ARRAY_TASK_MIN))
exec "${SPVHUNT:-spvhunt}" fuzz --shard "$shard/$SLURM_ARRAY_TASK_COUNT" \
    --jobs "${SLURM_CPUS_PER_TASK:-1}" --out "$out/$shard" "$@"
