#!/usr/bin/env bats
# Readers and writers, rooms, pools, and several mutexes at once.
load helpers

WAYS=(default messages one-sided)

@test "every thread of every rank can be inside together" {
    for way in "${WAYS[@]}"; do
        LMX_TRACE=trace on_ranks 3 sharing together "$way"
        summary trace | jq -e '.ok and .entries == 24 and .verdicts.concurrency'
    done
}

@test "threads that conflict stay apart, with time-outs, and the trace is verified" {
    for way in "${WAYS[@]}"; do
        LMX_TRACE=trace on_ranks 3 sharing apart "$way"
        summary trace | jq -e '.ok and .verdicts.exclusion and .verdicts.capacity and .verdicts.service'
    done
}

@test "a writer, a reader, another group and a big request all get their turn" {
    for way in "${WAYS[@]}"; do
        on_ranks 3 sharing nobody_starves "$way"
    done
    on_ranks 4 sharing among_writers default
}

@test "a try of each kind gets what fits and nothing else, and a writer can become a reader" {
    for way in "${WAYS[@]}"; do
        LMX_TRACE=trace on_ranks 3 sharing trying "$way"
        summary trace | jq -e '.ok and .verdicts.exclusion and .verdicts.capacity and .verdicts.service'
    done
}

@test "several mutexes are taken in any order, and none is kept after a time-out" {
    both_modes 3 sharing several
}

@test "each misuse of a shared lock has its code and message" {
    on_ranks 2 sharing mistakes default
}

three_wait() {
    [ "$(grep -l '"wait"' trace/*.jsonl 2>/dev/null | wc -l)" = 3 ] && [ "$(grep -o "rank .: has waited" job.txt | sort -u | wc -l)" = 3 ]
}

@test "a deadlock through a waiting writer is reported" {
    for way in "${WAYS[@]}"; do
        rm -rf trace
        LMX_STALL=0.2 LMX_TRACE=trace stop_when TERM three_wait 3 "$BUILD/tests/mpi/sharing" behind_a_writer "$way"
        contains "$(cat job.txt)" 'for mutex "log", and holds rwlock "table"'
        run -1 lmx show trace
        contains "$output" "P1 waits for table, behind P2"
        contains "$output" "the cycle: P0 → P1 → P2 → P0"
    done
}

@test "the hotel, the docks and the price list give their results" {
    same "$(launch 4 "$BUILD/examples/hotel" | grep -c 'checks in')" 20
    same "$(launch 3 "$BUILD/examples/docks" | grep -c 'unloads at dock [0-2]$')" 16
    same "$(launch 3 "$BUILD/examples/readers_writers" | grep -c 'the price 130, after [0-9]* reads and [1-6] messages')" 2
}
