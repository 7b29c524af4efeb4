#!/bin/bash
# Benchmarks each of $LMX_ALGORITHMS on each of $LMX_RANKS. The array's tasks share out the cases,
# and by default run one at a time, so that none disturbs another. Afterwards, run `gather`.
# usage: sbatch [OPTION...] sweep.sbatch [lmx-bench's options...]
#SBATCH --job-name=lmx-sweep
#SBATCH --array=0-7%1
#SBATCH --time=15

usual_tasks=8
# Slurm runs a copy of this file, but remembers the original.
here=$(scontrol show job "${SLURM_JOB_ID:?submit this with sbatch}" | sed -n 's|^ *Command=\(.*\)/[^/]*\.sbatch.*|\1|p' | head -n 1)
# shellcheck source=slurm/job.bash
. "${LMX_SCRIPTS:-$here}/job.bash" || exit

if [ -n "${LMX_ALGORITHMS:-}" ]; then
    mapfile -t algorithms < <(tr , '\n' <<<"$LMX_ALGORITHMS" | awk 'NF { $1 = $1; print }')
else
    mapfile -t algorithms < <("$bin/lmx" list | awk '$2 ~ /^\(mutex/ { print $1 }')
fi
IFS=', ' read -ra counts <<<"${LMX_RANKS:-$(for ((ranks = 2; ranks < tasks; ranks *= 2)); do printf '%d ' $ranks; done; echo "$tasks")}"
[[ ${counts[*]} =~ ^[0-9\ ]+$ ]] || fail "LMX_RANKS is a list of numbers, such as \"2 4 8\""
shares=${SLURM_ARRAY_TASK_COUNT:-1} share=$((${SLURM_ARRAY_TASK_ID:-0} - ${SLURM_ARRAY_TASK_MIN:-0}))
[ "$share" -lt "$shares" ] || fail "--array must be a range with no gaps, such as 0-7"

cases=()
for ranks in "${counts[@]}"; do
    cases+=("${algorithms[@]/#/$ranks }")
done
printf '%s\n' "${cases[@]}" >"$results/.cases$task" && mv "$results/.cases$task" "$results/cases"

code=0
for ((number = share; number < ${#cases[@]}; number += shares)); do
    read -r ranks algorithm <<<"${cases[number]}"
    echo "$algorithm on $ranks ranks"
    file=$results/case-$number.csv
    if (launch "$ranks" "$bin/lmx-bench" --locks "$algorithm" --csv "$@" >"$file.part"); then
        mv "$file.part" "$file"
    else
        code=1
    fi
done
exit $code
