#include "sim/script.h"

static void write_layout(lmx_text *out, const scenario *s)
{
    for (int rank = 0; s->own_layout && rank < s->size; rank++) {
        lmx_group links = s->layout.links[rank];
        bool is_quorum = s->layout.shape == LMX_QUORUMS;
        if (is_quorum)
            lmx_text_printf(out, "quorum %s:", s->names[rank]);
        for (int i = 0; i < links.count; i++) {
            if (is_quorum)
                lmx_text_printf(out, " %s", s->names[links.ranks[i]]);
            else if (rank < links.ranks[i])
                lmx_text_printf(out, "edges %s-%s\n", s->names[rank], s->names[links.ranks[i]]);
        }
        lmx_text_add(out, is_quorum ? "\n" : "");
    }
    if (s->layout.first)
        lmx_text_printf(out, "%s %s\n", scenario_family(s)->is_lock ? "token" : "coordinator",
                        s->names[s->layout.first]);
}

static void write_cast(lmx_text *out, const scenario *s)
{
    const lmx_family_facts *family = scenario_family(s);
    for (int rank = 0; s->values && rank < s->size; rank++) {
        lmx_text_printf(out, "%s %s ", rank ? "," : family->values, s->names[rank]);
        if (family->results)
            lmx_text_add(out, s->values[rank] ? "yes" : "no");
        else
            lmx_text_printf(out, "%d", s->values[rank]);
    }
    lmx_text_add(out, s->values ? "\n" : "");
    for (int rank = 0; s->lies && rank < s->size; rank++) {
        if (!s->lies[rank])
            continue;
        lmx_text_printf(out, "traitor %s", s->names[rank]);
        for (int to = 0, told = 0; to < s->size; to++)
            if (s->lies[rank][to] >= 0)
                lmx_text_printf(out, "%s %s %d", told++ ? "," : " tells", s->names[to],
                                s->lies[rank][to]);
        lmx_text_add(out, "\n");
    }
    if (s->timeout)
        lmx_text_printf(out, "timeout %d\n", s->timeout);
}

void script_setup(lmx_text *out, const scenario *s)
{
    lmx_text_add(out, "algorithm ");
    lmx_spec_format(&s->spec, out);
    lmx_text_add(out, "\nprocesses");
    for (int rank = 0; rank < s->size; rank++)
        lmx_text_printf(out, " %s", s->names[rank]);
    lmx_text_add(out, "\n");
    write_layout(out, s);
    write_cast(out, s);
    if (s->latency != 1)
        lmx_text_printf(out, "latency %d\n", s->latency);
    for (size_t i = 0; i < s->latencies.count; i++)
        lmx_text_printf(out, "latency %s %s %d\n", s->names[s->latencies.at[i].from],
                        s->names[s->latencies.at[i].to], s->latencies.at[i].ticks);
}

void script_step(lmx_text *out, const scenario *s, const scenario_step *step)
{
    lmx_text_printf(out, "%s %s", scenario_keyword(step->verb), s->names[step->rank]);
    if (step->peer != LMX_NOBODY)
        lmx_text_printf(out, " %s", s->names[step->peer]);
    if (step->verb == DO_FUSE)
        lmx_text_printf(out, " after %lld", (long long)step->value);
    if (step->type != ANY_TYPE)
        lmx_text_printf(out, " %s", s->spec.algorithm->messages[step->type].name);
    if (step->nth > 1)
        lmx_text_printf(out, " %d", step->nth);
    if (step->units != LMX_UNSET)
        lmx_text_printf(out, " units %d", step->units);
    if (step->verb == DO_CLOCK)
        lmx_text_printf(out, " %lld", (long long)step->value);
}

static void offer(choice_list *list, step_verb verb, int rank)
{
    LMX_PUSH(*list, (choice){scenario_step_of(verb, rank)});
}

static void offer_inputs(choice_list *list, const actor *a, int rank)
{
    const lmx_node *node = &a->node;
    if (a->crashed && node->algorithm->recover)
        offer(list, DO_RECOVER, rank);
    if (a->crashed)
        return;
    if (node->self.phase == LMX_INSIDE)
        offer(list, DO_EXIT, rank);
    if (node->self.phase == LMX_IDLE && node->algorithm->request)
        offer(list, DO_REQUEST, rank);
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

choice_list script_choices(world *w)
{
    choice_list list = {0};
    for (size_t i = w->net.oldest; i < w->net.flights.count; i++)
        if (w->net.flights.at[i])
            LMX_PUSH(list, delivery_of(&w->net, w->net.flights.at[i]));
    for (int rank = 0; rank < w->scenario->size; rank++)
        offer_inputs(&list, &w->processes[rank].actor, rank);
    return list;
}
