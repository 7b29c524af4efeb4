#!/usr/bin/env bats
# CMake, Python and Fortran, from installations outside the checkout: one from the tarball, and one
# from a git URL. Needs cmake, gfortran, and Debian's python3-{mpi4py,cffi,numpy,pip,dev}.
load ../helpers

PYTHON=/usr/bin/python3

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cp "$(make -s -C "$ROOT" dist BUILD="$PWD/packed")" source.tar.gz
    tar -xzf source.tar.gz && mv libmutex-* tarball
    cp -R tarball repository
    (cd repository && git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm all)
    git clone -q "file://$PWD/repository" clone
    for source in tarball clone; do
        timeout 280 make -s -j2 -C $source install PREFIX="$PWD/first" BUILD=build CFLAGS=-O0 >/dev/null
        mv first "moved $source"
        rm -rf $source
    done
}

builds() {
    timeout "$LIMIT" cmake -S "$1" -B built -DCMAKE_PREFIX_PATH="$2" >/dev/null
    timeout "$LIMIT" cmake --build built >/dev/null
}

@test "CMake finds an installation that has been moved, for C, C++ and Fortran" {
    for source in tarball clone; do
        prefix="$BATS_FILE_TMPDIR/moved $source" && rm -rf built
        builds "$prefix/share/libmutex/examples" "$prefix"
        same "$(launch 2 built/bank)" "the balance is 1200"
        for case in "CXX bounded_buffer.cpp mutex 165" "Fortran heat.f90 fortran 360300.0"; do
            read -r language file target result <<<"$case"
            rm -rf built own && mkdir own && cp "$prefix/share/libmutex/examples/$file" own
            printf '%s\n' "cmake_minimum_required(VERSION 3.10)" "project(own $language)" "set(CMAKE_CXX_STANDARD 17)" \
                "find_package(libmutex 1.0 REQUIRED)" "add_executable(own $file)" "target_link_libraries(own libmutex::$target)" >own/CMakeLists.txt
            builds own "$prefix"
            contains "$(launch 4 built/own)" " $result"
        done
    done
}

@test "Fortran has every kind of lock, with integer communicators too" {
    ln -s "$BATS_FILE_TMPDIR/moved clone" prefix
    # shellcheck disable=SC2046 # a list of flags
    mpifort "$ROOT/tests/bindings/locks.f90" $(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --define-variable=prefix="$PWD/prefix" --cflags --libs libmutex-fortran)
    same "$(LMX_TRACE=trace launch 3 ./a.out | xargs)" "passed passed passed"
    summary trace | jq -e '.ok and .verdicts.exclusion and .verdicts.capacity'
}

# pip_install FOLDER SOURCE
pip_install() {
    CFLAGS=-O0 timeout 280 "$PYTHON" -m pip install -q --no-build-isolation --no-deps --no-cache-dir --target "$1" "$2"
}

@test "pip installs the tarball and a git URL, and Python has every kind of lock" {
    pip_install tarball "$BATS_FILE_TMPDIR/source.tar.gz"
    contains "$(PYTHONPATH=tarball launch 3 "$PYTHON" "$BATS_FILE_TMPDIR/moved clone/share/libmutex/examples/histogram.py")" "3000 throws"
    pip_install git "git+file://$BATS_FILE_TMPDIR/repository"
    [ -e git/libmutex/py.typed ]
    same "$(PYTHONPATH=git LMX_TRACE=trace launch 3 "$PYTHON" -m mpi4py "$ROOT/tests/bindings/locks.py" | grep -o passed | xargs)" "passed passed passed"
    contains "$(lmx show trace --only notes)" "has 100% of them"

    export PYTHONPATH=git
    contains "$(launch 2 "$PYTHON" "$ROOT/tests/bindings/endings.py" collected_holder)" "finds [1.]"
    run -0 launch 2 "$PYTHON" "$ROOT/tests/bindings/endings.py" daemons
    same "$output" finished
    run ! launch 2 "$PYTHON" "$ROOT/tests/bindings/endings.py" uncaught
    same "$(grep -c Traceback <<<"$output")" 1
    contains "$output" "rank 1 of the communicator has left: it has reached MPI_Finalize after an uncaught ValueError"
    run ! launch 2 "$PYTHON" "$ROOT/tests/bindings/endings.py" in_a_handler
    contains "$output" "acquire: a signal handler cannot make this call while its thread waits for mutex #1"
    contains "$output" "MPI_Finalize: a signal handler cannot make this call"
}

