#!/usr/bin/env bash
# Runs after the array: merge.sbatch DEADHEAT SHARDS DIR
#SBATCH --job-name=deadheat-merge
set -euo pipefail
deadheat=$1 shards=$2 folder=$3

reports=()
for ((shard = 1; shard <= shards; shard++)); do
  if [[ -e $folder/shard-$shard/report.json ]]; then
    reports+=("$folder/shard-$shard")
  else
    echo "Shard $shard left no report; see $folder/logs/shard-$shard.log." >&2
  fi
done
((${#reports[@]} > 0)) || exit 2
"$deadheat" report --out "$folder/merged" "${reports[@]}"
# Nothing was found, which is a clean result only if every shard was searched.
((${#reports[@]} == shards)) || exit 2
