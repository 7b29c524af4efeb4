"""asyncio tasks share one thread, and the C library knows only threads."""

from __future__ import annotations

import asyncio
import weakref
from typing import Any, Callable

from ._calls import Error, lib

_QUICK_POLLS = 20
_PAUSE = 0.001  # seconds; an event loop sleeps no shorter


def current_task() -> Any:
    """None outside an event loop."""
    try:
        return asyncio.current_task()
    except RuntimeError:
        return None


class Turns:
    """Lets the tasks of one event loop at a mutex one by one."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._task = None

    async def take(
        self, request: Callable[[], None], test: Callable[[], bool], withdraw: Callable[[], None]
    ) -> None:
        if self._task is current_task():
            raise Error(lib.LMX_ERR_HELD, "this task already holds the mutex; release it first")
        await self._lock.acquire()
        self._task = current_task()
        try:
            request()
            await _poll(test, withdraw)
        except BaseException:
            self.end()
            raise

    def end(self) -> None:
        self._task = None
        self._lock.release()


async def _poll(test: Callable[[], bool], withdraw: Callable[[], None]) -> None:
    polls = 0
    while not test():
        polls += 1
        try:
            await asyncio.sleep(0 if polls < _QUICK_POLLS else _PAUSE)
        except BaseException:
            withdraw()
            raise


_turns: weakref.WeakKeyDictionary[Any, dict[Any, Turns]] = weakref.WeakKeyDictionary()


def turns_at(mutex: object) -> Turns:
    by_loop = _turns.setdefault(mutex, {})
    loop = asyncio.get_running_loop()
    if loop not in by_loop:
        for closed in [other for other in list(by_loop) if other.is_closed()]:
            by_loop.pop(closed, None)
        by_loop[loop] = Turns()
    return by_loop[loop]
