#include "check/search/search.h"

#include <setjmp.h>

static jmp_buf way_out;

static void leave_search(void)
{
    longjmp(way_out, 1);
}

bool search_within_memory(void (*work)(void *), void *argument)
{
    void (*usual)(void) = lmx_on_out_of_memory;
    if (setjmp(way_out)) {
        lmx_on_out_of_memory = usual;
        return false;
    }
    lmx_on_out_of_memory = leave_search;
    work(argument);
    lmx_on_out_of_memory = usual;
    return true;
}

path search_path_to_running_step(search *s)
{
    move last = model_latest_move(s->model);
    path taken = s->path_so_far(s->searcher);
    if (last.verb != DO_INIT)
        LMX_PUSH(taken.moves, last);
    return taken;
}

void count_overtaking(const model *m, const system_state *after, bool entered, uint32_t *passed)
{
    for (int rank = 0; rank < m->size; rank++)
        passed[rank] =
            state_local(m, after, rank)->phase == LMX_WAITING ? passed[rank] + entered : 0;
}

void note_overtaking(search *s, const uint32_t *passed)
{
    for (int rank = 0; rank < s->model->size; rank++)
        s->overtaking = passed[rank] > s->overtaking ? passed[rank] : s->overtaking;
}
