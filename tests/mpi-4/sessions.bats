#!/usr/bin/env bats
# For an MPI that has sessions: MPICH 4, or Open MPI 5.
load ../helpers

@test "a communicator from a session works without MPI_Init" {
    same "$(launch 2 "$BUILD/tests/mpi/rules" session | xargs)" "counted 10 counted 10"
}

@test "a session may have a helper thread, and its end frees the locks that are left" {
    same "$(LMX_TRACE=trace launch 2 "$BUILD/tests/mpi/rules" session untidy | xargs)" "counted 10 counted 10"
    summary trace | jq -e '.ok and .entries == 10 and (.interrupted | not)'
}
