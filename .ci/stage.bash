# shellcheck shell=bash
# How .ci/run logs and counts its stages. Several may run at once, so they share only files.

start_counting() {
    rm -rf build/ci
    mkdir -p build/ci
}

# stage NAME COMMAND...: runs the command and prints its log. A failure is counted, and stops nothing.
stage() {
    local name=$1 start=$SECONDS status log=build/ci/$1.log
    "${@:2}" >"$log" 2>&1
    status=$?
    count_tests "$log" "$status" >>build/ci/counts
    {
        flock 9 # so that the logs of two stages do not mix
        echo "=== $name"
        # The stage's own count is reworded, so that only the total reads "N passed, N failed".
        sed -E '/^  build\//d; s/^([0-9]+) passed, ([0-9]+) failed$/(this stage: \1 ok, \2 not ok)/' "$log"
        echo "=== $name: exit $status after $((SECONDS - start)) s"
    } 9>build/ci/turn
}

# count_tests LOG STATUS: prints "PASSED FAILED". A command with no count of its own is one test, and
# one that has failed has at least one failure.
count_tests() {
    local counts passed=$(($2 == 0)) failed=0
    counts=$(grep -E '^[0-9]+ passed, [0-9]+ failed$' "$1" | tail -n 1)
    [ -z "$counts" ] || read -r passed _ failed _ <<<"$counts"
    [ "$2" = 0 ] || [ "$failed" != 0 ] || failed=1
    echo "$passed $failed"
}

# Fails if any stage has.
print_total() {
    awk '{ passed += $1; failed += $2 } END { print passed " passed, " failed " failed"; exit failed > 0 }' build/ci/counts
}
