#include "figures/plot.h"

#include <math.h>

enum { WIDTH = 330, HEIGHT = 220, LEFT = 56, TOP = 76, GAP_ACROSS = 80, GAP_DOWN = 76, ROW = 20 };

/* Logarithmic, but with room for 0. */
static double height_of(double value)
{
    return asinh(value);
}

static void number(picture *p, point at, text_anchor anchor, double value)
{
    char text[32];
    snprintf(text, sizeof text, "%g", value);
    picture_label(p, (shape){TEXT, at, .size = 11, SOFT, .text = text, .anchor = anchor});
}

static double x_of(const plot_axes *axes, int index)
{
    double span = log((double)axes->sizes[axes->size_count - 1] / axes->sizes[0]);
    return WIDTH * (span > 0 ? log((double)axes->sizes[index] / axes->sizes[0]) / span : 0.5);
}

void draw_plot(picture *p, const plot_axes *axes, int panel, const char *title,
               const double *values)
{
    int row = panel / 2;
    point corner = {LEFT + panel % 2 * (WIDTH + GAP_ACROSS),
                    TOP + HEIGHT + row * (HEIGHT + GAP_DOWN)};
    double top = 1;
    for (int i = 0; i < axes->series_count * axes->size_count; i++)
        top = fmax(top, 1.1 * values[i]);
    double scale = HEIGHT / height_of(top);
    picture_add(p, (shape){TEXT,
                           {corner.x, corner.y - HEIGHT - 12},
                           .size = 13,
                           INK,
                           .text = title,
                           .anchor = START,
                           .bold = true});
    for (int mark = 0, count = 0; mark <= top; mark = !mark              ? 1
                                                      : count++ % 3 == 1 ? mark / 2 * 5
                                                                         : mark * 2) {
        double y = corner.y - scale * height_of(mark);
        picture_add(p, (shape){LINE, {corner.x, y}, {corner.x + WIDTH, y}, 1, mark ? PALE : RULE});
        number(p, (point){corner.x - 10, y + 4}, END, mark);
    }
    for (int i = 0; i < axes->size_count; i++)
        number(p, (point){corner.x + x_of(axes, i), corner.y + 18}, MIDDLE, axes->sizes[i]);
    picture_text(p, (point){corner.x + WIDTH / 2.0, corner.y + 34}, 11, MIDDLE, SOFT, "processes");
    for (int series = 0; series < axes->series_count; series++) {
        point last = {0};
        for (int i = 0; i < axes->size_count; i++) {
            double value = values[series * axes->size_count + i];
            point at = {corner.x + x_of(axes, i), corner.y - scale * height_of(value)};
            if (value < 0)
                continue;
            if (last.x > 0)
                picture_add(p, (shape){LINE, last, at, 2, colour_of_number(series),
                                       .dashes = dashes_of_number(series)});
            picture_add(p, (shape){DISC, last = at, .size = 2.5, colour_of_number(series),
                                   colour_of_number(series)});
        }
    }
}

void draw_plot_legend(picture *p, const plot_axes *axes)
{
    double x = 2 * (WIDTH + GAP_ACROSS) + 10;
    for (int series = 0; series < axes->series_count; series++) {
        double y = TOP + series * ROW;
        picture_add(p, (shape){LINE,
                               {x, y},
                               {x + 40, y},
                               2,
                               colour_of_number(series),
                               .dashes = dashes_of_number(series)});
        picture_text(p, (point){x + 48, y + 4}, 12, START, INK, axes->names[series]);
    }
}
