# shellcheck shell=bash
# What the batch scripts share. docs/cluster.md lists the variables that it reads.
set -uo pipefail

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
results=${LMX_RESULTS:-lmx-results}/${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}
task=${SLURM_ARRAY_TASK_ID:+-$SLURM_ARRAY_TASK_ID}
tasks=${SLURM_NTASKS:-$((${SLURM_NTASKS_PER_NODE:-0} * SLURM_JOB_NUM_NODES))}
cancelled=
session=

# A script may define it anew. It runs however the job ends.
keep_results() {
    :
}

# mpirun makes the folder on the other nodes too, and leaves it empty. A cancelled job cannot reach them.
remove_session() {
    [ -n "$session" ] || return 0
    [ "$SLURM_JOB_NUM_NODES" = 1 ] || [ -n "$cancelled" ] ||
        srun --overlap --immediate=10 --mpi=none --nodes="$SLURM_JOB_NUM_NODES" --ntasks="$SLURM_JOB_NUM_NODES" \
            --ntasks-per-node=1 rm -rf "$session" </dev/null >/dev/null 2>&1
    rm -rf "$session"
}

finish() {
    local code=$? status=ok
    trap '' TERM
    keep_results || [ "$code" != 0 ] || code=1
    remove_session
    [ "$code" = 0 ] || status="failed with exit status $code; see $results/log$task"
    [ -z "$cancelled" ] || status="cancelled, or out of time"
    echo "$status" >"$results/status$task"
    echo "libmutex job: $status. Results: $results"
    exit "$code"
}

fail() {
    echo "$*" >&2
    exit 2
}

# launch RANKS PROGRAM ARGUMENT...
launch() {
    [ "$1" -le "$tasks" ] || fail "This needs $1 ranks, and the job has $tasks tasks; ask for --ntasks=$1"
    local name settings=()
    # A launcher need not pass the environment to other hosts.
    for name in "${!LMX_@}"; do settings+=("$name=${!name}"); done
    "${launcher[@]}" -n "$1" env "${settings[@]}" "${@:2}" </dev/null
}

# examine RANKS: records where they run, and stops a wrong launch before it does harm.
examine() {
    launch "$1" "$bin/lmx" doctor | tee "$results/doctor.txt" || exit
}

# render EVENTS: fails if a property did. A page has a size limit, so it shows only the start.
render() {
    "$bin/lmx" show "$1" --first 100000 -o "$results/timeline.html" 2>/dev/null
    "$bin/lmx" show "$1" -o "$results/timeline.txt"
}

mkdir -p "$results" || exit
echo running >"$results/status$task"
exec > >(trap '' TERM && tee "$results/log$task") 2>&1
trap finish EXIT
trap 'cancelled=yes; exit 143' TERM

read -ra modules <<<"${LMX_MODULES:-}"
if [ ${#modules[@]} -gt 0 ]; then
    set +u # few module systems can bear it
    module load "${modules[@]}" || fail "Cannot load LMX_MODULES=$LMX_MODULES; see \"module avail\""
    set -u
fi

# In a checkout, in an installation, or on the PATH.
for bin in "${LMX_BIN:-$scripts/../build}" "$scripts/../../../bin" "$(dirname "$(command -v lmx)")" ""; do
    [ ! -x "$bin/lmx" ] || break
done
[ -n "$bin" ] || fail "There is no lmx; run make first, or set LMX_BIN to its folder"

read -ra launcher <<<"${LMX_LAUNCHER:-${LMX_MPIRUN:-mpirun}}"
[ "${launcher[*]}" != srun ] || launcher+=(--mpi="${SLURM_MPI_TYPE:-pmix}")
[ "${launcher[0]}" != srun ] || launcher+=(--kill-on-bad-exit)
# After sbatch --export=LIST, srun would give its tasks only that list, and nothing that is set here.
export SLURM_EXPORT_ENV=ALL

# By default, all of a user's launchers of Open MPI 4 on a node share one folder. One that ends removes
# it, and another that is just starting then fails. Under srun, Slurm gives each step its own.
if [ "${launcher[0]}" != srun ] && session=$(mktemp -d "${OMPI_MCA_orte_tmpdir_base:-${TMPDIR:-/tmp}}/lmx.XXXXXX"); then
    export OMPI_MCA_orte_tmpdir_base=$session
fi

# The scripts have no "#SBATCH --ntasks", since that would overrule the user's --ntasks-per-node.
crowded=
if [ "$tasks" = 0 ]; then
    tasks=$((${usual_tasks:?} > SLURM_JOB_NUM_NODES ? usual_tasks : SLURM_JOB_NUM_NODES)) crowded=:oversubscribe
    echo "This job has no size, so up to $tasks ranks share its cores, and times mean little. Give sbatch --ntasks or --ntasks-per-node."
    export SLURM_OVERCOMMIT=1 OMPI_MCA_rmaps_base_oversubscribe=1
fi
# Deal ranks over the nodes, so that even a few of them use the network.
export OMPI_MCA_rmaps_base_mapping_policy=${OMPI_MCA_rmaps_base_mapping_policy:-node} \
    PRTE_MCA_rmaps_default_mapping_policy=${PRTE_MCA_rmaps_default_mapping_policy:-node$crowded}
