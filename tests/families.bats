#!/usr/bin/env bats
# Elections, termination detection, agreement, commit, and plain messages.
# shellcheck disable=SC2154 # bats sets $stderr
load helpers

DECIDERS=(bully ring-election chang-roberts tree-election dijkstra-scholten shavit-francez flooding
    byzantine-generals interactive-consistency 2pc 2pc-distributed 3pc)
ALGORITHMS=libmutex/algorithms

# holds JQ-TEST RUN-ARGUMENT...: of the summary of a run in which nothing failed.
holds() {
    echo "$*"
    lmx run --format jsonl "${@:2}" | tail -n 1 | jq -e ".ok and (.locks[0] | $1)"
}

# rejects MESSAGE LINE...
rejects() {
    scenario "${@:2}"
    refused "$1" lmx run --sim test.scn
}

@test "runs with no fault send what theory says, for N = 1 to 10" {
    for n in 1 2 3 4 7 10; do
        set -- --sim -n $n --seed $n -a
        holds ".decisions == [range($n) | $n - 1]" "$@" bully
        holds "$n == 1 or .by_type == {ELECTION: $n, COORDINATOR: $n, ACK: (2 * $n)}" "$@" ring-election
        holds "$n == 1 or .by_type == {ELECTION: (2 * $n - 1), ELECTED: $n}" "$@" chang-roberts
        holds ".messages == 4 * ($n - 1)" "$@" tree-election
        holds ".by_type.WORK == .by_type.ACK and .by_type.WORK >= $n - 1" "$@" dijkstra-scholten
        holds "$n == 1 or .by_type.WORK == .by_type.ACK and .by_type.WAVE == $n" "$@" shavit-francez
        holds ".messages == 3 * $n * ($n - 1)" "$@" "flooding f=2"
        holds ".messages == 2 * $n * ($n - 1) and (.decisions[0] | length) == $n" "$@" "interactive-consistency f=1"
        holds ".messages == 3 * ($n - 1) and .decisions[0] == \"commit\"" "$@" 2pc
        holds ".messages == $n * ($n - 1)" "$@" 2pc-distributed
        holds ".messages == 6 * ($n - 1)" "$@" 3pc
    done
    holds '.messages == 9' --sim -a byzantine-generals -n 4
    holds '.messages == 156' --sim -a byzantine-generals -n 7
}

@test "Bully costs what theory says from every starter" {
    for m in 1 2 3 4 5 6; do
        scenario "algorithm bully" "processes 7" "crash P6" "start P$((6 - m))"
        holds ".by_type == {ELECTION: ($m * ($m + 1) / 2), OK: ($m * ($m - 1) / 2), COORDINATOR: 5}" --sim test.scn
    done
}

@test "time-outs allow for uneven delays, with crashes at seeded random moments" {
    RANDOM=7
    for algorithm in bully ring-election 3pc "flooding f=2"; do
        for _ in {1..40}; do
            scenario "algorithm $algorithm" "processes 4" "start all" "crash P$((RANDOM % 2)) after $((RANDOM % 10))"
            for link in "P"{0..3}" P"{0..3}; do
                echo "latency $link $((1 + RANDOM % 4))"
            done >>test.scn
            echo "crash P2 after $((RANDOM % 8))" >>test.scn
            lmx run --sim test.scn >timeline.txt || { cat test.scn timeline.txt && false; }
        done
    done
    scenario "algorithm 3pc" "processes 3" "latency 9" "timeout 1"
    holds '.decisions == ["abort", "abort", "abort"]' --sim test.scn
}

# bats test_tags=long
@test "free runs decide, with real timers and silent crashes" {
    for algorithm in "${DECIDERS[@]}" lamport-clocks; do
        holds '.messages > 0' --free -a "$algorithm" -n 4
    done
    holds '.decisions == [7, 7, 7, 7, 7, 7, 7, 7]' --free bully/return
    holds '.decisions == [null, 1, 1, 1] and .messages == 19' --free flooding/crash
    holds '.decisions == ["commit", null, null]' --free 2pc/blocked
    holds '.decisions == ["commit", "commit", "commit"]' --free 3pc/coordinator-crash
}

@test "the checker passes each within its fault model" {
    for algorithm in chang-roberts tree-election dijkstra-scholten byzantine-generals interactive-consistency; do
        passes -a $algorithm -n 4
    done
    passes -a shavit-francez -n 3 --unordered
    passes -a bully -n 3 --crashes 2 --recover
    passes -a ring-election -n 3 --crashes 1 --recover --entries 1,1,0
    passes -a "flooding f=2" -n 4 --crashes 2
    passes -a 2pc -n 4 --crashes 2 --recover --early-timeouts
    passes -a 2pc-distributed -n 3 --crashes 2 --recover
    passes -a 3pc -n 4 --crashes 3
    passes -a 3pc -n 3 --crashes 2 --recover
    lmx check -a byzantine-generals -n 7 --traitors 2 --random 50 --format jsonl | jq -e '.result == "not found"'
}

@test "it finds 2PC's blocking, the three generals, the missing round, and what early time-outs do" {
    finds termination -a 2pc -n 3 --crashes 1
    contains "$(lmx run found.scn)" "blocked, and can never decide"
    finds agreement -a byzantine-generals -n 3
    grep ^traitor found.scn
    finds agreement -a "flooding rounds=1" -n 3 --crashes 1
    grep '^crash .* after' found.scn
    finds agreement -a "flooding f=1" -n 4 --crashes 2
    finds agreement -a 3pc -n 2 --early-timeouts
    finds agreement -a byzantine-generals -n 6 --traitors 2 --random 300
}

