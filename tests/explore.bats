#!/usr/bin/env bats
# lmx explore. These run on every MPI.
load helpers

PLAIN=$BUILD/examples/plain
TESTS=$BUILD/tests/plain

# explores STATUS RANKS ARGUMENT...: for a program that prints "entering" and "leaving".
explores() {
    tries "$1" "$2" --enter entering --leave leaving "${@:3}"
}

# The same, for any program. One that is to fail gets all the runs that it needs.
tries() {
    echo "exploring: $*"
    rm -rf trace
    run "-$1" lmx explore -n "$2" --runs "$([ "$1" = 0 ] && echo 30 || echo 3000)" --width 1000 "${@:3}" </dev/null
}

@test "each shipped bug is found, and no right program raises an alarm" {
    for bug in tie torn_request no_acks tag_by_tag stale_reply time_out; do
        explores 1 3 "$PLAIN/$bug"
        contains "$output" "exclusion    VIOLATED"
        lacks "$output" "no unusual delay"
    done
    for bug in lost_wakeup late_clear overtaken; do
        explores 1 3 "$PLAIN/$bug"
        contains "$output" "the program hangs: no thread can ever go on"
        lacks "$output" "no unusual delay"
    done
    for bug in stale_clock early_release lost_ack; do
        explores 1 3 "$PLAIN/$bug"
        contains "$output" "This needs no unusual delay."
    done
    for program in correct lamport token_ring handover coordinator; do
        explores 0 4 --request asking "$PLAIN/$program"
        contains "$output" "No failure in 30 runs, with "
        contains "$output" "That is no proof"
    done
}

@test "a failure is told in words, and its command replays the same bytes on one core" {
    explores 1 3 --tags 2=QUEUED,4=TOKEN "$PLAIN/overtaken"
    grep -Eq "^This needs P0's QUEUED to reach P. after P.'s TOKEN" <<<"$output"
    for bug in late_clear stale_reply; do
        lmx explore -n 3 --runs 3000 --enter 'enter\w+' --leave leaving "$PLAIN/$bug" >first.txt || true
        rm -rf first && mv trace first
        run -1 taskset -c "$(taskset -cp $$ | grep -oE '[0-9]+$')" sh -c "$(grep -A1 'To replay it' first.txt | tail -n 1)"
        same "$output" "$(cat first.txt)"
        diff -x 'earlier-*' first trace
    done
    run -1 lmx show trace -o run.html
    run -1 lmx show trace -o run.jsonl
    same "$(lmx show run.jsonl)" "$(lmx show trace)"
    contains "$(lmx show trace --all)" "virtual time"
}

@test "the model of MPI gives what the real one does" {
    for case in "modelled collectives" "modelled groups" "modelled topologies" "modelled edges" "faithful corners"; do
        program=("$TESTS/${case% *}" "${case#* }")
        real=$(launch 4 "${program[@]}" | grep ^result)
        same "$(lmx explore -n 4 --runs 1 --seed 7 "${program[@]}" | grep ^result)" "$real"
    done
    tries 0 4 --no-buffering "$TESTS/modelled" collectives
    explores 0 2 "$TESTS/calls" ring
    explores 0 3 "$TESTS/calls" communicators
    explores 0 2 "$TESTS/calls" matched_late
    explores 0 3 "$TESTS/calls" carried ialltoallv 3
    explores 1 3 "$TESTS/calls" carried ialltoallv 1
}

@test "threads wait for each other in every way, and no long wait is a hang" {
    tries 0 2 "$TESTS/scheduled" primitives
    tries 0 2 "$TESTS/futures"
    tries 0 2 --runs 4 "$TESTS/scheduled" takes_long
    for way in spins counts dozes locks; do
        explores 0 2 --runs 6 "$TESTS/scheduled" waits $way
    done
}

@test "a hang says who waits for which message, mutex, condition or flag" {
    tries 1 1 "$TESTS/scheduled" lock_order
    grep -Eq 'P0 waits in pthread_mutex_lock (at scheduled.c:[0-9]+|in lock_order\(\))' <<<"$output" # with -g or without
    # shellcheck disable=SC2016 # as lmx prints it
    contains "$output" ', on `second`, for a lock that its thread 2 holds'
    explores 1 3 "$PLAIN/lost_ack"
    grep -Eq 'waits in pthread_cond_wait (at ricart_agrawala.c:[0-9]+|in [a-z_]+\(\))' <<<"$output"
    contains "$output" "on \`acked\`; and in MPI_Recv for any tag from any rank"
    explores 1 2 "$TESTS/scheduled" waits never
    contains "$output" "P1 waits in a loop that makes no call"
    explores 1 2 "$TESTS/habits" still tests
    contains "$output" "P0 waits in a loop of MPI_Testall for tag 2 from P1, and MPI_Test for tag 1 from any rank"
}

