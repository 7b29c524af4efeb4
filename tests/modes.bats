#!/usr/bin/env bats
# The checker and the scenarios, for locks that several may hold.
load helpers

ALGORITHMS=libmutex/algorithms

@test "the algorithms for readers, rooms and pools pass, with cancels and threads too" {
    for spec in rw-permissions group-lamport "ricart-pool items=2"; do
        passes -a "$spec" -n 3
        passes -a "$spec" -n 2 --entries 2 --cancels --threads
    done
    passes -a rw-permissions -n 3 --cancels
    passes -a rw-permissions -n 2 --entries 3 --cancels --threads
    passes -a "group-lamport seats=2" -n 3
    passes -a "group-lamport seats=2" -n 2 --entries 3,1 --cancels --threads
    passes -a "weighted-lamport units=3" -n 2 --entries 2 --cancels --threads
}

@test "the algorithm for ranges passes, with cancels and tries too" {
    passes -a range-homes -n 3
    passes -a range-homes -n 2 --entries 2,1 --cancels
    lmx check -a range-homes -n 7 --entries 4 --cancels --random 200 --format jsonl | jq -e '.result == "not found"'
    lmx run --sim -a range-homes -n 9 --entries 9 --format jsonl | tail -n 1 | jq -e '.ok and .entries == 81'
    lmx run --free -a range-homes -n 3 --entries 3 --format jsonl | tail -n 1 | jq -e '.ok and .entries == 9'
}

@test "random runs of them keep every property at larger sizes" {
    for spec in rw-permissions "group-lamport seats=3" "ricart-pool items=40" "weighted-lamport units=6"; do
        lmx check -a "$spec" -n 7 --entries 4 --cancels --threads --random 200 --format jsonl | jq -e '.result == "not found"'
        lmx run --sim -a "$spec" -n 9 --entries 9 --format jsonl | tail -n 1 | jq -e '.ok and .entries == 81 and .verdicts.concurrency'
        lmx run --free -a "$spec" -n 3 --entries 3 --format jsonl | tail -n 1 | jq -e '.ok and .entries == 9'
    done
}

@test "an algorithm that lets in only one at a time does not pass" {
    plant $ALGORITHMS/semaphore/weighted_lamport.c 's/bool fits = .*/bool fits = ahead == 0;/'
    finds concurrency --load planted.so -n 2
    finds concurrency --load planted.so -n 4 --random 20
    plant $ALGORITHMS/room/group_lamport.c 's/self->capacity && ahead >= self->capacity/ahead/'
    finds concurrency --load planted.so -n 2
    plant $ALGORITHMS/mutex/token_ring.c 's/\.shape = LMX_RING,/& .family = LMX_SEMAPHORE,/'
    run -1 lmx check --load planted.so -n 2
    contains "$output" "concurrency  VIOLATED"
}

@test "planted traps are caught: groups, readers and items" {
    plant $ALGORITHMS/room/group_lamport.c 's/else if \(rival != LMX_NOBODY\)/else if (0)/'
    finds exclusion --load planted.so -n 2
    plant $ALGORITHMS/room/group_lamport.c 's/v->seats \+= v->asked_at != 0;//'
    passes --load planted.so -n 2 --entries 2
    run -1 lmx check --load planted.so -n 2 --entries 2 --threads
    plant $ALGORITHMS/rwlock/rw_permissions.c 's/\(self->held \|\| /(/'
    finds exclusion --load planted.so -n 2
    plant $ALGORITHMS/pool/ricart_pool.c 's/if \(self->phase == LMX_WAITING && lmx_precedes.*\) \{/if (0) {/'
    finds exclusion --load planted.so -n 2
    jq -e '.failure.text | test("took item 0")' found.json
    plant $ALGORITHMS/pool/ricart_pool.c 's/= first \+ bit;/= first + bit + 1;/'
    run -1 lmx check --load planted.so -n 2
    contains "$output" "but the items are 0 to 1"
}

@test "an algorithm's own invariant is checked, and its failure replays on MPI" {
    plant demos/examples/my_algorithm.c 's/tokens > 1/tokens < 1/'
    finds invariant --load planted.so -n 2
    contains "$(lmx run found.scn --load planted.so)" "invariant    VIOLATED: two processes have the token"
    lmx check --load "$BUILD/examples/my_algorithm.so" -n 3 --format jsonl | jq -e '.verdicts.invariant == "ok"'
}

@test "a mode that the algorithm does not have is refused" {
    scenario "algorithm lamport" "processes 2" "request P0 read"
    refused "test.scn:3: lamport has no readers" lmx run --sim test.scn
    scenario "algorithm rw-permissions" "processes 2" "request P0 group 1"
    refused "has no groups" lmx run --sim test.scn
    scenario "algorithm rw-permissions" "processes 1" "request P0 write" "request P0 read more"
    refused "test.scn:4: P0 can ask for more only" lmx run --sim test.scn
    refused "leave out --threads" lmx check -a raymond-k -n 2 --threads
}
