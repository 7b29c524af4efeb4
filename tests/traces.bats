#!/usr/bin/env bats
# LMX_TRACE, LMX_STALL and lmx show.
load helpers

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
        LMX_TRACE=trace on_ranks "$ranks" traced idle_between_entries misra-ring
        summary trace | jq -e ".ok and .entries == 4 * $ranks and .messages <= 24 * $ranks * $ranks"
        LMX_TRACE=trace on_ranks "$ranks" traced idle_between_entries token-ring
        summary trace | jq -e ".ok and .entries == 4 * $ranks and .messages <= 12 * $ranks * $ranks"
        [ "$(cat trace/*.jsonl | wc -l)" -lt $((60 * ranks * ranks)) ]
    done
    contains "$(lmx show trace)" 'P2: 100% "done" </script>'
    lacks "$(lmx show trace)" $'\e'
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
    [ "$(grep -o 'rank .: has waited' job.txt | sort -u | wc -l)" = 3 ] && [ "$(cat trace/*.jsonl | grep -c '"wait"')" = 3 ]
}

@test "a killed deadlock shows its cycle, and LMX_STALL says who waits for what" {
    LMX_STALL=0.3 LMX_TRACE=trace stop_when TERM all_have_stalled 3 "$BUILD/examples/philosophers" greedy
    has_waited 1 0.3 'mutex "fork2", and holds mutex "fork1"'
    run -1 lmx show trace
    contains "$output" "P2 waits for fork0, which P0 holds"
    contains "$output" "the cycle: P0 → P1 → P2 → P0"
}

has_run_a_while() {
    [ "$(cat trace/*.jsonl 2>/dev/null | grep -c '"enter"')" -gt 50 ]
}

@test "an endless program stopped with Ctrl-C is interrupted, not failed" {
    LMX_TRACE=trace stop_when INT has_run_a_while 3 "$BUILD/tests/mpi/traced" endless maekawa
    run -0 lmx show trace
    contains "$output" "interrupted  the trace ends before"
    lmx show trace --first 20 --format jsonl | tail -n 1 | jq -e '.ok and .entries < 10'
    cp -R trace cut && printf '{"event":"rec' >>cut/rank-0.jsonl
    run -3 lmx show cut
}

@test "a trace that cannot be written is reported, and locking goes on" {
    LMX_TRACE=trace run -0 on_ranks 3 traced full_disk
    same "$(grep -c 'rank 1: cannot write the trace in trace' <<<"$output")" 1
    summary trace | jq -e '.interrupted and .entries > 0'
    run -3 lmx show trace
    contains "$output" "a file has lost its end"
    touch file
    LMX_TRACE=file/trace run -0 launch 2 "$BUILD/examples/hello"
    contains "$output" "cannot trace into file/trace"
}

@test "LMX_TRACE=- prints events as they happen" {
    LMX_ALGORITHM=naimi-trehel LMX_TRACE=- run -0 launch 2 "$BUILD/examples/hello"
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
    summary "$ROOT/tests/stored/idle-ring" | jq -e '.ok and .verdicts.exclusion and .entries == 8 and .messages == 22'
    contains "$(lmx show "$ROOT/tests/stored/idle-ring")" "after idle laps that are left out"
}

@test "a note's control codes reach neither the terminal nor an export" {
    LMX_TRACE=- launch 1 "$BUILD/tests/mpi/traced" idle_between_entries 2>live.txt
    LMX_TRACE=trace on_ranks 1 traced idle_between_entries
    for text in "$(cat live.txt)" "$(lmx show trace --format mermaid)" "$(lmx show trace --format shiviz)" "$(lmx show trace --format svg)"; do
        contains "$text" "done"
        lacks "$text" $'\e'
        lacks "$text" $'\xc2\x9b'
    done
}

@test "ties are broken by the ranks of the lock's communicator" {
    LMX_TRACE=trace on_ranks 3 traced reversed
    summary trace | jq -e '.ok and .verdicts.fairness'
    same "$(lmx show trace --format jsonl | jq 'select(.event == "enter").rank' | first_line)" 2
}

has_cycle() {
    [[ $(lmx show trace 2>&1) == *"the cycle"* ]]
}

@test "a holder asleep on a condition, and a lock kept after a request, are parts of deadlocks" {
    for case in sleeping_holder crosswise; do
        rm -rf trace
        LMX_TRACE=trace stop_when TERM has_cycle 2 "$BUILD/tests/mpi/traced" "$case"
        run -1 lmx show trace
        contains "$output" "the cycle: P0 → P1 → P0"
    done
}

two_have_waited() {
    [ "$(grep -l '"event":"wait"' trace/*.jsonl 2>/dev/null | wc -l)" = 2 ]
}

