#include "figures/picture.h"

#include <ctype.h>
#include <math.h>

enum { STRIP = 128, MARGIN = 16, CROSS = 5, CLEARANCE = 5 };

typedef struct {
    double left, right, top, bottom;
} box;

int colour_of_number(int number)
{
    static const int colours[TYPE_COLOURS] = {0x0b62c4, 0x0a7d4f, 0x9437b8, 0xb35c00, 0x0a7c8c,
                                              0xc2185b, 0x5d6b00, 0x555555, 0x6d4c41, 0x283593};
    return colours[number % TYPE_COLOURS];
}

const char *dashes_of_number(int number)
{
    static const char *const dashes[] = {NULL, "8 3", "2 3", "10 3 2 3", "4 4", "14 4"};
    return dashes[number % LMX_LENGTH(dashes)];
}

double label_width(const char *text, double size, bool bold)
{
    double ems = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        ems += *at >= 0xc0                          ? 1
               : *at >= 0x80                        ? 0
               : strchr("iljtfrI.,:;'|!()[] ", *at) ? 0.42
               : strchr("MWmw@%&#+<=>^~", *at)      ? 1
               : isupper(*at)                       ? 0.78
                                                    : 0.64;
    return ems * size * (bold ? 1.15 : 1);
}

static box box_of(const shape *s)
{
    double width = label_width(s->text, s->size, s->bold);
    double left = s->at.x - (s->anchor == START ? 0 : s->anchor == END ? width : width / 2);
    return (box){left, left + width, s->at.y - s->size, s->at.y + 0.3 * s->size};
}

static size_t strip_of(double x)
{
    return x < 0 ? 0 : (size_t)x / STRIP;
}

void picture_add(picture *p, shape added)
{
    added.text = lmx_arena_string(&p->memory, added.text);
    added.from_step = p->from_step;
    added.to_step = p->to_step;
    box extent = added.kind == TEXT ? box_of(&added)
                                    : (box){.right = fmax(added.at.x, added.to.x) + added.size,
                                            .bottom = fmax(added.at.y, added.to.y) + added.size};
    p->width = fmax(p->width, extent.right + MARGIN);
    p->height = fmax(p->height, extent.bottom + MARGIN);
    for (size_t i = strip_of(extent.left); added.kind == TEXT && i <= strip_of(extent.right); i++) {
        while (p->strips.count <= i)
            LMX_PUSH(p->strips, (shape_list){0});
        LMX_PUSH(p->strips.at[i], p->shapes.count);
    }
    LMX_PUSH(p->shapes, added);
}

void picture_text(picture *p, point at, double size, text_anchor anchor, int colour,
                  const char *text)
{
    picture_add(p, (shape){TEXT, at, .size = size, colour, .text = text, .anchor = anchor});
}

bool picture_label(picture *p, shape label)
{
    box own = box_of(&label);
    for (size_t i = strip_of(own.left); i <= strip_of(own.right) && i < p->strips.count; i++) {
        for (size_t k = p->strips.at[i].count; k-- > 0;) {
            const shape *known = &p->shapes.at[p->strips.at[i].at[k]];
            if ((known->to_step && known->to_step < p->from_step) ||
                fabs(known->at.y - label.at.y) > STRIP)
                continue;
            box other = box_of(known);
            if (own.left < other.right && other.left < own.right && own.top < other.bottom &&
                other.top < own.bottom)
                return false;
        }
    }
    if (own.left < 0)
        return false;
    picture_add(p, label);
    return true;
}

void picture_message(picture *p, point from, point to, const char *type, int pattern, bool lost)
{
    double length = hypot(to.x - from.x, to.y - from.y);
    shape line = {lost ? LINE : ARROW,
                  from,
                  between(from, to, lost ? 0.8 : 1 - CLEARANCE / fmax(length, 2 * CLEARANCE)),
                  1.5,
                  colour_of_number(type_colour(&p->colours, type)),
                  .dashes = dashes_of_number(pattern),
                  .role = "message"};
    picture_add(p, line);
    for (int slope = -CROSS; lost && slope <= CROSS; slope += 2 * CROSS)
        picture_add(p, (shape){LINE,
                               {line.to.x - CROSS, line.to.y - slope},
                               {line.to.x + CROSS, line.to.y + slope},
                               1.5,
                               line.colour});
}

void picture_free(picture *p)
{
    for (size_t i = 0; i < p->strips.count; i++)
        free(p->strips.at[i].at);
    free(p->strips.at);
    free(p->shapes.at);
    lmx_arena_free(&p->memory);
}
