#include "explore/mpi/collectives.h"

#include "base/memory.h"

/* The arguments of the first rank to make a collective call. They are kept until all ranks have
 * made it, so that a mismatch is noticed. */
typedef struct signature {
    struct signature *next;
    uint64_t context;
    int number, first, root, joined;
    const char *name;
} signature;

typedef struct {
    post *post; /* NULL if nothing is needed from that rank */
    typed_data data;
} part;

typedef struct {
    collective call;
    int number;
    part parts[];
} progress;

const char *collective_disguise;

static void compare(const communicator *c, const collective *call, int number)
{
    signature **link = &world->signatures, *s;
    while ((s = *link) && (s->context != c->context || s->number != number))
        link = &s->next;
    if (!s)
        *(s = *link = world_allocate(sizeof *s)) =
            (signature){NULL, c->context, number, me->rank, call->root, 0, call->name};
    if (strcmp(s->name, call->name) != 0)
        world_end_with(TAPE_FAILURE,
                       "the collective calls do not match: P%d calls %s where P%d has called %s",
                       me->rank, call->name, s->first, s->name);
    if (s->root != call->root)
        world_end_with(
            TAPE_FAILURE,
            "the collective calls do not match: in %s, P%d names the root %d, and P%d names %d",
            call->name, me->rank, call->root, s->first, s->root);
    if (++s->joined == c->group.size) {
        *link = s->next;
        world_free(s);
    }
}

static MPI_Count number_in(const void *list, int place, bool is_wide)
{
    return is_wide ? ((const MPI_Count *)list)[place] : ((const int *)list)[place];
}

static typed_data block_of(const layout *l, int rank)
{
    typed_data d = l->data;
    MPI_Count place = l->is_row && !l->counts ? rank * d.count : 0;
    for (int before = 0; l->counts && !l->places && l->is_row && before < rank; before++)
        place += number_in(l->counts, before, l->is_wide);
    d.count = l->counts ? number_in(l->counts, rank, l->is_wide) : d.count;
    place = l->places ? number_in(l->places, rank, l->is_wide) : place;
    if (d.count)
        d.buffer =
            data_at((typed_data){d.buffer, 0, l->types ? MPI_BYTE : d.type}, (MPI_Aint)place);
    d.type = l->types ? l->types[rank] : d.type;
    return d;
}

static bool flows(const collective *call, int from, int to)
{
    switch (call->flow) {
    case TAPE_ALL_TO_ALL: return true;
    case TAPE_FROM_ROOT:
        return from == call->root && (to != from || call->in.data.buffer != MPI_IN_PLACE);
    case TAPE_TO_ROOT: return to == call->root;
    case TAPE_UPWARDS: return from <= to;
    case UPWARDS_ONLY: return from < to;
    default: return false;
    }
}

static layout source_of(const collective *call, int rank)
{
    layout out = call->out;
    if (out.data.buffer != MPI_IN_PLACE)
        return out;
    out.data.buffer = call->in.data.buffer;
    return call->reduces ? out : out.is_row ? call->in : (layout){block_of(&call->in, rank)};
}

static int start(request *r)
{
    progress *p = r->state;
    communicator *c = r->comm;
    layout out = source_of(&p->call, c->rank);
    envelope e = {c->context + 1, c->rank, p->number};
    for (int rank = 0; rank < c->group.size; rank++) {
        bool gives = flows(&p->call, c->rank, rank), takes = flows(&p->call, rank, c->rank);
        typed_data sent = gives ? block_of(&out, rank) : (typed_data){0},
                   got = takes ? block_of(&p->call.in, p->call.reduces ? c->rank : rank)
                               : (typed_data){0};
        if ((sent.count && data_check(sent, c->handle)) ||
            (got.count && data_check(got, c->handle)))
            world_end_with(TAPE_FAILURE, "P%d gives %s a wrong count, datatype or buffer", me->rank,
                           p->call.name);
        if (gives || plan->has_no_buffering) {
            message *m = network_new_message(e, c->group.members[rank], data_bytes(sent));
            data_pack(sent, m->data);
            network_send(m, &c->channels[c->group.size + rank], p->call.name);
        }
        if (!takes && !plan->has_no_buffering)
            continue;
        post *wanted =
            network_post((envelope){e.context, rank, e.tag}, p->call.name, data_bytes(got));
        if (wanted->bytes || p->call.is_barrier || plan->has_no_buffering)
            p->parts[rank] = (part){wanted, data_hold(got)};
        else
            network_end_post(wanted, false);
    }
    return MPI_SUCCESS;
}

static bool is_done(const request *r)
{
    const progress *p = r->state;
    for (int rank = 0; rank < r->comm->group.size; rank++)
        if (p->parts[rank].post && !p->parts[rank].post->match)
            return false;
    return true;
}

/* Combines one rank's part into the result. MPI_Reduce_local puts the result so far on the right of
 * the operator, so call this for the last rank first. */
static void fold(typed_data result, const message *m, MPI_Op op)
{
    MPI_Aint first, extent, true_first, true_extent;
    PMPI_Type_get_extent(result.type, &first, &extent);
    PMPI_Type_get_true_extent(result.type, &true_first, &true_extent);
    char *room = lmx_allocate((size_t)(true_extent + (result.count - 1) * extent), 1);
    typed_data term = {room - true_first, result.count, result.type};
    data_unpack(term, m->data, m->bytes);
    PMPI_Reduce_local(term.buffer, (void *)result.buffer, (int)result.count, result.type, op);
    free(room);
}

/* Hands the collective's data to the program. A reduction must use the program's own datatype,
 * since MPI defines its operations for that and not for a copy. */
static void finish(request *r)
{
    progress *p = r->state;
    bool has_result = false;
    for (int rank = r->comm->group.size; rank-- > 0;) {
        part *own = &p->parts[rank];
        const message *m = own->post ? own->post->match : NULL;
        if (!m)
            continue;
        if (m->bytes && p->call.reduces && has_result)
            fold((typed_data){own->data.buffer, own->data.count, p->call.in.data.type}, m,
                 p->call.op);
        else
            data_unpack(own->data, m->data, m->bytes);
        has_result |= m->bytes != 0;
        data_release(&own->data);
        network_end_post(own->post, false);
    }
    schedule_note_event(4, false);
    free(p);
}

int collective_run(collective call, MPI_Comm comm, MPI_Request *handle)
{
    static const request_kind kind = {start, is_done, finish};
    communicator *c = communicator_to_use(comm);
    if ((call.flow == TAPE_FROM_ROOT || call.flow == TAPE_TO_ROOT) &&
        (call.root < 0 || call.root >= c->group.size))
        return mpi_error(comm, MPI_ERR_ROOT, "gives %s the root %d, but the ranks are 0 to %d",
                         call.name, call.root, c->group.size - 1);
    call.name = collective_disguise ? collective_disguise : call.name;
    collective_disguise = NULL;
    schedule_note_event(5, false);
    compare(c, &call, c->collectives);
    progress *p = lmx_allocate(1, sizeof *p + (size_t)c->group.size * sizeof(part));
    *p = (progress){call, c->collectives++};
    return request_open((request){&kind, c, .state = p}, handle, MPI_STATUS_IGNORE);
}

/* clang-format off */
MODELLED(Barrier, MPI_Comm comm) { return collective_run((collective){"MPI_Barrier", .is_barrier = true}, comm, NULL); }
MODELLED(Ibarrier, MPI_Comm comm, MPI_Request *handle) { return collective_run((collective){"MPI_Ibarrier", .is_barrier = true}, comm, handle); }
/* clang-format on */
