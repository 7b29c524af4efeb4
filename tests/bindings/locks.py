"""Every kind of lock from Python, on 3 ranks."""

import array
import asyncio
import contextlib
import ctypes
import gc
import os
import signal
import subprocess
import threading
import time
import weakref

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


@contextlib.contextmanager
def made(lock):
    yield lock
    lock.free()


def guarded_buffers():
    for buffer in (bytearray(8), array.array("d", [0]), np.zeros((300, 2), order="F")):
        with made(libmutex.Mutex(comm, "ricart-agrawala")) as mutex:
            mutex.guard(buffer)
            fences = []
            for _ in range(20):
                with mutex:
                    buffer[0] += 1
                    fences.append(mutex.fence())
            comm.Barrier()
            with mutex:
                assert np.all(buffer[0] == 20 * size) and fences == sorted(set(fences))
            assert mutex.stat(libmutex.Stat.ENTRIES) == 21


def errors():
    raises(libmutex.Error, 'did you mean "lamport"', libmutex.Mutex, comm, "lamprot")
    with made(libmutex.Mutex(comm)) as mutex:
        raises(libmutex.Error, "does not hold", mutex.release)
        raises(libmutex.Error, "does not hold", mutex.dead_holders)
        with mutex:
            assert mutex.dead_ranks() == mutex.dead_holders() == []
        fields = np.zeros(2, dtype=[("label", object), ("count", int)])
        pointers = (ctypes.c_char_p * 2)()
        for unfit in (b"read-only", np.zeros(4)[::2], np.array([None]), fields, pointers):
            raises(TypeError, "writable", mutex.guard, unfit)
        mutex.guard(np.zeros(2, dtype=[("Oops", complex), ("Pz", int)]))
    raises(libmutex.Error, "NULL", mutex.acquire)


def with_blocks():
    mutex, units = libmutex.Mutex(comm), libmutex.Semaphore(comm, size)
    changed = libmutex.Condition(mutex)
    for lock in (mutex, units, changed):
        assert lock.locked() is False
        with lock:
            assert lock.locked() is True
        assert not lock.locked()
    for turn in range(size):
        comm.Barrier()
        with changed if rank == turn else contextlib.nullcontext():
            comm.Barrier()
            assert rank == turn or not mutex.acquire(blocking=False)
            comm.Barrier()
    for lock in (libmutex.RWLock(comm), libmutex.Room(comm), libmutex.Pool(comm, 1)):
        raises(TypeError, "a bare `with`", contextlib.ExitStack().enter_context, lock)
        lock.free()

    def creates_in_with(kind, *arguments):
        with kind(*arguments):
            raise AssertionError("the block ran")

    def holds_a_bool():
        with mutex.locked():
            raise AssertionError("the block ran")

    raises(TypeError, "lock.free()", creates_in_with, libmutex.Mutex, comm)
    raises(TypeError, "lock.free()", creates_in_with, libmutex.Semaphore, comm, 1)
    raises(TypeError, "lock.free()", creates_in_with, libmutex.Condition, mutex)
    raises((TypeError, AttributeError), "", holds_a_bool)


def buffers_stay():
    mutex, counts = libmutex.Mutex(comm), np.zeros(10**6)
    mutex.guard(counts)
    alive = weakref.ref(counts)
    counts[7] = 1
    raises(libmutex.Error, "outside the lock", mutex.acquire)
    del counts
    gc.collect()
    assert alive() is not None
    mutex.free()
    assert alive() is None


async def take_turns(mutex):
    inside = []

    async def visit():
        async with mutex:
            inside.append(rank)
            await asyncio.sleep(0.001)
            assert inside == [rank]
            inside.clear()

    async def ask():
        mutex.request()
        await asyncio.Event().wait()

    # The loop runs, and tasks are cancelled, while rank 0 holds the mutex.
    async with mutex if rank == 0 else contextlib.AsyncExitStack():
        comm.Barrier()
        waiters = [asyncio.ensure_future(visit()) for _ in range(2)]
        await asyncio.sleep(0.01)
        for waiter in waiters:
            waiter.cancel()
        ends = await asyncio.gather(*waiters, return_exceptions=True)
        assert all(isinstance(end, asyncio.CancelledError) for end in ends)
        comm.Barrier()
    if rank == 0:  # the others' requests are gone, or this would hang
        await visit()
    comm.Barrier()
    await asyncio.gather(*(visit() for _ in range(10)))

    asker = asyncio.ensure_future(ask())
    await asyncio.sleep(0)
    raises(libmutex.Error, "already asked", mutex.request)
    raises(libmutex.Error, "another task", mutex.acquire)
    asker.cancel()
    await asyncio.wait([asker])
    with mutex:
        pass


