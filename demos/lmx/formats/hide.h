/* --hide */
#ifndef LMX_FORMATS_HIDE_H
#define LMX_FORMATS_HIDE_H

#include "formats/format.h"

/* Takes out of the events what an exercise sheet must not give away. */
void hide_answers(lmx_run *run, unsigned hidden);

#endif
