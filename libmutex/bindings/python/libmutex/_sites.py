"""With LMX_REPORT, each call that takes a lock first names the program's line to the library."""

from __future__ import annotations

import os
import re
import sys
from types import FrameType, SimpleNamespace
from typing import Any, Callable

from . import _c  # type: ignore[attr-defined]

_TAKES = re.compile(r"lmx_[a-z]+_(timed|try)?((rd|wr)?lock(_all)?|acquire|enter|take|wait|test)")
_NOT_THE_PROGRAMS = {__package__, "contextlib"}
_places: dict[tuple[str, int], Any] = {}


def _place(frame: FrameType) -> Any:
    while (
        frame.f_back
        and (frame.f_globals.get("__package__") or frame.f_globals.get("__name__"))
        in _NOT_THE_PROGRAMS
    ):
        frame = frame.f_back
    key = (frame.f_code.co_filename, frame.f_lineno)
    if key not in _places:
        name = os.fsencode(f"{os.path.basename(key[0])}:{key[1]}")
        _places[key] = _c.lib.keep_place(name)
    return _places[key]


def _naming(function: Callable[..., int]) -> Callable[..., int]:
    def take(*arguments: Any) -> int:
        _c.lib.name_caller(_place(sys._getframe(1)))
        return function(*arguments)

    return take


lib: Any = _c.lib
if os.environ.get("LMX_REPORT"):
    lib = SimpleNamespace(**{name: getattr(lib, name) for name in dir(lib)})
    for _name in filter(_TAKES.fullmatch, dir(lib)):
        setattr(lib, _name, _naming(getattr(lib, _name)))
