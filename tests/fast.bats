#!/usr/bin/env bats
# Cohorts on one node, trylock, many locks at once, and data that travels with the grant.
load helpers

@test "trylock takes a free lock, and never waits for a holder" {
    both_modes 3 fast trying naimi-trehel default one-sided
}

@test "many locks take one collective, and start spread over the ranks" {
    on_ranks 3 fast first_holders
    on_ranks 5 fast many "${LOCKS[@]}" "raymond tree=line" "central first=3"
}

# bats test_tags=limits-memory
@test "an idle lock costs a rank at most 200 bytes" {
    [ "$(launch 2 "$BUILD/tests/mpi/fast" small_locks naimi-trehel | first_line)" -le 200 ]
}

@test "small guarded data costs no message of its own" {
    on_ranks 3 fast data_in_grant naimi-trehel sends
}

@test "a cohort on one node sends nothing" {
    on_ranks 3 fast data_in_grant cohort silent
}

@test "a cohort's trace is verified, with threads, time-outs and conditions" {
    for case in threads timeouts conditions stress; do
        LMX_TRACE=$case on_ranks 4 library $case cohort
        summary $case | jq -e '.ok and .verdicts.exclusion and .verdicts.service and .messages == 0'
    done
}

@test "a cohort's memory has no name, so a killed job leaves no file" {
    run ! launch 2 "$BUILD/tests/mpi/fast" killed
    same "$(grep -c '/memfd:libmutex (deleted)$' <<<"$output")" 2
}

@test "the hash table counts every throw" {
    contains "$(launch 3 "$BUILD/examples/hash_table" | tail -n 1)" "; 300 so far"
}