@test "two ranges that are taken in opposite orders are a deadlock, and a chain of waits is none" {
    LMX_TRACE=trace stop_when TERM two_have_waited 3 "$BUILD/tests/mpi/ranges" chain default
    run -0 lmx show trace
    for spec in default range-homes; do
        rm -rf trace
        LMX_TRACE=trace stop_when TERM has_cycle 2 "$BUILD/tests/mpi/ranges" chain $spec
        run -1 lmx show trace
        contains "$output" "the cycle: P0 → P1 → P0"
    done
}

@test "LMX_STALL says whose data a rank waits for, and a tiny value does not flood" {
    LMX_STALL=1e-10 run -0 launch 3 "$BUILD/tests/mpi/traced" stalled_fetch
    contains "$output" "s for rank 1 of the communicator to send the guarded data of mutex #1, and holds nothing"
    [ "${#lines[@]}" -lt 60 ]
}

another_job_tries() {
    has_run_a_while && launch 4 "$BUILD/examples/hello" >second.txt 2>&1
}

@test "a larger job leaves a folder in use alone" {
    LMX_TRACE=trace stop_when INT another_job_tries 2 "$BUILD/tests/mpi/traced" endless
    same "$(grep -c 'another job is tracing there' second.txt)" 4
    summary trace | jq -e '.ok and .entries > 50'
}

@test "a trace that was cut short, or is of an unknown family, proves nothing" {
    lmx run --sim ricart-agrawala/crossing -o run.jsonl
    sed '/"event":"request"/q' run.jsonl >cut.jsonl
    run lmx show cut.jsonl
    lacks "$output" VIOLATED
    summary cut.jsonl | jq -e '.interrupted and .verdicts.service == null'
    sed '1s/"family":"mutex"/"family":"newer"/' run.jsonl >bad.jsonl
    run -3 lmx show bad.jsonl
    contains "$output" "newer"
}

# bats test_tags=limits-memory
@test "a line that does not fit in memory hides no overlap" {
    lmx check -a lamport -n 2 --unordered -o overlap.scn || true
    lmx run --sim overlap.scn -o run.jsonl
    { sed 3q run.jsonl && head -c 300M /dev/zero | tr '\0' ' ' && sed 1,3d run.jsonl; } >long.jsonl
    run with_memory 200 lmx show long.jsonl
    [ "$status" != 0 ]
    contains "$output" "long.jsonl:4"
}

@test "scenarios of the first release still work" {
    for file in "$ROOT"/tests/stored/scenarios/*.scn; do
        lmx run --sim "$file" --format jsonl | tail -n 1 | jq -e .ok
    done
}

@test "a plug-in of the first release must be compiled again, and then works" {
    sed 's/LMX_ALGORITHM_VERSION/1/' "$ROOT/tests/stored/first_plugin.c" >stale.c
    cc -shared -fPIC -I"$ROOT/include" stale.c -o stale.so
    refused "compiled for an older libmutex" lmx check --load stale.so -n 3
    refused "compile it again" lmx run --load stale.so -n 3
    cc -shared -fPIC -Wall -Werror -I"$ROOT/include" "$ROOT/tests/stored/first_plugin.c" -o old.so
    passes --load old.so -n 3 --entries 2
    refused "can neither cancel nor refuse" lmx check --load old.so -n 3 --cancels
    contains "$(lmx run --load old.so -n 3)" "exclusion    held"
}

@test "a long trace gives its verdicts and a hint, and any part of it can be chosen" {
    LMX_TRACE=trace launch 9 "$BUILD/examples/hotel" "group-lamport name=hotel" >/dev/null
    run -0 lmx show trace
    contains "$output" "Show a part with --only notes"
    [ "${#lines[@]}" -lt 20 ]
    verdicts=$(grep -E '^(messages|exclusion|service)' <<<"$output")
    same "$(lmx show trace --only notes --width 200 | grep -cE '^[|#:* ]+ [0-9]+  ')" 45
    run -0 lmx show trace --only sections --ranks 1,P3-4 --lock hotel
    same "$(grep -o 'P[0-9] ENTERS' <<<"$output" | sort | uniq -c | xargs)" "5 P1 ENTERS 5 P3 ENTERS 5 P4 ENTERS"
    lacks "$output" " gets "
    same "$(grep -E '^(messages|exclusion|service)' <<<"$output")" "$verdicts"
    same "$(lmx show trace --all | grep -c ' gets ')" "$(lmx show trace --format jsonl | jq -s 'map(select(.event == "receive")) | length')"
    lmx show trace --only messages -o some.jsonl
    refused "only some of the events" lmx show some.jsonl
    refused 'it has "hotel"' lmx show trace --lock motel
    refused "ranks from 0 to 8" lmx show trace --ranks 9
    refused "leave out --only" lmx show trace --only notes --format shiviz
}

@test "the set-up steps of a trace are folded into one line" {
    LMX_ALGORITHM=naimi-trehel LMX_TRACE=trace launch 3 "$BUILD/examples/hello"
    contains "$(lmx show trace)" "3 steps that only set locks up"
    lacks "$(lmx show trace)" " starts"
    contains "$(lmx show trace --all)" "P0 starts"
}
