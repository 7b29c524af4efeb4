#!/usr/bin/env bats
# Needs Debian's python3-mpi4py.
load ../helpers

@test "an mpi4py program is recorded, with the values in its pickles" {
    records 0 3 --tags 1=PASS /usr/bin/python3 "$ROOT/tests/plain/ring.py"
    contains "$(lmx show trace)" "P1 gets PASS(TOKEN 2 0.5) from P0"
    records 1 3 /usr/bin/python3 "$ROOT/tests/plain/ring.py" early
}
