"""usage: endings.py CASE, on 2 ranks. How a Python program may end."""

import sys
import threading
import time

import numpy as np
from mpi4py import MPI

import libmutex

comm = MPI.COMM_WORLD


def collected_holder():
    mutex, numbers = libmutex.Mutex(comm), np.ones(10**6)
    mutex.guard(numbers)
    if comm.rank == 1:
        mutex.acquire()
        numbers[:] = 2
    comm.Barrier()
    if comm.rank == 0:
        with mutex:
            print("finds", np.unique(numbers))


def daemons():
    """Rank 1 ends with one thread inside a lock, one waiting for another, and one asleep."""
    held, wanted, third = libmutex.Mutex.create_many(comm, 3)
    never = libmutex.Condition(third)
    ready = threading.Barrier(4)

    def hold():
        with held:
            ready.wait()
            while True:
                time.sleep(0.001)

    def want():
        ready.wait()
        with wanted:
            pass

    def sleep():
        with never:
            ready.wait()
            never.wait()

    if comm.rank == 0:
        wanted.acquire()
    comm.Barrier()
    if comm.rank == 1:
        for work in (hold, want, sleep):
            threading.Thread(target=work, daemon=True).start()
        ready.wait()
        time.sleep(0.1)
    comm.Barrier()
    if comm.rank == 0:
        with held:  # only once rank 1 has ended
            wanted.release()
        print("finished")


def uncaught():
    libmutex.Mutex(comm)
    if comm.rank == 1:
        raise ValueError("bad input")
    libmutex.Mutex(comm)


globals()[sys.argv[1]]()
