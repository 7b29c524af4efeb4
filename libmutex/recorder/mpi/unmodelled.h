/* For a call that may order ranks in a way that the tape does not show. */
#ifndef LMX_RECORDER_UNMODELLED_H
#define LMX_RECORDER_UNMODELLED_H

#include "recorder/mpi/comms.h"

/* What MPI does inside the call is not the program's doing, and so is not recorded. */
#define UNMODELLED(wrapper, real, name, parameters, arguments)                                     \
    EXPORTED int wrapper parameters                                                                \
    {                                                                                              \
        bool was_inside = self.inside;                                                             \
        if (mpi_call_begin()) {                                                                    \
            note_unmodelled(name);                                                                 \
            call_end();                                                                            \
        }                                                                                          \
        self.inside = true;                                                                        \
        int result = real arguments; /* NOLINT(bugprone-macro-parentheses) */                      \
        self.inside = was_inside;                                                                  \
        return result;                                                                             \
    }

#endif
