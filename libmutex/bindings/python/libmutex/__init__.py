"""Distributed locks for mpi4py. libmutex.h says what each call promises.

    mutex = libmutex.Mutex(MPI.COMM_WORLD)  # all ranks together
    mutex.guard(array)
    with mutex:  # or, in a task, `async with mutex:`
        array[0] += 1
    mutex.free()  # all ranks together

An `acquire` gives False after its `timeout`, or with `blocking=False` if the lock is not free.
`with lock.holding(timeout=...)` raises TimeoutError. Other threads run while one waits, and Ctrl-C
ends a wait for a lock or a condition. A signal handler may not use the lock that is waited for.
"""

from __future__ import annotations

import enum
import operator
import threading
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, Callable, NoReturn, TypeVar

from mpi4py import MPI

from ._blocks import Block, Exit, Leave, NeedsAName, held, leaving
from ._buffers import in_use, writable
from ._calls import Error, Function, call, checked, ffi, lib, succeeded, take
from ._tasks import current_task, turns_at

__all__ = [
    "Condition", "Error", "Mutex", "Pool", "RWLock", "Ranges", "Result", "Room", "Semaphore",
    "Stat", "barrier", "locked_all", "note", "progress",
]  # fmt: skip

_Self = TypeVar("_Self", bound="_Held")


class Result(enum.IntEnum):
    """How a lock with survive=yes was taken."""

    OK = lib.LMX_OK
    OWNER_DIED = lib.LMX_OWNER_DIED
    DATA_LOST = lib.LMX_DATA_LOST


class Stat(enum.IntEnum):
    ENTRIES = lib.LMX_STAT_ENTRIES
    MESSAGES_SENT = lib.LMX_STAT_MESSAGES_SENT
    MESSAGES_RECEIVED = lib.LMX_STAT_MESSAGES_RECEIVED
    SECONDS_WAITING = lib.LMX_STAT_SECONDS_WAITING
    SECONDS_HOLDING = lib.LMX_STAT_SECONDS_HOLDING
    BYTES_FETCHED = lib.LMX_STAT_BYTES_FETCHED


class _Object:
    """Creating and freeing are collective."""

    _kind: str
    _has_a_name = False

    def _create(self, function: Function, *arguments: Any) -> None:
        handle = ffi.new(f"lmx_{self._kind} **")
        call(function, *arguments, handle)
        self._handle = handle[0]

    def _forget(self) -> None:
        in_use.pop(self._handle, None)
        self._handle = ffi.NULL

    def free(self) -> None:
        """All ranks call it together. MPI_Finalize frees whatever is left."""
        if self._handle:
            handle = ffi.new(f"lmx_{self._kind} **", self._handle)
            call(getattr(lib, f"lmx_{self._kind}_free"), handle)
            self._forget()


class _Held(_Object):
    """`with` holds it."""

    acquire: Callable[..., bool]

    @NeedsAName
    def __enter__(self: _Self) -> _Self:  # noqa: PYI019 (typing.Self needs Python 3.11)
        self.acquire()
        return self

    __exit__ = Exit()


class _NeedsAnArgument:
    _blocks: str

    def __enter__(self) -> NoReturn:
        name = type(self).__name__
        raise TypeError(f"a bare `with` cannot hold a {name}; write {self._blocks}")

    def __exit__(self, *_: object) -> None:
        """Python looks for it before it calls `__enter__`."""


