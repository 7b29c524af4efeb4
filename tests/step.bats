#!/usr/bin/env bats
# lmx step, and the faults that only scenarios have.
# shellcheck disable=SC2154 # bats sets $stderr
load helpers

steps() {
    grep -vE '^(title|algorithm|processes|quorum|$)' "$1" | paste -sd '|' -
}

@test "it shows variables and choices, and saves what was picked, typed and undone" {
    run -0 lmx step -a ricart-agrawala -n 3 <<<$'1\nrequest P1\n1\nundo\ndrop 2\ncrash P2\nsave my run.scn'
    contains "$output" "P0  waiting  clock 1   awaiting: P1 P2"
    contains "$output" "2  deliver P0 P2 REQUEST"
    same "$(steps "my run.scn")" "request P0|request P1|drop P0 P2 REQUEST|crash P2"
    run -1 lmx run "my run.scn"
    contains "$output" "P0 waits for P2, which has crashed"
}

@test "it goes on from a scenario, keeps its layout, and runs to the end" {
    run -1 lmx step maekawa/deadlock <<<$'save copy.scn\nrun'
    contains "$output" "the cycle: P1 → P3 → P2 → P1"
    echo "expect deadlock" >>copy.scn
    same "$(events copy.scn --sim | sed '$d')" "$(events maekawa/deadlock --sim | sed '$d')"
    run -0 lmx step raymond/three-hops <<<$'restart\nsave empty.scn\nrun'
    contains "$output" "nobody entered"
    grep '^edges' empty.scn
}

@test "a mistake in a pipe ends it, and at a terminal it asks again" {
    run -2 --separate-stderr lmx step -a central -n 2 <<<$'request P1\nexit P1'
    contains "$stderr" "<stdin>:2: P1 cannot exit"
    printf '99\nrequest P1\n\n\nquit\n' | timeout "$LIMIT" script -qec "$BUILD/lmx step -a central -n 2" /dev/null >said.txt
    contains "$(cat said.txt)" "there is no choice 99"
    contains "$(cat said.txt)" "ENTERS"
}

@test "a partition loses what crosses it until it heals" {
    scenario "algorithm central" "processes 3" "request P1" "partition P0,P2|P1" "request P2" "settle" "heal" "exit P2"
    run -1 lmx run test.scn
    contains "$output" "the network SPLITS: P0 P2 | P1"
    contains "$output" "REQUEST from P1 to P0 is LOST"
    contains "$output" "order        P2"
    scenario "algorithm central" "processes 2" "partition P0 P1"
    refused "test.scn:3: a partition needs two sides" lmx run test.scn
}

@test "finishing a timed scenario from an earlier step keeps the requests still to come" {
    run -0 lmx step suzuki-kasami/timed <<<$'restart\nsave early.scn'
    same "$(lmx run --sim early.scn --format jsonl | tail -n 1 | jq .entries)" "$(events --sim suzuki-kasami/timed | tail -n 1 | jq .entries)"
}
