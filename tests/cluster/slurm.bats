#!/usr/bin/env bats
# The scripts in slurm/, submitted unchanged to the test cluster's Slurm.
load ../helpers

LAUNCHERS=(mpirun srun)
export LMX_BIN=$BUILD

teardown() {
    cat slurm-*.out 2>/dev/null || true
    scancel --me
}

# submit SBATCH-ARGUMENT...: waits, sets $results, and fails if any task has. sbatch --wait would look
# only after 2, 10 and 42 seconds.
submit() {
    local job
    job=$(timeout -k 5 "$LIMIT" sbatch --parsable "$@") || return
    results=lmx-results/$job
    eventually has_ended "$job" && same "$(squeue --noheader --states=all --jobs="$job" --format=%T | sort -u)" COMPLETED
}

has_ended() {
    [ -z "$(squeue --noheader --jobs="$1")" ]
}

eventually() {
    for _ in $(seq $((5 * LIMIT))); do
        "$@" && return
        sleep 0.2
    done
    return 1
}

@test "a scenario runs on three nodes, through mpirun and through srun" {
    for launcher in "${LAUNCHERS[@]}"; do
        LMX_LAUNCHER=$launcher submit --nodes 3 "$ROOT/slurm/scenario.sbatch" maekawa/deadlock
        same "$(cat "$results/status")" ok
        same "$(tail -n +2 "$results/events.jsonl")" "$(events maekawa/deadlock --sim)"
        contains "$(cat "$results/timeline.txt")" "the cycle: "
        contains "$(cat "$results/timeline.html")" "</html>"
        contains "$(cat "$results/doctor.txt")" "launcher  $launcher"
        same "$(grep -c '^  node[123]: rank' "$results/doctor.txt")" 3
    done
}

@test "an installation's scripts find its lmx, and a traced program runs every algorithm across nodes" {
    make -s -C "$ROOT" install BUILD="$BUILD" PREFIX="$PWD/my prefix"
    for launcher in "${LAUNCHERS[@]}"; do
        LMX_BIN='' LMX_LAUNCHER=$launcher submit --nodes 3 --ntasks 4 "my prefix/share/libmutex/slurm/program.sbatch" \
            "$BUILD/tests/mpi/library" threads "${MUTEXES[@]}"
        contains "$(cat "$results/output.txt")" passed
        same "$(grep -c '^exclusion *held' "$results/timeline.txt")" 8
        same "$(grep -c '^  node[123]: rank' "$results/doctor.txt")" 3
    done
}

@test "with --export=LIST every rank is traced, and a job without a trace fails" {
    for launcher in "${LAUNCHERS[@]}"; do
        LMX_LAUNCHER=$launcher submit --export="LMX_BIN,LMX_LAUNCHER,SLURM_CONF,$(compgen -e OMPI_ | paste -sd, -)" \
            --nodes 3 --ntasks-per-node 2 "$ROOT/slurm/program.sbatch" "$BUILD/examples/bank"
        same "$(cd "$results/trace" && echo rank-*)" "$(echo rank-{0..5}.jsonl)"
        contains "$(cat "$results/timeline.txt")" "6 MPI ranks"
    done
    submit --ntasks 2 "$ROOT/slurm/program.sbatch" true && false
    contains "$(cat "$results/status")" failed
    contains "$(cat "$results/log")" "left no trace"
}

@test "in a shell from srun --pty, lmx run is no rank" {
    printf '%s\n' "'$BUILD/lmx' run ricart-agrawala/crossing -o out.txt </dev/null" "srun --overlap --mpi=pmix '$BUILD/lmx' doctor >doctor.txt </dev/null" exit >typed
    timeout "$LIMIT" script -qec "srun --nodes 3 --ntasks 3 --pty bash --norc" /dev/null <typed
    contains "$(cat out.txt)" "3 MPI ranks"
    contains "$(cat doctor.txt)" "ok: 30 entries"
}

