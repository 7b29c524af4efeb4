/* The verifier, on runs written by hand. */
#include "check.h"
#include "trace/verify.h"

/* Each word is one event: a letter, a rank, and perhaps a digit. r requests, e enters, x exits
 * (the digit is the units), c crashes, s sends to the digit, and g gets the oldest from it. */
static void play(lmx_run *run, const char *script)
{
    uint64_t sent[4][4] = {{0}}, got[4][4] = {{0}}, clock = 0;
    for (const char *word = script; *word; word += strcspn(word, " "), word += *word == ' ') {
        static const char letters[] = "rexcsg";
        static const lmx_event_kind kinds[] = {LMX_EVENT_REQUEST, LMX_EVENT_ENTER,
                                               LMX_EVENT_EXIT,    LMX_EVENT_CRASH,
                                               LMX_EVENT_SEND,    LMX_EVENT_RECEIVE};
        int rank = word[1] - '0', digit = word[2] > ' ' ? word[2] - '0' : 1;
        lmx_event *event =
            lmx_log_add(&run->log, kinds[strchr(letters, *word) - letters], rank, ++clock, 0);
        event->lock = 0;
        event->units = digit;
        if (*word == 's' || *word == 'g') {
            event->type = "NEWS";
            event->peer = digit;
            event->id = *word == 's' ? ++sent[rank][digit] * 100 + (uint64_t)(rank * 10 + digit)
                                     : ++got[digit][rank] * 100 + (uint64_t)(digit * 10 + rank);
        }
    }
}

static void expect(int capacity, const char *script, property which, bool holds, const char *words)
{
    static const char *const names[] = {"P0", "P1", "P2", "P3"};
    static const lmx_message_type news = {"NEWS"};
    lmx_run run = {.size = 4, .names = names};
    LMX_PUSH(run.locks,
             (lmx_lock_info){.family = which == PROPERTY_CAPACITY ? "semaphore" : "mutex",
                             .capacity = capacity,
                             .type_count = 1,
                             .types = &news});
    play(&run, script);
    run_link(&run);
    run_verdict verdict;
    verify_run(&run, &verdict);
    const finding *f = &verdict.locks[0].findings[which];
    CHECK(f->judged && f->violated != holds && strstr(f->text, words), "%s: %s", script, f->text);
    verdict_free(&verdict);
    run_free(&run);
}

int main(void)
{
    expect(1, "r0 e0 x0 s01 r1 g10 e1 x1", PROPERTY_EXCLUSION, true, "");
    expect(1, "r0 e0 x0 s02 g20 s21 r1 g12 e1 x1 r1 e1", PROPERTY_EXCLUSION, true, "");
    expect(1, "r0 e0 c0 r1 e1", PROPERTY_EXCLUSION, true, "");
    expect(1, "r0 e0 r1 e1 x0 x1", PROPERTY_EXCLUSION, false, "P1 entered while P0 was inside");
    /* Apart in the log, but with nothing to keep them so. */
    expect(1, "r0 e0 x0 r1 e1 x1", PROPERTY_EXCLUSION, false, "only timing");
    expect(1, "r0 e0 s01 x0 r1 g10 e1 x1", PROPERTY_EXCLUSION, false, "only timing");
    expect(1, "r0 e0 x0 s01 r0 e0 x0 r1 g10 e1", PROPERTY_EXCLUSION, false, "only timing");

    expect(1, "r0 e0 x0 r1", PROPERTY_SERVICE, false, "P1 waits");
    expect(1, "r0 e0 x0 r1 c1", PROPERTY_SERVICE, true, "live");
    expect(1, "r0 r1 e0 x0 e1", PROPERTY_FAIRNESS, true, "");
    expect(1, "r0 r1 e1 x1 e0", PROPERTY_FAIRNESS, false, "(2,P1) entered before (1,P0)");

    expect(2, "r0 e0 r1 e1 x0 s02 r2 g20 e2", PROPERTY_CAPACITY, true, "");
    expect(2, "r0 e0 r1 e1 r2 e2", PROPERTY_CAPACITY, false, "3 of 2 units");
    expect(2, "r0 e0 x0 r1 e1 x1 r2 e2 x2", PROPERTY_CAPACITY, false,
           "P0 with 1, P1 with 1, P2 with 1");
    /* P0 is concurrent with two sections, but those are not with each other. */
    expect(2, "r0 e0 r1 e1 x1 s12 r2 g21 e2 x2 x0", PROPERTY_CAPACITY, true, "");
    /* P1 must give up the pool's unit, and use P0's, so that P2 can have it. */
    expect(2, "r0 e0 x0 s01 r1 g10 e1 r2 e2", PROPERTY_CAPACITY, true, "");
    expect(2, "r0 e0 x0 s01 s02 r3 e3 r1 g10 e1 r2 g20 e2", PROPERTY_CAPACITY, false, "3 of 2");
    expect(5, "r0 e04 x02 s01 r1 g10 e13", PROPERTY_CAPACITY, true, "");
    expect(5, "r0 e04 x01 s01 x03 r1 g10 e13", PROPERTY_CAPACITY, false, "P0 with 3, P1 with 3");
    return 0;
}
