#!/usr/bin/env bats
# Checks with millions of states. CI runs these.
load ../helpers

@test "Ricart-Agrawala passes at N = 3 with two entries, unordered too" {
    passes -a ricart-agrawala -n 3 --entries 2 --search exact
    passes -a ricart-agrawala -n 3 --entries 2 --unordered
}

@test "Lamport passes at N = 4, and at N = 3 with two entries" {
    passes -a lamport -n 4
    passes -a lamport -n 3 --entries 2
}

@test "the other mutexes pass at N = 4, and at N = 3 with two entries" {
    for spec in "${MORE_MUTEXES[@]}"; do
        passes -a "$spec" -n 4
        passes -a "$spec" -n 3 --entries 2
    done
}

@test "Maekawa passes with four requesters, and with clocks that jump" {
    passes -a "maekawa quorums=billiard" -n 4
    passes -a maekawa -n 3 --entries 2,2,1 --skew 10
    passes -a "maekawa quorums=grid" -n 3 --entries 1,2,2 --skew 10
}

@test "the recovery protocol keeps its promises over three entries" {
    contains "$(timeout "$LIMIT" "$BUILD/tests/unit/recovery" 3 2 3)" passed
    contains "$(timeout "$LIMIT" "$BUILD/tests/unit/recovery" 3 2 3 bail)" passed
}
