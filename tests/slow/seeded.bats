#!/usr/bin/env bats
# The lock layer under a seeded scheduler: see tests/seeded/seeded.h.
load ../helpers

# found WORDS WORD FILE SED-SCRIPT: with this change to a file of libmutex/mpi, a seed fails in those words.
found() {
    local objects
    sed -E "$4" "$ROOT/libmutex/mpi/$3.c" >planted.c
    run ! cmp -s planted.c "$ROOT/libmutex/mpi/$3.c"
    mapfile -t objects < <(grep -v "/$3.o" "$BUILD/tests/seeded.objects")
    # shellcheck disable=SC2046 # a list of flags
    (cd "$ROOT" && "$MPICC" -std=c11 -D_XOPEN_SOURCE=700 -O1 -Iinclude -Ilibmutex "$OLDPWD/planted.c" "${objects[@]}" \
        -pthread -ldl $(pkg-config --libs hwloc) -o "$OLDPWD/planted")
    run -1 lmx explore -n 3 --runs 2000 -- ./planted "$2"
    contains "$output" "$1"
    contains "$output" "--seed"
}

@test "the real lock layer keeps the model's rules in thousands of seeded runs" {
    same "$(timeout -k 5 600 "$ROOT/tests/seeded/run" "$BUILD/tests/seeded" 2000)" "2000 seeds passed"
    same "$(timeout -k 5 600 "$ROOT/tests/seeded/run" "$BUILD/tests/seeded" 600 ranges)" "600 seeds passed"
}

@test "five planted bugs are each found, with a seed" {
    found "the fence has not grown" cohort backend/cohort '/atomic_store_explicit\(&page->fence/d'
    found "the guarded value is" "" lock/buffer '/lmx_block_versions\(parcel\)\[block\] = next/d'
    found "the program hangs" "pool progress=thread survive" backend/algorithm 's/if \(self->seat_items.count\)/if (0)/'
    found "the next holder is not told" survive backend/recovery 's/!lmx_recovery_mark\(&self->driver\)/false/'
    found "a try was refused" "" backend/trying 's/return is_held && !fits/return is_held/'
}
