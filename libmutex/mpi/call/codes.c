#include "mpi/call/codes.h"

#include "base/memory.h"

#include <pthread.h>

static const struct {
    const char *meaning;
    bool is_result; /* and so never fatal */
} codes[] = {
    [LMX_OK] = {"success", true},
    [LMX_TIMED_OUT] = {"timed out", true},
    [LMX_ERR_ARGUMENT] = {"invalid argument"},
    [LMX_ERR_HANDLE] = {"invalid or freed handle"},
    [LMX_ERR_SPEC] = {"invalid algorithm or option"},
    [LMX_ERR_MISMATCH] = {"the ranks disagree in a collective call"},
    [LMX_ERR_THREADS] = {"MPI_THREAD_MULTIPLE is needed"},
    [LMX_ERR_MPI] = {"MPI is not running, has failed, or was launched wrongly"},
    [LMX_ERR_HELD] = {"the lock is already held or in use"},
    [LMX_ERR_NOT_HELD] = {"the lock is not held"},
    [LMX_ERR_ABANDONED] = {"no rank is left to signal"},
    [LMX_ERR_MEMORY] = {"out of memory"},
    [LMX_BUSY] = {"the lock is taken", true},
    [LMX_OWNER_DIED] = {"the lock is held, and an earlier holder may have died inside", true},
    [LMX_DATA_LOST] = {"the lock is held, and the latest guarded data may have died", true},
    [LMX_ERR_STRAY_WRITE] = {"guarded data was changed without the right to write"},
};

static bool is_known(int code)
{
    return code >= 0 && code < LMX_LENGTH(codes);
}

const char *lmx_strerror(int code)
{
    return is_known(code) ? codes[code].meaning : "unknown error code";
}

int lmx_is_error(int code)
{
    return !is_known(code) || !codes[code].is_result;
}

lmx_error *lmx_thread_error(void)
{
    static _Thread_local lmx_error error;
    return &error;
}

const char *lmx_last_error(void)
{
    return lmx_thread_error()->text;
}

/* A handler takes an MPI code, so each of ours gets one, whose MPI_Error_string is our message. */
void lmx_call_user_handler(MPI_Comm comm, int code, const char *call)
{
    static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
    static int class, mpi_codes[LMX_LENGTH(codes)];
    lmx_error message = *lmx_thread_error();
    lmx_error_prepend(&message, "libmutex: %s: ", call);
    message.text[(MPI_MAX_ERROR_STRING < sizeof message.text ? MPI_MAX_ERROR_STRING
                                                             : sizeof message.text) -
                 1] = '\0';
    pthread_mutex_lock(&adding);
    bool added = (class || MPI_Add_error_class(&class) == MPI_SUCCESS) &&
                 (mpi_codes[code] || MPI_Add_error_code(class, &mpi_codes[code]) == MPI_SUCCESS) &&
                 MPI_Add_error_string(mpi_codes[code], message.text) == MPI_SUCCESS;
    int mpi_code = added ? mpi_codes[code] : MPI_ERR_OTHER;
    pthread_mutex_unlock(&adding);
    MPI_Comm_call_errhandler(comm, mpi_code);
}
