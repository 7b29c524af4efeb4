/* A journal is the file in which `lmx record` keeps one rank's MPI calls and printed lines. The
 * journals of all ranks make a recording. A journal has a header, and then a row for each thing
 * that happened. It is binary so that a call costs no formatting, and is mapped into memory so that
 * it survives a kill. Numbers are in the machine's byte order, and times are nanoseconds since
 * 1970.
 *
 * This is a stored format. Add kinds at the end, and change nothing that is here.
 */
#ifndef LMX_JOURNAL_FORMAT_H
#define LMX_JOURNAL_FORMAT_H

#include <stddef.h>
#include <stdint.h>

#define JOURNAL_MAGIC "lmxcalls"
#define JOURNAL_SUFFIX ".calls"

enum { JOURNAL_VERSION = 1, JOURNAL_ANY = -1, JOURNAL_MOST_THREADS = 48, JOURNAL_NAME_BYTES = 32 };

/* Ranks are those of MPI_COMM_WORLD. Sends and posts are numbered together, from 0. */
typedef enum {
    JOURNAL_NONE,      /* the rest of the file has not been written */
    JOURNAL_TEXT,      /* the data was printed, to the file descriptor in `tag` */
    JOURNAL_PAUSE,     /* the thread has slept or computed, at least until `time` */
    JOURNAL_SEND,      /* to `peer`; the data is a journal_values */
    JOURNAL_DELIVERED, /* the synchronous send `number` has completed */
    JOURNAL_POST,      /* a receive begins; `peer` and `tag` may be JOURNAL_ANY */
    JOURNAL_RECEIVE,   /* the post `number` has got a message from `peer` with `tag` */
    JOURNAL_CANCEL,    /* of `number`; it has no message unless a JOURNAL_RECEIVE follows */
    JOURNAL_PROBE,     /* a probe has seen a message from `peer` with `tag` */
    JOURNAL_JOIN,      /* collective call `number` on `comm`; the data is its name */
    JOURNAL_RETURN, /* from that call. Both have a journal_flow in `tag`, and any root in `peer` */
    JOURNAL_COMM,   /* the data lists the members of `comm`, as int32_t */
    JOURNAL_UNMODELLED, /* the data names a call that may order ranks in ways that are not recorded
                         */
    JOURNAL_LOCKS,      /* the data is lines of libmutex's own trace */
    JOURNAL_OPTIONS,    /* the data is a JSON object with the options of `lmx record` */
    JOURNAL_SOURCES,    /* before a join: data comes only from these ranks, listed as int32_t */
    JOURNAL_TAKE,       /* the post `number` was a matched probe, and its receive begins only now */
    JOURNAL_ARRIVED,    /* like JOURNAL_RECEIVE, but MPI has not told the program yet */
    JOURNAL_DOUBT,      /* the data says why the file may not show all that orders the ranks */
    JOURNAL_WARNING,    /* the data is for the user */
    /* Only `lmx explore` writes these four. */
    JOURNAL_EXPLORED, /* times are virtual. `tag` is 1 if no thread could ever go on */
    JOURNAL_FAILURE,  /* the data says what went wrong, and has ended the run */
    JOURNAL_LIMIT,    /* likewise, which limit has */
    JOURNAL_WAITS, /* the data says what the header's entry `number` waits for; a tab stands for its
                    site */
    /* A place in the program, numbered from 1. The data has a line for each frame, the innermost
     * first: "0xOFFSET STAMP PATH" of a program or library, or "LINE STAMP PATH" of a Python file.
     */
    JOURNAL_SITE,
} journal_row_kind;

typedef enum {
    JOURNAL_ALL_TO_ALL,
    JOURNAL_FROM_ROOT,
    JOURNAL_TO_ROOT,
    JOURNAL_UPWARDS
} journal_flow;

typedef struct {
    uint32_t kind : 8,
        bytes : 24;  /* of the data that follows, which is padded to a multiple of 8 */
    uint32_t thread; /* from 1, in the order of their first rows */
    int64_t time;
    uint64_t comm; /* the same on all its members */
    int32_t peer, tag;
    uint32_t number;
    uint32_t site; /* the `number` of a JOURNAL_SITE, or 0 */
} journal_row;

typedef enum {
    JOURNAL_NO_VALUE,
    JOURNAL_CHARACTERS,
    JOURNAL_BYTES,
    JOURNAL_INT8,
    JOURNAL_INT16,
    JOURNAL_INT32,
    JOURNAL_INT64,
    JOURNAL_UINT8,
    JOURNAL_UINT16,
    JOURNAL_UINT32,
    JOURNAL_UINT64,
    JOURNAL_FLOAT,
    JOURNAL_DOUBLE,
} journal_value_kind;

/* The start of a message. A row has only as much of `packed` as the message fills. */
typedef struct {
    uint64_t bytes; /* of the whole message */
    uint8_t kinds[8];
    unsigned char packed[64];
} journal_values;

typedef enum {
    JOURNAL_BUSY,    /* it will go on by itself, as after a sleep */
    JOURNAL_BLOCKED, /* in an MPI call */
    JOURNAL_POLLING, /* it tests or probes again and again */
    JOURNAL_JOINED,  /* it waits for another thread of its rank, with no time limit */
    JOURNAL_DOZING,  /* it takes very short sleeps, one after another */
    JOURNAL_LOOPING, /* it computes, or takes longer sleeps one after another */
} journal_activity;

/* A thread that waits for several things has an entry for each, with the same `awaited.thread`. */
typedef struct {
    uint32_t activity;
    uint32_t others;     /* further requests that the call waits for */
    journal_row awaited; /* a send, post, probe or join; a probe has `number` 1 if it succeeds */
    char call[JOURNAL_NAME_BYTES], collective[JOURNAL_NAME_BYTES];
} journal_thread;

typedef enum {
    JOURNAL_RUNNING, /* or killed from outside */
    JOURNAL_FINALIZED,
    JOURNAL_CRASHED, /* `code` is the signal */
    JOURNAL_ABORTED, /* `code` is that of MPI_Abort */
    JOURNAL_EXITED,  /* with no MPI_Finalize */
} journal_ending;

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
    journal_thread threads[JOURNAL_MOST_THREADS];
} journal_header;

enum { JOURNAL_MOST_SITES = 4096 };

/* Of a file's size and the time of its last change, to tell whether it is still the same. */
static inline uint64_t journal_stamp(int64_t bytes, int64_t seconds)
{
    return (uint64_t)seconds << 24 ^ (uint64_t)bytes;
}

static inline size_t journal_row_size(size_t data_bytes)
{
    return sizeof(journal_row) + (data_bytes + 7) / 8 * 8;
}

#endif