@test "planted traps are caught, by the checker and by the verifier" {
    plant $ALGORITHMS/election/chang_roberts.c 's/name > self->rank/name < self->rank/'
    finds validity --load planted.so -n 3
    plant $ALGORITHMS/termination/dijkstra_scholten.c 's/send_work\(self, memory, to\)/lmx_send(self, to, WORK)/'
    finds validity --load planted.so -n 2
    plant $ALGORITHMS/termination/shavit_francez.c 's/if \(s->tree.parent == self->rank\)/if (0)/'
    finds validity --load planted.so -n 2
    plant $ALGORITHMS/commit/two_phase.c 's/else if \(s->log == READY\)/else if (0)/; s/else if \(s->log == EMPTY\)/else if (!is_final(s->log))/'
    finds agreement --load planted.so -n 2 --crashes 1
    plant $ALGORITHMS/commit/two_phase.c 's/yes \? COMMITTED : ABORTED/ABORTED/'
    finds validity --load planted.so -n 2
    plant $ALGORITHMS/commit/two_phase.c 's/\.log_bytes = .*//'
    finds agreement --load planted.so -n 2 --crashes 1 --recover
    plant $ALGORITHMS/agreement/flooding.c 's/lmx_decide\(self, s->known\[0\]\)/lmx_decide(self, 5)/'
    finds validity --load planted.so -n 2
}

@test "unmet expectations and unexpected blocking exit 1" {
    scenario "algorithm 2pc" "processes C A B" "crash C after 0 COMMIT" "expect decide commit" "expect blocked A"
    run -1 lmx run --sim test.scn
    contains "$output" "expects decide commit, but A decided nothing"
    contains "$output" "expects blocked A, but A, B are blocked"
}

@test "lines that do not fit the algorithm are refused" {
    rejects 'test.scn:3: bully has no "request"; its input is "start"' "algorithm bully" "processes 2" "request P0"
    rejects 'lamport has no "start"' "algorithm lamport" "processes 2" "start P0"
    rejects "in 2pc, processes do not propose" "algorithm 2pc" "processes 2" "propose P0 1"
    rejects 'no vote "maybe"' "algorithm 2pc" "processes 2" "vote P0 maybe"
    rejects "a value for each of the 3" "algorithm flooding" "processes 3" "propose 1 2"
    rejects 'unexpected "4"' "algorithm flooding" "processes 3" "propose 1 2 3 4"
    rejects "flooding has no traitors" "algorithm flooding" "processes 3" "traitor P0"
    rejects "test.scn:3: P0 has not crashed" "algorithm 3pc" "processes 3" "recover P0"
    rejects "test.scn:3: P0 is passive" "algorithm dijkstra-scholten" "processes 3" "send P0 P1"
    rejects "lower f= or N" "algorithm byzantine-generals f=5" "processes 16"
    refused "nothing to check" lmx check -a lamport-clocks -n 2
    refused "try --random" lmx check -a byzantine-generals -n 13
}

@test "lmx step offers their inputs, and saves their set-up" {
    run -0 lmx step byzantine-generals/four <<<$'1\nsave four.scn\nrun'
    contains "$output" "1  start P0"
    grep -x "traitor P3 tells P1 0, P2 0" four.scn
    contains "$(lmx step -a dijkstra-scholten -n 2 <<<1)" "send P0 P1"
    contains "$(lmx step -a bully -n 2 <<<"crash P1")" "recover P1"
}

@test "a stored run is judged again from its events alone" {
    for name in byzantine-generals/three 2pc/one-no interactive-consistency/four dijkstra-scholten/two-starters; do
        lmx run --sim "$name" -o run.jsonl
        same "$(lmx show run.jsonl --format jsonl | tail -n 1 | jq -c '.verdicts, .locks[0].decisions')" \
            "$(tail -n 1 run.jsonl | jq -c '.verdicts, .locks[0].decisions')"
    done
}

@test "clocks jump to 61 and 70, and vector clocks show what is concurrent" {
    same "$(events lamport-clocks/three-rates --sim | jq 'select(.event == "receive").clock' | xargs)" "16 40 61 70"
    same "$(events lamport-clocks/happened-before --sim --vector-clocks | jq -c '.vector // empty' | xargs)" \
        "[0,0,0] [0,0,0] [0,0,0] [1,0,0] [1,1,0] [1,2,0] [0,0,1] [1,2,2] [2,0,1]"
    contains "$(lmx run --sim central/alone --vector-clocks)" "[0,1,0]"
}

@test "the ring starts again when a crash swallows its list" {
    scenario "algorithm ring-election" "processes 4" "crash P2" "start P0" "at 3 crash P1"
    holds '.decisions == [3, null, null, 3]' --sim test.scn
}

@test "lines that had no effect, or may mislead, get a notice" {
    scenario "algorithm dijkstra-scholten" "processes 3" "start P0" "at 1 send P1 P2" "crash P0 after 5"
    run -0 --separate-stderr lmx run --sim test.scn
    contains "$stderr" "test.scn:4: P1 was never active after that"
    contains "$stderr" "P0 never sent enough"
    scenario "algorithm chang-roberts" "processes 3 7 2"
    run -3 --separate-stderr lmx run --sim test.scn
    contains "$output" "incomplete: nobody started"
    contains "$stderr" 'there is no "start" line'
    contains "$stderr" "the last process counts as the highest"
    contains "$(lmx check 2pc/blocked)" "add --crashes K"
}
