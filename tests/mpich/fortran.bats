#!/usr/bin/env bats
# For MPICH, with its Fortran compiler.
load ../helpers

@test "mpi_f08's MPI_Finalize is safe with a lock left, and a callback that communicates" {
    "${MPICC/mpicc/mpifort}" -I"$BUILD" "$ROOT/tests/bindings/finalize.f90" "$BUILD"/libmutex{_fortran,}.a -lhwloc
    same "$(launch 2 ./a.out | xargs)" "passed passed"
}
