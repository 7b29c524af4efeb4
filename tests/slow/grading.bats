#!/usr/bin/env bats
# lmx grade, for plain programs. CI runs these.
# shellcheck disable=SC2154 # bats sets $stderr
load ../helpers

SOURCES=$ROOT/demos/examples/plain

results() {
    tail -n +2 "${1:-grades}/grades.csv" | cut -d, -f1,2 | LC_ALL=C sort | paste -sd '|'
}

# hand_in FILE SOURCE [BUG]
hand_in() {
    mkdir -p "class/$(dirname "$1")"
    { echo "#define BUG ${3:-NO_BUG}" && cat "$SOURCES/$2.c"; } >"class/$1"
}

# script FILE LEADER
script() {
    mkdir -p "class/$(dirname "$1")"
    printf '%s\n' 'from mpi4py import MPI' "print('the leader is $2')" >"class/$1"
}

# makefile FOLDER LINE...
makefile() {
    mkdir -p "class/$1"
    printf '%b\n' "${@:2}" >"class/$1/Makefile"
}

said_to() {
    cat "grades/feedback/$1/feedback.txt"
}

election() {
    printf '%s\n' 'election "the leader is (\d+)" highest wins' 'entries at least 1' 'explore processes 3 runs 5' "$@" >a.txt
}

@test "each shipped assignment passes a right program and fails two wrong ones" {
    for case in "ricart-agrawala ricart_agrawala TIE LOST_ACK" "docks docks_and_workers CROSSED OVERBOOKED" \
        "ring-election ring_election LOWEST_WINS OWN_NUMBER"; do
        read -r name source first second <<<"$case"
        rm -rf class
        hand_in right.c "$source" && hand_in wrong1.c "$source" "$first" && hand_in wrong2.c "$source" "$second"
        run -1 lmx grade class --assignment "plain-$name" -o "$name"
        same "$(results "$name")" "right,pass|wrong1,fail|wrong2,fail"
    done
    contains "$(cat docks/feedback/wrong1/feedback.txt)" "the cycle: P0 waits for docks"
    cd ricart-agrawala/feedback/wrong1
    contains "$(cat failure-1.html)" "static int comes_before"
    "$MPICC" -g -pthread -DBUG=TIE "$SOURCES/ricart_agrawala.c" -o main
    run -1 eval "$(sed -n 's/.*Replay it with: //p' feedback.txt | first_line)"
    contains "$(cat feedback.txt)" "$(grep -m1 VIOLATED <<<"$output")"
}

@test "the shipped assignments fail a program in which a rank shirks" {
    hand_in idle.c ricart_agrawala
    sed -i 's/!entries || entry < entries/rank \&\& entry < entries/' class/idle.c
    run -1 lmx grade class --assignment plain-ricart-agrawala
    contains "$(cat grades/feedback/idle/feedback.txt)" "P0 entered section 0 times"
    hand_in idle.c docks_and_workers
    sed -i 's/if (!hires_first)/if (rank == 1)/; s/printf("returns/if (rank == 1) &/' class/idle.c
    run -1 lmx grade class --assignment plain-docks
    contains "$(cat grades/feedback/idle/feedback.txt)" "P0 entered workers 0 times"
}

@test "submissions are taken as they arrive, and grades are the same on one core" {
    election
    hand_in "Zoë O'Neil/hw 3/final (2)/my ring.c" ring_election
    hand_in stale/src/ring.c ring_election LOWEST_WINS
    printf 'all: ring\r\n\tmpirun -n 99 ./ring\r\nring: src/ring.c\r\n\tmpicc src/ring.c -o ring\r\n' >class/stale/Makefile
    cp "$BUILD/examples/plain/ring_election" class/stale/ring
    hand_in crlf/a/ring.c ring_election
    echo 'double root(double x) { extern double sqrt(double); return sqrt(x); }' >class/crlf/a/root.c
    sed -i 's/$/\r/' class/crlf/a/ring.c
    printf 'ring:\r\n\tmpicc ring.c root.c -o ring\r\n' >class/crlf/a/makefile
    printf '%s\r\n' 'from mpi4py import MPI' 'print("the leader is", MPI.COMM_WORLD.allreduce(MPI.COMM_WORLD.rank, MPI.MAX))' >class/snake.py
    printf '%s\n' '#include <mpi.h>' '#include <iostream>' 'int main() { MPI_Init(0, 0); std::cout << "the leader is 2\n"; MPI_Finalize(); }' >class/plus.cpp
    printf '%s\n' '#include <mpi.h>' 'int main() { MPI_Init(0, 0); MPI_Finalize(); }' >class/idle.c
    echo 'int main() { return 0; }' >class/no-mpi.c
    echo 'int main(' >class/broken.c
    touch class/essay.pdf
    for name in polish lax; do
        hand_in $name/ring.c ring_election
        sed -i 's/the leader is %d/lider to %d/' class/$name/ring.c
        printf 'election "lider to (\\d+)"\r\n' >class/$name/rules.txt
    done
    echo "entries at least 0" >>class/lax/rules.txt
    before=$(find class -type f -exec cksum {} + | sort)
    run -1 lmx grade class --assignment a.txt
    same "$(results)" "Zoë O'Neil,pass|broken,does not compile|crlf,pass|essay.pdf,not graded|idle,fail|lax,not graded|no-mpi,incomplete|plus,pass|polish,pass|snake,pass|stale,fail"
    contains "$(cat grades/feedback/lax/feedback.txt)" "rules.txt:2: this file may give only the patterns"
    same "$(find class -type f -exec cksum {} + | sort)" "$before"
    run -1 taskset -c "$(taskset -cp $$ | grep -oE '[0-9]+$')" timeout 100 "$BUILD/lmx" grade class --assignment a.txt -o again
    diff -r grades again
}

