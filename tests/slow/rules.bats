#!/usr/bin/env bats
# Rules in a file, and the line at fault. CI runs these.
load ../helpers

PLAIN=$BUILD/examples/plain
SOURCES=$ROOT/demos/examples/plain
DOCKS=$ROOT/demos/assignments/plain-docks.txt

# judges STATUS RANKS PROGRAM RULE...
judges() {
    printf '%s\n' "${@:4}" >rules.txt
    rm -rf trace
    # shellcheck disable=SC2086 # a program and its arguments
    run "-$1" lmx explore -n "$2" --runs 20 --width 1000 --rules rules.txt -- $3 </dev/null
}

# line_of TEXT FILE
line_of() {
    grep -nF "$1" "$2" | first_line | cut -d: -f1
}

# Each rank prints its own argument, where ";" ends a line and "+" is a barrier. "?" receives from any
# rank, "<" from rank 0, and ">" sends to rank 0.
build_talker() {
    cat >talker.c <<'END'
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (char *c = argv[rank + 1]; *c; c++)
        *c == '?' || *c == '<' ? MPI_Recv(0, 0, MPI_INT, *c == '<' ? 0 : MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) :
        *c == '>' ? MPI_Send(0, 0, MPI_INT, 0, 0, MPI_COMM_WORLD) :
        *c == '+' ? MPI_Barrier(MPI_COMM_WORLD) : putchar(*c == ';' ? '\n' : *c);
    return MPI_Finalize();
}
END
    "$MPICC" talker.c -o talker
}

@test "several locks get a verdict each, from explore, record and show" {
    run -0 lmx explore -n 3 --runs 20 --rules "$DOCKS" "$PLAIN/docks_and_workers"
    contains "$output" "[docks 1]"
    contains "$output" "[workers]"
    run -0 lmx record -n 3 -o real --rules "$DOCKS" "$PLAIN/docks_and_workers"
    run -0 lmx show real
    contains "$output" "entries at least 2"
    sed 's/capacity 10/capacity N+3/' "$DOCKS" >fewer.txt
    run -1 lmx show real --rules fewer.txt
    contains "$output" "of 6 units"
    run -1 lmx explore -n 3 --runs 20 --width 1000 --rules "$DOCKS" "$PLAIN/crossed"
    contains "$output" "the cycle: P0 waits for docks 1, which P2 holds; P2 waits for workers, which P0 holds"
}

@test "elections, with the highest rank and with the dead" {
    build_talker
    judges 0 3 "./talker leader1; leader0;leader1; leader1;" 'election "leader(\d)"'
    judges 1 3 "./talker leader1; leader0; leader1;" 'election "leader(\d)"'
    judges 1 3 "./talker leader1; leader1; leader1;" 'election "leader(\d)" highest wins'
    judges 0 3 "./talker leader1; leader1; leader2;gone;" 'election "leader(\d)" highest wins dead "gone"'
    judges 0 3 "./talker leader1; leader1; hello;" 'election "leader(\d)" highest wins dead rank N-1'
    judges 1 3 "./talker leader2; leader2; hello;" 'election "leader(\d)" dead rank N-1'
    judges 1 3 "./talker leader2; hello; hello;" 'election "leader(\d)"' "entries at least 1"
}

@test "a leader that is no rank is neither the highest nor dead" {
    build_talker
    for name in 3 63 2000000000 -1 -2000000000 99999999999999999999 x; do
        judges 1 3 "./talker leader$name; leader$name; leader$name;" 'election "leader(.+)" highest wins'
        contains "$output" "but the highest live rank is P2"
        judges 0 3 "./talker gone; leader$name; leader$name;" 'election "leader(.+)" dead "gone"'
    done
}

@test "ranks that keep listening after an election do not hang" {
    build_talker
    set -f
    local election='election "leader(\d)" dead "gone"'
    judges 0 3 "./talker ?leader1;? >leader1;? gone;" "$election" "entries at least 1"
    contains "$output" "the election is over"
    judges 1 3 "./talker ?leader1;? >leader1;? gone;" "$election" "messages at most 0"
    for others in "leader0;? gone;" "? gone;" "leader1;< gone;" "leader1;? leader1;"; do
        judges 1 3 "./talker leader1;? $others" "$election"
        contains "$output" "the program hangs"
    done
}

@test "groups by rank, readers, and the bounds on entries and messages" {
    build_talker
    local lock='lock room enter "in" leave "out"'
    judges 0 3 "./talker in;out;+ +in;out; in;out;+" "$lock group by rank % 2"
    judges 1 3 "./talker in;out;+ in;out;+ +in;out;" "$lock group by rank % 2"
    judges 0 3 "./talker in-r;out;+ +in-w;out; in-r;out;+" "$lock readers \"in-r\""
    judges 1 3 "./talker in-r;out;+ in-w;out;+ +in-r;out;" "$lock readers \"in-r\""
    judges 0 3 "./talker + in;out;+ +in;out;" "$lock" "entries at least 1"
    judges 1 3 "./talker + in;out;+ +in;out;" "$lock" "entries at least 2"
    judges 1 3 "./talker + in;out;+ +" "$lock" "entries at least 1"
    judges 1 3 "./talker + in;out;+ +in;out;" "$lock" "entries at least 1 ranks 0 to N-1"
    judges 1 3 "$PLAIN/lamport" 'lock room enter "entering" leave "leaving"' "messages at most 2(N-1)"
    judges 0 3 "$PLAIN/lamport" 'lock room enter "entering" leave "leaving"' "messages at most 3(N-1)"
}