class _Lock(_Object):
    _code = 0

    def _holders(self) -> tuple[bool, bool]:
        flags = ffi.new("int[2]")
        call(lib.lmx_is_held, self._handle, flags, flags + 1)
        return bool(flags[0]), bool(flags[1])

    def locked(self) -> bool:
        """Whether a thread of this rank holds it. To hold it for a block, use `with`."""
        return self._holders()[0]

    @property
    def how(self) -> str:
        """The way that it works, and why."""
        self._holders()  # raises if it has been freed
        return str(ffi.string(lib.lmx_how(self._handle)), "utf-8")

    @property
    def result(self) -> Result:
        """Of the latest entry. Until a holder has read news of a death, the next is told too."""
        holds = self._handle and self._holders()[1]
        return Result(call(lib.lmx_result, self._handle) if holds else self._code)

    def dead_ranks(self) -> list[int]:
        """Those that this rank knows to be dead, from the lowest up. Empty without survive=yes."""
        return self._ranks(lib.lmx_dead_ranks)

    def dead_holders(self) -> list[int]:
        """For a holder: those that may have died inside. This does not count as reading `result`."""
        return self._ranks(lib.lmx_dead_holders)

    def _ranks(self, function: Function) -> list[int]:
        count = ffi.new("int *")
        while True:  # more may die between two calls
            ranks = ffi.new("int[]", count[0])
            call(function, self._handle, len(ranks), ranks, count)
            if count[0] <= len(ranks):
                return list(ranks)

    def _guard(self, function: Function, buffer: Any) -> None:
        data = writable(buffer)
        call(function, self._handle, data, ffi.sizeof(data))
        in_use[self._handle] = data

    def _take(
        self,
        verb: str,
        blocking: bool,
        timeout: float | None,
        release: Callable[[], None],
        what: tuple[Any, ...] = (),
    ) -> bool:
        """Calls the C function for this verb, in its plain, `try` or `timed` form.

        Its callers use no `*`, since Python may run a signal handler as such a call returns.
        """

        def undo(code: int) -> None:
            self._note(code)
            release()

        if not blocking:
            verb = f"try{verb}"
        elif timeout is not None and timeout != -1:  # as in the threading module
            verb, what = f"timed{verb}", (*what, timeout)
        function = getattr(lib, f"lmx_{self._kind}_{verb}")
        return take(function, (self._handle, *what), self._note, undo)

    def _note(self, code: int) -> bool:
        if code and not succeeded(code):
            return False
        if code:
            code = lib.lmx_result(self._handle)
            lib.lmx_pass_on_result(self._handle)
        self._code = code
        return True

    def stat(self, which: Stat) -> float:
        value: float = getattr(lib, f"lmx_{self._kind}_stat")(self._handle, which)
        if value < 0:
            raise Error(lib.LMX_ERR_ARGUMENT if self._handle else lib.LMX_ERR_HANDLE)
        return value


