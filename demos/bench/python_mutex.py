"""Hand-offs a second from Python, beside the Mutex of mpi4py 4. Prints CSV."""

from __future__ import annotations

import statistics
import time
from typing import Any

from mpi4py import MPI
from mpi4py.util.sync import Mutex

import libmutex

ROUNDS, WINDOW, SECTION = 15, 0.2, 5e-6
comm = MPI.COMM_WORLD


def hand_offs(lock: Any) -> float:
    """All ranks are on one machine, so one clock orders their sections."""
    sections, rank = [], comm.rank
    libmutex.barrier(comm)
    end = time.monotonic() + WINDOW
    while time.monotonic() < end:
        lock.acquire()
        start = time.monotonic()
        while (now := time.monotonic()) < start + SECTION:
            pass
        lock.release()
        sections.append((start, now, rank))
    libmutex.barrier(comm)
    every = sorted(section for own in comm.allgather(sections) for section in own)
    pairs = list(zip(every, every[1:]))
    if any(later[0] < earlier[1] for earlier, later in pairs):
        raise SystemExit("two sections overlap")
    return sum(earlier[2] != later[2] for earlier, later in pairs) / WINDOW


locks = {"manual": libmutex.Mutex(comm, "naimi-trehel progress=manual"), "": Mutex(comm=comm)}
rounds = [{name: hand_offs(lock) for name, lock in locks.items()} for _ in range(ROUNDS)]
if comm.rank == 0:
    print("lock,progress,ranks,handoffs_per_s")
for name, lock in locks.items():
    if comm.rank == 0:
        median = statistics.median(each[name] for each in rounds)
        print(f"{'libmutex' if name else 'mpi4py'},{name},{comm.size},{median:.0f}")
    lock.free()
