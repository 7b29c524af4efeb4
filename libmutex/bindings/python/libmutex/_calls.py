"""What every call into the C library shares: errors, time-outs and signals."""

from __future__ import annotations

import atexit
import sys
import threading
from itertools import starmap
from typing import Any, Callable

from mpi4py import MPI

from ._c import ffi  # type: ignore[import]
from ._sites import lib

Function = Callable[..., int]
Note = Callable[[int], bool]
Undo = Callable[[int], object]


class Error(RuntimeError):
    """`code` is one of the LMX_ERR_ codes of libmutex.h."""

    def __init__(self, code: int, cause: str = "") -> None:
        super().__init__(cause or ffi.string(lib.lmx_last_error()).decode(errors="replace"))
        self.code = code


class _Thread(threading.local):
    interruption: BaseException | None = None  # that a signal handler raised during a wait


_thread = _Thread()


def _keep(_kind: type, exception: BaseException, _traceback: object) -> None:
    _thread.interruption = exception


@ffi.def_extern(error=1, onerror=_keep)  # type: ignore[misc]
def run_signal_handlers() -> int:
    """Python runs them before any of its code, so there is nothing else to do."""
    return 0


def call(function: Function, *arguments: Any) -> int:
    return checked(function(*arguments))


def take(function: Function, arguments: tuple[Any, ...], note: Note, undo: Undo) -> bool:
    """Makes a call that may take a lock. `note` gets its result, and says whether it has.

    If a signal handler raises although the call has succeeded, `undo` gets the result. Python runs
    a handler as soon as a call returns, before an assignment. So `extend` stores the result.
    """
    codes: list[int] = []
    try:
        codes.extend(starmap(function, (arguments,)))
        return note(checked(codes[0]))
    except BaseException as exception:
        if _thread.interruption is not None:  # two handlers have raised
            exception.__context__, _thread.interruption = _thread.interruption, None
        if codes and succeeded(codes[0]):
            undo(codes[0])
        raise


def checked(code: int) -> int:
    if _thread.interruption is not None:
        interruption, _thread.interruption = _thread.interruption, None
        raise interruption
    if code and lib.lmx_is_error(code):
        raise Error(code)
    return code


def succeeded(code: int) -> bool:
    return code in (lib.LMX_OK, lib.LMX_OWNER_DIED, lib.LMX_DATA_LOST)


# Two MPIs in one process would crash at the first handle that passes between them.
if lib.world != MPI._handleof(MPI.COMM_WORLD):
    raise ImportError(
        f"mpi4py uses {MPI.get_vendor()[0]}, but libmutex was built with another MPI; "
        "install libmutex again, with the right mpicc in MPICC"
    )
lib.set_up(threading.main_thread().ident, lib.run_signal_handlers)


@atexit.register
def _note_end() -> None:
    """Only daemon threads are left by now."""
    uncaught = getattr(sys, "last_type", None)
    lib.note_end(f"an uncaught {uncaught.__name__}".encode() if uncaught else b"")


def _finalize(finalize: Callable[[], None] = MPI.Finalize) -> None:
    lib.lmx_stop_threads()
    finalize()


# MPICH allows no other thread in MPI as it ends, and mpi4py goes past the C library's wrapper.
if MPI.get_vendor()[0] != "Open MPI":
    MPI.Finalize = _finalize
