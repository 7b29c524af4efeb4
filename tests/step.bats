#!/usr/bin/env bats
# lmx step, and the faults that only scenarios have.
# shellcheck disable=SC2154 # bats sets $stderr
load helpers

steps() {
    grep -vE '^(title|algorithm|processes|quorum|$)' "$1" | paste -sd '|' -
}

# Who starts at which tick, in order.
starts() {
    lmx run --sim "$1" --format jsonl | jq -rs '[.[] | select(.event == "start") | "\(.rank)@\(.time)"] | join(" ")'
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

@test "what is typed after time has passed cannot change the past" {
    scenario "algorithm 2pc" "processes 3" "at 5 start P1"
    run -0 lmx step test.scn <<<$'advance 1\nstart P2\nsave first.scn'
    same "$(starts first.scn)" "1@5 2@5 0@5"
    run -0 lmx step first.scn <<<'save second.scn'
    same "$(starts second.scn)" "1@5 2@5 0@5"
    run -2 lmx step first.scn <<<$'advance 1\nat 2 crash P0'
    contains "$output" 'the run has reached tick 5, so "at 2" is in the past'
}

@test "with no branch line, advance reads the lines below it" {
    scenario "algorithm 2pc" "processes 3" "advance 1" "at 4 start P2"
    same "$(starts test.scn)" "2@4 0@4 1@4"
    scenario "algorithm 2pc" "processes 3" "advance 1" "branch" "at 4 start P2"
    same "$(starts test.scn)" "0@0 1@0" # a message starts P2 before its tick
}

@test "a scenario that counts its messages gets no laps to replace a lost token" {
    scenario "algorithm misra-ring" "processes 3" "timer P0" "drop P0 P1 PING" "expect messages 2"
    run -0 lmx run --sim test.scn
    contains "$output" "as expected  messages 2"
}

@test "a home of ranges keeps one claim of a process whose RELEASE is lost" {
    scenario "algorithm range-homes" "processes 2" "request P1 key 0" "settle" "exit P1" "drop P1 P0" "request P1 key 0" "expect order P1 P1"
    lmx run --sim test.scn
}
