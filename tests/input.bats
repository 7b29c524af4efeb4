#!/usr/bin/env bats
# Bad input, untidy input, and launches that do not fit.
# shellcheck disable=SC2154 # bats sets $stderr
load helpers

# rejects MESSAGE LINE...
rejects() {
    scenario "${@:2}"
    refused "$1" lmx run test.scn
}

@test "unknown names are refused with the place and the nearest match" {
    rejects 'test.scn:1: no algorithm "lamprot"; did you mean "lamport"?' "algorithm lamprot"
    rejects 'test.scn:3: no keyword "reqest"; did you mean "request"?' "algorithm lamport" "processes 4" "reqest P0"
    rejects 'test.scn:3: no process "P9"; this scenario has P0 to P3' "algorithm lamport" "processes 4" "request P9"
    rejects 'did you mean "Alice"?' "algorithm lamport" "processes Alice Bob" "request Alise"
    rejects 'did you mean "REPLY"?' "algorithm lamport" "processes 2" "deliver P0 P1 REPY"
    rejects 'did you mean "quorums"?' "algorithm maekawa quorum=grid"
    rejects 'did you mean "billiard"?' "algorithm maekawa quorums=biliard"
    refused 'did you mean "maekawa/deadlock"?' lmx run maekawa/dedlock
    refused 'did you mean --by-rank?' lmx run central/alone --byrank
    refused 'did you mean "run"?' lmx rnn
}

@test "an impossible step says what is in flight" {
    set -- "algorithm lamport" "processes 3" "request P0"
    rejects "test.scn:4: no message is on its way from P1 to P0; in flight: REQUEST from P0 to P1, REQUEST from P0 to P2" "$@" "deliver P1 P0"
    rejects "test.scn:4: P0 cannot ask again" "$@" "request P0"
    rejects "test.scn:4: P0 cannot exit: it is still waiting" "$@" "exit P0"
    rejects "test.scn:4: P1 cannot exit" "$@" "at 9 exit P1"
    rejects "never goes back" "$@" "clock P0 0"
    rejects "no timer" "$@" "timer P0"
    rejects "has crashed" "$@" "crash P1" "request P1"
}

@test "layouts of one's own are checked" {
    rejects "test.scn:5: the quorums of A (line 3) and C do not meet" "algorithm maekawa" "processes A B C" "quorum A: A B" "quorum B: B C" "quorum C: C"
    rejects "B has no quorum" "algorithm maekawa" "processes A B" "quorum A: A B"
    rejects "A is not in its own quorum" "algorithm maekawa" "processes A B" "quorum A: B"
    rejects "test.scn:3: the edges are no tree: C-A closes a cycle" "algorithm raymond" "processes A B C" "edges A-B B-C C-A"
    rejects "no path joins C to A" "algorithm raymond" "processes A B C" "edges A-B"
    rejects "test.scn:2: billiard quorums need" "algorithm maekawa quorums=billiard" "processes 5"
    rejects "needs FIFO" "algorithm lamport broadcast=collective"
}

@test "a file as people type and save it works like a clean one" {
    scenario "title T" "algorithm raymond" "processes Zoë Jean-Luc C" "edges Zoë-Jean-Luc Jean-Luc-C" "token C" "request Zoë" "expect order Zoë"
    printf '\357\273\277Title:\tT\r\n\r\n  PROCESSES Zoë, Jean-Luc,C  # three\r\nAlgorithm\302\240Raymond\r\n' >untidy.scn
    printf 'Edges Zoë - Jean-Luc, Jean-Luc–C\r\ntoken c\r\nREQUEST\tZoë \r\nExpect order Zoë' >>untidy.scn
    same "$(lmx run untidy.scn)" "$(lmx run test.scn)"
    same "$(lmx run - <untidy.scn)" "$(lmx run test.scn)"
}

@test "what is no scenario is refused" {
    printf 'algorithm lamport\nprocesses Zo\353\n' >test.scn
    refused "test.scn:2: this is not UTF-8" lmx run test.scn
    refused 'no "algorithm" line' lmx run /dev/null
    refused "Is a directory" lmx run .
    rejects 'no "processes" line' "algorithm lamport"
    rejects "two processes are named" "algorithm lamport" "processes A a"
}

@test "limits are stated and kept" {
    rejects "from 1 to 2048" "algorithm lamport" "processes 2049"
    refused "at most 16 MiB" lmx run /dev/zero
    refused "5000000" lmx run --sim -a lamport -n 1024
    refused "5000000" lmx run --sim -a raymond -n 1000 --entries 100000
    refused "at most 128 ranks" lmx run -a raymond -n 1024
    events --sim -a raymond -n 2048 | tail -n 1 | jq -e '.entries == 2048'
}

@test "under mpirun, an error is printed once" {
    scenario "algorithm lamport" "processes 3" "request P7"
    for arguments in test.scn "test.scn --sim" "--frobnicate"; do
        # shellcheck disable=SC2086 # several words
        run -2 launch 3 "$BUILD/lmx" run $arguments
        same "$(grep -cE 'no process|no option' <<<"$output")" 1
    done
}

@test "a rank count that does not fit gets one message with the right command" {
    run -2 launch 2 "$BUILD/lmx" run maekawa/deadlock -a "maekawa variant=basic"
    same "$(grep -c "needs 6 ranks" <<<"$output")" 1
    contains "$output" "-n 6 $BUILD/lmx run maekawa/deadlock -a 'maekawa variant=basic'"
}

@test "a failed launch suggests --sim, which needs no launcher" {
    LMX_MPIRUN=no-such-mpirun refused "cannot start no-such-mpirun" lmx run central/alone
    LMX_MPIRUN=false refused "--sim" lmx run central/alone
    LMX_MPIRUN=false lmx run central/alone --sim
}

@test "each launch has a session folder of its own, and leaves none" {
    without_shared_session "$HOSTNAME"
    lmx run central/alone
    lmx doctor -n 2
    records 0 2 "$BUILD/examples/plain/correct"
    lmx explore -n 2 --runs 1 -o explored "$BUILD/examples/plain/correct" </dev/null
    LMX_MPIRUN=no-such-mpirun run -2 lmx run central/alone
    empty "$(find tmp -mindepth 1 ! -type f)"
}

@test "lmx list names every algorithm and scenario" {
    run -0 lmx list
    for name in "${MUTEXES[@]}" $(shipped); do
        contains "$output" "$name "
    done
}

# bats test_tags=needs-no-build
@test "make says so when MPI is missing, and setup does nothing when all is there" {
    run -2 make -C "$ROOT" MPICC=no-such-mpicc BUILD="$PWD/build"
    contains "$output" "MPI is missing"
    run -0 make -s -C "$ROOT" MPICC="$MPICC" setup
    empty "$output"
}
