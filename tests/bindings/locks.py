"""Every kind of lock from Python, on 3 ranks."""

import array
import os
import signal
import threading
import time

import numpy as np
from mpi4py import MPI

import libmutex

comm = MPI.COMM_WORLD
rank, size = comm.rank, comm.size


def raises(kind, words, action, *arguments):
    try:
        action(*arguments)
    except kind as error:
        assert words in str(error), error
        return
    raise AssertionError(f"no {kind.__name__}")


def guarded_buffers():
    for buffer in (bytearray(8), array.array("d", [0]), np.zeros((300, 2), order="F")):
        with libmutex.Mutex(comm, "ricart-agrawala") as mutex:
            mutex.guard(buffer)
            fences = []
            for _ in range(20):
                with mutex.locked():
                    buffer[0] += 1
                    fences.append(mutex.fence())
            comm.Barrier()
            with mutex.locked():
                assert np.all(buffer[0] == 20 * size) and fences == sorted(set(fences))
            assert mutex.stat(libmutex.Stat.ENTRIES) == 21


def errors():
    raises(libmutex.Error, 'did you mean "lamport"', libmutex.Mutex, comm, "lamprot")
    with libmutex.Mutex(comm) as mutex:
        raises(libmutex.Error, "does not hold", mutex.release)
        for unfit in (b"read-only", np.zeros(4)[::2], np.array([None])):
            raises(TypeError, "writable", mutex.guard, unfit)
    raises(libmutex.Error, "NULL", mutex.acquire)
    try:
        with libmutex.Mutex(comm) as mutex, mutex.locked():
            if rank == 0:
                raise KeyError
        comm.Barrier()
    except KeyError:
        comm.Barrier()


def interrupt_soon():
    """The timer is a Python thread, so it can only fire if the waiter lets go of the GIL."""
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()


def time_outs_and_ctrl_c():
    with libmutex.Mutex(comm) as mutex, libmutex.Condition(mutex) as never:
        if rank == 0:
            assert mutex.acquire()
        comm.Barrier()
        if rank != 0:
            assert not mutex.acquire(blocking=False) and not mutex.acquire(timeout=0.01)
            raises(TimeoutError, "in time", mutex.locked(0.01).__enter__)
            interrupt_soon()
            raises(KeyboardInterrupt, "", mutex.acquire)
        comm.Barrier()
        if rank == 0:
            mutex.release()
        with mutex.locked():
            assert not never.wait_for(lambda: False, 0.01)
            interrupt_soon()
            raises(KeyboardInterrupt, "", never.wait)
        mutex.request()
        while not mutex.test():
            time.sleep(0.001)
        mutex.release()


def conditions():
    turn = array.array("i", [0])
    with libmutex.Mutex(comm) as mutex, libmutex.Condition(mutex) as moved:
        mutex.guard(turn)
        with mutex.locked():
            assert moved.wait_for(lambda: turn[0] == size - 1 - rank)
            turn[0] += 1
            moved.notify_all()


def sharing():
    data = bytearray(1)
    with libmutex.RWLock(comm) as lock:
        lock.guard(data)
        with lock.writing():
            data[0] += 1
        comm.Barrier()
        with lock.reading(60):
            assert comm.allreduce(data[0]) == size * size
    with libmutex.Semaphore(comm, 2 * size) as units, units.locked(2):
        comm.Barrier()
    with libmutex.Room(comm) as room, room.entered(7):
        comm.Barrier()
    with libmutex.Pool(comm, 2 * size) as pool:
        raises(libmutex.Error, "ask for 1 to", pool.take, 10**9)
        with pool.taken(2) as ids:
            assert sorted(comm.allreduce(ids)) == list(range(2 * size))
    many = libmutex.Mutex.create_many(comm, 4)
    for _ in range(20):
        with libmutex.locked_all(*(many if rank % 2 else many[::-1])):
            libmutex.note("has 100% of them")
    libmutex.Mutex.free_many(many)
    libmutex.barrier(comm)


signal.signal(signal.SIGINT, signal.default_int_handler)  # a test runs in the background
for case in (guarded_buffers, errors, time_outs_and_ctrl_c, conditions, sharing):
    case()
print("passed")
