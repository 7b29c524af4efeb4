#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # each test has its own $output
# How lmx record and lmx show judge a recorded program.
load helpers

PLAIN=$BUILD/examples/plain
HABITS=$BUILD/tests/plain/habits

@test "the correct example passes, also when it is shaken" {
    records 0 4 --request asking --tags 1=REQUEST,2=ACK "$PLAIN/correct"
    contains "$output" "REQUEST    36, or 3 an entry"
    summary trace | jq -e '.locks[0].ranks | length == 4 and all(.entries == 3) and any(.longest_wait > 0.001)'
    records 0 3 --shake --runs 3 "$PLAIN/correct"
    contains "$output" "No failure in 3 runs"
}

@test "a run that fails is kept, and shown with the steps and the lines that led to it" {
    records 1 2 --shake --runs 5 "$HABITS" script 0:first "0:about to" 0:entering 0:leaving 1:entering 1:leaving
    contains "$output" "Run 1 of 5 did not pass"
    contains "$output" "Its seed is 1"
    same "$(grep -c '^ *section [0-9] of P[0-9], at .* entering$' <<<"$output")" 2
    excerpt=$(sed -n '/^The steps that led to it/,$p' <<<"$output")
    same "$(grep -c ENTERS <<<"$excerpt")" 2
    contains "$excerpt" "P0: about to"
    lacks "$excerpt" "P0: first"
    same "$(cd trace && echo *)" "rank-0.calls rank-1.calls"
}

@test "a leave line just after the releases is right, and one after any way to pass the time is not" {
    records 0 2 "$HABITS" late_line
    contains "$output" "1 of the leave lines came just after a message"
    run -0 lmx show "$ROOT/tests/stored/released-by-another-thread"
    for way in sleeps computes polls waits calls; do
        records 1 2 "$HABITS" late_line $way
    done
}

# judged STATUS OPTION...
judged() {
    run "-$1" lmx show trace --width 1000 "${@:2}"
}

@test "capacities, resources, groups, and units that go back in parts" {
    lmx record -n 3 "$HABITS" script "0:in A red 2" "1:in B red 1" "0:out A red 1" - "2:in C red 1" - \
        "0:out A red 1" "1:out B red 1" "2:out C red 1" - "2:in A blue 3" "2:out A blue 3"
    patterns=(--enter '^in (\w) (\w+) (\d)' --leave '^out (\w) (\w+) (\d)')
    judged 1 "${patterns[@]}"
    judged 0 "${patterns[@]}" --resource 1
    judged 1 "${patterns[@]}" --resource 2
    judged 0 "${patterns[@]}" --group 2
    judged 1 "${patterns[@]}" --group 1
    judged 0 "${patterns[@]}" --units 3 --capacity 3
    judged 1 "${patterns[@]}" --units 3 --capacity 2
    contains "$output" "which makes 3 of 2 units"
    judged 0 "${patterns[@]}" --capacity 2
    judged 1 --enter '^in'
    contains "$output" "with no chain of messages from the entry of"
    judged 0 --enter '^in [AC]'
    contains "$output" "Without --leave"
}

@test "a pattern that matches nothing, or too much, is never a pass" {
    run -2 lmx record -n 2 --enter entering --leave goodbye "$PLAIN/correct"
    contains "$output" "--leave 'goodbye' matched no line"
    refused "] asking, with clock" lmx show trace --enter nothing
    refused "both --leave and --enter match" lmx show trace --enter ing --leave leaving
    refused "enters twice" lmx show trace --enter 'entering|asking' --leave leaving
    refused "no number of units" lmx show trace --enter '(entering)' --units 1 --capacity 2
    run -0 lmx show trace --enter entering --leave leaving
}

@test "bad options are refused before anything runs" {
    refused "no extended regular expression" lmx record -n 2 --enter 'a(' true
    refused "needs so many captures" lmx record -n 2 --enter a --resource 1 true
    refused "--leave needs --enter" lmx record -n 2 --leave a true
    refused "such as 1=REQUEST" lmx record -n 2 --tags REQUEST true
    refused "how many ranks" lmx record true
    refused "leave out mpirun" lmx record mpirun -n 2 true
    refused "name the program" lmx record -n 2
    refused "cannot run ./missing" lmx record -n 2 ./missing
    [ ! -e trace ]
    touch file
    refused "cannot record into file/trace" lmx record -n 2 -o file/trace true
}

@test "a program that never starts MPI is not given the verdict of an earlier one" {
    records 0 1 "$PLAIN/correct"
    run -3 lmx record -n 1 true
    contains "$output" "nothing was recorded"
    summary trace/earlier-1 | jq -e '.entries == 3'
}

# until_it_shows TEXT RANKS ARGUMENT...: records an endless program until its verdict has the text,
# however long that takes.
until_it_shows() {
    rm -rf trace
    timeout -k 5 "$LIMIT" "$BUILD/lmx" record -n "$2" --enter entering --leave leaving "${@:3}" >said.txt 2>&1 3>&- &
    local job=$! has_ended=
    until run lmx show trace --width 1000 --first 100000 && [[ $output == *"$1"* ]]; do
        [ -z "$has_ended" ] || contains "$output" "$1"
        kill -0 $job 2>/dev/null && sleep 0.1 || has_ended=yes
    done
    kill $job 2>/dev/null || true
    wait $job || true
}

@test "whether a program hangs or starves follows from the evidence alone" {
    timeout "$LIMIT" "$BUILD/tests/unit/hangs"
}

