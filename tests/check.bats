#!/usr/bin/env bats
# lmx check, and algorithms loaded with --load.
# shellcheck disable=SC2030,SC2031,SC2154 # bats sets $output and $stderr
load helpers

MUTEX=libmutex/algorithms/mutex
EXAMPLE=demos/examples/my_algorithm.c

@test "every correct algorithm passes at N = 3" {
    for spec in "${MUTEXES[@]}" weighted-lamport raymond-k; do
        passes -a "$spec" -n 3
    done
}

@test "token algorithms pass with two entries, unordered too, and Maekawa in its three cases" {
    for spec in central suzuki-kasami raymond token-ring naimi-trehel; do
        passes -a "$spec" -n 3 --entries 2
        passes -a "$spec" -n 3 --entries 2 --unordered
    done
    passes -a "maekawa quorums=billiard" -n 4 --entries 1,1,1,0
    passes -a maekawa -n 7 --entries 1,1,1,0,0,0,0
    passes -a maekawa -n 3 --entries 2
}

@test "it finds Maekawa's three deadlocks" {
    finds service -a "maekawa variant=basic" -n 3
    finds service maekawa/deadlock --entries 1,1,1,0,0,0
    finds service -a "maekawa variant=textbook quorums=billiard" -n 4 --entries 1,1,1,0
    jq -e '.failure.steps <= 13 and .verdicts.exclusion == "ok" and .verdicts.deadlock == "violated"' found.json
    finds service -a "maekawa quorums=billiard" -n 4 --entries 1,1,1,0 --unordered
}

@test "it finds Lamport's overlap in 6 steps, which replays on MPI" {
    finds exclusion -a lamport -n 2 --unordered
    jq -e '.failure.steps == 6' found.json
    contains "$(lmx run found.scn)" "as expected  overlap"
    run -1 lmx check -a lamport -n 2 --unordered
    contains "$output" "after 6 steps: P0 entered while P1 was inside"
}

@test "it finds the stall after a lost token or a crash" {
    finds service -a token-ring -n 3 --drops 1
    grep '^drop .* TOKEN' found.scn
    finds service -a naimi-trehel -n 3 --crashes 1
    passes -a raymond-k -n 3 --crashes 1
}

@test "out of budget it says incomplete, never ok" {
    for budget in "--max-memory 5M" "--max-time 0.2"; do
        # shellcheck disable=SC2086 # an option and its value
        run -3 lmx check -a lamport -n 5 --entries 3 $budget
        contains "$output" "incomplete: raise ${budget% *}"
        lacks "$output" "ok"
    done
    refused "give one, or one for each of the 3" lmx check -a lamport -n 3 --entries 1,1
    refused "--max-memory takes a size" lmx check -a lamport -n 3 --max-memory lots
}

@test "every mutex finishes at N = 4, and reduced searches count overtaking as the full one does" {
    for spec in "${MUTEXES[@]}"; do
        [ "$spec" = lamport ] || passes -a "$spec" -n 4
        for way in auto exact full; do
            lmx check -a "$spec" -n 3 --entries 2,1,0 --search $way --format jsonl
        done | jq -se 'map(.overtaking) | .[0] >= .[1] and .[1] == .[2] and .[2] >= 1'
    done
    lmx check -a lamport -n 2 --entries 5 --search exact --format jsonl | jq -e '.reduced and .overtaking < 5'
    lmx check -a central -n 2 --entries 5 --format jsonl | jq -e '.reduced and .overtaking == 5'
}

@test "a failure that the reduced search finds can be replayed" {
    finds exclusion -a lamport -n 3 --unordered --search reduced
    jq -e .reduced found.json
    finds service -a "maekawa variant=basic" -n 4 --search reduced
    jq -e .reduced found.json
}

@test "with unlimited entries it finds a coordinator that starves the highest rank" {
    for spec in central token-ring raymond naimi-trehel; do
        lmx check -a $spec -n 3 --entries unlimited --format jsonl | jq -e '.verdicts.starvation == "ok"'
    done
    plant $MUTEX/central.c 's/lmx_enqueue\(s->queue, &s->length, from\);/& if (s->length == 2 \&\& from < s->queue[0]) s->queue[1] = s->queue[0], s->queue[0] = from;/'
    passes --load planted.so -n 3 --entries 2
    run -1 lmx check --load planted.so -n 3 --entries unlimited -o loop.scn
    contains "$output" "P2 waits for ever in a loop"
    contains "$(lmx run --sim --load planted.so loop.scn)" "as expected  waiting P2"
    sed -i 's/expect waiting P2/expect waiting P0/' loop.scn
    run -1 lmx run --sim --load planted.so loop.scn
    run -3 lmx check -a lamport -n 2 --entries unlimited
    contains "$output" "starvation   incomplete"
    refused "is for a lock" lmx check -a bully -n 3 --entries unlimited
}

