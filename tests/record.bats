#!/usr/bin/env bats
# What lmx record records. These run on every MPI.
load helpers

CALLS=$BUILD/tests/plain/calls
HABITS=$BUILD/tests/plain/habits

# Each receive is matched to the send of the number that its rank then prints.
rightly_matched() {
    { lmx show trace --format jsonl || true; } | jq -se --argjson count "$1" '
        (map(select(.event == "send") | {key: "\(.id)", value: .payload.values[0]}) | from_entries) as $sent
        | [map(select(.rank != null)) | group_by(.rank)[]
            | [map(select(.event == "receive") | "got \($sent["\(.id)"])"), map(.text // "" | select(startswith("got")))]]
        | all(.[0] == .[1]) and (map(.[0] | length) | add) == $count'
}

@test "every kind of send, receive, wait, test and probe is matched" {
    records 0 2 "$CALLS" ring
    contains "$output" "exclusion    held"
    rightly_matched 68
}

@test "messages on other communicators are kept apart, and ranks are those of the world" {
    records 0 3 "$CALLS" communicators
    contains "$output" "order        P0 P2 P1 P0 P2 P1 P0 P1 P2"
    rightly_matched 18
}

@test "receives are matched in the order of posting, past a cancelled and a forgotten one" {
    records 1 2 "$CALLS" posting_order
    rightly_matched 6
}

@test "collectives, synchronous sends and probes give their order, and no more" {
    for call in barrier "bcast 0" "reduce 1" scan iallgather ssend probe; do
        # shellcheck disable=SC2086 # a call and its root
        records 0 2 "$CALLS" between $call
    done
    for call in "bcast 1" "reduce 0" send; do
        # shellcheck disable=SC2086
        records 1 2 "$CALLS" between $call
        contains "$output" "P1 entered with no chain of messages from the exit of P0"
    done
}

@test "a call that is not modelled is named, and raises no alarm" {
    records 3 2 "$CALLS" between window
    contains "$output" "the program uses MPI_Win_allocate, MPI_Win_fence"
    contains "$output" "exclusion    incomplete"
}

@test "a message shows its tag and its first values" {
    lmx record -n 1 --tags "1=MIXED, 2 = STRIDED" "$CALLS" values
    run -0 lmx show trace
    for message in "MIXED(7 0.5 -1 2)" "STRIDED(1 3 5)" "tag 3(65 -3)" 'tag 4(a "b")' "tag 5(1 2 3 4 5 6 …)" \
        "tag 6(40000 bytes)" "tag 7 from" "other tags(tag 199: 199)"; do
        contains "$output" "gets $message"
    done
}

@test "each printed line is a note in its place, and still reaches the terminal" {
    run -0 lmx record -n 1 --enter '^\[\d] wchodz\w do doku ([\d]+)$' --leave 'wychodz\w$' --resource 1 "$BUILD/tests/plain/printing"
    contains "$output" $'\e[1;31m[7]\e[0m wchodzę do doku 3'
    lmx show trace --format jsonl >run.jsonl
    same "$(jq -r 'select(.event | IN("note", "send", "enter")) | .text // .event' run.jsonl | grep -v ' of ' | paste -sd '|')" \
        "before MPI_Init|[7] wchodzę do doku 3|enter|send|wychodzę|on stderr|one|two|after MPI_Finalize"
    same "$(jq -r '.text // empty' run.jsonl | grep -cE '^(ann|bob) [0-9]+ of \1$')" 400
}

@test "two threads after a plain MPI_Init are recorded safely, with a warning" {
    NO_THREADS=1 run -0 lmx record -n 2 --width 1000 "$HABITS" careless_threads
    contains "$output" "warning      two threads of a rank call MPI"
    summary trace | jq -e '.locks[0].by_type["tag 1"] == 4000'
    run -0 lmx record -n 2 "$HABITS" careless_threads
    lacks "$output" warning
}

@test "nothing is lost in a crash, an abort or a kill" {
    for ending in "crash:P1 crashed (Segm" "abort:P1 called MPI_Abort with code 7" "kill:the program failed"; do
        run -3 lmx record -n 2 "$HABITS" dies "${ending%%:*}"
        contains "$output" "${ending#*:}"
        { lmx show trace --format jsonl || true; } | jq -se 'map(select(.event == "receive")) | length == 1000'
        contains "$(lmx show trace --all)" "P1: last words"
    done
}

@test "a hang is stopped, with who waits for what and what was never received" {
    run -1 lmx record -n 3 --tags 1=REQUEST,2=ACK --width 1000 "$HABITS" mismatch
    contains "$output" "P0 waits in MPI_Barrier, which P1, P2 have not called"
    contains "$output" "P1 waits in MPI_Recv for ACK (tag 2) from P0"
    contains "$output" "P2 waits in MPI_Ssend until P0 receives tag 3"
    contains "$output" "sent and never received: "
    contains "$output" "REQUEST from P0 to P1"
}

@test "a program that also uses libmutex gets one timeline" {
    records 0 2 "$HABITS" with_library
    summary trace | jq -e '.entries == 4 and (.locks | map(.messages)) == [4, 1] and .verdicts.exclusion'
    contains "$(lmx show trace)" "[printer] P1 gets REQUEST"
    contains "$(lmx show trace)" "P0: noted"
}

@test "under a launcher each rank records itself, and keeps the time" {
    for seconds in 0.5 4 32; do # a busy machine needs longer for its entries
        run launch 2 "$BUILD/lmx" record -o "my trace" --time $seconds --enter entering --leave leaving "$BUILD/examples/plain/correct" 0
        contains "$output" "the time is up"
        [ "$(summary "my trace" | jq .entries)" -le 2 ] || break
    done
    summary "my trace" | jq -e '.ok and .interrupted and .verdicts.exclusion and .entries > 2'
}

@test "a collective orders two ranks only where data must flow between them" {
    for call in bcast allreduce gatherv ialltoallv communicator; do
        records 0 3 "$CALLS" carried $call 3
        records 1 3 "$CALLS" carried $call 1
        contains "$output" "section 1 of P2"
    done
}

@test "a synchronous send waits for the receive, and not for a matched probe" {
    records 0 2 "$CALLS" matched_late
}

@test "a recorded program computes what it would unrecorded" {
    for run in "5 rounding" "3 corners"; do
        program=("$BUILD/tests/plain/faithful" "${run#* }")
        plain=$(NO_THREADS=1 launch "${run% *}" "${program[@]}" | grep ^result)
        same "$(NO_THREADS=1 lmx record -n "${run% *}" "${program[@]}" | grep ^result)" "$plain"
    done
}

@test "another PMPI tool is named, whichever of the two gets the calls" {
    echo '#include <mpi.h>
        int MPI_Barrier(MPI_Comm comm) { return PMPI_Barrier(comm); }' >tool.c
    echo '#include <mpi.h>
        int main(void) { MPI_Init(0, 0); MPI_Barrier(MPI_COMM_WORLD); MPI_Finalize(); }' >main.c
    "$MPICC" -shared -fPIC tool.c -o libtool.so
    "$MPICC" main.c "$PWD/libtool.so" -o beside
    "$MPICC" main.c tool.c -rdynamic -o within
    run -0 lmx record -n 1 --width 1000 ./beside
    contains "$output" "displaced another PMPI tool: $PWD/libtool.so"
    run -3 lmx record -n 1 --width 1000 ./within
    contains "$output" "has its own MPI_Barrier, so the recorder misses calls"
}
