#!/usr/bin/env bats
# The lock on keys and ranges, on each of its ways.
load helpers

@test "ranges that overlap exclude each other, among ranks and threads, and the trace shows it" {
    LMX_TRACE=trace on_ranks 3 ranges exclusion default range-homes
    summary trace | jq -e '.ok and .verdicts.exclusion and .verdicts.service'
    contains "$(lmx show trace --width 200 --only sections)" "ENTERS to write keys"
    on_ranks 3 ranges exclusion default # a trace shuts the fast path
    NO_THREADS=1 LMX_TRACE=far on_ranks 3 ranges exclusion one-sided
    summary far | jq -e '.ok and .verdicts.exclusion and .verdicts.service and .messages == 0'
}

@test "only ranges that overlap exclude each other, and a wide one does not starve" {
    for name in only_overlaps wide_among_narrow; do
        NO_THREADS=1 on_ranks 3 ranges $name default one-sided "range-homes progress=manual"
    done
}

@test "a thread that holds a range goes ahead only if a request waits for that range" {
    NO_THREADS=1 on_ranks 3 ranges in_turn_beside_others default one-sided "range-homes progress=manual"
    for spec in default one-sided "range-homes progress=manual"; do
        rm -rf trace
        NO_THREADS=1 LMX_TRACE=trace on_ranks 3 ranges ahead_of_its_waiters "$spec"
        summary trace | jq -e '.ok and .verdicts.exclusion and .verdicts.service'
    done
}

@test "a bad range is an error, and so is one too many" {
    NO_THREADS=1 on_ranks 2 ranges misuse default one-sided "range-homes progress=manual"
}

# bats test_tags=limits-memory
@test "a million different keys take under 10 MB" {
    NO_THREADS=1 on_ranks 2 ranges million_keys default
}
