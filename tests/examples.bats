#!/usr/bin/env bats
# The examples, the tutorial, and installing.
load helpers

example() {
    launch "$1" "$BUILD/examples/$2"
}

@test "hello, the bank, the tickets and the bounded buffer give their results" {
    same "$(example 3 hello | sort | xargs)" "hello from rank 0 hello from rank 1 hello from rank 2"
    same "$(example 4 bank)" "the balance is 1400"
    same "$(example 3 tickets | awk '/^ticket/ { print $2 }' | sort -n | xargs)" "1 2 3 4 5 6 7 8 9"
    same "$(example 4 bounded_buffer)" "consumed 30 items, which add up to 165"
}

@test "pairs are mutual, and all go home" {
    example 5 pairs >pairs.txt
    same "$(wc -l <pairs.txt | xargs)" 10
    same "$(awk '/pairs/ { print $1, $4 }' pairs.txt | sort)" "$(awk '/pairs/ { print $4, $1 }' pairs.txt | sort)"
    [ "$(grep -c pairs pairs.txt)" -ge 8 ]
}

@test "philosophers never share a use of a fork, and ships stay within capacity" {
    same "$(example 5 philosophers | grep -o 'use [1-6] of fork [0-4]' | sort -u | wc -l | xargs)" 30
    same "$(LMX_TRACE=trace example 5 ships | grep -c repaired)" 10
    lmx show trace --format jsonl | tail -n 1 | jq -e '.verdicts.capacity and .ok and .entries == 20'
}

@test "the tutorial's program builds against a checkout, and prints what the tutorial says" {
    mkdir libmutex
    ln -s "$ROOT/include" libmutex/include
    ln -s "$BUILD" libmutex/build
    awk '/^```/ { on = 0 } on; /^```c$/ && !done++ { on = 1 }' "$ROOT/docs/tutorial.md" >counter.c
    eval "$(grep -m 1 '^mpicc.*rpath' "$ROOT/docs/tutorial.md" | sed "s|^mpicc|$MPICC|")"
    same "$(launch 3 ./counter | sed 's/.* //' | sort | xargs)" "1 2 3"
    cp -R "$ROOT/demos/examples/starter" .
    contains "$(env "${EASY_LAUNCH[@]}" timeout "$LIMIT" make -C starter timeline LIBMUTEX=../libmutex)" "is visitor 4"
}

@test "the README's program builds and runs as it says" {
    ln -s "$ROOT/include" include
    ln -s "$BUILD" build
    awk '/^```/ { on = 0 } on; /^```c$/ && !done++ { on = 1 }' "$ROOT/README.md" >program.c
    eval "$(grep -m 1 '^mpicc' "$ROOT/README.md" | sed "s|^mpicc|$MPICC|; s/ &&.*//")"
    same "$(launch 2 ./program | xargs)" "one rank at a time one rank at a time"
}

# install_from FOLDER: and then uses the installation, with the source gone.
install_from() {
    HOME=$PWD timeout 280 make -s -j2 -C "$1" install 'PREFIX=~/x' BUILD=build CFLAGS=-O0 >/dev/null
    HOME=$PWD make -s -C "$1" install DESTDIR="$PWD/stage dir" PREFIX=/opt/lmx BUILD=build >/dev/null
    grep -x prefix=/opt/lmx "stage dir/opt/lmx/lib/pkgconfig/libmutex.pc"
    make -s -C "$1" uninstall DESTDIR="$PWD/stage dir" PREFIX=/opt/lmx
    empty "$(find "stage dir" ! -type d)"
    rm -rf "$1"

    export PKG_CONFIG_PATH=$PWD/x/lib/pkgconfig
    contains "$(timeout "$LIMIT" x/bin/lmx run maekawa/deadlock)" "the cycle"
    contains "$(timeout "$LIMIT" x/bin/lmx record -n 1 "$BUILD/examples/plain/correct")" "every rank finished"
    [ -s x/share/man/man1/lmx.1 ]
    # shellcheck disable=SC2046 # a list of flags
    "$MPICC" x/share/libmutex/examples/bank.c $(pkg-config --cflags --libs libmutex)
    same "$(unset LD_LIBRARY_PATH && launch 2 ./a.out)" "the balance is 1200"
    contains "$(env "${EASY_LAUNCH[@]}" timeout "$LIMIT" make -C x/share/libmutex/examples/starter timeline)" "capacity     held"
}

# bats test_tags=needs-no-build
@test "a holder that completes its own puts and flushes its file leaves both in order" {
    launch 3 "$BUILD/examples/own_storage"
    same "$(cut -d' ' -f2 visits.txt | xargs)" "1 2 3 4 5 6 7 8 9"
}

@test "no update of a shared file is lost under locks on its bytes" {
    same "$(LMX_TRACE=trace example 4 shared_file)" "after 400 transfers, 0 of 16 records are wrong"
    summary trace | jq -e '.ok and .verdicts.exclusion'
    same "$(example 3 shared_file)" "after 300 transfers, 0 of 16 records are wrong"
    same "$(od -An -v -td8 -w16 accounts.dat | awk '{ money += $1; updates += $2 } END { print money, updates }')" "16000 1200"
}

@test "the tarball installs, and works without its source" {
    tar -xzf "$(make -s -C "$ROOT" dist BUILD="$PWD/packed")"
    install_from libmutex-*
}

@test "the shared library exports only its own names" {
    same "$(nm -D --defined-only "$BUILD/libmutex.so" | awk '$3 !~ /^(lmx_|_)/ { print $3 }')" MPI_Comm_set_attr
}

@test "event counts hand over every item once, in each producer's order" {
    example 3 event_counts | awk '{ print $NF }' >items
    same "$(grep ^1 items | xargs) $(grep ^2 items | xargs)" "11 12 13 21 22 23"
}
