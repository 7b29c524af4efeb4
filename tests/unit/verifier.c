/* The verifier, on runs written by hand. */
#include "check.h"
#include "verify/verify.h"

/* Each word is one event: a letter, a rank, and perhaps a digit.
 *   r e x   requests, enters and exits; the digit is the units
 *   R W G   enters to read, to write, or in the digit's group
 *   c k     crashes; cancels
 *   s g     sends to the digit, and gets the oldest from it; S and T do that on another lock
 *   > <     gives and takes the digit's signal, as a barrier does
 *   !       the trace is interrupted here */
static void play(lmx_run *run, const char *script)
{
    uint64_t sent[4][4] = {{0}}, got[4][4] = {{0}}, clock = 0;
    for (const char *word = script; *word; word += strcspn(word, " "), word += *word == ' ') {
        static const char letters[] = "rexRWGcksgST><";
        static const lmx_event_kind kinds[] = {
            LMX_EVENT_REQUEST, LMX_EVENT_ENTER,   LMX_EVENT_EXIT,  LMX_EVENT_ENTER,
            LMX_EVENT_ENTER,   LMX_EVENT_ENTER,   LMX_EVENT_CRASH, LMX_EVENT_CANCEL,
            LMX_EVENT_SEND,    LMX_EVENT_RECEIVE, LMX_EVENT_SEND,  LMX_EVENT_RECEIVE,
            LMX_EVENT_NOTE,    LMX_EVENT_NOTE};
        if (*word == '!') {
            run->interrupted = true;
            return;
        }
        int rank = word[1] - '0', digit = word[2] > ' ' ? word[2] - '0' : 1;
        lmx_event *event =
            lmx_log_add(&run->log, kinds[strchr(letters, *word) - letters], rank, ++clock, 0);
        event->lock = *word == 'S' || *word == 'T';
        event->units = *word == 'G' ? 1 : digit;
        event->group = *word == 'G' ? digit : 0;
        event->mode = *word == 'R' ? LMX_READ : *word == 'W' ? LMX_WRITE : LMX_PLAIN;
        if (event->kind == LMX_EVENT_SEND || event->kind == LMX_EVENT_RECEIVE) {
            event->type = "NEWS";
            event->peer = digit;
            event->id = event->kind == LMX_EVENT_SEND
                            ? ++sent[rank][digit] * 100 + (uint64_t)(rank * 10 + digit)
                            : ++got[digit][rank] * 100 + (uint64_t)(digit * 10 + rank);
        }
        if (event->kind == LMX_EVENT_NOTE) {
            lmx_sync *sync =
                lmx_arena_allocate(&run->log.strings, 1, sizeof *sync + sizeof(uint64_t));
            *(*word == '<' ? &sync->takes : &sync->gives) = 1;
            sync->keys[0] = (uint64_t)digit;
            event->sync = sync;
        }
    }
}

static void expect(int capacity, const char *script, property which, verdict_kind wanted,
                   const char *words)
{
    static const char *const names[] = {"P0", "P1", "P2", "P3"};
    static const lmx_message_type news = {"NEWS", .stamped = true};
    lmx_run run = {.size = 4, .names = names};
    for (int id = 0; id < 2; id++)
        LMX_PUSH(run.locks, (lmx_lock_info){.id = id,
                                            .family = capacity > 1 ? "semaphore" : "mutex",
                                            .capacity = capacity,
                                            .type_count = 1,
                                            .types = &news});
    play(&run, script);
    run_link(&run);
    run_verdict verdict;
    verify_run(&run, &verdict);
    const finding *f = &verdict.locks[0].findings[which];
    CHECK(f->verdict == wanted && strstr(f->text, words), "%s: %s", script, f->text);
    CHECK(wanted != VIOLATED || f->witnesses.count, "%s has no witness", script);
    verdict_free(&verdict);
    run_free(&run);
}

