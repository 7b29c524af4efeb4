#!/usr/bin/env bats
# How lmx ends when it cannot finish: nothing is left running, and nothing half-written.
load helpers

@test "the ending of a format that lmx does not write is refused, and no file is made" {
    for ending in pdf PNG ps csv scn; do
        refused "The formats are text" lmx run --sim central/alone -o "x.$ending"
        [ ! -e "x.$ending" ]
    done
    refused "this saves a scenario" lmx check -a lamport -n 2 --unordered -o x.svg
    lmx run --sim central/alone --format svg -o x.pdf
    grep -q '<svg' x.pdf
    for name in x x.log; do
        lmx run --sim central/alone -o "$name"
        same "$(cat "$name")" "$(lmx run --sim central/alone)"
    done
}

to_full_disk() {
    lmx "$@" >/dev/full
}

@test "output that cannot be written is an error" {
    for command in list "quorums grid 9" "check -a central -n 2" "run --sim central/alone" --help; do
        # shellcheck disable=SC2086 # a command and its operands
        refused "No space left" to_full_disk $command
    done
}

# The ranks of one test are known by the scenario's path in their command lines.
ranks_running() {
    pgrep -fc -- "$PWD/never.so.*--started-by-lmx|--started-by-lmx.*$PWD/never.so" || true
}

@test "a signal to lmx alone ends its ranks, and leaves no partial file" {
    cp "$BUILD/examples/my_algorithm.so" never.so
    for signal in INT HUP TERM; do
        env --default-signal=INT,HUP "$BUILD/lmx" run --load "$PWD/never.so" -n 2 --entries 10000 --free -o out.txt 3>&- &
        for _ in $(seq $((10 * LIMIT))); do
            kill -0 $!
            [ "$(ranks_running)" -lt 3 ] || break
            sleep 0.1
        done
        [ "$(ranks_running)" -ge 3 ]
        kill "-$signal" $!
        wait $! || true
        for _ in $(seq $((10 * LIMIT))); do [ "$(ranks_running)" != 0 ] || break; sleep 0.1; done
        same "$(ranks_running)" 0
        same "$(ls -A)" never.so
    done
}

@test "a long scenario is not taken for an endless one" {
    scenario "algorithm lamport-clocks" "processes 2"
    for _ in $(seq 21); do printf 'send P0 P1\n%.0s' {1..1000}; done >>test.scn
    lmx run --sim test.scn --format jsonl | tail -n 1 | jq -e '.ok and .messages == 21000'
}
