# shellcheck shell=bash
# What every test file loads. Each test runs in a scratch folder of its own.
# shellcheck disable=SC2034,SC2154 # bats sets $status, $output and $stderr; the tests use the rest

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
: "${BUILD:=$ROOT/build}" "${MPICC:=mpicc}" "${MPIRUN:=mpirun}"
LIMIT=${TEST_LIMIT:-120} # seconds, for anything that a test starts
MUTEXES=(central lamport ricart-agrawala maekawa suzuki-kasami raymond token-ring naimi-trehel)
MORE_MUTEXES=(misra-ring roucairol-carvalho wait-die wound-wait "maekawa quorums=tree")
LOCKS=("${MUTEXES[@]}" default one-sided) # what lmx_mutex_create takes

unset LMX_ALGORITHM LMX_PROGRESS LMX_TRACE LMX_REPORT LMX_STALL NO_COLOR MAKEFLAGS MAKELEVEL MFLAGS
# Looking for network cards and GPUs is most of MPI's start-up.
export OMPI_MCA_pml=ob1 HWLOC_PLUGINS_PATH=/nonexistent HWLOC_COMPONENTS=-linuxio
# Launchers of Open MPI 4 that share a folder can remove it under each other. So each run of bats has its
# own, and a program with no launcher starts no daemon, which would end some time after it.
export OMPI_MCA_orte_tmpdir_base=$BATS_RUN_TMPDIR OMPI_MCA_ess_singleton_isolated=1
# Several tests build the same sources from nothing, each in a folder of its own.
if command -v ccache >/dev/null; then
    export CCACHE=ccache CCACHE_DIR=${CCACHE_DIR:-$BUILD/ccache} CCACHE_MAXSIZE=100M CCACHE_DEPEND=1
fi
EASY_LAUNCH=(OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)

setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
}

lmx() {
    timeout -k 5 "$LIMIT" "$BUILD/lmx" "$@"
}

# jq 1.6 exits with 0 on empty input, even with -e. Here an -e test needs an answer.
jq() {
    [[ $1 =~ ^-s?e$ ]] || {
        command jq "$@"
        return
    }
    local answer
    answer=$(command jq "$@") && [ -n "$answer" ] && return
    printf 'jq %s: got "%s"\n' "$*" "$answer"
    return 1
}

# Unlike head, this reads to the end, so that the writer is not killed by SIGPIPE.
first_line() {
    sed -n 1p
}

# with_memory MEGABYTES COMMAND...
with_memory() (
    ulimit -v $(($1 * 1024)) && "${@:2}"
)

# launch RANKS PROGRAM ARGUMENT...
launch() {
    timeout -k 5 "$LIMIT" env "${EASY_LAUNCH[@]}" "$MPIRUN" -n "$@" </dev/null
}

# without_shared_session HOST...: from here on, Open MPI 4 fails if it uses the folder that launchers share.
without_shared_session() {
    unset OMPI_MCA_orte_tmpdir_base
    export TMPDIR=$PWD/tmp
    mkdir tmp
    for host; do touch "tmp/ompi.${host%%.*}.$UID"; done
}

# on_ranks RANKS PROGRAM CASE ARGUMENT...: a case of a program in tests/mpi must pass.
on_ranks() {
    local said
    echo "on ranks: $*"
    rm -f witness
    said=$(launch "$1" "$BUILD/tests/mpi/$2" "${@:3}") || return
    contains "$said" "passed"
}

contains() {
    [[ $1 == *"$2"* ]] || {
        printf 'expected "%s" in:\n%s\n' "$2" "$1"
        return 1
    }
}

lacks() {
    [[ -n $1 && $1 != *"$2"* ]] || {
        printf 'did not expect "%s" in:\n%s\n' "$2" "$1"
        return 1
    }
}

# Two empty texts are no match: that is what two failed commands give. Use `empty` for that.
same() {
    [[ -n $2 && $1 == "$2" ]] || {
        printf 'expected "%s", got "%s"\n' "$2" "$1"
        return 1
    }
}

empty() {
    same "[$1]" "[]"
}

# scenario LINE...: writes test.scn.
scenario() {
    printf '%s\n' "$@" >test.scn
}

