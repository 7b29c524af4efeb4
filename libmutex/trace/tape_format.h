/* A tape is the file in which `lmx record` keeps one rank's MPI calls and printed lines. The
 * tapes of all ranks make a recording. A tape has a header, and then a row for each thing
 * that happened. It is binary so that a call costs no formatting, and is mapped into memory so that
 * it survives a kill. Numbers are in the machine's byte order, and times are nanoseconds since
 * 1970.
 *
 * This is a stored format. Add kinds at the end, and change nothing that is here.
 */
#ifndef LMX_TAPE_FORMAT_H
#define LMX_TAPE_FORMAT_H

#include <stddef.h>
#include <stdint.h>

#define TAPE_MAGIC "lmxcalls"
#define TAPE_SUFFIX ".calls"

enum { TAPE_VERSION = 1, TAPE_ANY = -1, TAPE_MOST_THREADS = 48, TAPE_NAME_BYTES = 32 };

/* Ranks are those of MPI_COMM_WORLD. Sends and posts are numbered together, from 0. */
typedef enum {
    TAPE_NONE,       /* the rest of the file has not been written */
    TAPE_TEXT,       /* the data was printed, to the file descriptor in `tag` */
    TAPE_PAUSE,      /* the thread has slept or computed, at least until `time` */
    TAPE_SEND,       /* to `peer`; the data is a tape_values */
    TAPE_DELIVERED,  /* the synchronous send `number` has completed */
    TAPE_POST,       /* a receive begins; `peer` and `tag` may be TAPE_ANY */
    TAPE_RECEIVE,    /* the post `number` has got a message from `peer` with `tag` */
    TAPE_CANCEL,     /* of `number`; it has no message unless a TAPE_RECEIVE follows */
    TAPE_PROBE,      /* a probe has seen a message from `peer` with `tag` */
    TAPE_JOIN,       /* collective call `number` on `comm`; the data is its name */
    TAPE_RETURN,     /* from that call. Both have a tape_flow in `tag`, and any root in `peer` */
    TAPE_COMM,       /* the data lists the members of `comm`, as int32_t */
    TAPE_UNMODELLED, /* the data names a call that may order ranks in ways that are not recorded
                      */
    TAPE_LOCKS,      /* the data is lines of libmutex's own trace */
    TAPE_OPTIONS,    /* the data is a JSON object with the options of `lmx record` */
    TAPE_SOURCES,    /* before a join: data comes only from these ranks, listed as int32_t */
    TAPE_TAKE,       /* the post `number` was a matched probe, and its receive begins only now */
    TAPE_ARRIVED,    /* like TAPE_RECEIVE, but MPI has not told the program yet */
    TAPE_DOUBT,      /* the data says why the file may not show all that orders the ranks */
    TAPE_WARNING,    /* the data is for the user */
    /* Only `lmx explore` writes these four. */
    TAPE_EXPLORED, /* times are virtual. `tag` is 1 if no thread could ever go on, and `number` if
                      delays have taken much of the time */
    TAPE_FAILURE,  /* the data says what went wrong, and has ended the run */
    TAPE_LIMIT,    /* likewise, which limit has */
    TAPE_WAITS,    /* the data says what the header's entry `number` waits for; a tab stands for its
                       site */
    /* A place in the program, numbered from 1. The data has a line for each frame, the innermost
     * first: "0xOFFSET STAMP PATH" of a program or library, or "LINE STAMP PATH" of a Python file.
     */
    TAPE_SITE,
} tape_row_kind;

typedef enum { TAPE_ALL_TO_ALL, TAPE_FROM_ROOT, TAPE_TO_ROOT, TAPE_UPWARDS } tape_flow;

typedef struct {
    uint32_t kind : 8,
        bytes : 24;  /* of the data that follows, which is padded to a multiple of 8 */
    uint32_t thread; /* from 1, in the order of their first rows */
    int64_t time;
    uint64_t comm; /* the same on all its members */
    int32_t peer, tag;
    uint32_t number;
    uint32_t site; /* the `number` of a TAPE_SITE, or 0 */
} tape_row;

typedef enum {
    TAPE_NO_VALUE,
    TAPE_CHARACTERS,
    TAPE_BYTES,
    TAPE_INT8,
    TAPE_INT16,
    TAPE_INT32,
    TAPE_INT64,
    TAPE_UINT8,
    TAPE_UINT16,
    TAPE_UINT32,
    TAPE_UINT64,
    TAPE_FLOAT,
    TAPE_DOUBLE,
} tape_value_kind;

/* The start of a message. A row has only as much of `packed` as the message fills. */
typedef struct {
    uint64_t bytes; /* of the whole message */
    uint8_t kinds[8];
    unsigned char packed[64];
} tape_values;

typedef enum {
    TAPE_BUSY,    /* it will go on by itself, as after a sleep */
    TAPE_BLOCKED, /* in an MPI call */
    TAPE_POLLING, /* it tests or probes again and again */
    TAPE_JOINED,  /* it waits for another thread of its rank, with no time limit */
    TAPE_DOZING,  /* it takes very short sleeps, one after another */
    TAPE_LOOPING, /* it computes, or takes longer sleeps one after another */
} tape_activity;

/* A thread that waits for several things has an entry for each, with the same `awaited.thread`. */
typedef struct {
    uint32_t activity;
    uint32_t others;  /* further requests that the call waits for */
    tape_row awaited; /* a send, post, probe or join; a probe has `number` 1 if it succeeds */
    char call[TAPE_NAME_BYTES], collective[TAPE_NAME_BYTES];
} tape_thread;

typedef enum {
    TAPE_RUNNING, /* or killed from outside */
    TAPE_FINALIZED,
    TAPE_CRASHED, /* `code` is the signal */
    TAPE_ABORTED, /* `code` is that of MPI_Abort */
    TAPE_EXITED,  /* with no MPI_Finalize */
} tape_ending;

typedef struct {
    char magic[8];
    uint32_t version, rank, size;
    uint32_t ending, code;
    uint32_t full;           /* later calls did not fit */
    uint32_t unsafe_threads; /* its threads called MPI in a way that its thread level forbids */
    uint32_t thread_count;
    uint64_t job;
    /* These are brought up to date ten times a second. */
    int64_t alive;  /* the time then */
    int64_t active; /* that of its latest message or collective call */
    tape_thread threads[TAPE_MOST_THREADS];
} tape_header;

enum { TAPE_MOST_SITES = 4096 };

/* Of a file's size and the time of its last change, to tell whether it is still the same. */
static inline uint64_t tape_stamp(int64_t bytes, int64_t seconds)
{
    return (uint64_t)seconds << 24 ^ (uint64_t)bytes;
}

static inline size_t tape_row_size(size_t data_bytes)
{
    return sizeof(tape_row) + (data_bytes + 7) / 8 * 8;
}

#endif
