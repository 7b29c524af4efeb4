/* What the oral-messages algorithms share: a table of who said that who said what, and its vote.
 *
 * A path is a commander and then those who relayed its value, none twice. It has a number: the
 * empty path is 0, and adding rank r to path p gives p*N + r + 1. */
#ifndef LMX_HEARSAY_H
#define LMX_HEARSAY_H

#include <libmutex/algorithm.h>

enum { F };
enum { DEFAULT_VALUE = 0, MOST_F = 5, MOST_PATHS = 100000 };

typedef struct {
    int round;
    int heard[]; /* by path: one more than the value, or 0 for nothing */
} hearsay;

typedef struct {
    int path, value;
} claim;

/* By default, as many as N allows, but from 1 to 2. */
static inline int tolerated(const lmx_process *self)
{
    return self->options[F] >= 0 ? self->options[F] : self->size >= 7 ? 2 : 1;
}

static inline int extend(const lmx_process *self, int path, int rank)
{
    return path * self->size + rank + 1;
}

static inline int last_of(const lmx_process *self, int path)
{
    return (path - 1) % self->size;
}

static inline int without_last(const lmx_process *self, int path)
{
    return (path - 1) / self->size;
}

static inline bool is_on(const lmx_process *self, int path, int rank)
{
    return path && (last_of(self, path) == rank || is_on(self, without_last(self, path), rank));
}

/* The number of the first path of this length, or anything too large. */
static inline int first_path(const lmx_process *self, int length)
{
    int path = 0;
    while (length-- > 0 && path <= MOST_PATHS)
        path = extend(self, path, 0);
    return path;
}

/* Whether it is a path at all, and one of this commander's; LMX_NOBODY stands for any. */
static inline bool is_path_from(const lmx_process *self, int path, int commander)
{
    int rest = without_last(self, path), last = last_of(self, path);
    if (!rest)
        return commander == LMX_NOBODY || last == commander;
    return !is_on(self, rest, last) && is_path_from(self, rest, commander);
}

static inline int heard_value(const hearsay *h, int path)
{
    return h->heard[path] ? h->heard[path] - 1 : DEFAULT_VALUE;
}

/* OM(m): the majority of what the path's last process said directly, and of what each of the others
 * is found to have had from it. With no majority, the default. */
static inline int vote_on(lmx_process *self, const hearsay *h, int path, int m, bool aloud)
{
    int votes[self->size], count = 0;
    votes[count++] = heard_value(h, path);
    for (int rank = 0; m > 0 && rank < self->size; rank++)
        if (rank != self->rank && !is_on(self, path, rank))
            votes[count++] = vote_on(self, h, extend(self, path, rank), m - 1, false);
    for (int i = 0; i < count; i++) {
        int same = 0;
        for (int j = 0; j < count; j++)
            same += votes[j] == votes[i];
        if (2 * same <= count)
            continue;
        if (aloud)
            lmx_explain(self, "%s%d of %d say that %s said %d",
                        m > 1 ? "going by the majority on what each relayed, " : "", same, count,
                        lmx_name(self, last_of(self, path)), votes[i]);
        return votes[i];
    }
    if (aloud)
        lmx_explain(self, "there is no majority on what %s said, so it takes %d",
                    lmx_name(self, last_of(self, path)), DEFAULT_VALUE);
    return DEFAULT_VALUE;
}

/* ---- Handlers ---- */

static inline size_t state_size(const lmx_process *self)
{
    return sizeof(hearsay) + (size_t)first_path(self, tolerated(self) + 2) * sizeof(int);
}

static inline const char *unfit(const lmx_process *self)
{
    return first_path(self, tolerated(self) + 2) > MOST_PATHS
               ? "its table of N to the power f+1 values would pass 100,000; lower f= or N"
               : NULL;
}

static inline void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    hearsay *h = memory;
    const claim *claims = message->body;
    size_t count = message->bytes / sizeof *claims;
    if (count && claims[0].path < first_path(self, h->round)) {
        lmx_explain(self, "that round is over, so this comes too late");
        return;
    }
    lmx_explain(self, "it notes that");
    for (size_t i = 0; i < count; i++)
        h->heard[claims[i].path] = claims[i].value + 1;
}

/* "P2:P0=1" means that P2 said that P0 said 1. */
static inline void show_claim(lmx_process *self, claim c)
{
    const char *names[MOST_F + 1];
    int length = 0;
    for (int path = c.path; path; path = without_last(self, path))
        names[length++] = lmx_name(self, last_of(self, path));
    char text[128];
    size_t used = 0;
    for (int i = 0; i < length; i++) {
        for (const char *letter = names[i]; *letter && used + MOST_F + 2 < sizeof text; letter++)
            text[used++] = *letter;
        text[used++] = i + 1 < length ? ':' : '=';
    }
    lmx_show_item(self, "%.*s%d", (int)used, text, c.value);
}

static inline void describe(lmx_process *self, void *memory)
{
    const hearsay *h = memory;
    lmx_show_flag(self, "traitor", self->lies);
    /* The third round and beyond are too much to read. */
    lmx_show_list(self, "heard");
    for (int path = 1, end = first_path(self, tolerated(self) ? 3 : 2); path < end; path++)
        if (h->heard[path])
            show_claim(self, (claim){path, heard_value(h, path)});
}

/* That the sender says so goes without saying. */
static inline void describe_message(lmx_process *self, const lmx_message *message)
{
    const claim *claims = message->body;
    lmx_show_list(self, "says");
    for (size_t i = 0; i < message->bytes / sizeof *claims; i++)
        show_claim(self, (claim){without_last(self, claims[i].path), claims[i].value});
}

#endif
