#include "trace/run.h"

const char *const run_mode_names[] = {"sim", "paced", "free", "trace", NULL};

static int by_id(const void *id, const void *lock)
{
    int64_t a = *(const int64_t *)id, b = ((const lmx_lock_info *)lock)->id;
    return (a > b) - (a < b);
}

lmx_lock_info *run_lock(const lmx_run *run, int64_t id)
{
    if (!run->locks.count)
        return NULL;
    return bsearch(&id, run->locks.at, run->locks.count, sizeof *run->locks.at, by_id);
}

int run_type_index(const lmx_lock_info *lock, const char *type)
{
    for (int i = 0; type && i < lock->type_count; i++)
        if (strcmp(lock->types[i].name, type) == 0)
            return i;
    return -1;
}

void run_name_lock(lmx_text *out, const lmx_run *run, const lmx_lock_info *lock)
{
    if (lock->name[0])
        lmx_text_add(out, lock->name);
    else if (lock->recorded)
        lmx_text_add(out, "MPI");
    else
        lmx_text_printf(out, "%s %s", lock->family, lmx_lock_number(lock->id).text);
}

lmx_lock_info *run_program_lock(const lmx_run *run)
{
    for (size_t i = 0; i < run->locks.count; i++)
        if (run->locks.at[i].recorded)
            return &run->locks.at[i];
    return NULL;
}

lmx_lock_info *run_add_recorded_lock(lmx_run *run, const char *name)
{
    const lmx_lock_info *last = run->locks.count ? &run->locks.at[run->locks.count - 1] : NULL;
    lmx_lock_info lock = {last ? last->id + 1 : 0,
                          lmx_arena_string(&run->log.strings, name),
                          *name ? "a resource" : "the program's own",
                          lmx_families[LMX_CLOCKS].name,
                          .summary = "A program's own MPI messages and printed lines.",
                          .capacity = 1,
                          .cost = {0, -1},
                          .recorded = true};
    if (last && last->recorded) {
        lock.members = last->members;
    } else {
        int *ranks = lmx_arena_allocate(&run->log.strings, (size_t)run->size, sizeof *ranks);
        for (int rank = 0; rank < run->size; rank++)
            ranks[rank] = rank;
        lock.members = (lmx_group){run->size, ranks};
    }
    LMX_PUSH(run->locks, lock);
    return &run->locks.at[run->locks.count - 1];
}

bool run_lock_is_part(const lmx_run *run, int64_t part, int64_t whole)
{
    const lmx_lock_info *own = run_lock(run, part), *all = run_lock(run, whole);
    size_t length = all ? strlen(all->name) : 0;
    return part == whole ||
           (own && all && own->recorded && all->recorded &&
            (!length || (strncmp(own->name, all->name, length) == 0 && own->name[length] == ' ')));
}

bool run_has_sections(const lmx_run *run, bool exits)
{
    for (const lmx_lock_info *lock = run->locks.at; lock < run->locks.at + run->locks.count; lock++)
        if (lock->recorded && lmx_families[lmx_family_named(lock->family)].is_lock &&
            !(exits && lock->entries_only))
            return true;
    return false;
}

const lmx_site *run_keep_site(lmx_run *run, lmx_site site)
{
    lmx_site kept = {lmx_arena_string(&run->log.strings, site.place),
                     lmx_arena_string(&run->log.strings, site.caller)};
    return lmx_arena_duplicate(&run->log.strings, &kept, 1, sizeof kept);
}

void run_tell_site(lmx_text *out, const lmx_site *site)
{
    if (site)
        lmx_text_printf(out, " %s %s", strchr(site->place, '(') ? "in" : "at", site->place);
    if (site && site->caller)
        lmx_text_printf(out, " (called from %s)", site->caller);
}

static void write_demand(lmx_text *out, const char *key, const run_demand *demand)
{
    if (!demand->line)
        return;
    lmx_text_printf(out, ",\"%s\":{\"line\":%d,\"first\":%d,\"last\":%d", key, demand->line,
                    demand->first_rank, demand->last_rank);
    lmx_write_string(out, "text", demand->text);
    lmx_write_decimal(out, "bound", demand->bound);
    lmx_text_add(out, "}");
}

bool run_prints_after(const lmx_run *run, int event)
{
    for (size_t i = (size_t)event; i < run->log.events.count; i++)
        if (run->log.events.at[i].kind == LMX_EVENT_NOTE &&
            run->log.events.at[i].rank == run->log.events.at[event].rank)
            return true;
    return false;
}

void run_link(lmx_run *run)
{
    graph_build(&run->graph, &run->log);
}

void run_write_begin(const lmx_run *run, lmx_text *out)
{
    lmx_text_printf(out, "{\"event\":\"begin\",\"version\":%d", LMX_TRACE_VERSION);
    lmx_write_string(out, "title", run->title);
    lmx_write_string(out, "mode", run_mode_names[run->mode]);
    lmx_text_add(out, run->interrupted || run->cut ? ",\"interrupted\":true" : "");
    lmx_text_add(out, run->cut ? ",\"cut\":true" : "");
    lmx_write_string(out, "doubt", run->doubt);
    lmx_text_add(out, run->unordered ? ",\"unordered\":true" : "");
    lmx_text_add(out, run->is_explored ? ",\"explored\":true" : "");
    lmx_text_add(out, run->is_stuck ? ",\"stuck\":true" : "");
    lmx_text_add(out, run->was_slowed ? ",\"slowed\":true" : "");
    lmx_write_string(out, "failure", run->failure);
    write_demand(out, "least_entries", &run->least_entries);
    write_demand(out, "most_messages", &run->most_messages);
    lmx_text_add(out, run->selected ? ",\"selected\":true" : "");
    if (run->invariant.checked) {
        lmx_text_printf(out, ",\"invariant\":{\"events\":%zu", run->invariant.events);
        lmx_write_string(out, "broken", run->invariant.broken);
        lmx_text_add(out, "}");
    }
    lmx_write_string(out, "warning", run->warning);
    if (run->seconds > 0)
        lmx_write_decimal(out, "seconds", run->seconds);
    lmx_text_add(out, ",\"processes\":[");
    for (int rank = 0; rank < run->size; rank++) {
        lmx_text_add(out, rank ? "," : "");
        lmx_text_add_json(out, run->names[rank]);
    }
    lmx_text_add(out, "],\"locks\":[");
    for (size_t i = 0; i < run->locks.count; i++) {
        lmx_text_add(out, i ? "," : "");
        lmx_write_lock(out, &run->locks.at[i]);
    }
    lmx_text_add(out, "]}\n");
}

void run_free(lmx_run *run)
{
    free(run->sources.at);
    free(run->locks.at);
    graph_free(&run->graph);
    lmx_log_free(&run->log);
    *run = (lmx_run){0};
}
