/* A paced run: real messages, taken in the order that the simulator planned. */
#include "launch/ranks.h"
#include "sim/checked_step.h"

typedef struct {
    letter *first, *last;
} letter_list;

static void keep(letter_list *early, letter *l)
{
    letter_list *list = &early[l->message.from];
    l->next = NULL;
    *(list->first ? &list->last->next : &list->first) = l;
    list->last = l;
}

/* Messages that come early wait with the others from their sender. */
static letter *await(mpi_process *p, letter_list *early, uint64_t id)
{
    letter_list *list = &early[lmx_sender_of_id(id)];
    letter *before = NULL;
    for (;;) {
        for (letter *l; (l = before ? before->next : list->first); before = l) {
            if (l->id != id)
                continue;
            *(before ? &before->next : &list->first) = l->next;
            list->last = list->last == l ? before : list->last;
            return l;
        }
        letter *arrived = process_poll(p);
        if (arrived)
            keep(early, arrived);
    }
}

static void follow(mpi_process *p, const action_plan *plan)
{
    letter_list *early = lmx_allocate((size_t)p->scenario->size, sizeof *early);
    for (size_t i = 0; i < plan->count; i++) {
        const action *what = &plan->at[i];
        if (what->rank != p->rank)
            continue;
        letter *l = concerns_message(what->verb) ? await(p, early, (uint64_t)what->value) : NULL;
        actor_perform(&p->actor, what, (double)what->tick, l ? &l->message : NULL);
        /* The others would wait for ever for what the plan has it send. */
        if (p->actor.node.digest != what->digest)
            report_impure_step(&p->actor.node,
                               &(lmx_input){.kind = step_event_kind(what->verb),
                                            .message = l ? l->message : (lmx_message){0}});
        if (l && what->verb == DO_DUPLICATE) {
            letter *copy = memcpy(lmx_allocate(1, sizeof *l + l->message.bytes), l,
                                  sizeof *l + l->message.bytes);
            copy->message.body = copy->body;
            keep(early, copy);
            keep(early, l);
        } else {
            free(l);
        }
    }
    free(early);

    /* Others may still need this rank to push out its sends, or to pass on a broadcast. */
    MPI_Request all_done;
    MPI_Ibarrier(MPI_COMM_WORLD, &all_done);
    for (int done = 0; !done; MPI_Test(&all_done, &done, MPI_STATUS_IGNORE))
        free(process_poll(p));
}

/* The gathered events stand rank by rank, with a step for each action of the plan. */
static void interleave(const scenario *s, const action_plan *plan, lmx_run *run)
{
    lmx_log gathered = {.events = run->log.events};
    size_t *next = lmx_allocate((size_t)s->size, sizeof *next);
    for (size_t i = gathered.events.count; i-- > 0;)
        next[gathered.events.at[i].rank] = i;
    memset(&run->log.events, 0, sizeof run->log.events);
    for (size_t i = 0; i < plan->count; i++) {
        const action *what = &plan->at[i];
        if (what->verb == DO_FUSE)
            continue;
        if (what->rank == LMX_NOBODY) {
            run_narrate(&run->log, s, what);
            continue;
        }
        for (size_t end = lmx_log_step_end(&gathered, next[what->rank]); next[what->rank] < end;
             next[what->rank]++)
            LMX_PUSH(run->log.events, gathered.events.at[next[what->rank]]);
    }
    free(next);
    lmx_log_free(&gathered);
}

bool run_paced(const scenario *s, action_plan *plan, lmx_run *run, lmx_error *error)
{
    plan->at = share_array(plan->at, &plan->count, sizeof *plan->at);
    mpi_process p;
    process_open(&p, s);
    follow(&p, plan);
    if (!process_close(&p, run, error))
        return false;
    if (p.rank == 0)
        interleave(s, plan, run);
    return true;
}
