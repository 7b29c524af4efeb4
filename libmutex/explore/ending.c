#include "explore/ending.h"

#include "explore/world/schedule.h"
#include "explore/world/wakes.h"
#include "recorder/process/elf.h"

#include <stdio.h>
#include <sys/wait.h>

#define SHORT_DELAYS (20 * LMX_MILLISECOND)

enum { SMALL_SHARE = 50 };

void ending_of_rank(int rank, int status)
{
    rank_state *own = &world->ranks[rank];
    bool has_others = false;
    own->has_ended = true;
    if (world->is_over)
        return;
    world->running = &world->threads[rank];
    if (WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGXFSZ))
        world_end_with(
            TAPE_LIMIT,
            "P%d was ended (%s), as when it takes too much memory or writes too large a file", rank,
            strsignal(WTERMSIG(status)));
    else if (WIFSIGNALED(status))
        world_end_with(TAPE_FAILURE, "P%d crashed (%s)", rank, strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status))
        world_end_with(TAPE_FAILURE, "P%d ended with exit status %d", rank, WEXITSTATUS(status));
    else if (!own->has_finalized)
        world_end_with(own->has_started ? TAPE_FAILURE : TAPE_DOUBT, "P%d ended without %s", rank,
                       own->has_started ? "MPI_Finalize" : "MPI_Init");
    if (world->is_over)
        return;
    world_header(rank)->ending = TAPE_FINALIZED;
    EACH_THREAD(t)
    {
        t->is_alive = t->rank != rank;
        has_others |= t->is_alive;
    }
    if (has_others)
        schedule_next();
    else
        world_end();
}

static const thread *with_id(int id)
{
    EACH_THREAD(t)
    if (t->id == id)
        return t;
    return NULL;
}

static void name_thread(const thread *t, char *text, size_t room)
{
    snprintf(text, room, t->place ? "its thread %d" : "its main thread", t->place + 1);
}

/* "for its thread 2", or "on `ready`, which its main thread holds". */
static void tell_object(const thread *t, lmx_error *text)
{
    char name[2 * TAPE_NAME_BYTES];
    if (t->object >= (void *)world->threads &&
        t->object < (void *)(world->threads + MOST_THREADS)) {
        name_thread(t->object, name, sizeof name);
        lmx_error_append(text, " for %s", name);
        return;
    }
    if (t->object && elf_name_variable(t->object, name, sizeof name))
        lmx_error_append(text, ", on `%s`", name);
    if (!t->holder)
        return;
    if (with_id(t->holder) && with_id(t->holder) != t)
        name_thread(with_id(t->holder), name, sizeof name);
    else
        snprintf(name, sizeof name,
                 t->holder == t->id ? "that thread itself" : "a thread that has ended");
    lmx_error_append(text, ", for a lock that %s holds", name);
}

/* Since when a thread must have looked for a message, to count as polling. Each printed line begins
 * a new streak, so in a run that only prints, the second half of the silence counts. */
static lmx_nanoseconds polling_since(const thread *t)
{
    lmx_nanoseconds active = EXPLORE_EPOCH;
    if (!outcome->only_printed)
        return EXPLORE_EPOCH + t->streak_began;
    for (int rank = 0; rank < plan->size; rank++)
        active = world_header(rank)->active > active ? world_header(rank)->active : active;
    return active + (EXPLORE_EPOCH + world->now - active) / 2;
}

static void describe(const thread *t)
{
    tape_header *header = world_header(t->rank);
    const program_thread *known = &t->recorded;
    bool loops = t->woken_by & BY_CHANGE, waits = t->due == LMX_NEVER;
    bool polls = (loops || (outcome->only_printed && !waits)) && known->polled > known->traffic &&
                 known->polled >= polling_since(t);
    tape_activity activity = t->woken_by & BY_MPI && known->blocked ? TAPE_BLOCKED
                             : polls                                ? TAPE_POLLING
                             : loops && t->has_slept                ? TAPE_DOZING
                             : loops || t->spin                     ? TAPE_LOOPING
                             : waits                                ? TAPE_JOINED
                                                                    : TAPE_BUSY;
    if (known->ignored || header->thread_count == TAPE_MOST_THREADS)
        return;
    if (activity == TAPE_BLOCKED || activity == TAPE_POLLING) {
        call_report_waits(header, known, (uint32_t)t->place + 1, activity, polling_since(t));
        return;
    }
    lmx_error text = {""};
    if (t->spin)
        lmx_error_set(&text,
                      "in a loop that makes no call\t, for a variable that no thread changes");
    else if (activity == TAPE_JOINED)
        lmx_error_set(&text, "in %s\t", t->call);
    if (activity == TAPE_JOINED)
        tell_object(t, &text);
    tape_row row = {TAPE_WAITS, .time = EXPLORE_EPOCH, .number = header->thread_count};
    header->threads[header->thread_count++] = (tape_thread){activity, .awaited.site = t->site};
    if (text.text[0])
        world_record(t->rank, row, text.text, strlen(text.text));
}

/* Whether the delays could have kept a program that runs for a fixed time from some of its work. */
static bool was_slowed(void)
{
    lmx_nanoseconds left =
        world->now / SMALL_SHARE > SHORT_DELAYS ? world->now / SMALL_SHARE : SHORT_DELAYS;
    for (int i = 0; i < outcome->delay_count && left >= 0; i++)
        left -= outcome->delays[i].length;
    return left < 0;
}

void ending_describe(void)
{
    if (world->is_stuck || outcome->only_printed)
        EACH_THREAD(t)
    describe(t);
    for (int rank = 0; rank < plan->size; rank++)
        world_header(rank)->alive =
            EXPLORE_EPOCH + (world->is_stuck ? world->last_event : world->now) + 1;
    world_record(0,
                 (tape_row){TAPE_EXPLORED, .time = EXPLORE_EPOCH, .tag = world->is_stuck,
                            .number = was_slowed()},
                 NULL, 0);
}
