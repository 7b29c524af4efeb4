#!/usr/bin/env bats
# lmx grade, compare and exercise, and the two ways to tick.
# shellcheck disable=SC2154 # bats sets $stderr
load helpers

RA=libmutex/algorithms/mutex/ricart_agrawala.c

hand_in() {
    plant "$2" "$3"
    mkdir -p class
    mv planted.c "class/$1.c"
}

@test "a class is graded, whatever its submissions do" {
    hand_in good $RA 's/it asks everyone/it asks all/'
    hand_in "=1+1, jr" $RA 's/s->missing = self->size - 1/s->missing = 2/'
    hand_in bytes $RA 's/s->mine = lmx_stamp_now\(self\);/& s->mine.time %= 256;/'
    hand_in unfair $RA 's/lmx_precedes\(s->mine, theirs\)/lmx_precedes(theirs, s->mine)/; s/ \| LMX_PROMISES_ORDER//'
    hand_in 007 $RA 's/case REPLY:/& *(volatile int *)0 = 1;/'
    hand_in asleep $RA 's/^enum \{ REQUEST.*/& __attribute__((constructor)) static void nap(void) { for (;;); }/'
    mkdir class/Zoë && cp "$ROOT/demos/examples/my_algorithm.c" class/Zoë
    echo "int main(" >class/broken.c
    touch class/essay.pdf
    printf '\xef\xbb\xbfTitle Week 3\r\nproperties fairness\r\nseconds 2\r\n\r\ncheck processes 2, entries 2 skew 300 points 5 # all\r\n' >week3.txt
    run -1 --separate-stderr lmx grade class --assignment week3.txt
    contains "$stderr" "[9/9]"
    same "$(tail -n +2 grades/grades.csv | cut -d, -f1-4 | LC_ALL=C sort | paste -sd '|')" \
        "\"'=1+1, jr\",fail,0|'007,fail,0,5|Zoë,fail,0,5|asleep,incomplete,0,5|broken,does not compile,0,5|bytes,fail,0,5|essay.pdf,not graded,0,5|good,pass,5,5|unfair,fail,0,5"
    contains "$(cat grades/feedback/unfair/feedback.txt)" "fairness is violated"
    contains "$(cat grades/feedback/broken/feedback.txt)" "error"
    cc -shared -fPIC -I"$ROOT/include" class/bytes.c -o mine.so
    contains "$(lmx run --sim --load mine.so grades/feedback/bytes/failure-1.scn)" "as expected"
    same "$(find grades -mindepth 1 -maxdepth 1 -printf "%f\n" | sort | xargs)" "feedback grades.csv"
}

