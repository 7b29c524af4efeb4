#!/usr/bin/env bats
# Needs Debian's python3-mpi4py.
load ../helpers

@test "an mpi4py program is recorded, with the values in its pickles" {
    records 0 3 --tags 1=PASS /usr/bin/python3 "$ROOT/tests/plain/ring.py"
    contains "$(lmx show trace)" "P1 gets PASS(TOKEN 2 0.5) from P0"
    records 1 3 /usr/bin/python3 "$ROOT/tests/plain/ring.py" early
}

@test "a thread that waits for a subprocess is not taken to wait for ever" {
    cat >waits.py <<'END'
import subprocess
from concurrent.futures import ThreadPoolExecutor
from mpi4py import MPI
command = f"until '$LMX' show trace | grep -q 'waiting: in a sleep'; do sleep 0.1; done"
with ThreadPoolExecutor() as pool:
    pool.submit(subprocess.run, ["env", "-i", "sh", "-c", command], capture_output=True).result()
END
    sed -i "s|\$LMX|$BUILD/lmx|" waits.py
    run -0 lmx record -n 1 /usr/bin/python3 waits.py
    contains "$output" "every rank finished"
}
