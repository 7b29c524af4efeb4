#!/usr/bin/env bats
# Habits from other locks: threads that end or are cancelled, forks, and writes in the wrong place.
load helpers

@test "a cancelled waiter's request goes with it, in every kind of lock" {
    on_ranks 3 everyday cancelled_waiters
    on_ranks 2 everyday cancelled_sleepers
}

@test "a thread that ends while it holds is an error that names the lock, and its successor cannot unlock" {
    run ! on_ranks 2 everyday ended_threads
    contains "$output" 'at the end of a thread: it still holds mutex "it"'
    run -0 on_ranks 2 everyday ended_threads goes-on
    same "$(grep -o 'it still holds [a-z]*' <<<"$output" | cut -d' ' -f4 | xargs)" "mutex semaphore rwlock room pool"
}

@test "a second request of one thread is refused" {
    on_ranks 2 everyday two_requests
}

@test "a forked child gets an error, and the parent goes on" {
    run -0 on_ranks 2 everyday forked_children
    contains "$output" "lmx_rwlock_wrlock: this process was forked"
}

@test "a write outside the lock or under a read lock is an error, and so are overlapping bytes" {
    on_ranks 3 everyday stray_writes naimi-trehel ricart-agrawala cohort
    on_ranks 2 everyday overlaps
}

@test "a holder that bails out publishes nothing" {
    on_ranks 2 everyday half_written
}

@test "after a plain MPI_Init, a rank that bails out holds up nobody's free" {
    NO_THREADS=1 on_ranks 4 leaving then_meeting
}

# bats test_tags=long
@test "a sleeper is told when the signaller has bailed out, but not while a new thread may signal" {
    on_ranks 2 leaving before_signalling
    on_ranks 2 leaving before_signalling condition
    on_ranks 2 leaving slow_thread
}

@test "a rank that has left is not said to disagree" {
    run ! on_ranks 3 everyday one_rank_leaves
    same "$(grep -c 'libmutex:' <<<"$output")" 1
    contains "$output" "rank 1 of the communicator has left: it has reached MPI_Finalize, while rank 0 still creates"
    run ! on_ranks 3 everyday one_rank_leaves async
    contains "$output" "has left: it has bailed out"
}

# bats test_tags=limits-memory
@test "more mutexes than fit in memory are an error on every rank, and locking goes on" {
    on_ranks 2 everyday no_room_for_many
}

@test "a lock's id is unique after 2^24 others" {
    contains "$(launch 2 "$BUILD/tests/unit/lock_ids" past_the_block)" passed
}

@test "an idle token comes to rest, and is woken" {
    on_ranks 3 everyday idle_rings token-ring misra-ring
}

has_complained() {
    grep -q 'has waited' job.txt
}

names_holder() {
    has_waited 1 2 'mutex "it", and holds nothing; rank 0 holds mutex "it"'
}

@test "a stall report names the holder, and a rank that answers nobody is named unasked" {
    LMX_STALL=2 stop_when TERM names_holder 3 "$BUILD/tests/mpi/everyday" deaf_rank
    LMX_ALGORITHM=naimi-trehel LMX_PROGRESS=manual stop_when TERM has_complained 2 "$BUILD/tests/mpi/everyday" deaf_rank token
    contains "$(cat job.txt)" "rank 0 answers nobody. With progress=manual"
}

# compiles STANDARD STATEMENTS
compiles() {
    printf '#include <libmutex.hpp>\n#include <string>\nvoid f(lmx::mutex &m, lmx::shared_mutex &s) { %s; }\n' "$2" >guard.cpp
    "${MPICC/mpicc/mpicxx}" -std="$1" -I"$ROOT/include" -fsyntax-only guard.cpp 2>&1
}

# bats test_tags=needs-no-build,long
@test "C++ guards objects, arrays, vectors and spans, and refuses pointers and views when compiling" {
    compiles c++11 'static std::vector<int> v(2); m.guard(v); static std::array<int, 2> a; s.guard(a)
        ; static volatile long c[2][2]; m.guard(c); static struct { int n[2]; const int *data() const { return n; } } own; m.guard(own)'
    compiles c++20 'static std::vector<int> v(2); m.guard(std::span(v)); const std::span<int> kept(v); s.guard(kept)'
    run ! compiles c++20 'int n = 0, *p = &n, *ps[2]; m.guard(p); m.guard(ps); std::string_view t; s.guard(t)
        ; auto r = std::ref(n); m.guard(r); std::vector<char *> v; m.guard(v); auto i = v.begin(); m.guard(i)
        ; std::array<long *, 2> a; m.guard(a); auto all = std::views::all(a); m.guard(all)'
    same "$(grep -c 'error.*cannot be a pointer or a view' <<<"$output")" 8
}
