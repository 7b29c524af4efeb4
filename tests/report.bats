#!/usr/bin/env bats
# LMX_REPORT, and the same figures from a trace. Times are only checked against a sleep's least length.
load helpers

site_of() {
    echo "report.c:$(grep -n "$1" "$ROOT/tests/mpi/report.c" | cut -d: -f1)"
}

# What the case `costs` must give on 3 ranks.
has_costs() {
    jq -e '.locks | map(.lock)[2] == "idle" and .[0].total_wait >= .[1].total_wait and length == 3' "$1"
    jq -e '.locks[2] | .entries == 0 and .holder == null' "$1"
    jq -e '.locks[] | select(.lock == "hot") | .entries == 3 and .waited >= 2 and .waited_share > 0.66 and .holder == 1
        and .total_wait > 0.39 and .longest_wait > 0.19 and .longest_hold > 0.19 and .held >= .longest_hold
        and .p99_wait <= .longest_wait and .p99_wait > 0.9 * .longest_wait and .hottest == []' "$1"
    jq -e '.locks[] | select(.lock == "bucket") | .locks == 8 and .entries == 6 and (.hottest | length) == 3
        and .hottest[0].index == 5 and .hottest[0].entries == 3' "$1"
}

@test "the report ranks the locks on every way, and a trace gives the same figures" {
    for way in default naimi-trehel one-sided; do
        LMX_REPORT=live.json LMX_TRACE=$way on_ranks 3 report costs $way
        has_costs live.json
        same "$(jq -r '.locks[] | select(.lock == "hot") | .site' live.json)" "$(site_of 'the long hold')"
        lmx show $way --report -o traced.json
        has_costs traced.json
    done
    contains "$(lmx show one-sided)" "$(lmx show one-sided --report)"
}

@test "the fast path is counted, and one slow entry in many is not the 99th percentile" {
    LMX_REPORT=r.json on_ranks 2 report alone "" 1000
    jq -e '.locks[0] | .lock == "mutex #1" and .entries == 1001 and .waited == 0 and .holder == 1 and .longest_hold > 0.19' r.json
    same "$(jq -r '.locks[0].site' r.json)" "$(site_of 'the lone hold')"
    LMX_REPORT=r.json on_ranks 2 report alone naimi-trehel 1000
    jq -e '.locks[0] | .waited == 1 and .longest_wait > 0 and .p99_wait == 0' r.json
}

@test "every kind of lock is one row" {
    LMX_REPORT=live.json LMX_TRACE=trace on_ranks 3 report kinds
    lmx show trace --report -o traced.json
    for file in live.json traced.json; do
        same "$(jq -r '.locks | map(.kind) | sort | join(" ")' $file)" "pool ranges room rwlock semaphore"
        jq -e '.locks | all(.entries == 60 and .locks == 1 and .hottest == [] and .held > 0)' $file
    done
    jq -e '.locks | all(.site | startswith("report.c:"))' live.json
}

@test "groups give one table, even if a rank never makes a lock" {
    mkdir out
    LMX_REPORT=out/r.json on_ranks 5 report groups
    jq -e '.locks | map([.lock, .ranks, .entries]) | sort == [["even", 2, 6], ["odd", 2, 4]]' out/r.json
    LMX_REPORT=out/r.json on_ranks 5 report groups_and_world
    jq -e '.locks | map([.lock, .entries]) | sort == [["all", 5], ["even", 6], ["odd", 4]]' out/r.json
    same "$(ls -A out)" r.json
    LMX_REPORT=- run -0 launch 3 "$BUILD/tests/mpi/report" groups
    same "$(grep -cE '^(lock  |odd  |even  )' <<<"$output")" 3
    empty "$(find . -name '*.parts*')"
}

@test "a lock without a name has one number, in errors, the report and the trace" {
    LMX_REPORT=live.json LMX_TRACE=trace on_ranks 4 report unnamed
    lmx show trace --report -o traced.json
    for file in live.json traced.json; do
        same "$(jq -r '.locks | map("\(.lock) \(.entries / .ranks)") | sort | join(", ")' $file)" \
            "mutex #1 1, mutex #2.1 5, mutex #3 3, mutex #4 4, mutex #4.1 6, second 2"
    done
    lacks "$(lmx show trace --lock 'mutex #2.1')" "mutex #4"
}

@test "ranks without the variable are left out, with a warning" {
    run -0 launch 1 env LMX_REPORT=r.json "$BUILD/tests/mpi/report" kinds : -n 1 "$BUILD/tests/mpi/report" kinds
    contains "$output" "only some ranks have LMX_REPORT"
    jq -e '.locks | length == 5 and all(.entries == 20)' r.json
}

@test "a name stays text" {
    local name=$'=1+"2";\e<b>'
    for file in r.csv r.json r.txt; do
        LMX_REPORT=$file on_ranks 1 report alone "name=$name" 1
    done
    contains "$(cat r.csv)" $'\n"\'=1+""2"";?<b>",mutex,1,1,2,0,0.000000,'
    same "$(jq -r '.locks[0].lock' r.json)" "$name"
    contains "$(cat r.txt)" '=1+"2";?<b>  '
}

@test "a file that cannot be written fails the first lock, and a full disk loses no figures" {
    for file in missing/r.csv .; do
        LMX_REPORT=$file run -1 launch 2 "$BUILD/tests/mpi/report" kinds
        contains "$output" "LMX_REPORT: cannot write $PWD/$file"
    done
    LMX_REPORT=/dev/full run -0 launch 1 "$BUILD/tests/mpi/report" alone name=kept 1
    contains "$output" "No space left"
    contains "$output" $'\nkept  '
}

# bats test_tags=limits-memory
@test "its memory does not grow with the entries" {
    LMX_REPORT=r.json on_ranks 2 report memory
    jq -e '.locks[0].entries == 1002000' r.json
}

@test "a wait that never ended lasts until the end of the trace" {
    lmx show "$ROOT/tests/stored/deadlock" --report -o r.json
    jq -e '.locks | length == 2 and all(.longest_wait > 0.1 and .longest_hold > 0.1)' r.json
    refused "leave out --format" lmx show "$ROOT/tests/stored/deadlock" --report --format html
    refused "uses the locks of libmutex" lmx show "$ROOT/tests/stored/recorded" --report
}
