#include "sim/choices.h"

static void offer(choice_list *list, step_verb verb, int rank)
{
    LMX_PUSH(*list, (choice){scenario_step_of(verb, rank)});
}

static void offer_requests(choice_list *list, const lmx_family_facts *family, int rank)
{
    int kinds = 1 + (family->has_modes || family->has_groups);
    for (int i = 0; i < kinds * (family->has_ranges ? LMX_SAMPLE_RANGES : 1); i++) {
        offer(list, DO_REQUEST, rank);
        scenario_step *step = &list->at[list->count - 1].step;
        step->mode = !family->has_modes ? LMX_PLAIN : i % kinds ? LMX_WRITE : LMX_READ;
        step->group = family->has_groups ? i : 0;
        step->range = lmx_sample_range(i / kinds);
    }
}

static void offer_inputs(choice_list *list, const actor *a, int rank)
{
    const lmx_node *node = &a->node;
    if (a->crashed && node->algorithm->recover)
        offer(list, DO_RECOVER, rank);
    if (a->crashed)
        return;
    if (node->self.held)
        offer(list, DO_EXIT, rank);
    if (node->self.phase == LMX_IDLE && node->algorithm->request)
        offer_requests(list, &lmx_families[node->algorithm->family], rank);
    if (node->self.phase == LMX_WAITING && node->algorithm->cancel)
        offer(list, DO_CANCEL, rank);
    if (node->timer)
        offer(list, DO_TIMER, rank);
    else if (node->self.phase == LMX_IDLE && node->algorithm->start && actor_can_start(a))
        offer(list, DO_START, rank);
    for (int peer = 0; lmx_node_can_work(node) && peer < node->self.size; peer++) {
        if (peer == rank)
            continue;
        offer(list, DO_WORK, rank);
        list->at[list->count - 1].step.peer = peer;
    }
}

static choice delivery_of(const network *net, const flight *f)
{
    choice c = {scenario_step_of(DO_DELIVER, f->message.from), f->id};
    c.step.peer = f->to;
    c.step.type = f->message.type;
    for (const flight *ahead = network_channel(net, f->message.from, f->to)->oldest; ahead != f;
         ahead = ahead->next) {
        c.overtakes = true;
        c.step.nth += ahead->message.type == f->message.type;
    }
    return c;
}

choice_list world_choices(world *w)
{
    choice_list list = {0};
    for (size_t i = w->net.oldest; i < w->net.flights.count; i++)
        if (w->net.flights.at[i])
            LMX_PUSH(list, delivery_of(&w->net, w->net.flights.at[i]));
    for (int rank = 0; rank < w->scenario->size; rank++)
        offer_inputs(&list, &w->processes[rank].actor, rank);
    return list;
}
