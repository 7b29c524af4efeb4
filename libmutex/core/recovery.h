/* How the survivors of a lock agree on who is left, and start again. Like an algorithm, this is a
 * pure state machine. It needs FIFO channels, and news of a death that is never false, and that
 * reaches every survivor in the end.
 *
 * A rank that hears of a death stops the lock, and sends all others a REPORT of the dead that it
 * knows. Once every survivor has reported the very same ones, it restarts the algorithm. The number
 * of deaths is the new epoch. Holders ask again at once, and nobody else does until every survivor
 * has said SETTLED. So a holder stays the holder.
 *
 * To tell whether a rank died inside, it enters only while all others have a MARK against it. It
 * may leave that standing over many entries, and then costs no messages. So a rank that is marked
 * has only perhaps died inside.
 *
 * The driver copies each new version of guarded data to the rank's buddy, before others hear of it.
 * Such an unlock waits for the buddy anyway, so it also has the buddy drop its mark. One survivor
 * without a mark is proof that the rank was outside, and then there is no false alarm.
 */
#ifndef LMX_RECOVERY_H
#define LMX_RECOVERY_H

#include <libmutex/algorithm.h>

/* The numbers of fences and versions start anew in each epoch, above all earlier ones. */
enum { LMX_EPOCH_SHIFT = 48, LMX_MOST_SURVIVORS = 32767 };

typedef enum {
    LMX_RUNNING,
    LMX_COUNTING, /* reports are missing */
    LMX_SEATING,  /* the driver has yet to call lmx_recovery_settle */
    LMX_SETTLING, /* others have yet to */
} lmx_recovery_stage;

typedef enum { LMX_NO_NEWS, LMX_HOLDER_GONE, LMX_DATA_GONE } lmx_news;

typedef struct {
    uint64_t held;             /* the version of its data, in its latest report */
    uint64_t blamed;           /* if dead: the latest `raised` that was about it */
    int16_t reported, settled; /* the latest epoch for which it has done so */
    int16_t owed;              /* answers to MARK */
    bool dead, left_out;       /* the second, of the algorithm as it last started */
    bool marked;               /* it may be inside, or may have died there with nobody told yet */
} lmx_peer;

typedef struct {
    uint64_t heard; /* the latest version of the data that exists, or may have existed */
    /* News that stems from no mark, as when a holder passes on what it was told. Each is a count
     * above two bits of lmx_news. While the first is the larger, the next holder must be told. */
    uint64_t raised, told;
    int self, size;
    int deaths, epoch; /* known now; known when the algorithm last started */
    int owed, orphans; /* over all peers: answers, and dead ones that are marked */
    lmx_recovery_stage stage;
    bool exclusive;
    bool is_cleared; /* it has told its buddy that it has left, but is still marked elsewhere */
    lmx_peer peers[];
} lmx_recovery;

/* How this rank stands. */
typedef struct {
    bool holds; /* it has a grant */
    bool has_data;
    uint64_t held, heard; /* versions of the data: its own copy, and the latest that it knows of */
    bool is_copying;      /* its own copy is on the way to its buddy */
} lmx_standing;

/* What every survivor concludes from the same reports. */
typedef struct {
    uint64_t base; /* of the epoch's numbers */
    uint64_t best; /* the latest version that is left */
    int keeper;    /* a rank that has it */
    int buddy;     /* of this rank, or LMX_NOBODY */
} lmx_restart;

typedef struct lmx_recovery_driver lmx_recovery_driver;

struct lmx_recovery_driver {
    lmx_recovery *state;
    void (*send)(lmx_recovery_driver *self, int to, int type, const void *body, size_t bytes);
    lmx_standing (*standing)(lmx_recovery_driver *self);
    /* Stop the lock, and forget the messages that were kept for later. */
    void (*stop)(lmx_recovery_driver *self, int dead);
    /* Start the algorithm afresh among the living. A holder asks again. */
    void (*restart)(lmx_recovery_driver *self, const lmx_restart *restart);
};

size_t lmx_recovery_size(int size);
/* `state` starts as zeros. `exclusive` says that a marked holder is never inside beside another
 * holder. */
void lmx_recovery_open(lmx_recovery *state, int self, int size, bool exclusive);
/* The next rank that takes part, or LMX_NOBODY if this one is alone. */
int lmx_recovery_buddy(const lmx_recovery *state, int rank);

void lmx_recovery_death(lmx_recovery_driver *driver, int rank);
void lmx_recovery_receive(lmx_recovery_driver *driver, const lmx_message *message);
/* In LMX_SEATING, once a holder has its grant again, and the keeper's buddy has the data. */
void lmx_recovery_settle(lmx_recovery_driver *driver);

/* What to do with any other message of the lock that comes from this rank now. */
typedef enum { LMX_DROP, LMX_DELIVER, LMX_KEEP } lmx_timing;
lmx_timing lmx_recovery_timing(const lmx_recovery *state, int from);

/* With a grant. Sends MARK if need be, and returns whether the rank may go in. */
bool lmx_recovery_mark(lmx_recovery_driver *driver);
/* For the only holder, as it leaves, after it has sent its buddy the data. Has the buddy drop its
 * mark, and returns whether that is done. Call it again until it is. */
bool lmx_recovery_clear(lmx_recovery_driver *driver);
/* After a release: tells all others to drop their marks against this rank, unless it still holds
 * something.
 *
 * With `lingers`, the marks are left standing, so that the next entry need not ask for them again.
 * But they are dropped all the same while there is news that no holder has been told. Each entry
 * then has to ask every rank, and so learns first whether somebody has been told meanwhile. */
void lmx_recovery_unmark(lmx_recovery_driver *driver, bool lingers);

/* Whether the news that has yet to be told is about this rank, which may have died inside. */
bool lmx_recovery_suspects(const lmx_recovery *state, int rank);
/* Once inside, with the latest data that is left. After LMX_DATA_GONE, the driver must make a new
 * version at the exit. */
lmx_news lmx_recovery_take_news(lmx_recovery_driver *driver);
/* The same for a reader, which can repair nothing. So the news stays for the next writer. */
lmx_news lmx_recovery_read_news(lmx_recovery_driver *driver);
/* News for the next to enter. Every survivor may call the first, while nobody is inside. Or a
 * holder calls the second, and does not release the lock while answers are `owed`. It names the
 * suspects that it was told of, if any. */
void lmx_recovery_add_news(lmx_recovery_driver *driver, lmx_news news);
void lmx_recovery_spread_news(lmx_recovery_driver *driver, lmx_news news, lmx_group suspects);

#endif
