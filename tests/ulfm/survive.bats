#!/usr/bin/env bats
# For an MPI with fault tolerance: Open MPI 5. The ranks are really killed.
load ../helpers

tolerant() {
    launch "$1" --with-ft ulfm "${@:2}"
}

# survives RANKS CASE ARGUMENT...: in both progress modes, and with a trace that lmx verifies.
survives() {
    rm -rf witness trace
    contains "$(LMX_PROGRESS=manual tolerant "$1" "$BUILD/tests/mpi/survive" "${@:2}")" survived
    rm -f witness
    contains "$(LMX_TRACE=trace tolerant "$1" "$BUILD/tests/mpi/survive" "${@:2}")" survived
    lmx show trace --format jsonl -o events.jsonl
    tail -n 1 events.jsonl | jq -e '.ok and .verdicts.service and (.interrupted | not)'
    jq -se 'any(.event == "death") and any(.event == "crash")' events.jsonl
}

@test "after a holder dies, the next is told, and finds the data of the last unlock" {
    survives 4 owner_dies "${MUTEXES[@]}" my-algorithm "maekawa quorums=grid" "raymond tree=line first=2"
    summary events.jsonl | jq -e '.verdicts.exclusion'
}

@test "an idle or waiting rank dies, and the holder stays the holder" {
    survives 4 others_die "${MUTEXES[@]}" "${MORE_MUTEXES[@]}"
}

@test "when the only two copies die together, the next holder is told so" {
    survives 4 data_dies
}

@test "a dead rank's units come back, and a live one keeps its own" {
    survives 4 units_come_back
    summary trace | jq -e '.verdicts.capacity'
}

@test "a dead writer, a dead guest and a dead rank's items are all dealt with" {
    survives 3 shared_holder_dies
    summary trace | jq -e '.verdicts.exclusion and .verdicts.capacity'
}

@test "a waiter on a condition outlives its signaller" {
    survives 4 sleepers_wake
}

@test "ranks die one after another, down to one, and new locks can be made" {
    survives 4 down_to_one
}

@test "plain locks work beside it, and a free outlasts a death" {
    survives 3 beside_plain_locks
}

@test "a rank that is killed after an unlock that copied data is never blamed" {
    survives 5 dies_after_unlock maekawa
    survives 5 dies_after_unlock "${MUTEXES[@]}"
}

@test "a holder that exits counts as dead, with MPI_Finalize or without" {
    survives 3 holder_exits
    same "$(cat unflushed)" "last words"
    rm witness
    contains "$(tolerant 3 "$BUILD/tests/mpi/survive" holder_exits finalizes)" survived
    rm witness
    run -1 tolerant 3 "$BUILD/tests/mpi/survive" holder_exits _exit
    contains "$output" survived
}

@test "if rank 0 is dead when the data is guarded, the first holder is told" {
    survives 3 first_data_dies
}

@test "news outlasts a back-off, and belongs to its own lock" {
    survives 4 news_stays
}

@test "the dead are listed, and a holder learns which of them died inside" {
    survives 5 dead_are_named
    survives 4 names_are_fresh
}

@test "a death just before a wait on a condition ends that wait, and only that one" {
    survives 3 death_before_wait
}

@test "the task farm counts each result once, with kills and without" {
    run "$ROOT/tests/ulfm/farm" 1 8
    contains "$output" "8 passed, 0 failed"
    same "$(tolerant 2 "$BUILD/examples/task_farm" | cut -d: -f2 | uniq)" \
        " 200 results add up to 37550402023, after 0 deaths and 0 tasks handed back"
}

@test "in C++, a lock whose holder died says so, also after a back-off or a predicate wait" {
    contains "$(tolerant 3 "$BUILD/tests/mpi/wrappers" kill)" passed
}

@test "in Fortran, a holder learns which rank died inside, and finds the data of the last unlock" {
    "${MPICC/mpicc/mpifort}" -I"$BUILD" "$ROOT/tests/bindings/deaths.f90" "$BUILD"/libmutex{_fortran,}.a -lhwloc
    contains "$(tolerant 3 ./a.out)" passed
}

# Debian's mpi4py is built for Open MPI 4, whose binary interface Open MPI 5 keeps.
@test "in Python, a holder learns which ranks died inside, until it has read the result" {
    CFLAGS=-O0 timeout 280 /usr/bin/python3 -m pip install -q --no-build-isolation --no-deps --no-cache-dir \
        --target package "$(make -s -C "$ROOT" dist BUILD="$PWD/packed")"
    contains "$(PYTHONPATH=package LD_LIBRARY_PATH=$("$MPICC" --showme:libdirs | tr ' ' :) \
        tolerant 3 /usr/bin/python3 "$ROOT/tests/bindings/deaths.py")" passed
}

@test "the survivor example, whose trace fails if an entry is moved before the death" {
    LMX_TRACE=trace tolerant 4 "$BUILD/examples/survivor" >said.txt
    contains "$(cat said.txt)" "the last holder died"
    contains "$(cat said.txt)" "in the end the accounts have 30 and 70"
    contains "$(lmx show trace)" "P1 hears that P0 has DIED"
    sed -i '/"event":"death"/d' trace/*.jsonl
    run ! lmx show trace
}

@test "seeded random kills under load keep every promise" {
    run "$ROOT/tests/ulfm/chaos" 31 50
    contains "$output" "20 passed, 0 failed"
}

@test "lmx-bench measures how soon a lock serves again" {
    tolerant 3 "$BUILD/lmx-bench" --locks default --measure kill --rounds 2 --csv >kill.csv
    awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "after_kill_ms") at = i }
        NR == 2 { ok = at && $at > 0 } END { exit !ok || NR != 2 }' kill.csv
}

@test "the report has the figures of the survivors" {
    LMX_REPORT=r.json run tolerant 3 "$BUILD/tests/mpi/report" death
    contains "$output" passed
    jq -e '.locks | map([.lock, .entries]) == [["lasting", 40]]' r.json
}
