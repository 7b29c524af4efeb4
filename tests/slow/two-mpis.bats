#!/usr/bin/env bats
# Needs Open MPI and MPICH side by side.
load ../helpers

@test "a program built with another MPI than the library is refused, with both names" {
    mpicc.mpich -I"$ROOT/include" "$ROOT/demos/examples/hello.c" -L"$BUILD" -Wl,-rpath,"$BUILD" -lmutex -o hello
    run -1 timeout "$LIMIT" ./hello
    contains "$output" "built with Open MPI"
    contains "$output" "runs with MPICH"
}