@test "a program that polls, dozes or spins for an answer that never comes does hang" {
    until_it_shows "the program hangs" 2 "$HABITS" still polls
    contains "$output" "P0 waits in a loop of MPI_Iprobe for tag 2 from P1"
    contains "$output" "tag 7 from P0 to P1"
    until_it_shows "the program hangs" 2 "$HABITS" still tests
    contains "$output" "P0 waits in a loop of MPI_Testall for tag 2 from P1, and MPI_Test for tag 1 from any rank"
    contains "$output" "every message that was sent has been received"
    until_it_shows "the program hangs" 2 "$HABITS" still finds
    contains "$output" "MPI_Iprobe that finds, and never receives, tag 7 from P1"
    until_it_shows "the program hangs" 2 "$HABITS" still dozes
    until_it_shows "the program hangs" 2 --request asking "$HABITS" still spins
    contains "$output" "P1, which wants in, waits in a loop that looks for no message"
    records 1 2 "$HABITS" with_library deadlock
}

@test "a rank that is passed over for ever starves" {
    until_it_shows "VIOLATED: P2 starves" 3 --request asking "$HABITS" starves
    contains "$(lmx show trace --enter entering --leave leaving)" "never entered: P2"
}

@test "an overlap counts although the run was stopped before anybody left" {
    until_it_shows "exclusion    VIOLATED" 2 "$HABITS" all_inside
    same "$status" 1
}

@test "lines are seen however they are printed, or else there is no verdict" {
    printed() {
        lmx record -n 1 "$@" >said.txt
        lmx show trace --format jsonl | jq -r 'select(.event == "note") | .text' | xargs
    }
    "${MPICC%cc}cxx" -O2 -D_FORTIFY_SOURCE=2 -static-libstdc++ "$ROOT/tests/plain/lines.cpp" -o static
    same "$(printed "$BUILD/tests/plain/lines")" "1 2 3 4 5 6 7"
    same "$(printed ./static)" "1 2 3 4 5 6 7"
    same "$(printed ./static wide)" "1 2 3"
    strip static
    run -3 lmx record -n 1 --width 1000 ./static
    contains "$output" "keeps lines back in a buffer of its own"
}

@test "Ctrl-C stops an endless program, and gives its verdict" {
    env --default-signal=INT "$BUILD/lmx" record -n 3 --enter entering --leave leaving "$PLAIN/correct" 0 >said.txt 2>&1 3>&- &
    has_entries() { [ "$(grep -c leaving said.txt)" -gt 20 ]; }
    while_it_runs $! has_entries
    kill -INT $!
    wait $! || [ $? = 3 ] # stopped at any moment, it may not be known to go on
    contains "$(cat said.txt)" "exclusion    held"
    [ "$(summary trace | jq .entries)" -ge "$(grep -c entering said.txt)" ]
}

@test "a recording ends at its limit, and the program goes on" {
    run -3 lmx record -n 4 "$HABITS" floods
    contains "$output" "has reached the limit of 256 MiB"
    contains "$output" "only the first"
    rm -r trace
}

@test "every export works, and an exported run keeps its verdict" {
    records 1 2 "$HABITS" long_section blocks
    contains "$output" "P0, which is inside, waits in MPI_Recv"
    for ending in jsonl html svg shiviz json mmd; do
        run -1 lmx show trace -o "run.$ending"
        grep -q entering "run.$ending"
    done
    same "$(lmx show run.jsonl)" "$(lmx show trace)"
    refused "has its sections already" lmx show run.jsonl --enter entering
}

@test "a damaged or foreign file is refused, and one that was cut is no pass" {
    records 0 2 "$PLAIN/correct"
    cp -R trace whole
    truncate -s -1500 trace/rank-1.calls
    summary trace | jq -e '.interrupted and .entries < 6'
    run -3 lmx show trace
    rm trace/rank-1.calls
    run lmx show trace
    contains "$output" "there is no recording of P1"
    echo oops >trace/rank-1.calls
    refused "rank-1.calls: this is no file of" lmx show trace
    cp "$ROOT/tests/stored/recorded/rank-1.calls" trace
    refused "from another run" lmx show trace
}

@test "a recording stored in format version 1 still opens" {
    run -1 lmx show "$ROOT/tests/stored/recorded"
    contains "$output" "P1 gets REQUEST(1 0) from P0"
    contains "$output" "the program hangs"
}

@test "the recorder can be linked in, beside the library" {
    "$MPICC" -I"$ROOT/include" -I"$ROOT/tests" "$ROOT/tests/plain/habits.c" "$BUILD/libmutex-record.a" "$BUILD/libmutex.a" -lhwloc -o linked
    LMX_RECORD=trace launch 2 ./linked with_library
    summary trace --enter entering --leave leaving | jq -e '.ok and .entries == 4'
    records 0 2 ./linked with_library
}

@test "a pattern that a stopped program may not have come to is no usage error" {
    until_it_shows "P0: working" 2 "$HABITS" long_section
    run -3 lmx show trace
    contains "$output" "--leave 'leaving' matched no line"
    refused "--request 'nothing' matched no line" lmx show trace --enter entering --request nothing
}

@test "--lock summarises that lock alone" {
    lmx record -n 2 "$HABITS" script "0:in A" "0:out A" "0:in B" "0:out B" "1:in B" "1:out B"
    judged 1 --enter '^in (\w)' --leave '^out (\w)' --resource 1 --lock A
    contains "$output" "there was only one entry"
    lacks "$output" VIOLATED
    contains "$output" "1 other lock failed"
}
