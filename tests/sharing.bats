#!/usr/bin/env bats
# Readers and writers, rooms, pools, and several mutexes at once.
load helpers

@test "every thread of every rank can be inside together" {
    LMX_TRACE=trace on_ranks 3 sharing together
    summary trace | jq -e '.ok and .entries == 24 and .verdicts.concurrency'
}

@test "threads that conflict stay apart, with time-outs, and the trace is verified" {
    LMX_TRACE=trace both_modes 3 sharing apart
    summary trace | jq -e '.ok and .verdicts.exclusion and .verdicts.capacity and .verdicts.service'
}

@test "a writer, another group and a big request all get their turn" {
    both_modes 3 sharing nobody_starves
}

@test "a try of each kind gets what fits and nothing else, and a writer can become a reader" {
    LMX_TRACE=trace both_modes 3 sharing trying
    summary trace | jq -e '.ok and .verdicts.exclusion and .verdicts.capacity and .verdicts.service'
}

@test "several mutexes are taken in any order, and none is kept after a time-out" {
    both_modes 3 sharing several
}

@test "each misuse of a shared lock has its code and message" {
    on_ranks 2 sharing mistakes
}

three_wait() {
    [ "$(grep -l '"wait"' trace/*.jsonl 2>/dev/null | wc -l)" = 3 ] && [ "$(grep -c waited job.txt)" -ge 6 ]
}

@test "a deadlock through a waiting writer is reported" {
    LMX_STALL=0.2 LMX_TRACE=trace stop_when TERM three_wait 3 "$BUILD/tests/mpi/sharing" behind_a_writer
    contains "$(cat job.txt)" 'for mutex "log", and holds rwlock "table"'
    run -1 lmx show trace
    contains "$output" "P1 waits for table, behind P2"
    contains "$output" "the cycle: P0 → P1 → P2 → P0"
}

@test "the hotel, the docks and the price list give their results" {
    same "$(launch 4 "$BUILD/examples/hotel" | grep -c 'checks in')" 20
    same "$(launch 3 "$BUILD/examples/docks" | grep -c 'unloads at dock [0-2]$')" 16
    same "$(launch 3 "$BUILD/examples/readers_writers" | grep -c 'the price 130, after [0-9]* reads and [1-6] messages')" 2
}
