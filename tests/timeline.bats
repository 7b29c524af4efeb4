#!/usr/bin/env bats
# What lmx run prints.
load helpers

widest() {
    jq -R length | sort -n | tail -n 1
}

# Prints what a command writes to a terminal.
on_terminal() {
    TERM=xterm timeout "$LIMIT" script -qec "$*" /dev/null
}

@test "a timeline fits 100 columns, at 8 processes and at 40, or a narrower width" {
    for spec in "${MUTEXES[@]}"; do
        [ "$(lmx run --sim -a "$spec" -n 8 --entries 2 | widest)" -le 100 ]
        [ "$(lmx run --sim -a "$spec" -n 40 | widest)" -le 100 ]
        [ "$(lmx run --sim -a "$spec" -n 3 --width 40 | widest)" -le 40 ]
    done
}

@test "colour is only for a terminal, and NO_COLOR turns it off" {
    contains "$(on_terminal "$BUILD/lmx" run central/alone)" $'\e[34mREQUEST'
    contains "$(on_terminal "$BUILD/lmx" run central/alone --sim)" $'\e[32mGRANT'
    lacks "$(NO_COLOR=1 on_terminal "$BUILD/lmx" run central/alone --sim)" $'\e['
    lacks "$(lmx run central/alone)" $'\e['
    lacks "$(launch 3 "$BUILD/lmx" run central/alone)" $'\e['
}

@test "--by-rank gives each rank a section with its own steps" {
    run -0 lmx run --sim ricart-agrawala/crossing --by-rank
    section=$(sed -n '/^P1 (rank 1)/,/^P2 (rank 2)/p' <<<"$output")
    contains "$section" "P1 gets REQUEST(12) from P2"
    lacks "$section" "P0 gets"
}

@test "--hide leaves out only what it names" {
    sheet() { lmx run --sim ricart-agrawala/tie --hide "$@"; }
    lacks "$(sheet clocks)" "REQUEST(1)"
    lacks "$(sheet clocks)" "(1,P4)"
    contains "$(sheet clocks)" "(_,P4)"
    lacks "$(sheet reasons)" "must wait"
    contains "$(sheet reasons)" "deferred: P4"
    lacks "$(sheet state)" "deferred: P4"
    lacks "$(sheet summary)" "exclusion"
    same "$(sheet)" "$(sheet clocks,reasons,state,summary)"
}

@test "jsonl is in causal order, with Lamport clocks that follow the rule" {
    lmx run --sim -a maekawa -n 7 --entries 2 -o run.jsonl
    jq -se '.[0].event == "begin" and .[0].version == 1 and .[-1].event == "summary"' run.jsonl
    jq -se 'reduce (.[] | select(.rank != null)) as $e ({ok: true, clocks: [], sent: {}};
        (.clocks[$e.rank] // 0) as $own
        | .ok = (.ok and $e.clock == (
            if $e.event == "receive" then ([$own, (.sent["\($e.id)"] // infinite)] | max) + 1
            elif $e.event == "request" or $e.event == "exit" then $own + 1 else $own end))
        | .clocks[$e.rank] = $e.clock
        | if $e.event == "send" then .sent["\($e.id)"] = $e.clock else . end) | .ok' run.jsonl
}

@test "a user's text stays text" {
    scenario 'title "%s" \n </b>' "algorithm central" 'processes A"x %n' $'say \e[31m # %d' "request %n"
    lmx run test.scn -o run.jsonl
    same "$(head -n 1 run.jsonl | jq -r '.title, .processes[]')" $'"%s" \\n </b>\nA"x\n%n'
    lacks "$(lmx run test.scn --sim)" $'\e'
    contains "$(lmx run test.scn --sim)" "# %d"
}

@test "-o writes a whole file or none" {
    echo precious >out.txt
    scenario "algorithm central" "processes 2" "exit P1"
    refused "cannot exit" lmx run test.scn -o out.txt
    same "$(cat out.txt)" precious
    refused "cannot write nowhere/out.txt" lmx run --sim central/alone -o nowhere/out.txt
    refused "No space left" lmx run --sim central/alone -o /dev/full
    refused "would overwrite the input" lmx run --sim test.scn -o ./test.scn
}

@test "the README's timeline is what lmx prints" {
    lmx run ricart-agrawala/crossing >timeline.txt
    sed -n '/^Two requests cross/,/^```/p' "$ROOT/README.md" | sed '$d' | diff -u - timeline.txt
}
