#!/usr/bin/env bats
# For an MPI that has sessions: MPICH 4, or Open MPI 5.
load ../helpers

@test "a communicator from a session works without MPI_Init" {
    same "$(launch 2 "$BUILD/tests/mpi/rules" session | xargs)" "counted 10 counted 10"
}