@test "a package that was built for another MPI says so" {
    MPICC=mpicc.mpich pip_install other "$BATS_FILE_TMPDIR/repository"
    PYTHONPATH=other run -1 timeout "$LIMIT" "$PYTHON" -c "import libmutex"
    contains "$output" "install libmutex again"
}

@test "every command has a man page with all its options, and bash completes names" {
    prefix="$BATS_FILE_TMPDIR/moved tarball"
    for command in $(lmx --help | sed -n 's/^  lmx \([a-z]*\) .*/\1/p'); do
        grep -q "^\.BR\?I\? \"\?$command\b" "$prefix/share/man/man1/lmx.1"
        same "$command $(grep -c '^\.TP' "$prefix/share/man/man1/lmx-$command.1")" "$command $(lmx "$command" --help | grep -c '^  -')"
    done
    contains "$(cat "$prefix/share/man/man1/lmx-bench.1")" '\-\-measure'
    # shellcheck source=demos/lmx/completion.bash
    source "$prefix/share/bash-completion/completions/lmx"
    for case in "exe=exercise" "run maekawa/y=maekawa/yield" "check -a wound=wound-wait" "grade --ass=--assignment" "compare mis=misra-ring" "quorums t=tree"; do
        read -ra COMP_WORDS <<<"lmx ${case%=*}"
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _lmx "$prefix/bin/lmx" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        same "${COMPREPLY[*]}" "${case#*=}"
    done
}

@test "a program that makes some of its calls from Fortran gets no verdict from lmx record" {
    printf '%s\n' 'subroutine meet() bind(c)' 'use mpi' 'call MPI_Barrier(MPI_COMM_WORLD, i)' 'end' >meet.f90
    printf '%s\n' '#include <mpi.h>
        #include <stdio.h>
        void meet(void);
        int main(void) { int rank; MPI_Init(0, 0); MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            for (int turn = 0; turn < 2; turn++, meet()) if (turn == rank) puts("entering\nleaving");
            MPI_Finalize(); }' >main.c
    "$MPICC" -c main.c
    "${MPICC%cc}fort" main.o meet.f90 -o mixed
    records 3 2 ./mixed
    contains "$output" "the program uses MPI's Fortran calls"
}

# site_in FILE COMMAND...: the report names the line of FILE that says "here".
site_in() {
    LMX_REPORT=r.json launch 2 "${@:2}"
    contains "$(jq -r '.locks[0].site' r.json) " "$1:$(grep -n here "$1" | cut -d: -f1) "
}

@test "the report names the program's own line in C++, Fortran and Python" {
    cat >site.cpp <<'END'
#include <libmutex.hpp>
#include <mutex>
int main() {
    MPI_Init(nullptr, nullptr);
    {
        lmx::mutex mutex;
        { std::lock_guard<lmx::mutex> hold(mutex); } // here
    }
    MPI_Finalize();
}
END
    for level in -O0 -O2; do
        mpicxx -g $level -std=c++17 -I"$ROOT/include" site.cpp -L"$BUILD" -lmutex -Wl,-rpath,"$BUILD"
        site_in site.cpp ./a.out
    done
    printf '%s\n' "use mpi_f08" "use libmutex" "type(lmx_mutex) :: m" "call MPI_Init()" 'call lmx_mutex_create(MPI_COMM_WORLD, "", m)' \
        "call lmx_mutex_lock(m)" "call lmx_mutex_unlock(m) ! here" "call MPI_Finalize()" end >site.f90
    mpifort -g -I"$BUILD" site.f90 "$BUILD/libmutex_fortran.a" -L"$BUILD" -lmutex -Wl,-rpath,"$BUILD"
    site_in site.f90 ./a.out
    pip_install package "$BATS_FILE_TMPDIR/source.tar.gz"
    printf '%s\n' "import libmutex" "mutex = libmutex.Mutex()" "with mutex:  # here" "    pass" >own.py
    PYTHONPATH=package site_in own.py "$PYTHON" own.py
}
