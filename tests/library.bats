#!/usr/bin/env bats
# The API beyond lock and unlock. slow/seeded.bats has threads, time-outs and conditions in every algorithm.
load helpers

@test "1,000 locks share one communicator and one thread, and nest" {
    on_ranks 3 library many_locks "${LOCKS[@]}"
}

@test "100 cycles of creating and freeing leave nothing behind" {
    on_ranks 3 library cycles "${LOCKS[@]}" "suzuki-kasami broadcast=collective"
}

@test "locks work on overlapping communicators" {
    both_modes 4 library overlapping "${LOCKS[@]}"
}

@test "the threads of a rank take turns" {
    both_modes 3 library threads naimi-trehel default one-sided
}

@test "a request that timed out blocks nobody and fetches nothing" {
    both_modes 3 library timeouts naimi-trehel default one-sided
}

@test "guarded data of 1 byte to 64 MiB reaches each holder, and moves only when stale" {
    both_modes 3 library guarded "${LOCKS[@]}" "ricart-agrawala broadcast=collective"
}

@test "conditions lose no wake-up, and signal the longest waiter" {
    both_modes 4 library conditions naimi-trehel default one-sided
}

@test "semaphores fill their capacity and never pass it" {
    both_modes 5 library semaphores weighted-lamport raymond-k "raymond-k broadcast=collective"
}

@test "statistics and clocks count what happened" {
    on_ranks 3 library statistics
}

# bats test_tags=long
@test "32 ranks with random sleeps and time-outs, in both progress modes" {
    both_modes 32 library stress naimi-trehel maekawa default
}

@test "MPI_Finalize ends cleanly with locks held, unfreed or without their communicator" {
    both_modes 3 library untidy_end
}

@test "the C++ types work with the standard guards" {
    on_ranks 3 wrappers all
}

@test "with MPI_ERRORS_RETURN each misuse has its code and message, and the lock stays usable" {
    on_ranks 2 misuse returned
}

@test "by default a misuse prints one line and ends the job" {
    run ! on_ranks 3 misuse fatal name=printer
    contains "$output" 'libmutex: rank 1: lmx_mutex_unlock: this rank does not hold mutex "printer"; take it first'
    LMX_STALL=soon run ! on_ranks 2 misuse fatal
    contains "$output" "LMX_STALL is a number of seconds"
    run -1 timeout "$LIMIT" "$BUILD/tests/mpi/misuse" no_mpi
    contains "$output" "MPI is not initialised"
}

@test "a waiter is told when nobody is left to signal, and not before" {
    on_ranks 3 misuse abandoned
}

@test "a registered algorithm locks" {
    on_ranks 4 library registered
}

@test "waits that block in MPI serve every algorithm" {
    NO_THREADS=1 LMX_PROGRESS=manual LMX_WAIT=block on_ranks 2 locking exclusion "${LOCKS[@]}" "suzuki-kasami broadcast=collective"
}

@test "creating a lock after a wrong launch names the fix, and lmx doctor tries one" {
    run ! timeout "$LIMIT" env "${EASY_LAUNCH[@]}" PMI_SIZE=4 SLURM_STEP_NUM_TASKS=4 "$BUILD/examples/hello"
    contains "$output" "4 processes were started"
    timeout "$LIMIT" env "${EASY_LAUNCH[@]}" SLURM_NTASKS=4 "$BUILD/examples/hello"
    run -0 lmx doctor -n 3
    contains "$output" "MPI_THREAD_MULTIPLE"
    contains "$output" "way       shared memory, since all its ranks are on one node"
    contains "$output" "lock      ok: 30 entries"
}

@test "a launcher that gives only a rank is noticed too" {
    for sign in PMIX_RANK=1 PMI_ID=1; do
        # MPI starts alone, as it does under a launcher that it does not know.
        run ! timeout "$LIMIT" env "${EASY_LAUNCH[@]}" "$sign" "$BUILD/examples/hello"
        contains "$output" "wrong launch: several processes were started (this has $sign)"
    done
    refused "wrong launch" env "${EASY_LAUNCH[@]}" PMI_ID=1 timeout "$LIMIT" "$BUILD/lmx" run central/alone
}

@test "a value that is no clock is not merged, and Lamport's algorithm still excludes" {
    on_ranks 3 misuse wild_clocks
}

@test "a big request that timed out blocks no small one" {
    both_modes 3 library big_request_timed_out
}

@test "sleepers on two different mutexes are told that nobody is left" {
    on_ranks 2 misuse abandoned_apart
}

@test "a free that fails keeps a pending request" {
    on_ranks 2 misuse failed_free
}

# bats test_tags=limits-memory
@test "guarding more than fits in memory is an error on every rank" {
    on_ranks 2 misuse no_room_to_guard
}

@test "the program's delete callbacks find their locks, and a tool's MPI_Finalize runs" {
    LMX_PROGRESS=manual run -0 on_ranks 2 rules own_handler
    LMX_PROGRESS=manual run -0 launch 2 "$BUILD/tests/mpi/rules" delete_callback
    same "$(grep -o 'the callback used its lock' <<<"$output" | grep -c .)" 2
    same "$(grep -o "the tool's MPI_Finalize ran" <<<"$output" | grep -c .)" 2
}

@test "MPI's failures and thread level are respected" {
    LMX_PROGRESS=manual on_ranks 2 rules no_communicators
    NO_THREADS=1 on_ranks 2 rules forbidden_thread
}

@test "fences grow from entry to entry, with every algorithm, and cost no message" {
    on_ranks 3 survive fences "${LOCKS[@]}"
}

@test "survive=yes is refused without fault tolerance, with the launch line that works" {
    on_ranks 2 survive refusals
    on_ranks 2 survive nobody_is_dead
}
