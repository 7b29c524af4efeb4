#include "language/write.h"

#include "language/parse.h"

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

static void write_values(lmx_text *out, const scenario *s)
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

void scenario_write_setup(lmx_text *out, const scenario *s)
{
    lmx_text_add(out, "algorithm ");
    lmx_spec_format(&s->spec, out);
    lmx_text_add(out, "\nprocesses");
    for (int rank = 0; rank < s->size; rank++)
        lmx_text_printf(out, " %s", s->names[rank]);
    lmx_text_add(out, "\n");
    write_layout(out, s);
    write_values(out, s);
    if (s->ticks)
        lmx_text_printf(out, "ticks %s\n", tick_names[s->ticks]);
    if (s->latency != 1)
        lmx_text_printf(out, "latency %d\n", s->latency);
    for (size_t i = 0; i < s->latencies.count; i++)
        lmx_text_printf(out, "latency %s %s %d\n", s->names[s->latencies.at[i].from],
                        s->names[s->latencies.at[i].to], s->latencies.at[i].ticks);
}

void scenario_write_step(lmx_text *out, const scenario *s, const scenario_step *step)
{
    if (step->tick != UNTIMED)
        lmx_text_printf(out, "at %d %s", step->tick, step->maybe ? "maybe " : "");
    lmx_text_add(out, scenario_keyword(step->verb));
    if (step->rank != LMX_NOBODY || step->text)
        lmx_text_printf(out, " %s", step->text ? step->text : s->names[step->rank]);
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
    if (step->mode)
        lmx_text_printf(out, " %s", lmx_mode_names[step->mode]);
    if (step->verb == DO_REQUEST && scenario_family(s)->has_groups)
        lmx_text_printf(out, " group %d", step->group);
    if (step->verb == DO_REQUEST && scenario_family(s)->has_ranges)
        lmx_text_printf(out, " keys %llu to %llu", (unsigned long long)step->range.first,
                        (unsigned long long)step->range.last);
    lmx_text_add(out, step->more ? " more" : "");
    if (step->hold != LMX_UNSET)
        lmx_text_printf(out, " hold %d", step->hold);
    lmx_text_add(out, step->urgent ? " urgent" : step->trying ? " try" : "");
    if (step->verb == DO_CLOCK || step->verb == DO_ADVANCE)
        lmx_text_printf(out, " %lld", (long long)step->value);
}

void scenario_write(lmx_text *out, const scenario *s)
{
    scenario_write_setup(out, s);
    lmx_text_add(out, "\n");
    for (size_t i = 0; i < s->steps.count; i++) {
        if (s->steps.at[i].verb != DO_EXPECT) {
            scenario_write_step(out, s, &s->steps.at[i]);
            lmx_text_add(out, "\n");
        }
    }
}