@test "random runs cover large sizes, repeatably" {
    lmx check -a maekawa -n 20 --entries 2 --random 50 --format jsonl | jq -e '.result == "not found" and .runs == 50'
    lmx check -a token-ring -n 9 --random 20 --format jsonl | jq -e '.result == "not found"'
    finds service -a "maekawa variant=basic" -n 13 --random 50 --seed 4
    mv found.scn first.scn
    finds service -a "maekawa variant=basic" -n 13 --random 50 --seed 4
    cmp first.scn found.scn
}

@test "planted traps are caught: Lamport, Ricart-Agrawala and the coordinator" {
    plant $MUTEX/lamport.c 's/if \(missing > 0\)/if (0)/'
    finds exclusion --load planted.so -n 2
    plant $MUTEX/ricart_agrawala.c 's/ && lmx_precedes\(s->mine, theirs\)//'
    finds service --load planted.so -n 2
    # Timestamps that take no account of the clocks that messages carry.
    plant $MUTEX/ricart_agrawala.c 's/lmx_stamp_now\(self\)/(lmx_stamp){1, self->rank}/; s/lmx_stamp_of\(message\)/(lmx_stamp){1, message->from}/'
    finds exclusion --load planted.so -n 3
    plant $MUTEX/ricart_agrawala.c 's/lmx_precedes\(s->mine, theirs\)/lmx_precedes(theirs, s->mine)/'
    finds fairness --load planted.so -n 2
    plant $MUTEX/central.c 's/^    lmx_enqueue/    if (from != s->holder) lmx_enqueue/'
    passes --load planted.so -n 2 --entries 2
    finds service --load planted.so -n 2 --entries 2 --unordered
}

@test "planted traps are caught: Suzuki-Kasami and Raymond" {
    plant $MUTEX/suzuki_kasami.c 's/if \(self->phase == LMX_INSIDE\)/if (0)/'
    finds exclusion --load planted.so -n 2
    plant $MUTEX/suzuki_kasami.c 's/if \(is_waiting\(self, s, from\)\)/if (1)/'
    finds service --load planted.so -n 3 --entries 2
    plant $MUTEX/suzuki_kasami.c 's/LN\(self, s\)\[self->rank\] = .*/memcpy(LN(self, s), s->RN, 8 * self->size);/'
    finds service --load planted.so -n 2
    plant $MUTEX/raymond.c '/lmx_enqueue\(s->queue, &s->length, self->rank\)/d'
    finds service --load planted.so -n 2
    plant $MUTEX/raymond.c 's/lmx_send\(self, s->holder, PRIVILEGE\);/& s->asked = s->length > 0;/'
    finds service --load planted.so -n 3
    plant $MUTEX/raymond.c 's/lmx_explain\(self, "it has no HOLDER yet.*/s->asked = true;/'
    finds service --load planted.so -n 2
}

@test "planted traps are caught: a ring that admits nobody, and the semaphores" {
    plant $MUTEX/token_ring.c 's/if \(self->phase == LMX_WAITING\)/if (0)/; s/if \(self->phase == LMX_IDLE\)/if (1)/; s/if \(!s->has_token\)/if (1)/'
    finds service --load planted.so -n 3
    jq -e '.verdicts.deadlock == "ok"' found.json
    finds service --load planted.so -n 3 --random 3
    plant libmutex/algorithms/semaphore/raymond_k.c 's/\.owes \+= other/.owes = other/; s/\.owes -= count/.owes = 0/'
    finds capacity --load planted.so -n 3 --entries 2,1,1
    plant libmutex/algorithms/semaphore/weighted_lamport.c 's/ahead \+= s->queue\[i\].extra/ahead++/'
    finds capacity --load planted.so -n 2
}

# bats test_tags=long
@test "planted traps are caught: Maekawa's stale INQUIRE, and a bug that needs a clock to jump" {
    plant $MUTEX/maekawa.c 's/if \(!theirs->granted\)/if (0)/'
    finds exclusion --load planted.so -a quorums=grid -n 3 --entries 1,2,2 --skew 10
    jq -e '.failure.steps == 18' found.json
    plant $MUTEX/ricart_agrawala.c 's/s->mine = lmx_stamp_now\(self\);/& s->mine.time %= 8;/'
    passes --load planted.so -n 2
    finds service --load planted.so -n 2 --skew 10
    grep ^clock found.scn
}

@test "the example algorithm runs, checks and steps, under its file's name" {
    cp "$BUILD/examples/my_algorithm.so" mine.so
    passes --load mine.so -n 3 --entries 2 --unordered
    contains "$(lmx run --load mine.so -n 3)" "my-algorithm from mine.so, 3 MPI ranks"
    contains "$(lmx run --load mine.so central/alone --sim || true)" "my-algorithm from mine.so"
    contains "$(echo "request P1" | lmx step --load mine.so -n 2)" "it asks the clerk"
    refused "--algorithm names lamport" lmx check --load mine.so -a lamport -n 2
    refused "cannot load" lmx run --load missing.so -n 2
    plant $EXAMPLE 's/\.version = LMX_ALGORITHM_VERSION/.version = 99/'
    refused "version is 99" lmx run --load planted.so -n 2
}

