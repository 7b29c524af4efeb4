#!/usr/bin/env bats
# The lock API on real ranks. A counter in a shared file is the witness.
load helpers

VARIATIONS=("maekawa quorums=grid" "raymond tree=line" "raymond tree=star"
    "ricart-agrawala broadcast=collective" "suzuki-kasami broadcast=collective")

@test "every algorithm excludes, with the helper thread" {
    for ranks in 1 2 5; do
        on_ranks "$ranks" locking exclusion "${LOCKS[@]}" "${VARIATIONS[@]}"
    done
    on_ranks 4 locking exclusion "maekawa quorums=billiard"
}

@test "every algorithm excludes with progress=manual, and no thread support" {
    for ranks in 1 3; do
        NO_THREADS=1 LMX_PROGRESS=manual on_ranks "$ranks" locking exclusion "${LOCKS[@]}" "${VARIATIONS[@]}"
    done
}

@test "the witness notices when there is no lock" {
    run on_ranks 3 locking no_lock
    [ "$status" -ne 0 ]
    contains "$output" "witness_read(slot) is"
}

@test "a rank that sleeps, computes, sits in MPI_Barrier or finishes early holds nobody up" {
    on_ranks 3 locking absent_rank "${LOCKS[@]}" "suzuki-kasami broadcast=collective"
}

@test "lmx_progress, lmx_wait and lmx_barrier answer for a rank with no helper" {
    on_ranks 3 locking manual_waits "${LOCKS[@]/%/ progress=manual}"
}

@test "a wildcard receive never sees the library's messages" {
    on_ranks 3 locking wildcard_receive "${LOCKS[@]}" "ricart-agrawala broadcast=collective"
}

@test "locks work on split, reordered and one-rank communicators" {
    on_ranks 5 locking other_communicators "${LOCKS[@]}"
}
