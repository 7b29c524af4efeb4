#!/bin/bash
# Runs your own program on every task, traces its locks, and verifies the trace.
# usage: sbatch [OPTION...] program.sbatch PROGRAM [ARGUMENT...]
#SBATCH --job-name=lmx-program
#SBATCH --time=10

usual_tasks=4
# Slurm runs a copy of this file, but remembers the original.
here=$(scontrol show job "${SLURM_JOB_ID:?submit this with sbatch}" | sed -n 's|^ *Command=\(.*\)/[^/]*\.sbatch.*|\1|p')
# shellcheck source=slurm/job.bash
. "${LMX_SCRIPTS:-$here}/job.bash" || exit

keep_results() {
    [ -n "${trace:-}" ] || return 0
    if [ ! -d "$trace" ]; then
        echo "The program left no trace, so nothing was verified. Does it create a lock?" >&2
        return 1
    fi
    render "$results/trace"
}

[ $# -gt 0 ] || fail "Name the program, as in: sbatch program.sbatch ./counter"
examine "$tasks"
trace=$(cd "$results" && pwd)/trace
LMX_TRACE=$trace launch "$tasks" "$@" | tee "$results/output.txt"