class Mutex(_Lock, _Held):
    _kind = "mutex"

    def __init__(self, comm: MPI.Comm = MPI.COMM_WORLD, spec: str = "") -> None:
        self._create(lib.lmx_f_mutex_create, comm.py2f(), spec.encode())
        self._askers: dict[threading.Thread, Any] = {}  # the task behind each open request

    @classmethod
    def create_many(cls, comm: MPI.Comm, count: int, spec: str = "") -> list[Mutex]:
        handles = ffi.new("lmx_mutex *[]", max(count, 0))
        call(lib.lmx_f_mutex_create_many, comm.py2f(), count, spec.encode(), handles)
        mutexes = [cls.__new__(cls) for _ in handles]
        for mutex, handle in zip(mutexes, handles):
            mutex._handle, mutex._askers, mutex._has_a_name = handle, {}, True
        return mutexes

    @staticmethod
    def free_many(mutexes: Sequence[Mutex]) -> None:
        call(lib.lmx_mutex_free_many, len(mutexes), [mutex._handle for mutex in mutexes])
        for mutex in mutexes:
            mutex._forget()

    def guard(self, buffer: Any) -> None:
        """Collective. From now on, each holder finds in its buffer what the last one left."""
        self._guard(lib.lmx_mutex_guard, buffer)

    def acquire(self, blocking: bool = True, timeout: float | None = None) -> bool:
        if self._askers:
            self._finish_request()
        if blocking and timeout is None:  # the usual case, by the shortest way
            return take(lib.lmx_mutex_lock, (self._handle,), self._note, self._undo)
        return self._take("lock", blocking, timeout, self.release)

    def release(self) -> None:
        if code := lib.lmx_mutex_unlock(self._handle):
            raise Error(code)

    @cached_property
    def _leave(self) -> Leave:
        return leaving(lib.lmx_mutex_unlock, self._handle)

    def _undo(self, code: int) -> None:
        self._note(code)
        self.release()

    def holding(self, timeout: float | None = None) -> AbstractContextManager[None]:
        return held(lambda: self.acquire(True, timeout), self._leave)

    def request(self) -> None:
        """Asks now, and returns at once. The same task finishes with `test` or `acquire`."""
        call(lib.lmx_mutex_request, self._handle)
        self._askers[threading.current_thread()] = current_task()

    def _finish_request(self) -> None:
        asker = self._askers.get(threading.current_thread())
        if asker and asker is not current_task() and not asker.done():
            raise Error(lib.LMX_ERR_HELD, "another task has asked for the mutex; use `async with`")
        self._askers.pop(threading.current_thread(), None)

    def test(self) -> bool:
        is_held = ffi.new("int *")
        code = lib.lmx_mutex_test(self._handle, is_held)
        if code or is_held[0]:
            self._askers.pop(threading.current_thread(), None)
        checked(code)
        return bool(is_held[0]) and self._note(code)

    def _withdraw(self) -> None:
        self._askers.pop(threading.current_thread(), None)
        if self.acquire(timeout=0):
            self.release()

    async def __aenter__(self) -> Mutex:  # noqa: PYI034 (typing.Self needs Python 3.11)
        """Tasks take turns. The loop runs on meanwhile, and a cancelled task's request goes."""
        await turns_at(self).take(self.request, self.test, self._withdraw)
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            self.release()
        finally:
            turns_at(self).end()

    def fence(self) -> int:
        """For the holder: a number larger than that of every earlier entry."""
        number: int = lib.lmx_mutex_fence(self._handle)
        if not number:
            raise Error(lib.LMX_ERR_NOT_HELD if self._handle else lib.LMX_ERR_HANDLE)
        return number


def locked_all(*mutexes: Mutex, timeout: float | None = None) -> AbstractContextManager[None]:
    """Takes them all, with no deadlock in whichever order the ranks name them."""
    every = (len(mutexes), [mutex._handle for mutex in mutexes])
    release = leaving(lib.lmx_mutex_unlock_all, *every)

    def note(code: int) -> bool:
        return all(mutex._note(code) for mutex in mutexes)

    def undo(code: int) -> None:
        note(code)
        release()

    def acquire() -> bool:
        if timeout is None:
            return take(lib.lmx_mutex_lock_all, every, note, undo)
        return take(lib.lmx_mutex_timedlock_all, (*every, timeout), note, undo)

    return held(acquire, release)


class Condition(_Held):
    """`with` holds its mutex, which waiting and notifying need. Free it before the mutex."""

    _kind = "cond"

    def __init__(self, mutex: Mutex) -> None:
        self.mutex, self._leave = mutex, mutex._leave
        self._create(lib.lmx_cond_create, mutex._handle)

    def acquire(self, blocking: bool = True, timeout: float | None = None) -> bool:
        return self.mutex.acquire(blocking, timeout)

    def release(self) -> None:
        self.mutex.release()

    def locked(self) -> bool:
        return self.mutex.locked()

    def holding(self, timeout: float | None = None) -> AbstractContextManager[None]:
        return self.mutex.holding(timeout)

    def wait(self, timeout: float | None = None) -> bool:
        """However it ends, the mutex is held again."""
        note = self.mutex._note
        if timeout is None:
            return take(lib.lmx_cond_wait, (self._handle,), note, note)
        return take(lib.lmx_cond_timedwait, (self._handle, timeout), note, note)

    def wait_for(self, predicate: Callable[[], object], timeout: float | None = None) -> bool:
        end = None if timeout is None else time.monotonic() + timeout
        while not predicate():
            if not self.wait(None if end is None else max(0.0, end - time.monotonic())):
                return bool(predicate())
        return True

    def notify(self) -> None:
        call(lib.lmx_cond_signal, self._handle)

    def notify_all(self) -> None:
        call(lib.lmx_cond_broadcast, self._handle)


