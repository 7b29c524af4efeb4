/* The back end in which the ranks of a node take turns through a shared page, while the back end
 * below runs among the nodes.
 *
 * The state of that one is in shared memory too, under the page's spin lock. There is no leader:
 * whichever rank asks, leaves or gets a message takes the node's step. Messages name a rank that is
 * waiting, and so is sure to be looking at its inbox, and the answers go there. If the back end
 * below sends no messages, the rank that is next on the node asks, and watches for the grant.
 */
#include "mpi/backend/lock_trace.h"
#include "mpi/backend/page.h"
#include "mpi/engine/engine.h"

typedef struct {
    lmx_page_backend page;
    lmx_team nodes;
} cohort;

/* A packet's route is two ranks, each plus 1: one whose request has led to it, and the best one to
 * write to at the sender's node. */
static uint64_t route_of(int asker, int contact)
{
    return (uint64_t)(asker + 1) << 32 | (uint32_t)(contact + 1);
}

static int *contacts_of(const cohort *self, const lmx_instance *lock)
{
    return (int *)(lmx_annex_of(&self->page, lock) + 1);
}

/* Gets ready for an operation of the node, and returns the back end to ask. The fence travels
 * between nodes with their messages. */
static lmx_backend *act_for_node(cohort *self, lmx_instance *lock, int asker)
{
    lmx_page *page = lmx_page_of(&self->page, lock);
    lmx_ledger *ledger = &page->ledger;
    int contact =
        ledger->waiting ? (int)lmx_claims(ledger)[ledger->waiting - 1].rank : self->page.rank;
    self->nodes.contacts = contacts_of(self, lock);
    self->nodes.route = route_of(asker, contact);
    uint64_t known = atomic_load_explicit(&page->fence, memory_order_relaxed);
    lock->port.fence = known > lock->port.fence ? known : lock->port.fence;
    atomic_store_explicit(&page->fence, lock->port.fence, memory_order_relaxed);
    return self->page.backend.below;
}

/* A node that is fetching guarded data keeps the lock until that has come. Otherwise the answer
 * might be read from a copy while a rank writes to it. */
static bool may_serve(lmx_page_backend *backend, lmx_instance *lock)
{
    cohort *self = (cohort *)backend;
    lmx_ledger *ledger = &lmx_page_of(backend, lock)->ledger;
    lmx_annex *annex = lmx_annex_of(backend, lock);
    if (ledger->units)
        return false;
    lmx_backend *below = act_for_node(self, lock, backend->rank);
    bool is_watched = below->offers & LMX_NEEDS_WATCHING;
    int next = ledger->waiting ? (int)lmx_claims(ledger)->rank : LMX_NOBODY;
    lmx_grant whole = {{1}};
    lmx_status node = lmx_look(below, lock);
    if (node.phase == LMX_WAITING && is_watched && (next == LMX_NOBODY || next == backend->rank)) {
        next == LMX_NOBODY ? LMX_DO(cancel, below, lock) : LMX_DO(poll, below, lock);
        node = lmx_look(below, lock);
    }
    if (node.held && !node.is_delayed &&
        (next == LMX_NOBODY || annex->entries >= lmx_set_of(lock)->spec.batch)) {
        LMX_TELL(finish, below, lock, &whole);
        LMX_DO(release, below, lock, &whole);
        annex->entries = 0;
        node = lmx_look(below, lock);
    }
    if (node.phase == LMX_IDLE && next != LMX_NOBODY && (!is_watched || next == backend->rank)) {
        LMX_DO(request, act_for_node(self, lock, next), lock, whole.request);
        node = lmx_look(below, lock);
    }
    act_for_node(self, lock, backend->rank); /* for the fence that has come */
    bool is_in = node.held && !node.is_delayed;
    assert(!is_in || ledger->waiting);
    annex->entries += is_in;
    return is_in;
}

static bool may_admit(lmx_page_backend *backend, lmx_instance *lock)
{
    lmx_backend *below = act_for_node((cohort *)backend, lock, backend->rank);
    LMX_DO(request, below, lock, (lmx_request){1, .trying = true});
    act_for_node((cohort *)backend, lock, backend->rank);
    lmx_annex_of(backend, lock)->entries = lmx_look(below, lock).held;
    return lmx_annex_of(backend, lock)->entries > 0;
}

static lmx_sight watch_for_node(lmx_backend *backend, lmx_instance *lock)
{
    lmx_page_backend *self = (lmx_page_backend *)backend;
    lmx_sight sight = lmx_page_watch(backend, lock);
    if (sight != LMX_KEEP_POLLING || LMX_DO(watch, backend->below, lock) != LMX_LOOK_NOW)
        return sight;
    lmx_page_begin_step(self, lock, LMX_NO_STEP);
    lmx_page_end_step(self, lock);
    return LMX_LOOK_NOW;
}

static void start(lmx_backend *backend, lmx_instance *lock)
{
    cohort *self = (cohort *)backend;
    lmx_annex *annex = lmx_annex_of(&self->page, lock);
    lmx_page_begin_step(&self->page, lock, LMX_EVENT_INIT);
    if (!annex->has_started)
        LMX_DO(start, act_for_node(self, lock, self->page.rank), lock);
    annex->has_started = true;
    lmx_page_end_step(&self->page, lock);
}

