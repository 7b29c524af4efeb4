#!/usr/bin/env bats
# Calls go down the layers of docs/architecture.md, and each folder keeps to tests/layers.allowed.
load helpers

copy_project() {
    cp -R "$ROOT"/{docs,libmutex,demos} "$BUILD/objects" .
    mkdir tests && cp "$ROOT/tests/layers.allowed" tests
}

# add_file FILE.c: a new source file from standard input, and its object.
add_file() {
    mkdir -p "${1%/*}" "objects/${1%/*}"
    cat >"$1"
    cc -g -O2 -D_FORTIFY_SOURCE=2 -fPIC -c "$1" -o "objects/${1%c}o"
}

@test "no file uses a higher layer or what it may not, none are in a circle, and every hook is named" {
    "$ROOT/tests/layers" "$ROOT" "$BUILD/objects"
}

@test "a planted include and a planted call upwards are both found" {
    copy_project
    echo '#include "sim/world.h"' >>libmutex/core/node.c
    add_file libmutex/sim/lower.c <<<'void upper(void); void lower(void) { upper(); }'
    add_file libmutex/language/upper.c <<<'void upper(void) {}'
    run -1 "$ROOT/tests/layers" . objects
    contains "$output" "libmutex/core/node.c uses libmutex/sim/world.h, which is above it"
    contains "$output" "libmutex/sim/lower.c uses libmutex/language/upper.c, which is above it"
}

@test "a planted circle is found" {
    copy_project
    add_file libmutex/sim/ping.c <<<'void pong(void); void ping(void) { pong(); }'
    add_file libmutex/sim/pong.c <<<'void ping(void); void pong(void) { ping(); }'
    run -1 "$ROOT/tests/layers" . objects
    contains "$output" "loop"
}

@test "planted system headers and symbols are found, in a new subfolder too" {
    copy_project
    echo '#include <mpi.h>' >>libmutex/sim/world.c
    echo '#  include "pthread.h"' >>libmutex/sim/play.h
    echo '#include <libmutex.h>' >>libmutex/core/event.c
    add_file libmutex/sim/planted.c <<<'int MPI_Finalize(void); int planted(void) { return MPI_Finalize(); }'
    add_file libmutex/algorithms/new/talks.c <<<$'#include <stdio.h>\nvoid talks(int n) { printf("%d", n); }'
    add_file libmutex/mpi/new/ends.c <<<'int MPI_Finalize(void); int ends(void) { return MPI_Finalize(); }'
    run -1 "$ROOT/tests/layers" . objects
    contains "$output" "libmutex/sim/world.c uses <mpi.h>, which layers.allowed does not give"
    contains "$output" "libmutex/sim/play.h uses <pthread.h>"
    contains "$output" "libmutex/core/event.c uses <libmutex.h>"
    contains "$output" "libmutex/sim/planted.c uses MPI_Finalize"
    contains "$output" "talks.c uses printf, which layers.allowed does not give to libmutex/algorithms/"
    lacks "$output" "ends.c uses"
}

@test "planted hooks are found, as pointers, tables and lists, until each is named with a reason" {
    copy_project
    # Hide the real hooks, so that this works the same whether or not the build has used -g.
    find objects -name '*.o' -exec strip -g {} +
    sed -i '/^hook /d' tests/layers.allowed
    add_file libmutex/base/planted.c <<'END'
typedef void action(void);
typedef struct watcher { struct watcher *next; action *tell; } watcher;
extern void (*pointer)(void);
void (*pointer)(void);
static action *table[4];
static _Thread_local action *per_thread;
static const watcher *list;
static struct { const watcher **at; int count; } array;
static void nothing(void) {}
action *const constants[] = {nothing};
int *numbers;
void *planted(int i) { static action *hidden; return (void *[]){table, &per_thread, &list, &array, &hidden}[i]; }
END
    run -1 "$ROOT/tests/layers" . objects
    same "$(awk '{ print $5 }' <<<"$output" | xargs)" "array, hidden, list, per_thread, pointer, table,"
    printf 'hook libmutex/base/planted.c %s\n' {array,hidden,list,per_thread,pointer}" for a reason" table "gone once" >>tests/layers.allowed
    run -1 "$ROOT/tests/layers" . objects
    same "${lines[0]}" "layers.allowed gives no reason for the hook table"
    same "${lines[1]}" "layers.allowed names a hook that is gone: libmutex/base/planted.c gone"
    same "${#lines[@]}" 2
}
