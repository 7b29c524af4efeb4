"""What every call into the C library shares: errors, time-outs and signals."""

from __future__ import annotations

import atexit
import sys
import threading
from typing import Any, Callable

from mpi4py import MPI

from ._c import ffi  # type: ignore[import]
from ._sites import lib

Function = Callable[..., int]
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


def call(function: Function, *arguments: Any, undo: Undo | None = None) -> int:
    return checked(function(*arguments), undo)


def checked(code: int, undo: Undo | None = None) -> int:
    """Gives the result. If a wait is interrupted just as it succeeds, `undo` gets that."""
    if _thread.interruption is not None:
        interruption, _thread.interruption = _thread.interruption, None
        if undo and succeeded(code):
            undo(code)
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
