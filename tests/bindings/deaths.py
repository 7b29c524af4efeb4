"""Who has died, from Python. It needs 3 ranks of Open MPI 5, with fault tolerance."""

import os
import signal

from mpi4py import MPI

import libmutex

comm = MPI.COMM_WORLD
units = libmutex.Semaphore(comm, 2, "survive=yes")
assert units.dead_ranks() == []
if comm.rank != 1:
    units.acquire()
libmutex.barrier(comm)
if comm.rank != 1:
    os.kill(os.getpid(), signal.SIGKILL)
for _ in range(2):
    with units.holding(2):
        assert units.dead_holders() == units.dead_ranks() == [0, 2]
with units:
    assert units.result == libmutex.Result.OWNER_DIED
with units:
    assert units.dead_holders() == [] and units.dead_ranks() == [0, 2]
print("passed")