# misbehaves WORDS CODE: the code runs when a TOKEN arrives.
misbehaves() {
    plant $EXAMPLE "s/case TOKEN:/case TOKEN:; $2/"
    for command in check "run --sim"; do
        # shellcheck disable=SC2086 # a command and its option
        run -1 --separate-stderr lmx $command --load planted.so -n 3 --entries 2
        contains "$stderr" "$1"
        contains "$stderr" "gets TOKEN from"
    done
    rm -f broken.scn
    run -1 --separate-stderr lmx check --load planted.so -n 3 --entries 2 --format jsonl -o broken.scn
    jq -e '.result == "violated" and .failure.property == "rules"' <<<"$output"
    [ "$1" = "two results" ] || run -1 --separate-stderr lmx run --sim --load planted.so broken.scn
    contains "$stderr" "$1"
}

# bats test_tags=long
@test "a handler that breaks the rules ends the run, and the step is named" {
    misbehaves "to rank 7" "lmx_send(self, 7, TOKEN);"
    misbehaves "it enters" "lmx_enter(self);"
    misbehaves "without end" "for (;;) lmx_send(self, self->rank, TOKEN);"
    misbehaves "without end" "lmx_send(self, message->from, TOKEN); return;"
    misbehaves "it crashed" "*(volatile int *)0 = 1;"
    misbehaves "it ends the program" "exit(0);"
    misbehaves "Aborted" "abort();"
    misbehaves "past the end of its state" "s[1].next = 1;"
    misbehaves "two results" "static int calls; s->last = ++calls;"
    misbehaves "never returns" "for (;;);"
}

@test "a stray printf does not spoil the output" {
    plant $EXAMPLE 's/case TOKEN:/& printf("{oops");/'
    passes --load planted.so -n 2
    lmx run --load planted.so -n 2 --format jsonl >run.jsonl
    jq -e -s '.[-1].ok' run.jsonl
}

@test "an algorithm that uses clocks without saying so is told what to declare" {
    plant $MUTEX/ricart_agrawala.c 's/LMX_STAMPS_REQUESTS/0/; s/, \.stamped = true|, true\}/}/; s/\}\},$/},/'
    run ! lmx check --load planted.so -n 2
    contains "$output" "LMX_READS_CLOCK"
    plant $MUTEX/ricart_agrawala.c 's/lmx_send\(self, ([a-z>-]*), REPLY\)/lmx_send(self, \1, REQUEST)/'
    run -1 lmx check --load planted.so -n 2
    contains "$output" "from another handler than \`request\`"
}

@test "a request may be cancelled at any moment" {
        passes -a "weighted-lamport units=1" -n 3 --cancels
    passes -a "weighted-lamport units=2" -n 2 --entries 2 --cancels
    plant libmutex/algorithms/semaphore/weighted_lamport.c '/^static void cancel/{n;s/\{/{ return;/}'
    passes --load planted.so -n 2
    finds service --load planted.so -n 2 --cancels
}

# bats test_tags=limits-memory
@test "when memory runs out, a check or a run is incomplete" {
    run -3 with_memory 100 lmx check -a lamport -n 5 --entries 3
    contains "$output" "incomplete"
    run -3 with_memory 60 lmx run --sim -a lamport -n 100 --entries 20
    contains "$output" "memory"
}

@test "a plug-in's word is not taken for it" {
    for order in 's->mine.time < theirs.time' 's->mine.time <= theirs.time' 'lmx_precedes(s->mine, theirs) \&\& theirs.time < 6'; do
        plant $MUTEX/ricart_agrawala.c "s/lmx_precedes\(s->mine, theirs\)/$order/"
        run -1 lmx check --load planted.so -n 3
    done
    plant libmutex/algorithms/agreement/flooding.c '/^static void receive/,/^}/s/^}/lmx_send(self, message->from, 0); }/'
    run -1 lmx check --load planted.so -n 3
    contains "$output" "which LMX_LOCK_STEP rules out"
}

# bats test_tags=needs-no-build
@test "the built-in algorithms that say that they only compare timestamps do no more with them" {
    files=$(grep -rl LMX_COMPARES_STAMPS "$ROOT/libmutex/algorithms")
    # shellcheck disable=SC2086 # a list of files
    uses=$(cat $files "$ROOT"/libmutex/algorithms/*/*.h | cc -fpreprocessed -w -E -P -x c - | sed 's/"[^"]*"//g; s/->/./g' |
        grep -E '\b(time|clock|asked_at)\b' | grep -v lmx_show_number)
    # One may be copied, or be told from 0, which is no timestamp. No other operator may touch it.
    stamp='[]a-z_.[]*\b(time|clock|asked_at)\b' operator='([-+*/%<>^]|[=!<>]=|\b[&|]\b| [&|] )'
    empty "$(grep -E "$stamp *$operator|$operator *$stamp|int[0-9_t]*\)$stamp" <<<"${uses// != 0/}")"
    [ "$(wc -l <<<"$uses")" -ge 5 ]
}
