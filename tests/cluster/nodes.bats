#!/usr/bin/env bats
# Ranks dealt round-robin over the three nodes of the test cluster, by mpirun.
load ../helpers

dealt() {
    launch "$1" --host node1:8,node2:8,node3:8 --map-by node "${@:2}"
}

@test "lmx topology finds the nodes, and joins them by two edges" {
    run -0 dealt 12 "$BUILD/lmx" topology
    contains "$output" "layout=hardware  node 2,"
    contains "$output" "layout=rank      node 7,"
}

@test "laid out by hardware, Raymond and the ring cross nodes at least 3 times less" {
    dealt 12 "$BUILD/lmx-bench" --measure load --rounds 1 --window 0.3 --csv \
        --locks "raymond,raymond layout=rank,token-ring,token-ring layout=rank" >bench.csv
    cut -d, -f1,16 bench.csv
    awk -F, 'NR == 1 && $16 != "cross_node_per_entry" { exit 1 }
        NR == 2 || NR == 4 { fitted = $16 }
        (NR == 3 || NR == 5) && fitted > 0 && $16 >= 3 * fitted { met++ }
        END { exit met != 2 }' bench.csv
}

@test "the benchmark's referee works across nodes" {
    dealt 3 "$BUILD/lmx-bench" --measure load --rounds 1 --locks "peers,ours,maekawa quorums=grid"
    run -1 dealt 3 "$BUILD/lmx-bench" --measure load --rounds 1 --locks none
    contains "$output" "none let two ranks in at once"
}

# across RANKS PROGRAM CASE ARGUMENT...: on two nodes.
across() {
    rm -f witness
    contains "$(launch "$1" --host node1:8,node2:8 --map-by node \
        -x "LMX_PROGRESS=${progress:-thread}" -x "LMX_TRACE=${LMX_TRACE:-}" "$BUILD/tests/mpi/$2" "${@:3}")" passed
}

@test "a cohort works across nodes, with each algorithm that fits" {
    local cohorts=(default "cohort batch=1" "cohort raymond" "cohort suzuki-kasami" "cohort ricart-agrawala")
    for progress in thread manual; do
        for case in threads timeouts guarded conditions stress; do
            across 5 library $case "${cohorts[@]}"
        done
        across 4 fast trying "${cohorts[@]}"
        across 4 fast many "${cohorts[@]}"
    done
    progress=thread across 4 locking absent_rank cohort
}

@test "a node keeps a cohort for a batch and no longer, and the trace is verified" {
    LMX_TRACE=$PWD/batch across 6 fast batch
    summary batch | jq -e '.ok and .verdicts.exclusion and .entries == 63 and .messages > 0'
    LMX_TRACE=$PWD/stress across 6 library stress cohort
    summary stress | jq -e '.ok and .verdicts.exclusion and .verdicts.service'
}

@test "after a plain MPI_Init, locks between nodes are one-sided, or else the error gives the line to change" {
    for hosts in "5 --host node1:8,node2:8 --map-by node" "3 --host node1,node2,node3"; do
        # shellcheck disable=SC2086 # a list of arguments
        plainly() { rm -f witness && launch $hosts -x NO_THREADS=1 -x "LMX_TRACE=${LMX_TRACE:-}" "$BUILD/tests/mpi/$1" "${@:2}"; }
        contains "$(LMX_TRACE=$PWD/trace plainly ways beside_collectives)" "it may have no helper thread"
        summary trace | jq -e '.ok and .verdicts.exclusion and .verdicts.service and .messages == 0'
        contains "$(plainly locking exclusion default)" passed
        contains "$(plainly fast trying default)" passed
        contains "$(plainly fast many default)" passed
        contains "$(plainly ranges exclusion default)" passed
    done
    OMPI_MCA_osc=sm run ! plainly ways beside_collectives
    contains "$output" "MPI has no windows between these nodes"
    contains "$output" "MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);"
}

@test "with a helper thread, locks between nodes take messages" {
    contains "$(dealt 5 "$BUILD/tests/mpi/ways" beside_collectives)" "cohort (naimi-trehel), since its ranks are on several nodes"
    rm witness
    contains "$(dealt 3 "$BUILD/tests/mpi/ways" beside_collectives)" "messages (naimi-trehel), since no two of its ranks share a node"
    rm witness
    contains "$(dealt 3 "$BUILD/tests/mpi/ranges" exclusion default)" passed
}
