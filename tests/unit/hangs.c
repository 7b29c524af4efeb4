/* Hangs and starvation, judged on evidence with made-up times. */
#include "check.h"
#include "recording/activity.h"
#include "verify/verify.h"

/* Each word is an event: a letter, a rank, and "@" with its time.
 *   r e x s     asks, enters, leaves, sends
 *   B J P D L   how a thread stands in the end: blocked, joined, polling, dozing, looping
 *   U R         waits for a transfer that is under way; rests */
static void play(lmx_run *run, const char *script)
{
    static const char letters[] = "rexsBJPDLUR";
    static const lmx_event_kind kinds[] = {LMX_EVENT_REQUEST, LMX_EVENT_ENTER, LMX_EVENT_EXIT,
                                           LMX_EVENT_SEND};
    for (const char *word = script; *word; word += strcspn(word, " "), word += *word == ' ') {
        int which = (int)(strchr(letters, *word) - letters), rank = word[1] - '0';
        double time = word[2] == '@' ? strtod(word + 3, NULL) : run->seconds;
        if (*word == 's')
            lmx_log_add(&run->log, LMX_EVENT_CALL, rank, 0, time)->since = time;
        lmx_event *event =
            lmx_log_add(&run->log, which < 4 ? kinds[which] : LMX_EVENT_WAIT, rank, 0, time);
        lmx_wait_info wait = {(lmx_wait_kind)(LMX_IN_MPI + which - 4)};
        event->units = 1;
        event->peer = *word == 's' ? 1 - rank : LMX_NOBODY;
        event->type = *word == 's' ? "tag 0" : NULL;
        event->id = *word == 's' ? run->log.events.count : 0;
        if (which >= 4)
            event->wait = lmx_arena_duplicate(&run->log.strings, &wait, 1, sizeof wait);
    }
}

typedef enum { FINE, DOUBT, STUCK, STOP_IT } outcome;

static void expect(outcome wanted, double seconds, const char *script)
{
    static const char *const names[] = {"P0", "P1"};
    static const lmx_message_type types[] = {{"tag 0"}};
    lmx_run run = {
        .mode = RUN_TRACE, .interrupted = true, .seconds = seconds, .size = 2, .names = names};
    lmx_lock_info *lock = run_add_recorded_lock(&run, "");
    lock->family = lmx_families[LMX_SEMAPHORE].name;
    lock->types = types;
    lock->type_count = 1;
    play(&run, script);
    for (size_t i = 0; i < run.log.events.count; i++)
        run.log.events.at[i].lock = lock->id;
    run_link(&run);
    run_verdict verdict;
    verify_run(&run, &verdict);
    const finding *found = &verdict.locks[0].findings[PROPERTY_SERVICE];
    outcome got = found->verdict == VIOLATED ? STUCK + verdict.is_settled
                  : verdict.doubt            ? DOUBT
                                             : FINE;
    CHECK(got == wanted, "%s after %g s: %d, and not %d: %s", script, seconds, got, wanted,
          found->text);
    verdict_free(&verdict);
    run_free(&run);
}

static void hangs(void)
{
    expect(STOP_IT, 0.2, "s0@0.19 B0 J0 B1");
    expect(DOUBT, 30, "s0@0.1 U0 B1");
    expect(STUCK, 0.3, "r0@0.01 P0 P1"); /* before any message, in a short run */
    expect(STOP_IT, 11, "r0@0.01 P0 B1");
    expect(DOUBT, 5, "P0 P1");
    expect(STOP_IT, 11, "P0 P1");
    expect(STUCK, 2, "s0@0.1 P0 P1");            /* it seems to have asked */
    expect(FINE, 5.5, "s0@0.1 s1@2 r0@4 P0 P1"); /* it has been nearly so quiet before */
    expect(FINE, 5, "s0@4 r0@4.9 P0 P1");
    expect(STUCK, 2, "r0@0.1 s0@0.1 L0 B1");
    expect(DOUBT, 0.5, "r0@0.1 s0@0.1 L0 B1");
    expect(STUCK, 2, "s0@0.1 D0 B1");
    expect(DOUBT, 60, "r0@0.1 s0@0.1 B0 R1");
    expect(FINE, 60, "r0@0.1 e0@0.2 x0@0.3 D0 R1"); /* nobody wants in */
    expect(FINE, 60, "r0@0.1 e0@0.2 r1@0.3 L0 P1"); /* a long section */
    expect(DOUBT, 60, "r0@0.1 e0@0.2 r1@0.3 P0 P1");
    expect(DOUBT, 3600, "r0@0.1 e0@0.2 r1@0.3 L0 P1"); /* no section is so long */
    expect(DOUBT, 5, "e0@0.1 x0@0.2 L0 B1");           /* rank 1 may want in */
    expect(DOUBT, 40, "e0@0.1 x0@25 R0 P1");
    expect(FINE, 7, "e0@0.1 x0@5 R0 B1");
    expect(FINE, 60, "e0@0.1 x0@0.2 R0 R1");
    expect(FINE, 3600, "r0@0.1 e0@0.2 x0@0.3 R0 B1");
    expect(DOUBT, 0.1, "r0@0.01"); /* stopped before any look */
}

static void starvation(void)
{
#define TURN(time) " r0@" #time " e0@" #time " x0@" #time
    expect(STUCK, 4.5, "r1@0.1" TURN(1) TURN(2) TURN(3) TURN(4));
    expect(DOUBT, 4.5, "r1@0.1" TURN(1) TURN(3) TURN(4));
    expect(FINE, 4.5, "r1@0.1" TURN(4));
    expect(FINE, 4.5, "s0@1 r1@4" TURN(4.1) TURN(4.2) TURN(4.3) TURN(4.4));
}

/* A letter for each look. The thread has r: run, z: woken often, s: slept throughout, f: been in a
 * futex throughout, p: polled, m: sent a message, b: been in one blocking call. */
static void shows(tape_activity wanted, const char *looks)
{
    thread_history history = {0};
    thread_look look = {0};
    tape_activity got = TAPE_BUSY;
    for (const char *c = looks; *c; c++) {
        look.now += 100;
        look.state = *c == 'r' ? RUNS : *c == 'f' ? WAITS_FOR_THREAD : WAITS_OTHERWISE;
        look.turns += *c == 'z' ? 50 : strchr("sf", *c) ? 0 : 1;
        look.polled = *c == 'p' ? look.now - 1 : look.polled;
        look.traffic = *c == 'm' ? look.now - 1 : look.traffic;
        look.blocked_since = *c != 'b' ? 0 : look.blocked_since ? look.blocked_since : look.now - 1;
        got = activity_of(&history, look);
    }
    CHECK(got == wanted, "%s: %d, and not %d", looks, got, wanted);
}

static void activities(void)
{
    shows(TAPE_BUSY, "mb");
    shows(TAPE_BLOCKED, "mbb");
    shows(TAPE_JOINED, "mf");
    shows(TAPE_POLLING, "p");
    shows(TAPE_POLLING, "mpssspsss");
    shows(TAPE_BUSY, "mppppsssss");
    shows(TAPE_BUSY, "ppm");
    shows(TAPE_DOZING, "mzz");
    shows(TAPE_LOOPING, "mrr");
    shows(TAPE_LOOPING, "msssrsssrsss");
    shows(TAPE_BUSY, "mrrrsssss");
}

int main(void)
{
    hangs();
    starvation();
    activities();
    return 0;
}