@test "a sweep's results are gathered, with traffic between nodes" {
    for launcher in "${LAUNCHERS[@]}"; do
        LMX_LAUNCHER=$launcher LMX_ALGORITHMS="lamport, maekawa quorums=grid" LMX_RANKS="2 3" \
            submit --nodes 3 --array 0-2 "$ROOT/slurm/sweep.sbatch" --rounds 1 --window 0.01 --measure load
        run -0 "$ROOT/slurm/gather" "$results"
        contains "$output" "maekawa quorums=grid"
        same "$(awk -F, 'NR > 1 && $3 == $4 && $16 > 0' "$results/results.csv" | wc -l)" 4
        grep -q lamport "$results/sweep.svg"
    done
}

@test "a failed task fails its job visibly, and the others keep their results" {
    LMX_ALGORITHMS=central,nonsense LMX_RANKS=2 submit --array 0-1 "$ROOT/slurm/sweep.sbatch" --rounds 1 --measure load && false
    run -1 "$ROOT/slurm/gather" "$results"
    contains "$output" "no result for nonsense on 2 ranks"
    grep -q ^central "$results/results.csv"
    submit --ntasks 2 "$ROOT/slurm/scenario.sbatch" maekawa/deadlock && false
    contains "$(cat "$results/status")" failed
    contains "$(cat "$results/log")" "ask for --ntasks=6"
}

@test "tasks that start together each have a session folder of their own, and leave none" {
    without_shared_session node{1..3}
    LMX_ALGORITHMS=central,lamport LMX_RANKS=3 submit --nodes 3 --array 0-1 "$ROOT/slurm/sweep.sbatch" --rounds 1 --window 0.01 --measure load
    "$ROOT/slurm/gather" "$results"
    empty "$(find tmp -mindepth 1 ! -type f)"
}

@test "a cancelled job keeps a trace that opens, and names its deadlock" {
    for launcher in "${LAUNCHERS[@]}"; do
        job=$(LMX_LAUNCHER=$launcher sbatch --parsable --nodes 3 --ntasks 3 "$ROOT/slurm/program.sbatch" "$BUILD/examples/philosophers" greedy)
        results=lmx-results/$job
        for rank in 0 1 2; do
            eventually grep -qs '"event":"wait"' "$results/trace/rank-$rank.jsonl"
        done
        scancel "$job"
        eventually grep -q cancelled "$results/status"
        contains "$(cat "$results/timeline.txt")" "deadlock between locks"
        run -1 lmx show "$results/trace"
    done
}

@test "in an allocation, lmx run starts its own ranks and does not oversubscribe" {
    run -0 timeout "$LIMIT" salloc --nodes 3 --ntasks 3 "$BUILD/lmx" run ricart-agrawala/crossing
    contains "$output" "3 MPI ranks"
    run -2 timeout "$LIMIT" salloc --ntasks 2 "$BUILD/lmx" run ricart-agrawala/crossing
    contains "$output" "the Slurm job has 2 tasks"
    run -0 timeout "$LIMIT" salloc --nodes 3 mpirun -n 1 "$BUILD/examples/hello"
}

@test "a wrong launch is named with its fix, and a deliberate single rank works" {
    make -s -j2 -C "$ROOT" MPICC=mpicc.mpich MPIRUN=mpirun.mpich BUILD="$BUILD/mpich" "$BUILD/mpich/"{lmx,examples/hello}
    for command in examples/hello "lmx run lamport/tie" "lmx doctor"; do
        read -ra words <<<"$command"
        run ! timeout "$LIMIT" srun --nodes 3 --mpi=none "$BUILD/mpich/${words[0]}" "${words[@]:1}"
        contains "$output" "3 processes were started (SLURM_STEP_NUM_TASKS), but each is rank 0 of 1"
        contains "$output" "srun --mpi=pmi2 for MPICH"
    done
    contains "$(timeout "$LIMIT" srun --nodes 3 --mpi=pmi2 "$BUILD/mpich/lmx" doctor)" "ok: 30 entries"
    timeout "$LIMIT" srun --ntasks 1 --mpi=none "$BUILD/mpich/examples/hello"
    submit --ntasks 3 --wrap "$BUILD/mpich/examples/hello"
}

@test "under srun, each rank of a plain program records itself" {
    timeout "$LIMIT" srun --nodes 3 --ntasks 3 --mpi=pmix "$BUILD/lmx" record -o trace -- "$BUILD/examples/plain/correct" </dev/null
    summary trace --enter entering --leave leaving | jq -e '.ok and .entries == 9'
}
