/* A spec is an algorithm's name and then options, as in "maekawa quorums=grid name=printer". */
#ifndef LMX_SPEC_H
#define LMX_SPEC_H

#include "base/error.h"
#include "base/text.h"
#include "layout/layout.h"

enum { LMX_MOST_ITEMS = 65536 };
enum { LMX_LONGEST_NAME = 64, LMX_LONGEST_SPEC = 1000, LMX_MOST_UNITS = 1000000000 };

enum { LMX_UNSET = -1 };
enum { LMX_PROGRESS_THREAD, LMX_PROGRESS_MANUAL };
enum { LMX_BROADCAST_SENDS, LMX_BROADCAST_COLLECTIVE };
enum { LMX_LAYOUT_HARDWARE, LMX_LAYOUT_RANK };

/* What a spec says about the way that its lock works. */
typedef enum {
    LMX_BY_MESSAGES, /* it names an algorithm, to run among the ranks */
    LMX_BY_COHORT,   /* that runs among the nodes, whose ranks take turns in shared memory */
    LMX_ONE_SIDED,   /* in windows of MPI's, with no algorithm */
    LMX_ANY_WAY,     /* it names nothing, so the library picks */
} lmx_way_wanted;

typedef struct {
    const lmx_algorithm *algorithm;
    char name[LMX_LONGEST_NAME + 1];
    int units, progress, layout; /* LMX_UNSET if not given, since the default is the caller's */
    int first;                   /* the first holder or the coordinator, or LMX_UNSET */
    lmx_way_wanted way;
    int batch; /* the most entries of one node in a row, while another node waits */
    int broadcast, quorums, tree, survive;
    int options[LMX_MAX_OPTIONS];
} lmx_spec;

extern const char *const lmx_progress_names[];
/* The word that may stand before the algorithm, or in its place. */
#define LMX_COHORT "cohort"
/* By lmx_way_wanted: the word that a spec starts with, or "". */
extern const char *const lmx_way_words[];

/* If `text` names no algorithm, it continues `fallback`, which may be NULL. */
bool lmx_spec_parse(lmx_spec *spec, const char *text, const char *fallback, lmx_error *error);
/* The same for a program's lock, which need name nothing. Its algorithm is then the family's first.
 */
bool lmx_spec_parse_for(lmx_family family, lmx_spec *spec, const char *text, const char *fallback,
                        lmx_error *error);

/* The algorithm and those options that change its messages, where they are not the default. */
void lmx_spec_format(const lmx_spec *spec, lmx_text *text);

/* The options that only some algorithms have, as in "tree=binary|line|star". */
void lmx_spec_list_options(const lmx_algorithm *algorithm, lmx_text *text);

/* What lmx_process.capacity is. */
int lmx_spec_capacity(const lmx_spec *spec);
/* The most units that one request may ask for. */
int lmx_spec_largest_request(const lmx_spec *spec);

/* Which kind of its shape: LMX_GRID, LMX_LINE and so on. */
static inline int lmx_spec_kind(const lmx_spec *spec)
{
    return spec->algorithm->shape == LMX_TREE ? spec->tree : spec->quorums;
}

#endif
