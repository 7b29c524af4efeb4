#!/usr/bin/env bats
# Calls go down the layers of docs/architecture.md.
load helpers

@test "no file uses a higher layer, and none are in a circle" {
    "$ROOT/tests/layers" "$ROOT" "$BUILD/objects"
}

@test "a planted call upwards, and a planted circle, are both found" {
    cp -R "$ROOT"/{docs,libmutex,demos} "$BUILD/objects" .
    echo '#include "sim/world.h"' >>libmutex/core/node.c
    run -1 "$ROOT/tests/layers" . objects
    contains "$output" "libmutex/core/node.c uses libmutex/sim/world.h, which is above it"
    cp "$ROOT/libmutex/core/node.c" libmutex/core
    echo 'void lmx_lock_destroy(void); void planted(void) { lmx_lock_destroy(); } void lmx_handle_free(void) {}' |
        cc -c -xc - -o objects/libmutex/mpi/lock/handles.o
    run -1 "$ROOT/tests/layers" . objects
    contains "$output" "loop"
}
