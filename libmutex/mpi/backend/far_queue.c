/* The back end for a mutex on one-sided MPI: Mellor-Crummey and Scott's queue lock, among the nodes
 * of a cohort, as in RMA-MCS.
 *
 * The lock's home rank keeps the tail of the queue. A node joins with the entry of one of its
 * ranks, which then waits by reading its own memory. The holder hands over with one write to that
 * entry.
 *
 * A node that gives up only marks its entry as abandoned. If it asks again in time, it has its old
 * place back. Otherwise the holder that reaches the entry passes the lock on in its stead.
 */
#include "mpi/backend/backend.h"
#include "mpi/backend/lock_trace.h"

#include <assert.h>
#include <libmutex.h>

/* Each rank has these for each lock. Ranks are stored plus 1, so that 0 is nobody. */
typedef struct {
    uint64_t tail;   /* only at the home: see free_with */
    uint64_t next;   /* the rank whose entry is behind this one */
    uint64_t status; /* one of the three below, or else as in granted_with */
} words;

enum { WAITING, ABANDONED, UNUSED };

/* The fence goes from holder to holder in these two. A tail that is in use is odd. */
static uint64_t granted_with(uint64_t fence)
{
    return UNUSED + 1 + fence;
}

static uint64_t free_with(uint64_t fence)
{
    return 2 * fence;
}

static uint64_t tail_of(int rank)
{
    return 2 * (uint64_t)rank + 1;
}

/* For each lock, and for the whole node. */
typedef struct {
    int32_t entry, ahead;    /* the rank whose entry it uses, and that of the one before */
    uint32_t fence_at_entry; /* its low bits */
    int32_t next;            /* as in that entry, if its rank has seen it there */
    uint8_t phase;
    bool is_abandoned; /* that entry may still be in the queue */
} node;

typedef struct {
    lmx_backend backend;
    lmx_block words;
} far_queue;

#define WORD(field, rank)                                                                          \
    lmx_past(lmx_block_at(&((far_queue *)self)->words, rank),                                      \
             (size_t)lock->place * sizeof(words) + offsetof(words, field))

static volatile uint64_t *own(lmx_remote word)
{
    return (volatile uint64_t *)(word.window->own + word.offset);
}

static uint64_t peek(const lmx_instance *lock, lmx_remote word)
{
    if (word.rank != lmx_comm_of(lock)->rank)
        return lmx_remote_read(word);
    lmx_window_sync(word.window);
    return *own(word);
}

/* For what another rank is about to write, in a step that it has begun. */
static uint64_t await_change(const lmx_instance *lock, lmx_remote word, uint64_t from)
{
    uint64_t value;
    while ((value = peek(lock, word)) == from && !lmx_comm_of(lock)->failure)
        lmx_window_serve(lmx_comm_of(lock)->duplicate);
    return value;
}

/* ---- Entering ---- */

static void trace_hand_over(lmx_instance *lock, bool gives, uint64_t fence)
{
    enum { CHAIN = INT32_MAX }; /* that of no page */
    lmx_event *event = fence && lmx_trace_of(lock) ? lmx_trace_event(lock, LMX_EVENT_NOTE) : NULL;
    if (!event)
        return;
    event->text =
        gives ? "leaves the queue in MPI's window" : "is first in the queue in MPI's window";
    lmx_trace_order(lock, event, CHAIN, gives ? 0 : fence, gives ? fence : 0);
}

static void go_in(lmx_backend *self, lmx_instance *lock, uint64_t fence)
{
    node *n = lmx_state_of(self, lock);
    n->phase = LMX_INSIDE;
    n->fence_at_entry = (uint32_t)fence;
    lock->port.fence = fence > lock->port.fence ? fence : lock->port.fence;
    trace_hand_over(lock, false, fence);
}

/* Returns whether the abandoned entry is still in the queue, behind a holder. Unless the node only
 * tries, it then has its old place back. */
static bool take_up_again(lmx_backend *self, lmx_instance *lock, node *n, lmx_request wanted)
{
    uint64_t status =
        lmx_remote_swap_if(WORD(status, n->entry), ABANDONED, wanted.trying ? ABANDONED : WAITING);
    if (status > UNUSED)
        await_change(lock, WORD(status, n->entry), status);
    n->is_abandoned = status == ABANDONED && wanted.trying;
    n->phase = status == ABANDONED && !wanted.trying ? LMX_WAITING : LMX_IDLE;
    return status == ABANDONED;
}

static void try_to_enter(lmx_backend *self, lmx_instance *lock, node *n)
{
    lmx_remote tail = WORD(tail, lmx_home_of(lock));
    for (uint64_t seen = lmx_remote_read(tail), before; seen % 2 == 0; seen = before) {
        if ((before = lmx_remote_swap_if(tail, seen, tail_of(n->entry))) == seen) {
            go_in(self, lock, seen / 2);
            return;
        }
    }
}

