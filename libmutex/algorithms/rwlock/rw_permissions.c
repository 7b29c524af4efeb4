/* Readers and writers, on permissions that stay where they were last needed.
 *
 * Each pair of processes shares two permissions, and at first each of the two has one. A reader
 * needs one from every pair that it is in, and a writer needs both. A process asks only for those
 * that it lacks, and keeps them afterwards. So reading again costs nothing until somebody writes.
 *
 * Conflicting requests go in timestamp order. A process that lacks nothing still waits behind an
 * earlier request that it knows of, so readers cannot starve a writer.
 *
 * Assumes: FIFO channels and no failures. After Carvalho and Roucairol, 1983.
 */
#include <libmutex/algorithm.h>

enum { REQUEST, GRANT, CANCEL };
enum { BOTH = 2 };

/* The body of a REQUEST. It may be sent long after the request was made, so it has the timestamp.
 */
typedef struct {
    uint64_t time;
    int mode, unused;
} wish;

typedef struct {
    wish deferred; /* its request that has yet to be answered; LMX_PLAIN for none */
    int permissions;
    int asked; /* a GRANT from it is still to come */
} peer;

typedef struct {
    lmx_stamp mine;
    peer peers[];
} state;

static size_t state_size(const lmx_process *self)
{
    return sizeof(state) + (size_t)self->size * sizeof(peer);
}

static void init(lmx_process *self, void *memory)
{
    for (int other = 0; other < self->size; other++)
        ((state *)memory)->peers[other].permissions = other != self->rank;
}

static bool conflicts(const lmx_process *self, wish theirs)
{
    return theirs.mode && (theirs.mode == LMX_WRITE || self->mode == LMX_WRITE);
}

static bool comes_first(const state *s, int other)
{
    return lmx_precedes((lmx_stamp){s->peers[other].deferred.time, other}, s->mine);
}

static bool must_defer(const lmx_process *self, const state *s, int other)
{
    return conflicts(self, s->peers[other].deferred) &&
           (self->held || (self->phase == LMX_WAITING && !comes_first(s, other)));
}

/* A reader needs only one, so it gets one only from a process that has both. */
static void grant(lmx_process *self, state *s, int other)
{
    peer *p = &s->peers[other];
    int count = p->deferred.mode == LMX_WRITE
                    ? p->permissions
                    : p->deferred.mode == LMX_READ && p->permissions == BOTH;
    p->permissions -= count;
    p->deferred = (wish){0};
    lmx_send_body(self, other, GRANT, &count, sizeof count);
}

static bool lacks(const lmx_process *self, const state *s, int other)
{
    return other != self->rank &&
           s->peers[other].permissions < (self->mode == LMX_WRITE ? BOTH : 1);
}

/* Answers whom it can, asks for what it lacks, and enters if it may. */
static void carry_on(lmx_process *self, state *s)
{
    int lacking = 0, rival = LMX_NOBODY;
    for (int other = 0; other < self->size; other++) {
        peer *p = &s->peers[other];
        if (p->deferred.mode && !must_defer(self, s, other))
            grant(self, s, other);
        if (self->phase != LMX_WAITING)
            continue;
        rival = p->deferred.mode && comes_first(s, other) ? other : rival;
        lacking += lacks(self, s, other);
        if (lacks(self, s, other) && !p->asked) {
            p->asked = true;
            lmx_send_body(self, other, REQUEST, &(wish){s->mine.time, (int)self->mode},
                          sizeof(wish));
        }
    }
    if (self->phase != LMX_WAITING)
        return;
    if (lacking) {
        lmx_explain(self, "it needs the permission of %d more", lacking);
    } else if (rival != LMX_NOBODY) {
        lmx_explain(self, "%s has asked to write, so it must wait", lmx_name(self, rival));
    } else {
        lmx_explain(self, "it has every permission that it needs");
        s->mine = (lmx_stamp){0};
        lmx_enter(self);
    }
}

static void request(lmx_process *self, void *memory)
{
    ((state *)memory)->mine = lmx_stamp_now(self);
    carry_on(self, memory);
}

