/* Writes a trace: a JSON object on each line. docs/events.md is the format's reference. */
#ifndef LMX_WRITE_H
#define LMX_WRITE_H

#include "core/family.h"
#include "core/node.h"

enum { LMX_TRACE_VERSION = 1 };

/* All that a reader needs to know of a lock, so that it needs no algorithm. Ranks are the run's. */
typedef struct {
    int64_t id;
    const char *name, *algorithm, *family, *summary, *theory, *points_to;
    int capacity; /* 0 for no limit */
    bool promises_order;
    lmx_cost cost; /* `most` is negative if there are no bounds */
    lmx_group members;
    lmx_shape shape;
    int first;
    lmx_group *links; /* for each member; NULL for LMX_NO_LINKS */
    int type_count;
    const lmx_message_type *types;
    const int *values; /* by rank: the proposals or votes; may be NULL */
    lmx_group traitors;
    bool obeys_first;
    int tolerance;     /* of clocks that have been set */
    bool recorded;     /* it stands for a program's own messages, or for sections that it printed */
    bool entries_only; /* the ends of those sections are not known */
    bool highest_wins; /* in a recorded election */
    bool hidden;       /* the user has chosen another */
    int array, index;  /* of so many that one call has made; both are 0 for a lock made alone */
} lmx_lock_info;

/* Describes a lock as far as one node knows it: of the links, only its own. `members` may be NULL
 * if the lock's ranks are the run's. */
lmx_lock_info lmx_lock_info_of(const lmx_node *node, const lmx_spec *spec, const int *members,
                               lmx_arena *memory);

/* Each adds `,"key":value`. A NULL string adds nothing. */
void lmx_write_string(lmx_text *out, const char *key, const char *string);
void lmx_write_decimal(lmx_text *out, const char *key, double value);
void lmx_write_ranks(lmx_text *out, const char *key, lmx_group group);
void lmx_write_types(lmx_text *out, const lmx_message_type *types, int count);

void lmx_write_lock(lmx_text *out, const lmx_lock_info *lock);
void lmx_write_event(lmx_text *out, const lmx_event *event);

#endif
