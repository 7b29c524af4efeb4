/* A drawing as a list of shapes, in pixels from the top left, for any writer to turn into a file.
 */
#ifndef LMX_PICTURE_H
#define LMX_PICTURE_H

#include "base/error.h"
#include "base/text.h"
#include "render/colours.h"

#include <stdio.h>

enum {
    INK = 0x111111,
    SOFT = 0x555555,
    RULE = 0x777777,
    PALE = 0xdddddd,
    RED = 0xc62828,
    PAPER = 0xffffff
};

typedef struct {
    double x, y;
} point;

typedef enum { LINE, ARROW, DISC, TEXT } shape_kind;
typedef enum { MIDDLE, START, END } text_anchor;

typedef struct {
    shape_kind kind;
    point at, to;       /* text stands on a baseline through `at` */
    double size;        /* the width of a line, the radius of a disc, or the size of the type */
    int colour, fill;   /* text with a fill clears the paper around it */
    const char *dashes; /* such as "8 3"; NULL for none */
    const char *text;   /* for a disc, its tooltip */
    const char *role;   /* such as "title"; may be NULL */
    text_anchor anchor;
    bool bold;
    int from_step, to_step; /* on slides, it is shown in these; 0 for no bound */
} shape;

typedef LMX_ARRAY(size_t) shape_list;

/* Starts as zeros. */
typedef struct {
    double width, height;
    int from_step, to_step; /* that new shapes get */
    palette colours;
    LMX_ARRAY(shape) shapes;
    LMX_ARRAY(shape_list) strips; /* the labels, by where they are from left to right */
    lmx_arena memory;
} picture;

/* The picture grows to hold what is added. */
void picture_add(picture *p, shape added);
void picture_text(picture *p, point at, double size, text_anchor anchor, int colour,
                  const char *text);
/* Adds text unless it would cover other text. Returns whether it did. */
bool picture_label(picture *p, shape label);
/* An arrow for a message, which ends in a cross if that is lost. */
void picture_message(picture *p, point from, point to, const char *type, int pattern, bool lost);
void picture_free(picture *p);

int colour_of_number(int number);
const char *dashes_of_number(int number);
/* No less than it takes in the usual sans-serif fonts. */
double label_width(const char *text, double size, bool bold);

static inline point between(point a, point b, double share)
{
    return (point){a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share};
}

/* ---- svg.c and tikz.c ---- */

void picture_write_svg(const picture *p, FILE *out);

typedef enum { TIKZ_ALONE, TIKZ_DOCUMENT } tikz_form;
/* With `overlays`, it is for Beamer, with a slide for each step. */
bool picture_write_tikz(const picture *p, FILE *out, tikz_form form, bool overlays,
                        lmx_error *error);
/* As text that pdflatex takes. */
void latex_put(FILE *out, const char *text);

#endif
