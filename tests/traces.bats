#!/usr/bin/env bats
# LMX_TRACE, LMX_STALL and lmx show.
load helpers

summary() {
    lmx show "$1" --format jsonl | tail -n 1
}

# stop_when SIGNAL CONDITION RANKS PROGRAM...: runs a job that never ends, until the condition holds.
stop_when() {
    timeout -k 5 "$LIMIT" env "${EASY_LAUNCH[@]}" "$MPIRUN" -n "${@:3}" </dev/null >job.txt 2>&1 3>&- &
    local job=$!
    until "$2"; do
        kill -0 "$job"
        sleep 0.1
    done
    kill "-$1" "$job"
    wait "$job" || true
}

@test "a program's trace is verified and explained, for every algorithm" {
    for spec in "${MUTEXES[@]}" "suzuki-kasami broadcast=collective"; do
        LMX_ALGORITHM=$spec LMX_TRACE="traces/$spec" launch 3 "$BUILD/examples/bank"
        summary "traces/$spec" | jq -e '.ok and .entries == 31 and (.interrupted | not)'
    done
    contains "$(lmx show traces/lamport)" "the balance is 1300"
    lmx show traces/raymond --format jsonl | first_line | jq -e '.locks[0].layout.links | map(length) | add == 4'
}

@test "an idle ring stays out of the trace, which is still verified" {
    for ranks in 1 3; do
        LMX_TRACE=trace on_ranks "$ranks" misuse idle_between_entries token-ring
        summary trace | jq -e ".ok and .entries == 4 * $ranks and .messages <= 12 * $ranks * $ranks"
        [ "$(cat trace/*.jsonl | wc -l)" -lt $((60 * ranks * ranks)) ]
    done
    contains "$(lmx show trace)" 'P2: 100% "done" </script>'
}

@test "an earlier run is set aside whole" {
    LMX_TRACE=trace launch 4 "$BUILD/examples/hello"
    LMX_TRACE=trace launch 2 "$BUILD/examples/hello"
    summary trace | jq -e '.entries == 2'
    summary trace/earlier-1 | jq -e '.entries == 4'
    cp trace/earlier-1/rank-3.jsonl trace
    refused "rank-3.jsonl:1: this file is from another run" lmx show trace
}

all_have_stalled() {
    [ "$(grep -c 'has waited' job.txt)" -ge 3 ] && [ "$(cat trace/*.jsonl | grep -c '"wait"')" = 3 ]
}

@test "a killed deadlock shows its cycle, and LMX_STALL says who waits for what" {
    LMX_STALL=0.3 LMX_TRACE=trace stop_when TERM all_have_stalled 3 "$BUILD/examples/philosophers" greedy
    contains "$(cat job.txt)" 'has waited 0.3 s for mutex "fork2", and holds mutex "fork1"'
    run -1 lmx show trace
    contains "$output" "P2 waits for fork0, which P0 holds"
    contains "$output" "the cycle: P0 → P1 → P2 → P0"
}

has_run_a_while() {
    [ "$(cat trace/*.jsonl 2>/dev/null | grep -c '"enter"')" -gt 50 ]
}

@test "an endless program stopped with Ctrl-C is interrupted, not failed" {
    LMX_TRACE=trace stop_when INT has_run_a_while 3 "$BUILD/tests/mpi/misuse" endless maekawa
    printf '{"event":"rec' >>trace/rank-0.jsonl
    run -0 lmx show trace
    contains "$output" "interrupted  the trace ends before"
    lmx show trace --first 20 --format jsonl | tail -n 1 | jq -e '.ok and .entries < 10'
}

@test "a trace that cannot be written is reported, and locking goes on" {
    LMX_TRACE=trace run -0 on_ranks 3 misuse full_disk
    same "$(grep -c 'rank 1: cannot write the trace in trace' <<<"$output")" 1
    summary trace | jq -e '.ok and .interrupted and .entries > 0'
    touch file
    LMX_TRACE=file/trace run -0 launch 2 "$BUILD/examples/hello"
    contains "$output" "cannot trace into file/trace"
}

@test "LMX_TRACE=- prints events as they happen" {
    LMX_TRACE=- run -0 launch 2 "$BUILD/examples/hello"
    contains "$output" "mutex #1 send REQUEST to P0"
}

@test "lmx show reads what lmx run stored, and refuses what is damaged" {
    lmx run --sim maekawa/yield -o run.jsonl
    same "$(lmx show run.jsonl)" "$(lmx run --sim maekawa/yield | sed '/^as expected/,$d')"
    sed '5s/"rank":[0-9]*/"rank":99/' run.jsonl >bad.jsonl
    refused 'bad.jsonl:5: "rank" must be a whole number from 0 to 5' lmx show bad.jsonl
    sed '1s/"version":1/"version":99/' run.jsonl >bad.jsonl
    refused "use a newer libmutex" lmx show bad.jsonl
    mkdir empty
    refused "there is no trace here" lmx show empty
    refused "No such file" lmx show missing
}

@test "traces stored in format version 1 still open" {
    run -1 lmx show "$ROOT/tests/stored/deadlock"
    contains "$output" "the cycle: P0 → P1 → P0"
    summary "$ROOT/tests/stored/ships.jsonl" | jq -e '.verdicts.capacity and .entries == 8'
}
