"""The ranks throw dice into one NumPy array, which travels with its mutex.

mpirun -n 3 python histogram.py
"""

import numpy as np
from mpi4py import MPI

import libmutex

comm = MPI.COMM_WORLD
counts = np.zeros(6, dtype=np.int64)
dice = np.random.default_rng(comm.rank)

mutex = libmutex.Mutex(comm, "name=histogram")  # all ranks together
mutex.guard(counts)
for _ in range(10):
    throws = np.bincount(dice.integers(6, size=100), minlength=6)
    with mutex:
        counts += throws
        libmutex.note(f"{counts.sum()} throws so far")

comm.Barrier()
if comm.rank == 0:
    with mutex:
        print(f"{counts.sum()} throws: {counts}")
mutex.free()