class Semaphore(_Lock, _Held):
    """`with` holds one unit."""

    _kind = "sem"

    def __init__(self, comm: MPI.Comm, units: int, spec: str = "") -> None:
        self._create(lib.lmx_f_sem_create, comm.py2f(), units, spec.encode())
        self._leave = leaving(lib.lmx_sem_release, self._handle, 1)

    def acquire(
        self, units: int = 1, timeout: float | None = None, *, blocking: bool = True
    ) -> bool:
        return self._take("acquire", blocking, timeout, lambda: self.release(units), (units,))

    def release(self, units: int = 1) -> None:
        call(lib.lmx_sem_release, self._handle, units)

    def holding(self, units: int = 1, timeout: float | None = None) -> AbstractContextManager[None]:
        leave = leaving(lib.lmx_sem_release, self._handle, units)
        return held(lambda: self.acquire(units, timeout), leave)


class RWLock(_Lock, _NeedsAnArgument):
    """Any number of readers, or one writer."""

    _kind = "rwlock"
    _blocks = "`with lock.reading():` or `with lock.writing():`"

    def __init__(self, comm: MPI.Comm = MPI.COMM_WORLD, spec: str = "") -> None:
        self._create(lib.lmx_f_rwlock_create, comm.py2f(), spec.encode())
        self._leave = leaving(lib.lmx_rwlock_unlock, self._handle)

    def guard(self, buffer: Any) -> None:
        """As for a Mutex. Only a writer may change it."""
        self._guard(lib.lmx_rwlock_guard, buffer)

    def acquire_read(self, timeout: float | None = None, *, blocking: bool = True) -> bool:
        return self._take("rdlock", blocking, timeout, self.release)

    def acquire_write(self, timeout: float | None = None, *, blocking: bool = True) -> bool:
        return self._take("wrlock", blocking, timeout, self.release)

    def downgrade(self) -> None:
        """Makes the writer a reader, with no other writer in between."""
        call(lib.lmx_rwlock_downgrade, self._handle)

    def release(self) -> None:
        call(lib.lmx_rwlock_unlock, self._handle)

    def reading(self, timeout: float | None = None) -> AbstractContextManager[None]:
        return held(lambda: self.acquire_read(timeout), self._leave)

    def writing(self, timeout: float | None = None) -> AbstractContextManager[None]:
        return held(lambda: self.acquire_write(timeout), self._leave)


class Room(_Lock, _NeedsAnArgument):
    """One group is inside at a time, with at most `seats` of its members; 0 is no limit."""

    _kind = "room"
    _blocks = "`with room.entered(group):`"

    def __init__(self, comm: MPI.Comm = MPI.COMM_WORLD, seats: int = 0, spec: str = "") -> None:
        self._create(lib.lmx_f_room_create, comm.py2f(), seats, spec.encode())

    def enter(self, group: int, timeout: float | None = None, *, blocking: bool = True) -> bool:
        return self._take("enter", blocking, timeout, self.leave, (group,))

    def leave(self) -> None:
        call(lib.lmx_room_leave, self._handle)

    def entered(self, group: int, timeout: float | None = None) -> AbstractContextManager[None]:
        return held(lambda: self.enter(group, timeout), leaving(lib.lmx_room_leave, self._handle))


