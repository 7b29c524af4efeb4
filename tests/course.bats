#!/usr/bin/env bats
# Lost tokens, kept permissions, tree quorums, deadlocks, physical clocks and signatures.
load helpers

ALGORITHMS=libmutex/algorithms

@test "the further mutexes lock real ranks, and their traces are verified" {
    LMX_TRACE=trace on_ranks 4 locking exclusion "${MORE_MUTEXES[@]}"
    summary trace | jq -e '.ok and .verdicts.exclusion and .verdicts.service'
}

@test "Misra's ring survives any one lost token, but not two" {
    passes -a misra-ring -n 3 --drops 1 --entries 2
    passes -a misra-ring -n 3 --entries unlimited
    finds service -a misra-ring -n 2 --drops 2
    plant $ALGORITHMS/mutex/misra_ring.c 's/\} else if \(s->held\[PING\] && s->held\[PONG\]\)/} else if (0)/'
    finds exclusion --load planted.so -n 2
}

@test "Roucairol-Carvalho must ask again for a permission that it gives back" {
    passes -a roucairol-carvalho -n 3 --entries 2,1,1 --unordered
    plant $ALGORITHMS/mutex/roucairol_carvalho.c 's/bool asks_again = .*/bool asks_again = false;/'
    finds service --load planted.so -n 3 --entries 2,1,1
}

@test "wait-die and wound-wait never deadlock, and an aborted transaction keeps its timestamp" {
    for name in wait-die wound-wait; do
        passes -a $name -n 3
        finds service -a "$name prevents=no" -n 3
        events --sim $name/crossing | jq -se 'map(select(.event == "send" and .type == "LOCK" and .rank == 1) | .payload.timestamp) == [1, 1]'
        events --sim -a $name -n 7 --entries 20 >run.jsonl
        jq -se '.[-1].ok and .[-1].entries == 140 and any(.text // "" | test("it aborts"))' run.jsonl
    done
}

@test "probes find every cycle and no phantom, and a careless one finds phantoms" {
    passes -a chandy-misra-haas -n 3 --entries 2,1,1
    finds termination -a chandy-misra-haas -n 2 --drops 1
    plant $ALGORITHMS/deadlock/chandy_misra_haas.c 's/else if \(!s->peers\[from\].asking\)/else if (0)/'
    finds validity --load planted.so -n 3
    contains "$(jq -r .failure.text found.json)" phantom
    for seed in 1 2 3 4 5 6; do
        events --sim -a chandy-misra-haas -n 9 --seed $seed | tail -n 1 | jq -e '.ok and .verdicts.termination'
    done
}

@test "Berkeley's clocks end within the bound, which needs half of the round trip" {
    passes -a berkeley -n 3
    passes berkeley/uneven-delays
    plant $ALGORITHMS/clocks/berkeley.c 's|round_trip / 2|2 * round_trip|'
    finds agreement --load planted.so -n 2
    events --sim -a berkeley -n 20 | tail -n 1 | jq -e '.ok and .verdicts.agreement and .messages == 57'
    lmx run --sim berkeley/slow-link -o run.jsonl
    summary run.jsonl | jq -e '.verdicts.agreement == false'
    events --free berkeley/three-clocks | tail -n 1 | jq -e '.verdicts.termination'
}

@test "signed generals agree at N = 3, where oral ones do not" {
    passes -a signed-generals -n 3
    run -1 lmx check -a byzantine-generals -n 3
    passes -a "signed-generals f=2" -n 4 --traitors 2
    finds agreement -a "signed-generals f=1" -n 4 --traitors 2
    events --sim -a "signed-generals f=3" -n 6 | tail -n 1 | jq -e '.ok and .messages == 25'
}

@test "flooding agrees if it sends only what is new" {
    passes -a "flooding f=2 send=new" -n 4 --crashes 2
    finds agreement -a "flooding rounds=1 send=new" -n 3 --crashes 1
}

@test "lmx quorums shows a tree's substitutes, and whether a system is minimal" {
    contains "$(lmx quorums tree 15 --from 1)" "2 fails, substitutes: 4 5 8 10"
    contains "$(lmx quorums tree 7 --failed 0,1)" "without the failed: 2 3 4 5"
    contains "$(lmx quorums tree 7 --failed 0,1,3)" "No quorum is left"
    contains "$(lmx quorums grid 9)" "is minimal"
    contains "$(lmx quorums grid 3)" "the quorum of 0 contains that of 1"
}

@test "the names that people type work" {
    for pair in lelann=token-ring Le-Lann=token-ring centralized=central carvalho-roucairol=roucairol-carvalho RA=ricart-agrawala; do
        same "$(lmx run --sim -a "${pair%=*}" -n 2 --format jsonl | first_line | jq -r '.locks[0].algorithm')" "${pair#*=}"
    done
}
