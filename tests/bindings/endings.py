"""usage: endings.py CASE, on 2 ranks. How a Python program may end."""

import signal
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


def in_a_handler():
    """Rank 1 waits for good. Its handler tries the same lock, and then MPI_Finalize."""
    mutex = libmutex.Mutex(comm)

    def handler(_number, frame):
        if frame.f_code.co_name != "run_signal_handlers":  # it is not yet waiting
            signal.setitimer(signal.ITIMER_REAL, 0.01)
            return
        try:
            mutex.acquire()
        except libmutex.Error as error:
            print("acquire:", error, flush=True)
        MPI.Finalize()

    if comm.rank == 0:
        mutex.acquire()
    comm.Barrier()
    if comm.rank == 1:
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        mutex.acquire()
    comm.Barrier()


globals()[sys.argv[1]]()
