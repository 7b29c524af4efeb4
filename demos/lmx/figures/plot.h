/* Lines of figures over the number of processes, with both axes logarithmic. */
#ifndef LMX_PLOT_H
#define LMX_PLOT_H

#include "figures/picture.h"

typedef struct {
    int size_count, series_count;
    const int *sizes; /* from the smallest up */
    const char *const *names;
} plot_axes;

/* `values` are by series and then by size; a negative one is missing. Panels count from 0. */
void draw_plot(picture *p, const plot_axes *axes, int panel, const char *title,
               const double *values);
void draw_plot_legend(picture *p, const plot_axes *axes);

#endif
