#!/usr/bin/env bats
# The shipped scenarios, and the three ways to run one.
# shellcheck disable=SC2154 # bats sets $stderr
load helpers

# bats test_tags=long
@test "every scenario meets its expectations and gives its blessed timeline" {
    for name in $(shipped); do
        lmx run --sim "$name" >timeline.txt
        diff -u "$ROOT/tests/expected/$name.txt" timeline.txt
    done
}

# bats test_tags=needs-no-build,long
@test "every scenario is titled, narrated and expects something" {
    for name in $(shipped); do
        for line in '^title ' '^(at [0-9]+ )?say ' '^expect '; do
            grep -qE "$line" "$ROOT/scenarios/$name.scn" || same "$name" "with $line"
        done
    done
}

@test "every scenario gives the same events on MPI as in the simulator" {
    for name in $(swept); do
        events "$name" --sim >sim.jsonl
        events "$name" >paced.jsonl
        cmp sim.jsonl paced.jsonl || same "$name" "the same"
    done
}

@test "a workload on 13 ranks, with large tokens or collectives, matches the simulator" {
    for spec in maekawa "suzuki-kasami broadcast=collective"; do
        same "$(events -a "$spec" -n 13 --entries 2 --seed 5)" "$(events -a "$spec" -n 13 --entries 2 --seed 5 --sim)"
    done
    same "$(events -a suzuki-kasami -n 30)" "$(events -a suzuki-kasami -n 30 --sim)"
    [ "$(events -a raymond -n 5 --seed 1 --sim)" != "$(events -a raymond -n 5 --seed 2 --sim)" ]
}

@test "MPI's profiling interface counts exactly the messages of the timeline" {
    run -0 launch 6 "$BUILD/tests/lmx-counting" run maekawa/yield
    contains "$output" "sends=23 broadcasts=0."
    run -0 launch 4 "$BUILD/tests/lmx-counting" run token-ring/lost-token
    contains "$output" "sends=2 broadcasts=0."
    # Two REQUESTs, and a closing broadcast from each of the three roots.
    run -0 launch 3 "$BUILD/tests/lmx-counting" run ricart-agrawala/crossing -a "ricart-agrawala broadcast=collective"
    contains "$output" "sends=4 broadcasts=5."
}

@test "a free run of every algorithm serves every request" {
    for spec in "${MUTEXES[@]}" "ricart-agrawala broadcast=collective"; do
        events --free -a "$spec" -n 4 --entries 3 | tail -n 1 | jq -e '.ok and .entries == 12'
    done
}

@test "a free run says what it skips, and ends when a token is lost" {
    run -0 --separate-stderr lmx run --free token-ring/lost-token
    contains "$stderr" "skipped"
    contains "$output" "nobody has the token"
    run -0 lmx run --free ricart-agrawala/crossing
    contains "$output" "as expected  messages 8"
    contains "$output" "skipped      order P0 P2"
}

@test "a failed expectation, or a failure that nobody expected, exits 1" {
    scenario "algorithm central" "processes 2" "request P1" "expect inside P1" "expect messages 4" "expect order P0" "expect deadlock"
    run -1 lmx run test.scn
    contains "$output" "line 4 expects inside P1, but P1 was not inside"
    contains "$output" "line 5 expects messages 4, but 3 were sent"
    contains "$output" "line 6 expects order P0, but the order was P1"
    contains "$output" "line 7 expects deadlock, but service held"
    grep -v ^expect "$ROOT/scenarios/maekawa/deadlock.scn" >test.scn
    run -1 lmx run --sim test.scn
    contains "$output" "the cycle: P1 → P3 → P2 → P1"
    run -0 lmx run --sim test.scn --algorithm maekawa
}

# bats test_tags=long
@test "the automatic phase keeps its times" {
    scenario "algorithm central" "processes 2" "latency 2" "latency P0 P1 5" \
        "at 1 request P1 hold 4" "at 2 request P1" "at 40 request P1" "at 90 exit P1"
    same "$(events test.scn --sim | jq 'select(.event == "enter" or .event == "exit").time' | xargs)" "8 12 19 90 97 100"
}

# bats test_tags=long
@test "an idle ring token does not flood a run" {
    scenario "algorithm token-ring" "processes 3" "at 100000000 request P2"
    events test.scn --sim | tail -n 1 | jq -e '.messages == 3'
}
