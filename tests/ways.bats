#!/usr/bin/env bats
# A lock that names no algorithm, after a plain MPI_Init. cluster/nodes.bats has it between nodes.
load helpers
export NO_THREADS=1

# picks WORDS ARGUMENT...: for mpirun, up to the program.
picks() {
    rm -f witness
    contains "$(launch 3 "${@:2}" "$BUILD/tests/mpi/ways" beside_collectives ${SPEC:+"$SPEC"})" "$1"
}

# explores_holds SECONDS
explores_holds() {
    if [ "${SANITIZED:-}" = thread ]; then
        run -3 lmx explore -n 3 -- "$BUILD/tests/mpi/ways" long_holds "$1"
        contains "$output" "uses ThreadSanitizer"
        return
    fi
    run -0 lmx explore -n 3 --runs 20 -- "$BUILD/tests/mpi/ways" long_holds "$1"
    contains "$output" "each exit happened before the next entry"
}

@test "on one node it takes shared memory, and the program's own collectives hold nobody up" {
    LMX_TRACE=trace picks "shared memory, since all its ranks are on one node"
    contains "$(lmx show trace --width 200)" "the lock works by shared memory, since"
    summary trace | jq -e '.ok and .verdicts.exclusion and .verdicts.service and .messages == 0'
    SPEC=progress=manual picks "shared memory"
}

@test "ranks in user namespaces of their own share memory" {
    OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo UCX_TLS=sysv,self picks "shared memory, since" unshare -U -r
}

@test "ranks that cannot share memory take the next way" {
    NO_SHARING=1 LMX_TRACE=trace picks "one-sided MPI, since its ranks cannot share memory, and it may have no helper thread"
    summary trace | jq -e '.ok and .verdicts.exclusion and .verdicts.capacity and .verdicts.service'
    unset NO_THREADS
    NO_SHARING=1 picks "messages (naimi-trehel), since its ranks cannot share memory"
}

@test "one-sided MPI can be asked for by name" {
    SPEC=one-sided LMX_TRACE=trace picks "one-sided MPI, a node at a time, as it was asked to"
    summary trace | jq -e '.ok and .verdicts.exclusion and .verdicts.service and .messages == 0'
}

@test "in shared memory any thread may lock and wait, and calls no MPI" {
    on_ranks 5 ways any_thread
    on_ranks 1 ways fast_statistics
}

@test "a named algorithm gives the line to write, and not the way into a deadlock" {
    LMX_ALGORITHM=lamport run ! on_ranks 3 ways beside_collectives
    same "$(grep -c 'lamport needs MPI_THREAD_MULTIPLE.* MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);' <<<"$output")" 1
    lacks "$output" "progress=manual"
}

@test "lmx explore takes such a program" {
    explores_holds 10
    [ "${SANITIZED:-}" = thread ] || ASAN_OPTIONS=detect_leaks=0 lmx explore -n 1 --runs 1 -- "$BUILD/tests/mpi/ways" computes
}

# bats test_tags=long
@test "lmx explore takes it however long it holds the lock" {
    explores_holds 100000
}
