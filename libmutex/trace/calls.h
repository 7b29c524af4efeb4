/* The file in which `lmx record` keeps a rank's MPI calls and printed lines: a header, and then
 * records. It is binary so that a call costs no formatting, and is mapped into memory so that it
 * survives a kill. Numbers are in the machine's byte order, and times are nanoseconds since 1970.
 *
 * This is a stored format. Add kinds at the end, and change nothing that is here.
 */
#ifndef LMX_CALLS_H
#define LMX_CALLS_H

#include <stddef.h>
#include <stdint.h>

#define CALLS_MAGIC "lmxcalls"
#define CALLS_ENDING ".calls"

enum { CALLS_VERSION = 1, CALLS_ANY = -1, CALLS_MOST_THREADS = 48, CALLS_NAME_BYTES = 32 };

/* Ranks are those of MPI_COMM_WORLD. Sends and posts are numbered together, from 0. */
typedef enum {
    CALLS_NONE,       /* the rest of the file has not been written */
    CALLS_TEXT,       /* the data was printed, to the file descriptor in `tag` */
    CALLS_PAUSE,      /* the thread has slept or computed, at least until `time` */
    CALLS_SEND,       /* to `peer`; the data is a calls_values */
    CALLS_DELIVERED,  /* the synchronous send `number` has completed */
    CALLS_POST,       /* a receive begins; `peer` and `tag` may be CALLS_ANY */
    CALLS_RECEIVE,    /* the post `number` has got a message from `peer` with `tag` */
    CALLS_CANCEL,     /* of `number`; it has no message unless a CALLS_RECEIVE follows */
    CALLS_PROBE,      /* a probe has seen a message from `peer` with `tag` */
    CALLS_JOIN,       /* collective call `number` on `comm`; the data is its name */
    CALLS_RETURN,     /* from that call. Both have a calls_flow in `tag`, and any root in `peer` */
    CALLS_COMM,       /* the data lists the members of `comm`, as int32_t */
    CALLS_UNMODELLED, /* the data names a call that may order ranks in ways that are not recorded */
    CALLS_LOCKS,      /* the data is lines of libmutex's own trace */
    CALLS_OPTIONS,    /* the data is a JSON object with the options of `lmx record` */
    CALLS_SOURCES,    /* before a join: data comes only from these ranks, listed as int32_t */
    CALLS_TAKE,       /* the post `number` was a matched probe, and its receive begins only now */
    CALLS_ARRIVED,    /* like CALLS_RECEIVE, but MPI has not told the program yet */
    CALLS_DOUBT,      /* the data says why the file may not show all that orders the ranks */
    CALLS_WARNING,    /* the data is for the user */
    /* Only `lmx explore` writes these four. */
    CALLS_EXPLORED, /* times are virtual. `tag` is 1 if no thread could ever go on */
    CALLS_FAILURE,  /* the data says what went wrong, and has ended the run */
    CALLS_LIMIT,    /* likewise, which limit has */
    CALLS_WAITS, /* the data says what the header's entry `number` waits for; a tab stands for its
                    site */
    /* A place in the program, numbered from 1. The data has a line for each frame, the innermost
     * first: "0xOFFSET STAMP PATH" of a program or library, or "LINE STAMP PATH" of a Python file.
     */
    CALLS_SITE,
} calls_kind;

typedef enum { CALLS_ALL_TO_ALL, CALLS_FROM_ROOT, CALLS_TO_ROOT, CALLS_UPWARDS } calls_flow;

typedef struct {
    uint32_t kind : 8,
        bytes : 24;  /* of the data that follows, which is padded to a multiple of 8 */
    uint32_t thread; /* from 1, in the order of their first records */
    int64_t time;
    uint64_t comm; /* the same on all its members */
    int32_t peer, tag;
    uint32_t number;
    uint32_t site; /* the `number` of a CALLS_SITE, or 0 */
} calls_record;

typedef enum {
    CALLS_NO_VALUE,
    CALLS_CHARACTERS,
    CALLS_BYTES,
    CALLS_INT8,
    CALLS_INT16,
    CALLS_INT32,
    CALLS_INT64,
    CALLS_UINT8,
    CALLS_UINT16,
    CALLS_UINT32,
    CALLS_UINT64,
    CALLS_FLOAT,
    CALLS_DOUBLE,
} calls_value_kind;

/* The start of a message. A record has only as much of `packed` as the message fills. */
typedef struct {
    uint64_t bytes; /* of the whole message */
    uint8_t kinds[8];
    unsigned char packed[64];
} calls_values;

typedef enum {
    CALLS_BUSY,    /* it will go on by itself, as after a sleep */
    CALLS_BLOCKED, /* in an MPI call */
    CALLS_POLLING, /* it tests or probes again and again */
    CALLS_JOINED,  /* it waits for another thread of its rank, with no time limit */
    CALLS_DOZING,  /* it takes very short sleeps, one after another */
    CALLS_LOOPING, /* it computes, or takes longer sleeps one after another */
} calls_activity;

/* A thread that waits for several things has an entry for each, with the same `awaited.thread`. */
typedef struct {
    uint32_t activity;
    uint32_t others;      /* further requests that the call waits for */
    calls_record awaited; /* a send, post, probe or join; a probe has `number` 1 if it succeeds */
    char call[CALLS_NAME_BYTES], collective[CALLS_NAME_BYTES];
} calls_thread;

typedef enum {
    CALLS_RUNNING, /* or killed from outside */
    CALLS_FINALIZED,
    CALLS_CRASHED, /* `code` is the signal */
    CALLS_ABORTED, /* `code` is that of MPI_Abort */
    CALLS_EXITED,  /* with no MPI_Finalize */
} calls_ending;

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
    calls_thread threads[CALLS_MOST_THREADS];
} calls_header;

enum { CALLS_MOST_SITES = 4096 };

/* Of a file's size and the time of its last change, to tell whether it is still the same. */
static inline uint64_t calls_stamp(int64_t bytes, int64_t seconds)
{
    return (uint64_t)seconds << 24 ^ (uint64_t)bytes;
}

static inline size_t calls_record_size(size_t data_bytes)
{
    return sizeof(calls_record) + (data_bytes + 7) / 8 * 8;
}

#endif
