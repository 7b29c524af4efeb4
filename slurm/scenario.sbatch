#!/bin/bash
# Runs one scenario, with a rank for each of its processes.
# usage: sbatch [OPTION...] scenario.sbatch [what follows "lmx run"...]
#SBATCH --job-name=lmx-scenario
#SBATCH --time=5

usual_tasks=8
# Slurm runs a copy of this file, but remembers the original.
here=$(scontrol show job "${SLURM_JOB_ID:?submit this with sbatch}" | sed -n 's|^ *Command=\(.*\)/[^/]*\.sbatch.*|\1|p')
# shellcheck source=slurm/job.bash
. "${LMX_SCRIPTS:-$here}/job.bash" || exit

[ $# -gt 0 ] || set -- ricart-agrawala/crossing
rehearsal=()
for word; do
    case ${word%%=*} in
    --free) ;;
    -o | --output | --format | --hide | --by-rank | --first | --vector-clocks | --sim)
        fail "Leave out $word; afterwards, \"lmx show\" can give any form of $results/events.jsonl"
        ;;
    *) rehearsal+=("$word") ;;
    esac
done
begin=$("$bin/lmx" run "${rehearsal[@]}" --sim --first 1 --format jsonl) || [ $? = 1 ] || exit 2
ranks=$(sed -n '1s/.*"processes":\[\(.*\)\],"locks".*/\1/p' <<<"$begin" | awk -F, '{ print NF }')

examine "$ranks"
launch "$ranks" "$bin/lmx" run "$@" -o "$results/events.jsonl"
code=$?
# A scenario may expect a failure, so its own verdict is the one that counts.
[ -f "$results/events.jsonl" ] || [ "$code" != 0 ] || fail "The run left no events"
[ ! -f "$results/events.jsonl" ] || render "$results/events.jsonl" 2>/dev/null
[ "$code" != 1 ] || tail -n 1 "$results/events.jsonl"
exit "$code"