@test "a hang is no pass because its ranks print while they wait" {
    explores 1 2 --quiet "$TESTS/scheduled" chatters loses
    contains "$output" "P0 waits in a loop of MPI_Iprobe for tag 0 from P1"
    contains "$output" "sent and never received: tag 1 from P1 to P0"
    explores 1 2 --quiet --request asking --time 1 "$TESTS/scheduled" chatters loses
    explores 3 2 "$TESTS/scheduled" chatters keeps
    contains "$output" "P0 waits in MPI_Recv"
    explores 3 2 "$TESTS/scheduled" chatters stays
    explores 0 2 --runs 3 --time 1 "$TESTS/scheduled" chatters rests
}

@test "delays reach a time-out that the program keeps itself, unless they are bounded" {
    for way in counts clock; do
        explores 1 2 "$TESTS/scheduled" impatient $way
        explores 0 2 --max-delay 0.2 --runs 100 "$TESTS/scheduled" impatient $way
    done
}

@test "crashes and misuse of MPI are failures" {
    while IFS='|' read -r case words; do
        # shellcheck disable=SC2086 # a program and its arguments
        tries 1 2 "$TESTS"/$case
        contains "$output" "$words"
    done <<'END'
habits dies crash|P1 crashed (Segm
habits dies abort|P1 called MPI_Abort with code 7
scheduled goes_wrong exit|P1 ended without MPI_Finalize
scheduled goes_wrong small|P1 has a receive that is too small
scheduled goes_wrong root|the collective calls do not match: in MPI_Bcast
scheduled goes_wrong count|P0 gives 4 bytes to P1, which expects 8
scheduled goes_wrong alone|MPI_Barrier
scheduled goes_wrong rank|sends to rank 2, but the ranks are 0 to 1
END
}

@test "a call that is not modelled, or a limit, is neither a pass nor an alarm" {
    explores 3 2 "$TESTS/calls" between window
    contains "$output" "uses MPI_Win_allocate, which lmx explore does not model; use lmx record"
    tries 3 1 "$TESTS/scheduled" goes_wrong system
    contains "$output" "uses system, which"
    tries 3 1 "$TESTS/scheduled" goes_wrong floods
    contains "$output" "more than the 32 MiB"
    tries 3 1 true
    contains "$output" "nothing was explored"
}

@test "a program that relies on buffering is told so" {
    tries 0 2 "$TESTS/scheduled" swaps
    contains "$output" "relies on MPI to buffer"
    tries 1 2 --no-buffering "$TESTS/scheduled" swaps
    contains "$output" "P0 waits in MPI_Send until P1 receives tag 0"
    tries 1 2 "$TESTS/scheduled" swaps large
    tries 0 2 "$TESTS/scheduled" primitives
    lacks "$output" relies
}

# bats test_tags=long
@test "a program that never ends is stopped, and starves only if it would for ever" {
    explores 0 3 --request asking "$PLAIN/correct" 0
    summary trace | jq -e '.locks[0].ranks | all(.entries >= 10)'
    explores 0 3 --request asking --time 0.5 "$PLAIN/correct" 0
    explores 1 3 --request asking --time 0.1 "$TESTS/habits" starves
    contains "$output" "P2 starves"
    explores 1 3 --request asking "$PLAIN/asks_twice"
    contains "$output" "waits for ever: nobody has been inside"
}

@test "many ranks that ask at once are no livelock" {
    explores 0 52 --request asking --time 1.15 --seed 0 --runs 1 --quiet "$TESTS/scheduled" crowds
    contains "$output" "still waiting to enter: P0"
}

@test "a program that never ends gets the time for a long election" {
    tries 0 2 --rules plain-ring-election --runs 1 --quiet "$TESTS/scheduled" elects
    tries 1 2 --rules plain-ring-election "$TESTS/scheduled" elects never
}

@test "a leave line just after the releases is right, and one after a pause is not" {
    explores 0 2 --runs 200 "$TESTS/habits" late_line
    for way in sleeps computes; do
        explores 1 2 "$TESTS/habits" late_line $way
    done
}

@test "chance comes from the seed" {
    drawn() {
        for program in scheduled futures; do lmx explore -n 2 --runs 1 --seed "$1" "$TESTS/$program" chance | grep ^drew; done
    }
    same "$(drawn 1)" "$(drawn 1)"
    same "$({ drawn 1 && drawn 2; } | cut -d' ' -f2 | sort -u | wc -l | xargs)" 8
    ids() { lmx explore -n 2 --runs 1 --seed "$1" "$TESTS/scheduled" ids | grep ^id; }
    same "$(ids 1)" "$(ids 1)"
    same "$({ ids 1 && ids 2; } | cut -d' ' -f2 | sort -u | wc -l | xargs)" 8
}

@test "each run reads the same input and files, and changes none" {
    echo 5 >count.txt
    contains "$(echo 100 | lmx explore -n 3 --runs 1 "$TESTS/scheduled" files)" "count 107"
    echo 100 | lmx explore -n 3 --runs 30 "$TESTS/scheduled" files
    same "$(cat count.txt) $(echo *)" "5 count.txt trace"
}

@test "each run makes its own folders, and a call that would change a real file is named" {
    mkdir empty
    touch count.txt
    tries 0 1 "$TESTS/scheduled" folders
    for call in symlinkat fchmod syscall scandir chdir; do
        tries 3 1 "$TESTS/scheduled" folders $call
        contains "$output" "the program uses $call"
    done
    same "$(echo *)" "count.txt empty trace"
}

@test "a program that links libmutex, or that a script starts, is explored too" {
    explores 0 2 "$TESTS/habits" with_library
    explores 1 2 "$TESTS/habits" with_library deadlock
    explores 1 3 env sh -c "'$PLAIN/tie'; true"
}

@test "bad options and patterns are refused" {
    refused "how many ranks" lmx explore true
    refused "leave out mpirun" lmx explore -n 2 mpirun true
    refused "from 1 to 64" lmx explore -n 65 true
    refused "cannot run ./missing" lmx explore -n 2 ./missing
    refused "--enter 'nothing' matched no line" lmx explore -n 2 --runs 100000 --enter nothing "$PLAIN/correct"
}

# leaves_nothing CONDITION PROGRAM...: stops lmx once the condition holds, and waits for all that it has started.
leaves_nothing() {
    cp "$2" "explored$$"
    for signal in INT KILL; do
        : >said.txt
        env --default-signal=INT "$BUILD/lmx" explore -n 3 --runs 1000000 "./explored$$" "${@:3}" >said.txt 2>&1 3>&- &
        while_it_runs $! "$1"
        kill -$signal $!
        wait $! || true
        timeout "$LIMIT" bash -c "while pgrep -r RSD -x explored$$; do sleep 0.05; done"
    done
}

@test "a limit on the size of files stops no search, and a lack of memory is no fault of the input" {
    ulimit -f 10000
    explores 0 8 "$PLAIN/correct"
    ulimit -v 1000000
    explores 3 64 "$PLAIN/correct"
    contains "$output" "cannot start the program: Cannot allocate memory"
}

# bats test_tags=limits-memory
@test "a program that is refused memory has reached a limit, and one that just crashes has not" {
    ulimit -d 500000
    for way in hungry greedy; do
        tries 3 2 "$TESTS/scheduled" goes_wrong $way
        contains "$output" "more memory than the limit of 488 MiB"
    done
    tries 1 2 "$TESTS/habits" dies crash
}

@test "a line that is too long to read is no alarm, and matters only if a pattern matches its end" {
    for width in 4092 9000; do
        dots=$(printf "%${width}s" | tr ' ' .)
        explores 3 2 "$TESTS/habits" script 0:entering "0:$dots leaving" - 1:entering 1:leaving
        contains "$output" "a line that is too long"
    done
    explores 0 2 "$TESTS/habits" script 0:entering "0:leaving $dots" - 1:entering 1:leaving
    explores 1 2 "$TESTS/habits" script 0:entering "0:leaving $dots" 1:entering 1:leaving
}

@test "resources past the limit leave the verdict open, unless the others fail" {
    echo 'lock pool enter "takes (\d+)" leave "frees (\d+)" resource 1' >rules.txt
    hoards() { tries "$1" "$2" --rules rules.txt --seed 0 --runs 1 --quiet "$TESTS/scheduled" hoards "${@:3}"; }
    hoards 0 1
    hoards 3 1 more
    contains "$output" "more than 10000 different values"
    hoards 1 2 more
}

@test "no process outlives lmx" {
    # The ranks of short runs go too quickly for pgrep. Field 11 has the page faults of children that have ended.
    ranks_have_ended() { pgrep -x "explored$$" | while read -r each; do cut -d' ' -f11 "/proc/$each/stat" || true; done | grep -vx 0; }
    leaves_nothing ranks_have_ended "$PLAIN/correct"
    ranks_exist() { [ "$(pgrep -r RSD -x "explored$$" | wc -l)" -gt 3 ]; }
    leaves_nothing ranks_exist "$TESTS/scheduled" goes_wrong computes
}