@test "a wrong assignment is refused with its line, before anything is written" {
    mkdir class && touch class/a.c
    while IFS='|' read -r line message; do
        printf 'title t\n%s\n' "$line" >a.txt
        refused "$message" lmx grade class --assignment a.txt
    done <<'END'
chek processes 2|a.txt:2: 
check entries 2|a.txt:2: give the sizes
check processes 3 entries 1 1|one for each of the 3
messages 2(N-1 processes 3|is no formula
messages at most 1/(N-3) processes 3|is no formula
scenario lamport/tei|did you mean "lamport/tie"
properties starvation|go together
# nothing|there is no test
END
    refused "ricart-agrawala" lmx grade class --assignment ricard-agrawala
    CC=no-such-cc refused "the C compiler does not work" lmx grade class --assignment lamport -o other
    [ ! -e grades ]
}

@test "compare measures what the theory says" {
    cp "$BUILD/examples/my_algorithm.so" mine.so
    lmx compare ricart-agrawala "maekawa quorums=grid" mine.so --processes 9,4 -o low.csv
    same "$(grep ^ricart low.csv | paste -sd ' ')" "ricart-agrawala,4,6.00,2(N-1),1.00,T,2.00,0 ricart-agrawala,9,16.00,2(N-1),1.00,T,2.00,0"
    same "$(awk -F, '/^maekawa/ { print $3 } /^mine.so,9/ { print $3 < 3, $5 }' low.csv | xargs)" "6.00 12.00 1 1.00"
    same "$(lmx compare token-ring -n 5 --load high --format csv | tail -n 1 | cut -d, -f3,5)" "1.02,1.00" # one hop before the first entry
    plant libmutex/algorithms/mutex/central.c 's/lmx_dequeue\(s->queue, &s->length\)/s->queue[--s->length]/'
    lmx compare central ./planted.so -n 4 --load high --format csv >high.csv
    same "$(awk -F, 'NR > 1 { print ($NF > 3) }' high.csv | xargs)" "0 1"
    refused "bully is no mutex" lmx compare bully
    refused "from 2 to 512" lmx compare -n 4,x
}

@test "a sheet has the givens and blanks, and gives nothing away" {
    sheet=$(lmx exercise ricart-agrawala/crossing --ask clocks,messages,queues)
    key=$(lmx exercise ricart-agrawala/crossing --ask clocks,messages,queues --key)
    for answer in "REQUEST" "REPLY" "deferred: P2" " 13 "; do
        lacks "$sheet" "$answer"
        contains "$key" "$answer"
    done
    for hint in cross older ENTERS; do lacks "$sheet" $hint; done
    contains "$(tr -s ' ' <<<"$sheet")" "P2 11 awaiting: none"
    lacks "$(lmx exercise lamport/tie --ask order)" LEAVES
    contains "$(lmx exercise lamport/tie --ask order --key)" "Order of entry: P0 P1"
    contains "$(lmx exercise 2pc/commit --key)" COMMIT
    refused "is no lock" lmx exercise bully/eight --ask order
}

@test "variants differ, are equally hard, repeat with their seed, and replay to their keys" {
    lmx exercise -a maekawa -n 4 --ask order,queues --variants 30 --seed 7
    lmx exercise -a maekawa -n 4 --ask order,queues --variants 30 --seed 7 -o again
    diff -r sheets again
    for file in sheets/*.scn; do
        tail -n +2 "$file" | cksum >>sums
        lmx run --sim "$file" --format jsonl | tail -n 1 >summary.json
        jq -c '[.entries, .messages]' summary.json >>sizes
        key=${file/sheet-/key-}
        contains "$(cat "${key%.scn}.txt")" "Order of entry: $(jq -r '.locks[0].order | map("P\(.)") | join(" ")' summary.json)"
    done
    same "$(sort -u sums | wc -l | xargs) $(sort -u sizes | wc -l | xargs)" "30 1"
    same "$(grep -c ___ sheets/sheet-*.txt | cut -d: -f2 | sort -u | wc -l | xargs)" 1
    refused "different sheets" lmx exercise -a central -n 2 --variants 30 -o few
    [ ! -e few ]
}

@test "a clock can tick at a receive and again at its answer" {
    contains "$(lmx run --sim lamport/tie)" "REPLY(2)"
    contains "$(lmx run lamport/tie --ticks each-event)" "REPLY(3)"
    scenario "algorithm lamport" "processes 2" "ticks each-event" "request P0"
    same "$(events --sim test.scn | jq -c 'select(.rank == 1 and .clock > 0) | [.event, .clock]' | xargs)" "[receive,2] [send,3] [receive,6]"
    contains "$(lmx run --sim test.scn --ticks each-step)" "REPLY(2)"
    passes -a lamport -n 3 --ticks each-event --search full
}

@test "sources are found in src, and a second grading in one folder waits for the first" {
    mkdir -p class/ann/src other && cp "$ROOT/demos/examples/my_algorithm.c" class/ann/src
    echo "int main(" >other/ann.c
    echo "check processes 2" >a.txt
    printf '%s\n' '#!/bin/sh' "touch '$PWD/compiling'; until grep -qs waiting '$PWD/second.txt'; do sleep 0.05; done" 'exec cc "$@"' >slow-cc
    chmod +x slow-cc
    CC=./slow-cc lmx grade class --assignment a.txt --unconfined >first.txt 3>&- &
    until [ -e compiling ]; do kill -0 $!; sleep 0.05; done
    lmx grade other --assignment a.txt 2>second.txt || true
    wait $!
    contains "$(cat first.txt)" "1 of 1 passed"
    contains "$(cat grades/grades.csv)" "ann,does not compile"
}

@test "a fault of the machine stops the grading, and costs nobody points" {
    mkdir class && cp "$ROOT/demos/examples/my_algorithm.c" class/ann.c
    echo '#error No space left on device' >class/bob.c
    echo "check processes 2" >a.txt
    TMPDIR=/dev/full run -1 lmx grade class --assignment a.txt
    same "$(cut -d, -f2 grades/grades.csv | paste -sd,)" "result,pass,does not compile"
    printf '%s\n' '#!/bin/sh' 'case "$*" in *ann.c*) echo "as: No space left on device" >&2; exit 1;; esac; exec cc "$@"' >full-cc
    printf '%s\n' '#!/bin/sh' "mkdir '$PWD/used' || exit" 'exec cc "$@"' >dying-cc
    chmod +x ./*-cc
    for compiler in full dying; do
        CC=./$compiler-cc run -3 lmx grade class --assignment a.txt -o stopped --unconfined
        contains "$output" "a fault of this machine"
        empty "$(find stopped -type f ! -path '*/bob/*')" # whom another core may have graded
    done
}

@test "a plug-in's messages are counted, however many they are" {
    hand_in good $RA 's/it asks everyone/it asks all/'
    echo "messages 2(N-1) processes 48 load high" >a.txt
    ulimit -f 5000
    run -0 lmx grade class --assignment a.txt
}

# bats test_tags=limits-memory
@test "a plug-in is not blamed when memory runs out in its step" {
    plant $RA 's/s->mine = lmx_stamp_now\(self\);/& while (malloc(64));/'
    ulimit -d 50000
    run -3 lmx run --sim --load planted.so -n 256
    contains "$output" "memory ran out"
    lacks "$output" "planted.so"
}

@test "no command writes over its input, or over a program" {
    lmx exercise lamport/tie -o ex
    cp -R "$ROOT/tests/stored/deadlock" tr
    cp -R "$ROOT/tests/stored/recorded" calls
    cp "$BUILD/examples/my_algorithm.so" mine
    echo "int x;" >mine.c
    cp "$BUILD/examples/plain/correct" program
    echo '#!/bin/sh' >script
    ln -s program link
    before=$(find . -type f -exec md5sum {} + | sort)
    refused "would overwrite the input" lmx exercise ex/sheet.scn -o ex
    refused "would overwrite the input" lmx show tr -o tr/rank-0.jsonl
    refused "would overwrite the input" lmx show tr -o tr/rank-7.jsonl
    refused "would overwrite the input" lmx show calls -o calls/rank-0.calls
    refused "would overwrite the input" lmx run --sim --load mine -n 2 -o mine
    refused "would overwrite the input" lmx check --load mine -n 2 -o mine
    for name in program script link; do
        refused "would overwrite a program" lmx show calls --format html -o $name
    done
    refused "would overwrite a program" lmx compare central -n 2 --format csv -o program
    refused "lmx writes no .F90 file" lmx show calls --format html -o mine.F90
    refused "lmx writes no .c file" lmx run --sim lamport/tie -o mine.c
    refused "lmx writes no .c file" lmx compare central -n 2 --format csv -o mine.c
    same "$(find . -type f -not -name 'separate-stderr*' -exec md5sum {} + | sort)" "$before"
}

@test "a new exam sets the old one aside, and another format of the same one does not" {
    lmx exercise -a lamport -n 3 --variants 5
    lmx exercise -a lamport -n 3 --variants 3 --seed 2
    lmx exercise -a lamport -n 3 --variants 3 --seed 2 --format tex
    same "$(cd sheets && echo key* earlier*)" "key-1.tex key-1.txt key-2.tex key-2.txt key-3.tex key-3.txt earlier-1"
    same "$(find sheets/earlier-1 -type f | wc -l | xargs)" 15
}

@test "an explore test gets more time for more runs, unless the teacher has set a limit" {
    same "$(timeout "$LIMIT" "$BUILD/tests/unit/time_limits")" passed
}
