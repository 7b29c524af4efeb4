#include "figures/picture.h"

#include <math.h>

enum { HEAD_LENGTH = 11, HEAD_WIDTH = 4 };

static void put_text(FILE *out, const char *text)
{
    for (uint32_t c; *text;) {
        int length = lmx_utf8_decode(text, &c);
        if (!length || lmx_is_control(c) || c == 0xfffe || c == 0xffff)
            fputc(' ', out);
        else if (c == '<' || c == '>' || c == '&')
            fprintf(out, "&#%u;", c);
        else
            fwrite(text, 1, (size_t)length, out);
        text += length ? length : 1;
    }
}

static void open_element(FILE *out, const char *name, const shape *s)
{
    fprintf(out, "<%s", name);
    if (s->role)
        fprintf(out, " class='%s'", s->role);
}

static void write_line(FILE *out, const shape *s)
{
    double length = fmax(hypot(s->to.x - s->at.x, s->to.y - s->at.y), 1);
    point end = between(s->at, s->to, s->kind == ARROW ? 1 - HEAD_LENGTH / length : 1);
    open_element(out, "path", s);
    fprintf(out, " d='M%.1f %.1fL%.1f %.1f' stroke='#%06x' stroke-width='%g'", s->at.x, s->at.y,
            end.x, end.y, s->colour, s->size);
    if (s->dashes)
        fprintf(out, " stroke-dasharray='%s'", s->dashes);
    fputs("/>\n", out);
    point aside = {(s->to.y - s->at.y) * HEAD_WIDTH / length,
                   (s->at.x - s->to.x) * HEAD_WIDTH / length};
    if (s->kind == ARROW)
        fprintf(out, "<path d='M%.1f %.1fL%.1f %.1fL%.1f %.1fz' fill='#%06x'/>\n", s->to.x, s->to.y,
                end.x + aside.x, end.y + aside.y, end.x - aside.x, end.y - aside.y, s->colour);
}

static void write_disc(FILE *out, const shape *s)
{
    open_element(out, "circle", s);
    fprintf(out, " cx='%.1f' cy='%.1f' r='%g' fill='#%06x' stroke='#%06x' stroke-width='1.5'>",
            s->at.x, s->at.y, s->size, s->fill, s->colour);
    if (s->text) {
        fputs("<title>", out);
        put_text(out, s->text);
        fputs("</title>", out);
    }
    fputs("</circle>\n", out);
}

static void write_text(FILE *out, const shape *s)
{
    static const char *const anchors[] = {"middle", "start", "end"};
    open_element(out, "text", s);
    fprintf(out, " x='%.1f' y='%.1f' font-size='%g' text-anchor='%s' fill='#%06x'%s%s>", s->at.x,
            s->at.y, s->size, anchors[s->anchor], s->colour, s->bold ? " font-weight='bold'" : "",
            s->fill ? " stroke='#fff' stroke-width='4'" : "");
    put_text(out, s->text);
    fputs("</text>\n", out);
}

void picture_write_svg(const picture *p, FILE *out)
{
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%.0f' height='%.0f' viewBox='0 0 %.0f "
            "%.0f' "
            "font-family='sans-serif' paint-order='stroke'>\n<rect width='100%%' height='100%%' "
            "fill='#fff'/>\n",
            p->width, p->height, p->width, p->height);
    for (size_t i = 0; i < p->shapes.count; i++) {
        const shape *s = &p->shapes.at[i];
        (s->kind == TEXT ? write_text : s->kind == DISC ? write_disc : write_line)(out, s);
    }
    fputs("</svg>\n", out);
}
