#!/usr/bin/env bats
# The algorithms, the layouts and the verifier, with no MPI.
load helpers

unit() {
    timeout "$LIMIT" "$BUILD/tests/unit/$1" "${@:2}"
}

@test "random schedules keep every property and the message counts, for N = 1 to 17" {
    for spec in "${MUTEXES[@]}" "${MORE_MUTEXES[@]}" "maekawa quorums=grid" "raymond tree=line" "raymond tree=star" \
        "weighted-lamport units=5" "raymond-k units=3"; do
        same "$spec: $(unit schedules "$spec")" "$spec: 17 sizes"
    done
    same "$(unit schedules "maekawa quorums=billiard")" "2 sizes"
}

@test "steps by hand mix with advance, in every algorithm" {
    for name in $(shipped | cut -d/ -f1 | sort -u); do
        spec=$(sed -n 's/^algorithm //p' "$ROOT/scenarios/$name"/*.scn | first_line | cut -d' ' -f1)
        same "$spec: $(unit mixed_steps "$spec")" "$spec: 25 runs"
    done
    scenario "algorithm token-ring" "processes 3" "at 30 request P1" "advance 1" "timer P0" "drop P0 P1" "request P2" "expect deadlock"
    lmx run --sim test.scn
}

@test "random schedules find the basic Maekawa's deadlock" {
    run unit schedules "maekawa variant=basic"
    same "$status" 1
    contains "$output" "N=2: stuck"
}

@test "the verifier rejects planted overlaps, and accepts what is sound" {
    unit verifier
}

@test "going back to any step of any shipped scenario and finishing gives a legal run" {
    unit rewind "$ROOT"/scenarios/*/*.scn
}

@test "quorums meet their conditions for N up to 300" {
    unit quorums
}

@test "billiard quorums match the published table for q = 3" {
    same "$(lmx quorums billiard 4 --from 1 --format jsonl | jq -c .quorum | xargs)" "[1,2,3] [2,3,4] [1,3,4] [1,2,4]"
    same "$(lmx quorums cyclic 7 --format jsonl | first_line)" '{"rank":0,"quorum":[0,1,3]}'
}

@test "lmx quorums reports the conditions and draws a quorum" {
    run -0 lmx quorums billiard 12 --from 1 --draw 11
    contains "$output" "yes  any two quorums meet"
    contains "$output" "no   each process is in equally many: 3 to 7"
    contains "$output" ".  [ 6]   .    7"
    contains "$output" "(11)"
    contains "$(lmx quorums grid 7 --draw 4)" "[3] (4) [5]"
    refused "the nearest that fit are 4 and 12" lmx quorums billiard 10
}

@test "a million events fit in 500 MB" {
    for size in "suzuki-kasami 720 1" "lamport 40 110" "maekawa 1024 4"; do
        read -r spec processes entries <<<"$size"
        # A sanitizer reserves far more than it uses.
        (if [ -z "${SANITIZED:-}" ]; then ulimit -d 500000; fi
        lmx run --sim -a "$spec" -n "$processes" --entries "$entries" --format jsonl | wc -l >count)
        [ "$(cat count)" -gt 1000000 ]
    done
}

@test "the recovery protocol keeps its promises in every state, with two of three ranks dying" {
    contains "$(timeout "$LIMIT" "$BUILD/tests/unit/recovery" 3 2 2)" passed
    contains "$(timeout "$LIMIT" "$BUILD/tests/unit/recovery" 3 2 2 bail)" passed
    refused "survive=yes is for programs" lmx run -a "lamport survive=yes" -n 2
}
