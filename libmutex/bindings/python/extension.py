"""Tells cffi what to wrap. That is libmutex.h, with numbers in place of MPI's own types."""

import re
from pathlib import Path

from cffi import FFI

HEADERS = ("include/libmutex.h", "libmutex/bindings/fortran_comms.h")
HOOK = "extern int (*lmx_wait_is_interrupted)(void);\n"


def declarations(path: str) -> str:
    text = Path(path).read_text("utf-8")
    text = re.sub(r"/\*.*?\*/|#ifdef __cplusplus.*?#endif", "", text, flags=re.DOTALL)
    return re.sub(r"^(#|.*MPI_|.*__attribute__).*", "", text, flags=re.MULTILINE)


builder = FFI()
builder.cdef("".join(map(declarations, HEADERS)) + HOOK)
builder.cdef('extern "Python" int run_signal_handlers(void);')
builder.cdef("static const uintptr_t world;")
builder.set_source(
    "libmutex._c",
    '#include "fortran_comms.c"\n#define world (uintptr_t)MPI_COMM_WORLD\n' + HOOK,
    include_dirs=["include", "libmutex/bindings"],
)