static void receive(lmx_backend *backend, lmx_instance *lock, const lmx_packet *packet)
{
    cohort *self = (cohort *)backend;
    const lmx_message *message = &packet->message;
    int asker = (int)(packet->route >> 32) - 1, *contacts = contacts_of(self, lock);
    assert(asker >= 0);
    lmx_engine.clock = message->clock > lmx_engine.clock ? message->clock : lmx_engine.clock;
    lmx_event *event = lmx_page_begin_step(
        &self->page, lock, packet->part == LMX_FOR_ALGORITHM ? LMX_EVENT_RECEIVE : LMX_NO_STEP);
    if (event) {
        event->peer = lmx_trace_of(lock)->world_ranks[message->from];
        event->type = lmx_set_of(lock)->spec.algorithm->messages[message->type].name;
        event->id = packet->id;
        event->text = "it acts for its node";
    }
    contacts[self->nodes.members[message->from]] = (int)(uint32_t)packet->route;
    contacts[self->nodes.members[asker]] = asker + 1;
    LMX_DO(receive, act_for_node(self, lock, asker), lock, packet);
    lmx_page_end_step(&self->page, lock);
}

/* The node finishes with the cargo only as it gives the lock away. */
static void finish(lmx_backend *self, lmx_instance *lock, const lmx_grant *grant) {}

static void declare(lmx_backend *self, lmx_instance *lock)
{
    lmx_lock_trace_declare_types(lock);
}

static cohort *open_for(lmx_plan *plan, lmx_sharing sharing, lmx_team nodes, int claims,
                        size_t extra)
{
    cohort *self = lmx_allocate(1, sizeof *self);
    lmx_page_open(&self->page, plan, sharing, claims, extra);
    self->page.adds = (lmx_page_additions){.may_serve = may_serve, may_admit};
    self->page.chain = nodes.own;
    self->nodes = nodes;
    plan->team = &self->nodes;
    plan->sharing = sharing;
    return self;
}

static lmx_team team_of(const lmx_nodes *nodes)
{
    return (lmx_team){nodes->count, nodes->own, nodes->leaders, nodes->of_rank, .are_nodes = true};
}

static lmx_backend *open_cohort(lmx_plan *plan)
{
    const lmx_nodes *nodes = &plan->set->ports.comm->nodes;
    return &open_for(plan, LMX_SHARED, team_of(nodes), nodes->most_neighbours,
                     (size_t)nodes->count * sizeof(int))
                ->page.backend;
}

static lmx_backend *open_far_cohort(lmx_plan *plan)
{
    const lmx_nodes *nodes = &plan->set->ports.comm->nodes;
    cohort *self = open_for(plan, LMX_SHARED, team_of(nodes), nodes->most_neighbours, 0);
    self->page.serves_windows = true;
    return &self->page.backend;
}

static lmx_backend *open_far_rank(lmx_plan *plan)
{
    const lmx_comm *comm = plan->set->ports.comm;
    return &open_for(plan, LMX_PRIVATE, (lmx_team){comm->size, comm->rank}, 1, 0)->page.backend;
}

const lmx_component lmx_cohort_component = {
    .name = "cohort",
    .needs = LMX_NEEDS_MUTEX | LMX_NEEDS_SHARED_MEMORY,
    .offers = LMX_CANCELS | LMX_NEEDS_WATCHING,
    .hides = LMX_TRIES | LMX_IS_HUB,
    .open = open_cohort,
    .free = lmx_page_free,
    .start = start,
    .look = lmx_page_look,
    .request = lmx_page_request,
    .cancel = lmx_page_cancel,
    .take = lmx_page_take,
    .finish = finish,
    .release = lmx_page_release,
    .receive = receive,
    .timer = lmx_page_watch_later,
    .watch = lmx_page_watch,
    .watch_later = lmx_page_watch_later,
    .declare = declare,
};

#define OVER_WINDOWS                                                                               \
    .offers = LMX_CANCELS | LMX_TRIES | LMX_NEEDS_WATCHING, .free = lmx_page_free,                 \
    .look = lmx_page_look, .request = lmx_page_request, .cancel = lmx_page_cancel,                 \
    .take = lmx_page_take, .finish = finish, .release = lmx_page_release, .watch = watch_for_node, \
    .watch_later = lmx_page_watch_later, .timer = lmx_page_watch_later,                            \
    .declare = lmx_page_declare

const lmx_component lmx_far_cohort_component = {
    .name = "cohort over windows",
    .needs = LMX_NEEDS_MUTEX | LMX_NEEDS_SHARED_MEMORY,
    .open = open_far_cohort,
    OVER_WINDOWS,
};

/* Each rank is a cohort by itself, with a page of its own. */
const lmx_component lmx_far_rank_component = {
    .name = "rank over windows",
    .needs = LMX_NEEDS_MUTEX,
    .open = open_far_rank,
    OVER_WINDOWS,
};
