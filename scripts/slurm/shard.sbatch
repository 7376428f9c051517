#!/usr/bin/env bash
# One task of the array: shard.sbatch DEADHEAT SHARDS DIR [HUNT-OPTION...] -- PROGRAM [ARG...]
#SBATCH --job-name=deadheat
#SBATCH --requeue
#SBATCH --open-mode=append
# Deadheat alone gets SIGTERM two to three minutes before the time limit, and saves its work.
#SBATCH --signal=B:TERM@120
set -euo pipefail
deadheat=$1 shards=$2 out=$3/shard-${SLURM_ARRAY_TASK_ID:?submit this as a job array}
shift 3

resume=()
[[ ! -e $out/campaign-state/state.json ]] || resume=(--resume)
exec "$deadheat" hunt --out "$out" --shard "$SLURM_ARRAY_TASK_ID/$shards" "${resume[@]}" "$@"
