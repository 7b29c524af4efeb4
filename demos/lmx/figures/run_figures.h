/* The pictures of a run. Steps count from 1, as on its page; those that set it up share a slide. */
#ifndef LMX_RUN_FIGURES_H
#define LMX_RUN_FIGURES_H

#include "figures/picture.h"
#include "verify/verdict/verdict.h"

void draw_space_time(picture *p, const lmx_run *run, bool with_clocks);

/* One lock after the run's last event; or with `every_step`, after each, for slides. */
void draw_network(picture *p, const lmx_run *run, const run_verdict *verdict,
                  const lmx_lock_info *lock, bool every_step);

/* The title, and the algorithm under it. */
void draw_heading(picture *p, const lmx_run *run);

#endif