@test "a student's patterns cannot make a rule read another capture" {
    printf '%s\n' 'lock docks request "wants (\d+)" enter "takes (\d+)" leave "frees (\d+)" resource 1' \
        'lock workers enter "(\d+) hires (\d+)" leave "(\d+) returns (\d+)" units 2 capacity 10' \
        'lock room enter "(\w+) checks in" leave "checks out" group 1' 'election "leader (\d+)"' 'explore processes 2 runs 1' >a.txt
    cases=('lock docks enter "(\d+) takes (\d+)"=has 2 captures, but needs 1'
        'lock docks request "asks" enter "gets (.)"=has 0 captures, but needs 1'
        'lock workers enter "(\d+) hires (\d+)" leave "returns (\d+)"=has 1 capture, but needs 2'
        'lock workers enter "(\d+) hires (\d+)" units 1 capacity 10=only the patterns'
        'lock room enter "(is) (\w+) in"=has 2 captures, but needs 1' 'election "(2)? ?leader (\d+)"=has 2 captures, but needs 1')
    for i in "${!cases[@]}"; do
        hand_in "$i/main.c" ring_election
        echo "${cases[i]%=*}" >"class/$i/rules.txt"
    done
    run -1 lmx grade class --assignment a.txt
    for i in "${!cases[@]}"; do contains "$(cat "grades/feedback/$i/feedback.txt")" "${cases[i]#*=}"; done
}

@test "a rules.txt in prose is ignored, and one with a mistake is not" {
    election
    for name in prose both typo wide; do hand_in $name/ring.c ring_election; done
    printf 'Zasady: ka\xbfdy proces wchodzi 3 razy.\nElection of the highest rank (a ring).\n' | tee class/prose/Rules.txt >class/both/Rules.txt
    sed -i 's/the leader is %d/lider to %d/' class/both/ring.c
    echo 'election "lider to (\d+)"' >class/both/my.rules
    echo 'election "lider to (\d+)" higest' >class/typo/rules.txt
    iconv -t UTF-16 class/both/my.rules >class/wide/rules.txt
    run -1 lmx grade class --assignment a.txt
    same "$(results)" "both,pass|prose,pass|typo,not graded|wide,not graded"
    contains "$(said_to wide)" "save the file as UTF-8"
}

@test "the manual's rules.txt passes the shipped assignment" {
    hand_in ann/main.c ricart_agrawala
    sed -i 's/] asking/] prosi/; s/] entering/] wchodzi/; s/] leaving/] wychodzi/' class/ann/main.c
    grep -o 'lock section [^`]*"wychodzi"' "$ROOT/docs/teaching.md" >class/ann/rules.txt
    sed 's/^explore .*/explore processes 3 runs 5/' "$ROOT/demos/assignments/plain-ricart-agrawala.txt" >a.txt
    run -0 lmx grade class --assignment a.txt
}

@test "a backup is never graded in place of the program, and the feedback says what was" {
    election
    script py/main.py 2 && script py/backup/main.py 0
    hand_in c/main.c ring_election LOWEST_WINS && hand_in c/old/main.c ring_election
    makefile c/old 'main:\n\tmpicc main.c -o main'
    hand_in beside/main.c ring_election && hand_in beside/main.old.c ring_election LOWEST_WINS
    hand_in src/src/ring.c ring_election && hand_in src/old/main.c ring_election LOWEST_WINS
    echo 'election "lider to (\d+)"' >class/src/old/rules.txt
    script mixed/ring.py 2 && hand_in mixed/old/main.c ring_election LOWEST_WINS
    hand_in folders/new/ring.c ring_election && hand_in folders/old/main.c ring_election
    makefile folders/old 'main:\n\tmpicc main.c -o main'
    script names/a.py 2 && script names/b.py 2
    run -1 lmx grade class --assignment a.txt
    same "$(results)" "beside,pass|c,fail|folders,not graded|mixed,pass|names,not graded|py,pass|src,pass"
    contains "$(said_to py)" "starts in main.py, and not in backup/main.py"
    contains "$(said_to src)" $'Built with mpicc from src/ring.c\nRun as: ./main'
    contains "$(said_to folders)" "new/ring.c, old/main.c"
    contains "$(said_to names)" "a.py, b.py"
}

