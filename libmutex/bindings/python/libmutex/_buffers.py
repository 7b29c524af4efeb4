"""Guarded buffers: which are fit for it, and keeping them alive."""

from __future__ import annotations

import ctypes
import re
from typing import Any

from ._calls import ffi

# By the handle of their lock. The C library uses a buffer until the lock is freed. That may be in
# MPI_Finalize, after the interpreter has cleared its modules, so this table never goes.
in_use: dict[Any, Any] = {}
ctypes.pythonapi.Py_IncRef(ctypes.py_object(in_use))

_FIELD_NAME = re.compile(":[^:]*:")
_ADDRESS = re.compile("[OPz&X]|Z(?![fdg])")  # "Zd" is a complex number


def writable(buffer: Any) -> Any:
    view = memoryview(buffer)
    if view.readonly or not view.contiguous or _ADDRESS.search(_FIELD_NAME.sub("", view.format)):
        raise TypeError(
            "guarded data is a writable, contiguous buffer that holds no Python objects or pointers"
        )
    # A NumPy array in Fortran's order is one block too, and its transpose says so.
    return ffi.from_buffer(buffer if view.c_contiguous else buffer.T, require_writable=True)
