#!/usr/bin/env bats
# lmx-bench and lmx topology. Nothing here depends on speed.
load helpers

bench() {
    launch "$1" "$BUILD/lmx-bench" --rounds 2 --window 0.005 --long-wait 0.02 "${@:2}"
}

# A comma in quotes ends no field.
unquoted() {
    sed 's/"[^"]*"/text/g'
}

@test "the benchmark measures every lock, and counts messages as theory does" {
    bench 3 --csv --locks winlock,mcs,ours,one-sided --section exp:20 --think 10 >bench.csv
    same "$(tail -n +2 bench.csv | cut -d, -f1 | sort | xargs)" "$(printf '%s\n' winlock mcs cohort "${LOCKS[@]}" "${MORE_MUTEXES[@]:0:4}" | sort | xargs)"
    same "$(awk -F, 'NR > 1 && $7 == 0 && $8 > 0 && $10 > 0 && $13 >= $12 && $14 <= 1' bench.csv | wc -l | xargs)" 17
    same "$(awk -F, '/^(lamport|ricart)/ { printf "%.0f\n", $15 }' bench.csv | xargs)" "6 4"
    contains "$(bench 2 --locks default --progress both --measure load)" "default thread"
    bench 2 --csv --locks central --progress thread --measure waiting-rank,busy-thread | unquoted >bench.csv
    same "$(first_line <bench.csv | cut -d, -f22-27)" receive_cpu_percent,theory,polling_rank_us,waiting_rank_us,no_thread_us,busy_thread_us
    same "$(awk -F, 'NR == 2 { print ($24 > 0) ($25 > 0) ($26 > 0) ($27 > 0) }' bench.csv)" 1111
}

@test "the workloads lose no update, and rooms, pools and readers cost what they should" {
    bench 3 --csv --locks winlock,naimi-trehel --measure guarded,table,sharing,create,counter --rounds 1 | unquoted >bench.csv
    same "$(awk -F, 'NR > 1 { for (i = 28; i <= 33; i++) printf "%d", ($i > 0); print "", $7 }' bench.csv | xargs)" "011001 0 111111 0"
    same "$(first_line <bench.csv | cut -d, -f34-38)" reread_messages,room_messages,pool_messages,after_kill_ms,counter_per_s
    same "$(awk -F, 'NR == 3 { print $34, ($35 >= 2 && $35 <= 6), ($36 >= 2 && $36 <= 6) }' bench.csv)" "0 1 1"
}

@test "the locks on ranges lose no update" {
    bench 3 --csv --locks trl,fcntl,default,naimi-trehel --measure ranges --window 0.02 | unquoted >bench.csv
    same "$(first_line <bench.csv | cut -d, -f39-40)" random_keys_per_s,overlapping_ranges_per_s
    same "$(awk -F, 'NR > 1 { print $7 ($39 > 0) ($40 > 0) }' bench.csv | xargs)" "011 011 011 011"
}

@test "the benchmark fails a lock that does not exclude, and refuses bad options" {
    run -1 launch 2 "$BUILD/tests/lmx-bench-ticking" --rounds 1 --locks none --section 1000 --window 0.05 --measure load
    contains "$output" "none let two ranks in at once"
    run -2 bench 2 --section soon
    same "$(grep -c 'takes microseconds' <<<"$output")" 1
    run -2 bench 1
}

@test "layouts for a made-up machine cross each boundary as seldom as they can" {
    machine=(--synthetic "package:2 [numa] l3:2 core:2 pu:1" --nodes 3)
    for tree in binary line star; do
        contains "$(lmx topology "${machine[@]}" -a "tree=$tree")" "layout=hardware  node 2, package 3, NUMA 0, cache 6"
    done
    run -0 lmx topology "${machine[@]}" -a token-ring -n 12
    contains "$output" "layout=hardware  node 3, package 3,"
    contains "$output" "layout=rank      node 12,"
    contains "$(lmx topology --nodes 3 -n 9 --synthetic "core:3 pu:1" -a "maekawa quorums=grid")" "   0    3    6"
    refused "hwloc cannot build that machine" lmx topology --synthetic "nonsense:2"
    refused "at most 16384" lmx topology --synthetic "package:9999 core:9999 pu:9"
}

@test "unbound ranks are placed by node alone" {
    contains "$(launch 3 --bind-to none "$BUILD/lmx" topology)" "   2        0        -        -        -"
}

# bats test_tags=needs-no-build
@test "a target is met only by a figure that was measured, and a miss fails" {
    run -1 awk -F, -f "$ROOT/demos/bench/targets.awk" /dev/null
    same "$(grep -c "NOT MEASURED$" <<<"$output")" "${#lines[@]}"
    printf '%s\n' run,transport,progress,ranks,theory,handoffs_per_s,fairness targets,tcp,,2,,100, 'targets,tcp,manual,2,"a, b",170,0.95' >results.csv
    run -1 awk -F, -f "$ROOT/demos/bench/targets.awk" results.csv
    same "$(grep -v "NOT MEASURED" <<<"$output" | awk '{ print $(NF - 3), $NF }' | xargs)" "1.7 MISSED 0.95 met"
}
