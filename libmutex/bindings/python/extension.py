"""Tells cffi what to wrap. That is libmutex.h, with numbers in place of MPI's own types."""

import re
from pathlib import Path

from cffi import FFI

HEADERS = ("include/libmutex.h", "libmutex/bindings/fortran_comms.h")
GLUE = """
void set_up(unsigned long main_thread, int (*run_signal_handlers)(void));
void note_end(const char *cause);
const char *keep_place(const char *place);
void name_caller(const char *place);
void lmx_stop_threads(void);
extern "Python" int run_signal_handlers(void);
static const uintptr_t world;
"""


def declarations(path: str) -> str:
    text = Path(path).read_text("utf-8")
    text = re.sub(r"/\*.*?\*/|#ifdef __cplusplus.*?#endif", "", text, flags=re.DOTALL)
    return re.sub(r"^(#|.*MPI_|.*__attribute__).*", "", text, flags=re.MULTILINE)


builder = FFI()
builder.cdef("".join(map(declarations, HEADERS)) + GLUE)
builder.set_source(
    "libmutex._c",
    '#include "python/glue.c"\n#define world (uintptr_t)MPI_COMM_WORLD\n',
    include_dirs=["include", "libmutex", "libmutex/bindings"],
)