def tasks():
    with made(libmutex.Mutex(comm, "ricart-agrawala")) as mutex:
        asyncio.run(take_turns(mutex))
        assert mutex.stat(libmutex.Stat.ENTRIES) >= 11


def children():
    with made(libmutex.Mutex(comm)) as mutex:
        if os.fork() == 0:
            raises(libmutex.Error, "forked", mutex.acquire)
            os._exit(7)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
        with mutex:
            assert subprocess.run(["true"], check=False).returncode == 0


def interrupt_soon():
    """The timer is a Python thread, so it can only fire if the waiter lets go of the GIL."""
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()


def time_outs_and_ctrl_c():
    with made(libmutex.Mutex(comm)) as mutex, made(libmutex.Condition(mutex)) as never:
        if rank == 0:
            assert mutex.acquire()
        comm.Barrier()
        if rank != 0:
            assert not mutex.acquire(blocking=False) and not mutex.acquire(timeout=0.01)
            raises(TimeoutError, "in time", mutex.holding(0.01).__enter__)
            interrupt_soon()
            raises(KeyboardInterrupt, "", mutex.acquire)
        comm.Barrier()
        if rank == 0:
            mutex.release()
        with mutex:
            assert not never.wait_for(lambda: False, 0.01)
            interrupt_soon()
            raises(KeyboardInterrupt, "", never.wait)
        mutex.request()
        while not mutex.test():
            time.sleep(0.001)
        mutex.release()


def signal_handlers():
    """Rank 0 signals rank 1, and at once lets it have the lock."""
    pid = comm.bcast(os.getpid(), root=1)

    def stay_in(block):
        comm.Barrier()
        with block:
            while True:
                time.sleep(0.001)

    def interrupt(block):
        with block:
            comm.Barrier()
            time.sleep(0.01)
            os.kill(pid, signal.SIGINT)

    with made(libmutex.Mutex(comm)) as mutex, made(libmutex.Ranges(comm)) as keys:
        for block in (lambda: mutex, lambda: keys.holding(7), lambda: libmutex.locked_all(mutex)):
            if rank == 0:
                interrupt(block())
            elif rank == 1:
                raises(KeyboardInterrupt, "", stay_in, block())
            else:
                comm.Barrier()
            assert not mutex.locked() and not keys.locked()
            comm.Barrier()


def signal_at_the_end_of_a_block():
    """No Python code runs between the signal and `__exit__`, as after a long numpy operation."""

    def interrupted(block):
        signals = map(ctypes.CDLL(None)["raise"], [signal.SIGINT])
        with block:
            [_] = signals

    mutex, units, table = libmutex.Mutex(comm), libmutex.Semaphore(comm, 2), libmutex.RWLock(comm)
    room, pool, keys = libmutex.Room(comm), libmutex.Pool(comm, 2), libmutex.Ranges(comm)
    locks = (mutex, units, table, room, pool, keys)
    blocks = [mutex, units, units.holding(2), table.reading(), room.entered(1), pool.taken(2)]
    for block in (*blocks, keys.holding(7), libmutex.locked_all(mutex)):
        raises(KeyboardInterrupt, "", interrupted, block)
        with contextlib.ExitStack() as stack:
            stack.enter_context(block)
            assert any(lock.locked() for lock in locks)
        assert not any(lock.locked() for lock in locks)
    for lock in locks:
        lock.free()


def conditions():
    turn = array.array("i", [0])
    with made(libmutex.Mutex(comm)) as mutex, made(libmutex.Condition(mutex)) as moved:
        mutex.guard(turn)
        with mutex:
            assert moved.wait_for(lambda: turn[0] == size - 1 - rank)
            turn[0] += 1
            moved.notify_all()