int main(void)
{
    expect(1, "r0 e0 x0 s01 r1 g10 e1 x1", PROPERTY_EXCLUSION, HELD, "");
    expect(1, "r0 e0 x0 s02 g20 s21 r1 g12 e1 x1 r1 e1", PROPERTY_EXCLUSION, HELD, "");
    expect(1, "r0 e0 c0 r1 e1", PROPERTY_EXCLUSION, HELD, "");
    expect(1, "r0 e0 r1 e1 x0 x1", PROPERTY_EXCLUSION, VIOLATED, "P1 entered while P0 was inside");
    /* Apart in the log, but with nothing to keep them so. */
    expect(1, "r0 e0 x0 r1 e1 x1", PROPERTY_EXCLUSION, VIOLATED, "only timing");
    expect(1, "r0 e0 s01 x0 r1 g10 e1 x1", PROPERTY_EXCLUSION, VIOLATED, "only timing");
    expect(1, "r0 e0 x0 s01 r0 e0 x0 r1 g10 e1", PROPERTY_EXCLUSION, VIOLATED, "only timing");

    /* Order may come from anywhere in the run. */
    expect(1, "r0 e0 x0 S01 r1 T10 e1 x1", PROPERTY_EXCLUSION, HELD, "");
    expect(1, "r0 e0 x0 >07 >27 <17 r1 e1 x1", PROPERTY_EXCLUSION, HELD, "");
    expect(1, "r0 e0 x0 >07 >28 <18 r1 e1 x1", PROPERTY_EXCLUSION, VIOLATED, "only timing");
    expect(2, "r0 e02 x02 S01 r1 T10 e12", PROPERTY_CAPACITY, HELD, "");

    expect(9, "r0 R0 r1 R1 x0 x1 s02 s12 g20 g21 r2 W2", PROPERTY_EXCLUSION, HELD, "");
    expect(9, "r0 R0 r1 R1 x0 x1 s12 g21 r2 W2", PROPERTY_EXCLUSION, VIOLATED, "P0");
    expect(9, "r0 G05 r1 G15 x0 x1 s02 s12 g20 g21 r2 G26", PROPERTY_EXCLUSION, HELD, "");
    expect(9, "r0 G05 r1 G16", PROPERTY_EXCLUSION, VIOLATED, "P1 entered while P0");

    expect(1, "r0", PROPERTY_EXCLUSION, INCOMPLETE, "");
    expect(1, "r0", PROPERTY_FAIRNESS, INCOMPLETE, "");
    expect(1, "r0 e0 r1 !", PROPERTY_SERVICE, INCOMPLETE, "");
    expect(1, "r0 e0 r1 k1 x0", PROPERTY_SERVICE, HELD, "");
    expect(1, "r0 e0 x0 r1", PROPERTY_SERVICE, VIOLATED, "P1 waits");
    expect(1, "r0 e0 x0 r1 c1", PROPERTY_SERVICE, HELD, "live");
    expect(1, "r0 r1 e0 x0 e1", PROPERTY_FAIRNESS, HELD, "");
    expect(1, "r0 r1 e1 x1 e0", PROPERTY_FAIRNESS, VIOLATED, "(2,P1) entered before (1,P0)");

    expect(2, "r0 e0 r1 e1 x0 s02 r2 g20 e2", PROPERTY_CAPACITY, HELD, "");
    expect(2, "r0 e0 r1 e1 r2 e2", PROPERTY_CAPACITY, VIOLATED, "3 of 2 units");
    expect(2, "r0 e0 x0 r1 e1 x1 r2 e2 x2", PROPERTY_CAPACITY, VIOLATED,
           "P0 with 1, P1 with 1, P2 with 1");
    /* P0 is concurrent with two sections, but those are not with each other. */
    expect(2, "r0 e0 r1 e1 x1 s12 r2 g21 e2 x2 x0", PROPERTY_CAPACITY, HELD, "");
    /* P1 must give up the pool's unit, and use P0's, so that P2 can have it. */
    expect(2, "r0 e0 x0 s01 r1 g10 e1 r2 e2", PROPERTY_CAPACITY, HELD, "");
    expect(2, "r0 e0 x0 s01 s02 r3 e3 r1 g10 e1 r2 g20 e2", PROPERTY_CAPACITY, VIOLATED, "3 of 2");
    expect(5, "r0 e04 x02 s01 r1 g10 e13", PROPERTY_CAPACITY, HELD, "");
    expect(5, "r0 e04 x01 s01 x03 r1 g10 e13", PROPERTY_CAPACITY, VIOLATED, "P0 with 3, P1 with 3");
    return 0;
}
