#!/usr/bin/env bats
# lmx explore with Python and gdb, and at the limits that take real time to reach.
load ../helpers

explore() {
    lmx explore -n 3 --enter entering --leave leaving "$@" </dev/null
}

@test "mpi4py programs with threads are explored" {
    run -0 explore --runs 10 /usr/bin/python3 "$ROOT/tests/plain/threads.py"
    run -0 explore --runs 3 /usr/bin/python3 "$ROOT/tests/plain/threads.py" spins
    run -1 explore --runs 500 /usr/bin/python3 "$ROOT/tests/plain/threads.py" tie
    contains "$output" "exclusion    VIOLATED"
    mv trace first
    run -1 sh -c "$(grep -A1 'To replay it' <<<"$output" | tail -n 1)"
    diff -x 'earlier-*' first trace
}

@test "a Python program is replayed although its folder has gained a trace, and its output goes elsewhere" {
    cp "$ROOT/tests/plain/threads.py" mine.py
    explore --runs 1 --seed 5 -o first /usr/bin/python3 mine.py spins | cat
    explore --runs 1 --seed 5 -o second /usr/bin/python3 mine.py spins >/dev/null
    diff first second
}

@test "a busy wait in Python is told from a computation, and a slow one is named" {
    cat >spin.py <<'END'
import sys, threading, time
from mpi4py import MPI
got, ready, count = [], threading.Event(), 0
threading.Timer(100, lambda: sys.argv[1] == "never" or (got.append(1), ready.set())).start()
while count < 500: count += 1
if sys.argv[1] == "calls":
    while not ready.is_set(): pass
def wait():
    while len(got) < 1: pass
threading.Thread(target=wait).start() if sys.argv[1] == "thread" else wait()
END
    for way in reads thread; do
        run -0 lmx explore -n 1 --runs 10 /usr/bin/python3 spin.py $way
        lacks "$output" slow
    done
    run -1 lmx explore -n 1 --width 1000 /usr/bin/python3 spin.py never
    contains "$output" "P0 waits in a loop that makes no call at spin.py:9"
    run -0 lmx explore -n 1 --runs 1 /usr/bin/python3 spin.py calls
    contains "$output" "the loop at spin.py:7 makes each run slow"
}

@test "folders and files behave as real ones do, and the real ones stay as they are" {
    mkdir -p explored/old/deep
    echo aaa >explored/old/a
    echo bbb >explored/old/deep/b
    ln -s a explored/old/link
    cp -a explored real
    all_of() { find "$1" -printf '%p %m %s %T@\n' | sort; }
    before=$(all_of explored)
    program=(/usr/bin/python3 "$ROOT/tests/plain/folders.py")
    same "$(cd explored && lmx explore -n 2 --runs 1 -o ../trace "${program[@]}" | grep ^saw)" "$(cd real && launch 2 "${program[@]}" | grep ^saw)"
    lmx show trace
    same "$(all_of explored)" "$before"
}

@test "--gdb stops where the run fails" {
    contains "$(explore --runs 3000 --gdb "$BUILD/examples/plain/tie" 2>&1)" "in main ("
    contains "$(explore --runs 3000 --gdb "$BUILD/examples/plain/lost_ack" 2>&1)" "in schedule_wait ("
    contains "$(lmx explore -n 2 --gdb "$BUILD/tests/plain/habits" dies crash 2>&1 </dev/null)" "<signal handler called>"
}

@test "a program that computes for ever, or waits in the kernel, is stopped" {
    run -3 lmx explore -n 1 "$BUILD/tests/plain/scheduled" goes_wrong computes
    contains "$output" "P0 has computed for 10 s"
    run -3 lmx explore -n 1 "$BUILD/tests/plain/scheduled" goes_wrong pipe
    contains "$output" "P0 waits in the kernel"
}

@test "a program with the address sanitizer is not blamed for MPI's leaks" {
    "$MPICC" -fsanitize=address "$ROOT/demos/examples/plain/ricart_agrawala.c"
    run -0 lmx explore -n 3 --runs 5 --enter entering --leave leaving ./a.out
    contains "$output" "No failure in 5 runs"
}