def sharing():
    data = bytearray(1)
    with made(libmutex.RWLock(comm)) as lock:
        lock.guard(data)
        with lock.writing():
            data[0] += 1
        comm.Barrier()
        with lock.reading(60):
            assert comm.allreduce(data[0]) == size * size
    with made(libmutex.Semaphore(comm, 2 * size)) as units, units.holding(2):
        comm.Barrier()
    with made(libmutex.Room(comm)) as room, room.entered(7):
        comm.Barrier()
    with made(libmutex.Pool(comm, 2 * size)) as pool:
        raises(libmutex.Error, "ask for 1 to", pool.take, 10**9)
        with pool.taken(2) as ids:
            assert sorted(comm.allreduce(ids)) == list(range(2 * size))
    many = libmutex.Mutex.create_many(comm, 4)
    for _ in range(20):
        with libmutex.locked_all(*(many if rank % 2 else many[::-1])):
            libmutex.note("has 100% of them")
    libmutex.Mutex.free_many(many)
    libmutex.barrier(comm)


def trying():
    table, units = libmutex.RWLock(comm), libmutex.Semaphore(comm, 3)
    room, pool = libmutex.Room(comm), libmutex.Pool(comm, 3)
    data = bytearray(1)
    table.guard(data)
    comm.Barrier()
    if rank == 0:
        assert table.acquire_write(blocking=False) and units.acquire(2, blocking=False)
        ids = pool.take(2, blocking=False)
        assert room.enter(1, blocking=False) and len(ids) == 2
        data[0] = 7
    comm.Barrier()
    if rank == 1:
        assert not table.acquire_read(blocking=False) and not table.acquire_write(blocking=False)
        assert not units.acquire(2, blocking=False) and not room.enter(2, blocking=False)
        assert pool.take(2, blocking=False) == []
        raises(libmutex.Error, "", table.downgrade)
    comm.Barrier()
    if rank == 0:
        table.downgrade()
    comm.Barrier()
    if rank == 2:
        assert table.acquire_read(60) and data[0] == 7
        table.release()
    comm.Barrier()
    if rank == 0:
        table.release()
        units.release(2)
        room.leave()
        pool.give(ids)
    for lock in (table, units, room, pool):
        lock.free()


def enter(block):
    with block:
        pass


def key_ranges():
    last = 2**64 - 1
    with made(libmutex.Ranges(comm)) as keys:
        raises(TypeError, "ranges.holding(first, count)", enter, keys)
        raises(TypeError, "integer", keys.acquire, 1.5)
        for first, count in ((-1, 1), (0, -1), (last + 1, 1), (0, last + 1)):
            for action in (keys.acquire, keys.acquire_read, keys.release):
                raises(libmutex.Error, "not from 0 to 2**64 - 1", action, first, count)
        raises(libmutex.Error, "is empty", enter, keys.holding(5, 0))
        raises(libmutex.Error, "wraps round", enter, keys.reading(last, 2))
        raises(libmutex.Error, "has not locked", keys.release, 5)
        with keys.holding(np.int64(10 * rank), 10), keys.reading(last, timeout=60):
            comm.Barrier()
            theirs = 10 * ((rank + 1) % size) + 9
            assert keys.locked() and not keys.acquire(theirs, blocking=False)
            assert not keys.acquire_read(theirs, blocking=False)
            raises(TimeoutError, "", enter, keys.holding(theirs, timeout=0.01))
            raises(TimeoutError, "", enter, keys.reading(theirs, timeout=0.01))
            comm.Barrier()
        with contextlib.suppress(KeyError), keys.holding(0, last):
            raise KeyError
        assert not keys.locked() and keys.stat(libmutex.Stat.ENTRIES) == 3


signal.signal(signal.SIGINT, signal.default_int_handler)  # a test runs in the background
for case in (guarded_buffers, errors, time_outs_and_ctrl_c, conditions, sharing, trying):
    case()
for case in (with_blocks, buffers_stay, tasks, children, key_ranges):
    case()
signal_handlers()
signal_at_the_end_of_a_block()
print("passed")
