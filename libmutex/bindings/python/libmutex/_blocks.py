"""What `with` does."""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from types import MethodType
from typing import Any, Callable


@contextmanager
def held(acquire: Callable[[], bool], release: Callable[[], None]) -> Iterator[None]:
    if not acquire():
        raise TimeoutError("the lock was not granted in time")
    try:
        yield
    finally:
        release()


class NeedsAName:
    """Wraps `__enter__` and `__exit__`, to refuse `with Mutex(comm) as mutex:`.

    That reads like `with open(...)`, but it would hold the lock for the whole block, and never free
    it. Until its first block, a lock gives out methods that do not keep it alive. So one that
    nothing else refers to is gone by the time that `__enter__` is called.
    """

    def __init__(self, method: Callable[..., Any]) -> None:
        self._method = method

    def __get__(self, lock: Any, kind: type) -> Callable[..., Any]:
        if lock is None:
            return self._method
        if lock._has_a_name:
            return MethodType(self._method, lock)
        reference = weakref.ref(lock)

        def call(*arguments: Any) -> Any:
            named = reference()
            if named is None:
                raise TypeError(
                    f"`with` holds a lock, and does not create and free one; write `lock = "
                    f"libmutex.{kind.__name__}(...)`, then `with lock:`, and at the end `lock.free()`"
                )
            named._has_a_name = True
            return self._method(named, *arguments)

        return call