class Pool(_Lock, _NeedsAnArgument):
    """Like a semaphore, but it says which of the items 0 to `items` - 1 you have."""

    _kind = "pool"
    _blocks = "`with pool.taken(count) as ids:`"

    def __init__(self, comm: MPI.Comm, items: int, spec: str = "") -> None:
        self._items = items
        self._create(lib.lmx_f_pool_create, comm.py2f(), items, spec.encode())

    def take(
        self, count: int = 1, timeout: float | None = None, *, blocking: bool = True
    ) -> list[int]:
        """Gives no items after the time-out, or with `blocking=False` if so many are not free."""
        items: list[int] = []
        self._plan(count, timeout, blocking, items)[0]()
        return items

    def _plan(
        self, count: int, timeout: float | None, blocking: bool, items: list[int]
    ) -> tuple[Callable[[], bool], Leave]:
        """Gives the functions that take the items into the list, and that give them back."""
        ids = ffi.new("int[]", min(max(count, 1), self._items))  # C refuses any other count
        leave = leaving(lib.lmx_pool_give, self._handle, count, ids)

        def acquire() -> bool:
            is_taken = self._take("take", blocking, timeout, leave, (count, ids))
            items[:] = ids if is_taken else []
            return is_taken

        return acquire, leave

    def give(self, ids: Sequence[int]) -> None:
        call(lib.lmx_pool_give, self._handle, len(ids), list(ids))

    def taken(
        self, count: int = 1, timeout: float | None = None
    ) -> AbstractContextManager[list[int]]:
        items: list[int] = []
        return Block(*self._plan(count, timeout, True, items), items)


class Ranges(_Lock, _NeedsAnArgument):
    """One lock for the keys 0 to 2**64 - 1, such as the bytes of a file.

    Each call is about the `count` keys from `first`. Only ranges that overlap exclude each other,
    and readers not even then. A thread may hold several, and takes them in ascending order.
    """

    _kind = "ranges"
    _blocks = "`with ranges.holding(first, count):` or `with ranges.reading(first, count):`"

    def __init__(self, comm: MPI.Comm = MPI.COMM_WORLD, spec: str = "") -> None:
        self._create(lib.lmx_f_ranges_create, comm.py2f(), spec.encode())

    @staticmethod
    def _keys(first: int, count: int) -> tuple[int, int]:
        for name, value in (("first", first), ("count", count)):
            if not 0 <= operator.index(value) < 2**64:
                raise Error(lib.LMX_ERR_ARGUMENT, f"{name} is {value}, and not from 0 to 2**64 - 1")
        return operator.index(first), operator.index(count)

    def acquire(
        self, first: int, count: int = 1, timeout: float | None = None, *, blocking: bool = True
    ) -> bool:
        keys = self._keys(first, count)
        return self._take("lock", blocking, timeout, lambda: self.release(*keys), keys)

    def acquire_read(
        self, first: int, count: int = 1, timeout: float | None = None, *, blocking: bool = True
    ) -> bool:
        keys = self._keys(first, count)
        return self._take("rdlock", blocking, timeout, lambda: self.release(*keys), keys)

    def release(self, first: int, count: int = 1) -> None:
        """For just the range that the thread has acquired."""
        call(lib.lmx_ranges_unlock, self._handle, *self._keys(first, count))

    def _leaving(self, first: int, count: int) -> Leave:
        return leaving(lib.lmx_ranges_unlock, self._handle, *self._keys(first, count))

    def holding(
        self, first: int, count: int = 1, timeout: float | None = None
    ) -> AbstractContextManager[None]:
        return held(lambda: self.acquire(first, count, timeout), self._leaving(first, count))

    def reading(
        self, first: int, count: int = 1, timeout: float | None = None
    ) -> AbstractContextManager[None]:
        return held(lambda: self.acquire_read(first, count, timeout), self._leaving(first, count))


def note(text: object) -> None:
    """Puts a line on this rank's timeline. Without LMX_TRACE it does nothing."""
    lib.lmx_f_note(str(text).encode(errors="replace"))


def progress() -> None:
    """For progress=manual: answers whatever has arrived."""
    call(lib.lmx_progress)


def barrier(comm: MPI.Comm = MPI.COMM_WORLD) -> None:
    """A barrier that keeps answering, and that survivors get past. It matches only itself."""
    call(lib.lmx_f_barrier, comm.py2f())