@test "what is no part of the program does no harm, and its parts are found" {
    election
    for name in report cmake apart; do hand_in $name/main.c ring_election; done
    makefile report/text 'all:\n\tfalse'
    echo 'an excerpt' >class/report/text/listing.c
    makefile cmake/build 'all:\n\tmpicc ../build/CMakeFiles/id.c'
    mkdir class/cmake/build/CMakeFiles && echo 'int main() {}' >class/cmake/build/CMakeFiles/id.c
    makefile apart/build 'ring:\n\tmpicc ../main.c -o ring'
    script venv/ring.py 2 && script venv/env/lib/site-packages/mpi4py/main.py 0 && script venv/env/bin/tool.py 0
    touch class/venv/env/pyvenv.cfg class/venv/env/lib/site-packages/x.c class/venv/colors.py
    script named/ring.py 2 && script named/main.py 0
    makefile named 'run:\n\tmpiexec -n 4 python3 ring.py'
    script package/ring/lock.py 2 && echo 'from ring import lock' >class/package/start.py
    hand_in included/impl.c ring_election && echo 'int part;' >class/included/part.c
    printf '#include "%s"\n' impl.c part.c >class/included/main.c
    hand_in parts/src/ring.c ring_election && mkdir class/parts/lib
    echo 'int part(void); int whole(void) { return part(); }' >class/parts/src/whole.c
    printf '%s\n' 'int part(void) { return 0; }' '#ifdef TEST' 'int main() {}' '#endif' >class/parts/lib/part.c
    run -0 lmx grade class --assignment a.txt
    contains "$(said_to apart)" $'Built with build/Makefile\nRun in build as: ./ring'
    contains "$(said_to parts)" "from src/ring.c, src/whole.c, lib/part.c"
}

@test "a program is never built without the student's macros" {
    election
    for name in after before removed elsewhere help lost cmake tool older; do
        mkdir -p class/$name && cp "$SOURCES/ring_election.c" class/$name/main.c
    done
    line='mpicc -DBUG=LOWEST_WINS main.c -o main'
    makefile after 'all: main manual' "main:\n\t$line" 'manual:\n\tfalse'
    makefile before 'all: manual main' "main:\n\t$line" 'manual:\n\tfalse'
    makefile removed "all:\n\t$line\n\tmpirun ./main\n\trm main"
    makefile elsewhere "main:\n\t/opt/my-mpi/bin/$line"
    makefile help 'help:\n\techo make all' "all:\n\t$line"
    makefile lost "main:\n\tmy-$line"
    echo 'add_compile_definitions(BUG=LOWEST_WINS)' >class/cmake/CMakeLists.txt
    makefile tool 'main: tool\n\tmpicc main.c -o main' 'tool:\n\tmpicc tool.c -o tool'
    echo 'int main() {}' >class/tool/tool.c && echo '#error unfinished' >>class/tool/main.c
    makefile older 'all: main old' 'main old:\n\tmpicc $@.c -o $@'
    cp class/older/main.c class/older/old.c && cp class/tool/main.c class/older
    run -1 lmx grade class --assignment a.txt
    same "$(results)" "after,fail|before,fail|cmake,not graded|elsewhere,fail|help,fail|lost,not graded|older,does not compile|removed,fail|tool,does not compile"
    contains "$(said_to after)" "although make ended with an error"
    contains "$(said_to lost)" "Makefile defines macros"
}

@test "a student's patterns with the teacher's captures are used for each rule" {
    hand_in right/main.c docks_and_workers && hand_in wrong/main.c docks_and_workers OVERBOOKED
    sed -i 's/"hires/"najmuje/' class/*/main.c
    echo 'lock workers enter "najmuje ([0-9]+)" units 1 capacity 10' | tee class/right/rules.txt >class/wrong/rules.txt
    sed 's/^explore .*/explore processes 3 runs 20/' "$ROOT/demos/assignments/plain-docks.txt" >a.txt
    run -1 lmx grade class --assignment a.txt
    same "$(results)" "right,pass|wrong,fail"
    contains "$(said_to wrong)" "of 10 units"
    contains "$(said_to right)" "Judged with the patterns of rules.txt"
}