@test "long delays do not count against the entries of a program that runs for a fixed time" {
    local lock='lock room enter "entering" leave "leaving"' timed="$BUILD/tests/plain/scheduled timed"
    printf '%s\n' "$lock" "entries at least 50" >rules.txt
    run -0 lmx explore -n 2 --runs 60 --rules rules.txt "$BUILD/tests/plain/scheduled" timed
    judges 1 2 "$timed" "$lock" "entries at least 1000"
    contains "$output" "This needs no unusual delay."
    judges 1 2 "$timed hasty" "$lock" "entries at least 3"
    lacks "$output" "no unusual delay"
}

@test "a request pattern is suggested only if there is none" {
    build_talker
    judges 0 2 "./talker in;out; hello;" 'lock room enter "in" leave "out"'
    contains "$output" "never entered: P1. A request pattern would show whether it asked"
    judges 1 2 "./talker hello; hello;" 'lock room request "ask" enter "in" leave "out"' "entries at least 1"
    contains "$output" "never entered: P0, P1"
    lacks "$output" "whether they asked"
}

@test "a wrong rule is refused with its place, and a pattern that matches nothing gets an offer" {
    for case in 'lock enter "a"=needs a name' 'lock a enter "("=no extended regular' 'lock a enter "a" resource 1=only 0 captures' \
        'election "a"=needs a capture' 'lock a entr "a"=enter'; do
        printf '# mine\r\n%s\r\n' "${case%=*}" >rules.txt
        refused "${case#*=}" lmx explore -n 2 --rules rules.txt "$PLAIN/correct"
        # shellcheck disable=SC2154 # bats sets it
        contains "$stderr" "rules.txt:2: "
    done
    run -2 lmx explore -n 2 --runs 1 --enter wchodze --leave wychodze "$PLAIN/correct"
    contains "$output" "asking, with clock"
    grep -Eq -- "--enter '[^']*entering[^']*' --leave '[^']*leaving" <<<"$output"
}

@test "a verdict names the line, or else the function" {
    local source=$SOURCES/ricart_agrawala.c
    "$MPICC" -g -pthread -DBUG=LOST_ACK "$source" -o lines
    run -1 lmx explore -n 3 --runs 1 --width 1000 ./lines
    contains "$output" "waits in pthread_cond_wait at ricart_agrawala.c:$(line_of pthread_cond_wait "$source")"
    "$MPICC" -pthread -DBUG=LOST_ACK "$source" -o functions
    run -1 lmx explore -n 3 --runs 1 --width 1000 ./functions
    contains "$output" "receive()"
    "$MPICC" -g -pthread -DBUG=TIE "$source" -o tie
    run -1 lmx explore -n 3 --runs 300 --width 1000 --enter entering --leave leaving ./tie
    contains "$output" "sent at ricart_agrawala.c:$(line_of MPI_Send "$source") (called from"
    printf '%s\n' 'from mpi4py import MPI' '' 'MPI.COMM_WORLD.recv(source=0)' >stuck.py
    run -1 lmx explore -n 2 --runs 1 --width 1000 /usr/bin/python3 stuck.py
    contains "$output" "at stuck.py:3"
}

@test "a delay is told as long as it really was" {
    run -1 lmx explore -n 3 --runs 3000 --time 4 --width 1000 --enter entering --leave leaving "$PLAIN/tie" 0
    contains "$output" "This needs"
    empty "$(grep -A3 'This needs' <<<"$output" | grep -oE '[0-9.]+ s\b' | awk '$1 > 2')"
}

@test "a time-out that two delays within the bound outlast is found soon" {
    cat >ping.c <<'END'
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) {
    int rank, came = 0;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 50; i++) MPI_Sendrecv(0, 0, MPI_INT, rank, 1, 0, 0, MPI_INT, rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank) MPI_Recv(0, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(0, 0, MPI_INT, !rank, 0, MPI_COMM_WORLD);
    if (!rank && (sleep(2), MPI_Iprobe(1, 0, MPI_COMM_WORLD, &came, MPI_STATUS_IGNORE), !came)) abort();
    return MPI_Finalize();
}
END
    "$MPICC" ping.c -o ping
    run -1 lmx explore -n 2 --runs 100 --max-delay 1.05 --enter entering ./ping
    lacks "$output" "INCOMPLETE"
}