static void request(lmx_backend *self, lmx_instance *lock, lmx_request wanted)
{
    node *n = lmx_state_of(self, lock);
    assert(n->phase == LMX_IDLE);
    if (n->is_abandoned && take_up_again(self, lock, n, wanted))
        return;
    n->entry = lmx_comm_of(lock)->rank;
    *own(WORD(next, n->entry)) = 0;
    *own(WORD(status, n->entry)) = WAITING;
    lmx_window_sync(WORD(next, n->entry).window);
    if (wanted.trying) {
        try_to_enter(self, lock, n);
        return;
    }
    uint64_t before = lmx_remote_swap(WORD(tail, lmx_home_of(lock)), tail_of(n->entry));
    if (before % 2 == 0) {
        go_in(self, lock, before / 2);
        return;
    }
    n->phase = LMX_WAITING;
    n->ahead = (int32_t)(before / 2);
    lmx_remote_swap(WORD(next, n->ahead), (uint64_t)n->entry + 1);
}

static void look(lmx_backend *self, lmx_instance *lock, lmx_status *status)
{
    node *n = lmx_state_of(self, lock);
    /* This saves a round trip for the rank that will hand the lock over. */
    if (n->phase == LMX_INSIDE && !n->next && n->entry == lmx_comm_of(lock)->rank)
        n->next = (int32_t)peek(lock, WORD(next, n->entry));
    *status = (lmx_status){(lmx_phase)n->phase, n->phase == LMX_INSIDE, {1}};
}

/* It is called outside any step, so what it sees of the node is only a hint. */
static lmx_sight watch(lmx_backend *self, lmx_instance *lock)
{
    const node *n = lmx_state_of(self, lock);
    bool is_due = n->phase != LMX_WAITING || peek(lock, WORD(status, n->entry)) != WAITING;
    return is_due ? LMX_LOOK_NOW : LMX_KEEP_POLLING;
}

static void poll(lmx_backend *self, lmx_instance *lock)
{
    const node *n = lmx_state_of(self, lock);
    uint64_t status = peek(lock, WORD(status, n->entry));
    assert(n->phase == LMX_WAITING && status != ABANDONED && status != UNUSED);
    if (status != WAITING)
        go_in(self, lock, status - granted_with(0));
}

/* ---- Leaving ---- */

/* Takes the entry off the front of the queue. Returns the next, or LMX_NOBODY if the lock is free.
 */
static int leave_queue(lmx_backend *self, lmx_instance *lock, int entry, uint64_t fence)
{
    uint64_t next = peek(lock, WORD(next, entry));
    if (!next && lmx_remote_swap_if(WORD(tail, lmx_home_of(lock)), tail_of(entry),
                                    free_with(fence)) != tail_of(entry))
        next = await_change(lock, WORD(next, entry), 0);
    return (int)next - 1;
}

static void release(lmx_backend *self, lmx_instance *lock, const lmx_grant *grant)
{
    node *n = lmx_state_of(self, lock);
    /* A trace tells the hand-overs apart by the fence, so it grows even if nobody has entered. */
    uint64_t fence = lock->port.fence += (uint32_t)lock->port.fence == n->fence_at_entry;
    assert(n->phase == LMX_INSIDE);
    n->phase = LMX_IDLE;
    trace_hand_over(lock, true, fence);
    int next = n->next ? n->next - 1 : leave_queue(self, lock, n->entry, fence);
    n->next = 0;
    while (next != LMX_NOBODY &&
           lmx_remote_swap(WORD(status, next), granted_with(fence)) == ABANDONED) {
        int passed_over = next;
        next = leave_queue(self, lock, passed_over, fence);
        lmx_remote_swap(WORD(status, passed_over), UNUSED);
    }
}

/* If the grant has just come, the node is inside afterwards. */
static void cancel(lmx_backend *self, lmx_instance *lock)
{
    node *n = lmx_state_of(self, lock);
    assert(n->phase == LMX_WAITING);
    uint64_t status = lmx_remote_swap_if(WORD(status, n->entry), WAITING, ABANDONED);
    n->phase = LMX_IDLE;
    n->is_abandoned = status == WAITING;
    if (!n->is_abandoned)
        go_in(self, lock, status - granted_with(0));
}

static void tell_delay(lmx_backend *self, lmx_instance *lock, lmx_text *text)
{
    const node *n = lmx_state_of(self, lock);
    if (n->phase == LMX_WAITING)
        lmx_text_printf(text, "rank %d of the communicator, or its node, to pass on ", n->ahead);
}

static lmx_backend *open_far_queue(lmx_plan *plan)
{
    far_queue *self = lmx_allocate(1, sizeof *self);
    self->words = lmx_block_new(plan->set->ports.comm, LMX_IN_WINDOW,
                                (size_t)plan->set->count * sizeof(words), plan->error);
    self->backend.state_size = sizeof(node);
    plan->code = self->words.at ? plan->code : LMX_ERR_MPI;
    return &self->backend;
}

static void free_far_queue(lmx_backend *self)
{
    lmx_block_free(&((far_queue *)self)->words);
}

const lmx_component lmx_far_queue_component = {
    .name = "far queue",
    .needs = LMX_NEEDS_MUTEX | LMX_NEEDS_WINDOWS,
    .offers = LMX_CANCELS | LMX_TRIES | LMX_NEEDS_WATCHING | LMX_HAS_NO_INBOX,
    .open = open_far_queue,
    .free = free_far_queue,
    .look = look,
    .request = request,
    .cancel = cancel,
    .release = release,
    .watch = watch,
    .poll = poll,
    .tell_delay = tell_delay,
};