# refused MESSAGE COMMAND...: exits 2 with the message, and prints no result.
refused() {
    run --separate-stderr "${@:2}"
    contains "$stderr" "$1"
    same "$status" 2
    empty "$output"
}

shipped() {
    (cd "$ROOT/scenarios" && printf '%s\n' */*.scn | sed 's/\.scn$//')
}

# With SWEEP=short, only one scenario of each algorithm.
swept() {
    if [ "${SWEEP:-}" = short ]; then shipped | sort -u -t/ -k1,1; else shipped; fi
}

# The events of a run, without the line that says how it was run.
events() {
    lmx run "$@" --format jsonl -o events.jsonl && tail -n +2 events.jsonl
}

# plant SOURCE SED-SCRIPT: builds a changed copy of an algorithm as planted.so.
plant() {
    sed -E "$2" "$ROOT/$1" >planted.c
    if cmp -s planted.c "$ROOT/$1"; then
        echo "nothing was planted by: $2"
        return 1
    fi
    grep -q LMX_PLUGIN planted.c || sed -n 's/^const lmx_algorithm \([a-z0-9_]*\) .*/LMX_PLUGIN(\1);/p' "$ROOT/$1" >>planted.c
    cc -w -shared -fPIC -I"$ROOT/include" -I"$ROOT/${1%/*}" -include stdio.h -include stdlib.h planted.c -o planted.so
}

# passes CHECK-ARGUMENT...
passes() {
    same "$*: $(lmx check "$@" --format jsonl | jq -r .result)" "$*: ok"
    [ "$1" != --load ] || same "$(search full "$@")" ok
}

# search WAY CHECK-ARGUMENT...: what that search finds. For planted traps, the reduced and the full one must agree.
search() {
    { lmx check "${@:2}" --search "$1" --format jsonl || true; } | jq -r '.failure.property // .result'
}

# finds PROPERTY CHECK-ARGUMENT...: and the scenario that it writes shows the failure.
finds() {
    local status=0 load=()
    lmx check "${@:2}" --format jsonl -o found.scn >found.json || status=$?
    same "${*:2}: $status $(jq -r .failure.property found.json)" "${*:2}: 1 $1"
    [ "$2" != --load ] || load=(--load "$3")
    [ "$2" != --load ] || same "$(search reduced "${@:2}")" "$1"
    lmx run --sim found.scn "${load[@]}" --format jsonl | tail -n 1 | jq -e ".ok and .verdicts.$1 == false"
}

# records STATUS RANKS ARGUMENT...: lmx record, for a program that prints "entering" and "leaving".
records() {
    echo "recording: $*"
    run "-$1" lmx record -n "$2" --enter entering --leave leaving --width 1000 "${@:3}"
}

# The last line of a stored run, however it was judged.
summary() {
    { lmx show "$@" --format jsonl || true; } | tail -n 1
}

# while_it_runs PROCESS CONDITION: waits for the condition. If that takes too long, it ends the process.
while_it_runs() {
    for _ in $(seq $((10 * LIMIT))); do
        "$2" && return
        kill -0 "$1" || return
        sleep 0.1
    done
    kill "$1"
    return 1
}

# stop_when SIGNAL CONDITION RANKS PROGRAM...: runs a job that never ends, until the condition holds.
stop_when() {
    : >job.txt
    timeout -k 5 "$LIMIT" env "${EASY_LAUNCH[@]}" "$MPIRUN" -n "${@:3}" </dev/null >job.txt 2>&1 3>&- &
    local job=$!
    while_it_runs "$job" "$2"
    kill "-$1" "$job"
    wait "$job" || true
}

# has_waited RANK SECONDS WORDS: job.txt has this stall report. It comes again each time that the wait has
# doubled, and a rank that was kept from running skips to a later one.
has_waited() {
    awk -v rank="$1" -v time="$2" -v words="$3" 'BEGIN {
        for (; time < 1000; time *= 2) printf "rank %d: has waited %g s for %s\n", rank, time, words }' | grep -Ff - job.txt
}

# on_ranks, with the helper thread and without.
both_modes() {
    on_ranks "$@"
    LMX_PROGRESS=manual on_ranks "$@"
}
