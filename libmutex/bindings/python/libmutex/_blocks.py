"""What `with` does."""

from __future__ import annotations

import weakref
from contextlib import ContextDecorator
from functools import partial
from types import MethodType
from typing import Any, Callable, Generic, NoReturn, TypeVar

from . import _c  # type: ignore[attr-defined]
from ._calls import Error, Function

Leave = Callable[..., None]
_Value = TypeVar("_Value")


def _fail(code: int) -> NoReturn:
    raise Error(code)


def leaving(function: Function, *arguments: Any) -> Leave:
    """Gives a builtin that makes this C call, whatever it is passed itself."""
    return partial(_c.leave, function, arguments, _fail)


class Exit:
    """Makes an object's `_leave` its `__exit__`.

    A method would not do. Python runs signal handlers as a method begins, and the exception of one
    would leave the lock held.
    """

    def __get__(self, block: Any, kind: type) -> Leave:
        leave: Leave = block._leave if block is not None else lambda block, *_: block._leave()
        return leave


class Block(ContextDecorator, Generic[_Value]):
    """`acquire` says whether it has the lock, and `value` is then for `as`."""

    def __init__(self, acquire: Callable[[], bool], leave: Leave, value: _Value) -> None:
        self._acquire, self._leave, self._value = acquire, leave, value

    def __enter__(self) -> _Value:
        if not self._acquire():
            raise TimeoutError("the lock was not granted in time")
        return self._value

    __exit__ = Exit()


def held(acquire: Callable[[], bool], leave: Leave) -> Block[None]:
    return Block(acquire, leave, None)


class NeedsAName:
    """Wraps `__enter__`, to refuse `with Mutex(comm) as mutex:`.

    That reads like `with open(...)`, but it would hold the lock for the whole block, and never free
    it. Until its first block, a lock gives out a method that does not keep it alive. So one that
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
