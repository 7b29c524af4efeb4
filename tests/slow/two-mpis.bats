#!/usr/bin/env bats
# Needs Open MPI and MPICH side by side.
load ../helpers

@test "a program built with another MPI than the library is refused, with both names" {
    mpicc.mpich -I"$ROOT/include" "$ROOT/demos/examples/hello.c" -L"$BUILD" -Wl,-rpath,"$BUILD" -lmutex -o hello
    run -1 timeout "$LIMIT" ./hello
    contains "$output" "built with Open MPI"
    contains "$output" "runs with MPICH"
}

@test "the recorder refuses a program, or a Python module, of another MPI" {
    mpicc.mpich "$ROOT/demos/examples/plain/ricart_agrawala.c" -o program
    run -3 lmx record -n 1 ./program
    contains "$output" "runs with MPICH"
    mpicc.mpich -shared -fPIC "$ROOT/demos/examples/plain/ricart_agrawala.c" -o module.so
    run -3 lmx record -n 1 python3 -c "import ctypes; ctypes.CDLL('./module.so').main(0, None)"
    contains "$output" "libmpich"
}

@test "make does not mix two MPIs in one folder" {
    make -s -C "$ROOT" BUILD="$PWD/build" has-mpi
    run -2 make -s -C "$ROOT" BUILD="$PWD/build" MPICC=mpicc.mpich
    contains "$output" "was built with another MPI"
}
