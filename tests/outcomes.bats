#!/usr/bin/env bats
# What a run has come to: its outcome, who is left waiting for whom, and a verdict over several locks.
load helpers

PLAIN=$BUILD/examples/plain

# waits_of RUN: the arrows of its wait-for graph, on one line.
waits_of() {
    summary "$1" | jq -r '[.locks[].findings[].waits[]? | "\(.rank)>\(.on // "any") \(.for)\(if .inferred then "?" else "" end)"] | unique | join(", ")'
}

# hangs RANKS ARGUMENT...
hangs() {
    rm -rf trace
    run -1 lmx explore -n "$1" --runs 3000 --width 1000 "${@:2}" </dev/null
}

@test "each family that decides says its outcome before its properties" {
    while IFS='|' read -r name outcome; do
        same "$(lmx run --sim "$name" --width 1000 | grep -m1 -E '^(outcome|agreement|validity|termination) ')" "outcome      $outcome"
    done <<'END'
chandy-misra-haas/cycle|A has announced a deadlock: A → B → C → A
chandy-misra-haas/lost-probe|nobody has announced a deadlock, but there is one: A → B → A
chandy-misra-haas/no-phantom|nobody has announced a deadlock
bully/eight|P6 is the leader
2pc/blocked|C has decided on commit, and A and B have not
3pc/partition|they disagree: C and A have decided on commit; B and D have decided on abort
berkeley/uneven-delays|the clocks have moved: Master by +5, A by +13, B by -18
END
    same "$(lmx run --sim chandy-misra-haas/cycle --picture network --format svg | grep -c "class='cycle'")" 3
}

@test "a clock's decision is what it should have read at the start" {
    scenario "algorithm berkeley" "processes A B" "reads A 100, B 120" "start A" "expect decide 110"
    run -0 lmx run --sim test.scn --width 1000
    contains "$output" "it moves its clock from 123 to 113"
    contains "$output" "B's clock is SET, moved by -10"
}

@test "a hang names the answers that are missing, and only those" {
    hangs 3 --enter entering --leave leaving "$PLAIN/lost_ack"
    contains "$output" "P1 seems to wait for tag 2 from P2, which got its last tag 1 and did not answer"
    same "$(waits_of trace)" "0>any a message, 1>2 tag 2?, 2>0 tag 2?, 2>1 tag 2?"
    hangs 3 --enter entering --leave leaving "$PLAIN/lost_wakeup"
    same "$(waits_of trace)" "0>any a message, 1>2 tag 2?, 2>any a message"
    hangs 4 --rules plain-docks "$PLAIN/crossed"
    same "$(waits_of trace)" "0>2 docks 1, 1>0 workers, 2>0 workers, 3>1 docks 0"
    same "$(waits_of "$ROOT/tests/stored/deadlock")" "0>1 fork1, 1>0 fork0"
}

@test "a call that names its peer gives an arrow, also once the run is saved as events" {
    hangs 3 --tags 2=ACK "$BUILD/tests/plain/habits" mismatch
    local arrows="0>1 MPI_Barrier, 0>2 MPI_Barrier, 1>0 ACK (tag 2), 2>0 a receive of tag 3"
    same "$(waits_of trace)" "$arrows"
    run -1 lmx show trace -o saved.jsonl
    same "$(waits_of saved.jsonl)" "$arrows"
}

@test "one lock's timeline has no lines of another" {
    hangs 4 --rules plain-docks "$PLAIN/crossed"
    same "$({ lmx show trace --lock workers --format jsonl || true; } | jq -r 'select(.event == "note").text' | tr -d ' 0-9' | sort -u | xargs)" "hires returns wantsworkers"
}

@test "a property that is open for one lock has not held for the run" {
    with_third_lock() {
        jq -c "if .event == \"begin\" then .locks += [.locks[0] + {id: 99} + $1] elif .event == \"summary\" then $2 . else . end" \
            "$ROOT/tests/stored/ships.jsonl" >three.jsonl
        summary three.jsonl | jq -c '[.verdicts.service, (.locks[].findings[] | select(.property == "service").verdict)]'
    }
    same "$(with_third_lock '{}' '')" '[true,"held","held","incomplete"]' # nobody asked for it
    same "$(with_third_lock '{recorded: true}' '{event: "request", rank: 0, clock: 99, lock: 99, units: 1},')" '[null,"held","held","incomplete"]'
}

@test "the figures of a trace that hung are given as too low" {
    run --separate-stderr lmx show "$ROOT/tests/stored/deadlock" --report
    # shellcheck disable=SC2154 # bats sets it
    contains "$stderr" "Some waits or holds never ended"
    lacks "$(lmx show "$ROOT/tests/stored/ships.jsonl")" "never ended"
}

@test "a short run has a length, and a call that is not modelled is named once" {
    run -0 lmx explore -n 2 --runs 1 --time 0.02 --enter entering --leave leaving -- "$PLAIN/correct" </dev/null
    contains "$output" "the run ends after 0.0"
    lacks "$output" "after 0.0 s"
    run -3 lmx explore -n 2 --runs 1 --width 1000 -- "$BUILD/tests/plain/calls" between window </dev/null
    same "$(grep -c 'uses MPI_Win_allocate' <<<"$output")" 1
}