static void leave(lmx_process *self, void *memory, int units)
{
    lmx_explain(self, units ? "it keeps every permission that nobody has asked for"
                            : "it has been writing, so it has all that a reader needs");
    carry_on(self, memory);
}

static void cancel(lmx_process *self, void *memory)
{
    state *s = memory;
    lmx_explain(self, "it tells any that it is still waiting for");
    s->mine = (lmx_stamp){0};
    for (int other = 0; other < self->size; other++)
        if (s->peers[other].asked)
            lmx_send(self, other, CANCEL);
    carry_on(self, s);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    state *s = memory;
    peer *p = &s->peers[message->from];
    if (message->type == REQUEST) {
        p->deferred = *(const wish *)message->body;
        lmx_explain(self, !must_defer(self, s, message->from)
                              ? self->phase == LMX_IDLE || !conflicts(self, p->deferred)
                                    ? "nothing of its own is in the way, so it agrees"
                                    : "that comes before its own request, so it agrees"
                          : self->held ? "it is inside, so it defers"
                                       : "its own request comes first, so it defers");
    } else if (message->type == GRANT) {
        p->permissions += *(const int *)message->body;
        p->asked = false;
        if (self->phase != LMX_WAITING)
            lmx_explain(self, "this answers a request that is over");
    } else if (p->deferred.mode) {
        lmx_explain(self, "it answers the deferred request with no permission");
        p->deferred.mode = LMX_PLAIN;
        grant(self, s, message->from);
    } else {
        lmx_explain(self, "it has answered that request already");
    }
    carry_on(self, s);
}

static void describe(lmx_process *self, void *memory)
{
    const state *s = memory;
    lmx_show_list(self, "permissions");
    for (int other = 0; other < self->size; other++)
        if (other != self->rank)
            lmx_show_item(self, "%s×%d", lmx_name(self, other), s->peers[other].permissions);
    lmx_show_list(self, "deferred");
    for (int other = 0; other < self->size; other++) {
        if (s->peers[other].deferred.mode)
            lmx_show_item(self, "%s", lmx_name(self, other));
        if (self->phase == LMX_WAITING && lacks(self, s, other))
            lmx_show_role(self, LMX_WAITS_FOR, other);
    }
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    if (message->type == REQUEST) {
        lmx_show_number(self, "timestamp", (int64_t)((const wish *)message->body)->time);
        lmx_show_text(self, "mode",
                      ((const wish *)message->body)->mode == LMX_WRITE ? "write" : "read");
    } else if (message->type == GRANT) {
        lmx_show_number(self, "permissions", *(const int *)message->body);
    }
}

static const char *invariant(const lmx_process *const *processes, const void *const *states)
{
    for (int a = 0; a < processes[0]->size; a++)
        for (int b = 0; b < a; b++)
            if (((const state *)states[a])->peers[b].permissions +
                    ((const state *)states[b])->peers[a].permissions >
                BOTH)
                return "a pair of processes has more than two permissions";
    return NULL;
}

static const lmx_message_type messages[] = {
    [REQUEST] = {"REQUEST", "asks for permission to read or write, with a timestamp",
                 "one for each that it lacks"},
    [GRANT] = {"GRANT", "hands over so many of the pair's two permissions", "one for each REQUEST"},
    [CANCEL] = {"CANCEL", "takes a request back", "only after a time-out"},
    {0},
};

const lmx_algorithm lmx_rw_permissions = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "rw-permissions",
    .summary =
        "Each pair shares two permissions: a reader needs one, a writer both, and they stay put.",
    .family = LMX_RWLOCK,
    .traits = LMX_NEEDS_FIFO | LMX_STAMPS_REQUESTS | LMX_MANY_HOLDERS | LMX_DOWNGRADES,
    .messages = messages,
    .theory = "0 to read again, up to 2(N-1) otherwise",
    .state_size = state_size,
    .init = init,
    .request = request,
    .exit = leave,
    .receive = receive,
    .describe = describe,
    .describe_message = describe_message,
    .cancel = cancel,
    .invariant = invariant,
};
