#!/usr/bin/env bats
# The last line of tests/run is what CI adds up.
load helpers

# bats test_tags=needs-no-build
@test "a failed test, a skipped one and a file that never starts each count as failed" {
    printf '@%s\n' 'test "passes" { true; }' >passes.bats
    printf '@%s\n' 'test "fails" { false; }' 'test "skips" { skip; }' >fails.bats
    JOBS=2 TAGS='' run -1 timeout "$LIMIT" "$ROOT/tests/run" passes.bats fails.bats missing.bats
    same "${lines[-1]}" "1 passed, 3 failed"
}
