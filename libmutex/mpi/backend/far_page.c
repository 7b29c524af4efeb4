/* The back end for a lock of any kind whose page lies in a window, at its home rank.
 *
 * A step takes a ticket there and waits for its turn, fetches the page, works on that copy, and
 * puts it back. A waiter watches one word at the home. That is several round trips for each call,
 * so a mutex has far_queue.c instead.
 */
#include "mpi/backend/page.h"

#include <libmutex.h>

/* At the home, the page and its annex follow these. */
typedef struct {
    uint64_t tickets, steps_done;
    uint64_t served; /* as on the page, but changed atomically */
} doorway;

typedef struct {
    lmx_page_backend page;
    lmx_block at_home;
    int home;
    uint32_t served_before; /* the step under way */
} far_page;

#define AT_HOME(self, field)                                                                       \
    lmx_past(lmx_block_at(&(self)->at_home, (self)->home), offsetof(doorway, field))

static lmx_remote page_at_home(const far_page *self)
{
    return lmx_past(lmx_block_at(&self->at_home, self->home), sizeof(doorway));
}

static size_t size_of(const far_page *self)
{
    return self->page.page_size + self->page.annex_size;
}

static void begin(lmx_page_backend *backend, lmx_instance *lock)
{
    far_page *self = (far_page *)backend;
    uint64_t ticket = lmx_remote_add(AT_HOME(self, tickets), 1);
    while (lmx_remote_read(AT_HOME(self, steps_done)) != ticket && !lmx_comm_of(lock)->failure)
        lmx_window_serve(lmx_comm_of(lock)->duplicate);
    lmx_remote_get(page_at_home(self), backend->pages.at, size_of(self));
    lmx_remote_flush(page_at_home(self));
    self->served_before = lmx_page_of(backend, lock)->served;
}

static void end(lmx_page_backend *backend, lmx_instance *lock)
{
    far_page *self = (far_page *)backend;
    uint32_t served = lmx_page_of(backend, lock)->served;
    lmx_remote_put(page_at_home(self), backend->pages.at, size_of(self));
    lmx_remote_flush(page_at_home(self));
    if (served != self->served_before)
        lmx_remote_swap(AT_HOME(self, served), served);
    lmx_remote_add(AT_HOME(self, steps_done), 1);
}

static lmx_sight watch(lmx_backend *backend, lmx_instance *lock)
{
    far_page *self = (far_page *)backend;
    lmx_page *page = lmx_page_of(&self->page, lock);
    page->served = (uint32_t)lmx_remote_read(AT_HOME(self, served));
    page->has_holder = false; /* or it would spin on a copy that nobody writes */
    return lmx_page_watch(backend, lock) == LMX_LOOK_NOW ? LMX_LOOK_NOW : LMX_KEEP_POLLING;
}

static lmx_backend *open_far_page(lmx_plan *plan)
{
    far_page *self = lmx_allocate(1, sizeof *self);
    assert(plan->set->count == 1);
    lmx_page_open_for_all(&self->page, plan, LMX_PRIVATE);
    self->page.adds = (lmx_page_additions){begin, end};
    self->home = plan->set->spec.first == LMX_UNSET ? 0 : plan->set->spec.first;
    self->at_home = lmx_block_new_at(plan->set->ports.comm, self->home,
                                     sizeof(doorway) + size_of(self), plan->error);
    plan->code = self->at_home.at ? plan->code : LMX_ERR_MPI;
    return &self->page.backend;
}

static void free_far_page(lmx_backend *backend)
{
    lmx_block_free(&((far_page *)backend)->at_home);
    lmx_page_free(backend);
}

const lmx_component lmx_far_page_component = {
    .name = "far page",
    .needs = LMX_NEEDS_WINDOWS,
    .offers = LMX_CANCELS | LMX_TRIES | LMX_CAN_DOWNGRADE | LMX_NEEDS_WATCHING | LMX_HAS_NO_INBOX,
    .open = open_far_page,
    .free = free_far_page,
    .look = lmx_page_look,
    .request = lmx_page_request,
    .cancel = lmx_page_cancel,
    .take = lmx_page_take,
    .release = lmx_page_release,
    .downgrade = lmx_page_downgrade,
    .watch = watch,
    .find_holders = lmx_page_find_holders,
    .declare = lmx_page_declare,
};