@test "the teacher's build and run lines are used, and a sleeper is incomplete" {
    election "build mpicc -DBUG=LOWEST_WINS *.c -o other" "run ./main 4 'a b'" "seconds 2"
    mkdir class && cp "$SOURCES/ring_election.c" class/ann.c
    printf '%s\n' '#include <unistd.h>' '#include <sys/syscall.h>' '#include <mpi.h>' \
        '__attribute__((constructor)) void nap(void) { syscall(SYS_ppoll, 0, 0, 0, 0); }' 'int main() { MPI_Init(0, 0); }' >class/bob.c
    run -1 lmx grade class --assignment a.txt
    same "$(results)" "ann,fail|bob,incomplete"
    contains "$(cat grades/feedback/ann/feedback.txt)" "-- ./other 4 'a b'"
}

@test "a test that outlasts its time is incomplete, and the student is told the limit" {
    printf '%s\n' 'election "the leader is (\d+)" highest wins' 'explore processes 16 runs 100000' 'seconds 2' >a.txt
    hand_in ann.c ring_election
    run lmx grade class --assignment a.txt
    same "$(results)" "ann,incomplete"
    contains "$(said_to ann)" "it had not ended after 2 s"
}

@test "a right program passes with the most ranks that a test may have" {
    printf '%s\n' 'election "the leader is (\d+)" highest wins' 'explore processes 8 64 runs 3' >a.txt
    hand_in ann.c ring_election
    hand_in bob.c ring_election LOWEST_WINS
    run -1 lmx grade class --assignment a.txt
    same "$(results)" "ann,pass|bob,fail"
}

@test "a submission sees neither the others, nor the grades, nor the teacher's network" {
    election
    hand_in ann.c ring_election
    mkdir class/nosy
    # shellcheck disable=SC2016 # for make
    printf 'all:\n\t-@cat %q/class/ann.c\n\t-@touch %q/grades/mark %q/mark ../../handed-in/mark\n\t@echo "$$SECRET"; readlink /proc/self/ns/net; false\n' \
        "$PWD" "$PWD" "$PWD" >class/nosy/Makefile
    echo 'int main(' >class/nosy/main.c
    SECRET=hidden run -1 lmx grade class --assignment a.txt
    said=$(cat grades/feedback/nosy/feedback.txt)
    contains "$said" "net:["
    for private in "$(readlink /proc/self/ns/net)" "Chang and Roberts" hidden; do lacks "$said" "$private"; done
    empty "$(find . -name mark)"
    run -1 lmx grade class --assignment a.txt --unconfined
    same "$(results)" "ann,pass|nosy,does not compile"
    contains "$(cat grades/feedback/nosy/feedback.txt)" "Chang and Roberts"

    rm -r class/* && echo "#include \"$PWD/secret.h\"" >class/nosy.c && echo "#error top secret" >secret.h
    run -1 lmx grade class --assignment lamport
    lacks "$(cat grades/feedback/nosy/feedback.txt)" "top secret"
}

@test "a submission that floods the disk or /dev/shm harms only itself" {
    election
    hand_in ann.c ring_election
    for folder in . /dev/shm; do
        mkdir "class/in-${folder##*/}"
        # shellcheck disable=SC2016 # for make
        printf 'all:\n\tfor n in 1 2 3 4 5; do fallocate -l 220M %s/$$n; done; sleep 1000\n' $folder >"class/in-${folder##*/}/Makefile"
        cp class/ann.c "class/in-${folder##*/}"
    done
    run -1 lmx grade class --assignment a.txt
    same "$(results)" "ann,pass|in-.,does not compile|in-shm,does not compile"
    same "$(cat grades/feedback/in-*/feedback.txt | grep -c 'has written more than 1024 MiB')" 2
}

@test "an interrupted grading leaves nothing behind" {
    election "build touch begun && sleep 1000"
    hand_in ann.c ring_election
    timeout -k 5 "$LIMIT" "$BUILD/lmx" grade class --assignment a.txt 3>&- &
    has_begun() { [ -e grades/.work/0/work/own/begun ]; }
    while_it_runs $! has_begun
    kill $! && status=0 && { wait $! || status=$?; }
    same "$status $(find grades -mindepth 1 -type f)" "143 "
    [ ! -e grades/.work ]
}

@test "without bubblewrap, nothing is run" {
    election
    hand_in ann.c ring_election
    mkdir bin && printf '%s\n' '#!/bin/sh' 'echo "bwrap: no permission" >&2; exit 1' >bin/bwrap && chmod +x bin/bwrap
    PATH=$PWD/bin:$PATH refused "--unconfined" lmx grade class --assignment a.txt
    contains "$stderr" "bwrap: no permission"
    empty "$(find grades -type f)"
}
