#include "figures/picture.h"

/* TeX cannot measure more than 16,383 points, and its memory holds only so many shapes. */
enum { WIDEST = 21000, MOST_SHAPES = 6000 };
#define POINTS_A_PIXEL 0.75

/* Those that LaTeX can set with no package. */
#define LETTERS                                                                                                                                                                                \
    "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿĆćČčĎďĚěĞğİıŁłŃńŇňŐőŒœŘřŚśŞşŠšŤťŮů" \
    "ŰűŹźŻżŽž–—‘’“”…"

static const char *const commands[][2] = {
    {"\\", "\\textbackslash{}"},
    {"{", "\\{"},
    {"}", "\\}"},
    {"$", "\\$"},
    {"&", "\\&"},
    {"#", "\\#"},
    {"%", "\\%"},
    {"_", "\\_"},
    {"^", "\\^{}"},
    {"~", "\\~{}"},
    {"<", "\\textless{}"},
    {">", "\\textgreater{}"},
    {"|", "\\textbar{}"},
    {"\"", "\\texttt{\\char34}"},
    {"[", "{[}"},
    {"*", "{*}"},
    {"-", "-{}"},
    {"`", "{}`"},
    {"→", "$\\rightarrow$"},
    {"◆", "$\\diamond$"},
    {"✕", "$\\times$"},
    {"×", "$\\times$"},
    {"★", "$\\star$"},
    {"·", "$\\cdot$"},
    {"√", "$\\surd$"},
    {"±", "$\\pm$"},
};

void latex_put(FILE *out, const char *text)
{
    for (uint32_t c; *text;) {
        int length = lmx_utf8_decode(text, &c);
        char one[5] = {0};
        const char *written = memcpy(one, text, (size_t)length);
        if (!length || lmx_is_control(c))
            written = " ";
        else if (length > 1 && !strstr(LETTERS, one))
            written = "?";
        for (int i = 0; i < LMX_LENGTH(commands); i++)
            written = strcmp(commands[i][0], one) == 0 ? commands[i][1] : written;
        fputs(written, out);
        text += length ? length : 1;
    }
}

static void put_colour(FILE *out, const char *key, int colour)
{
    fprintf(out, "%s={rgb,255:red,%d;green,%d;blue,%d}", key, colour >> 16, colour >> 8 & 0xff,
            colour & 0xff);
}

static void write_line(FILE *out, const shape *s)
{
    put_colour(out, "\\draw[color", s->colour);
    fprintf(out, ",line width=%gpt%s", s->size * POINTS_A_PIXEL, s->kind == ARROW ? ",-latex" : "");
    fputs(s->dashes ? ",dash pattern=" : "", out);
    int count = 0;
    for (char *end, *at = (char *)s->dashes; at && *at; at = end)
        fprintf(out, "%s %gpt ", count++ % 2 ? "off" : "on", strtod(at, &end) * POINTS_A_PIXEL);
    fprintf(out, "] (%.1f,%.1f) -- (%.1f,%.1f);", s->at.x, s->at.y, s->to.x, s->to.y);
}

static void write_disc(FILE *out, const shape *s)
{
    put_colour(out, "\\draw[color", s->colour);
    put_colour(out, ",fill", s->fill);
    fprintf(out, "] (%.1f,%.1f) circle (%gpt);", s->at.x, s->at.y, s->size * POINTS_A_PIXEL);
}

static void write_text(FILE *out, const shape *s)
{
    static const char *const anchors[] = {"base", "base west", "base east"};
    put_colour(out, "\\node[text", s->colour);
    fprintf(out, ",anchor=%s,scale=%.2f%s] at (%.1f,%.1f) {%s", anchors[s->anchor],
            s->size * POINTS_A_PIXEL / 10, s->fill ? ",fill=white" : "", s->at.x, s->at.y,
            s->bold ? "\\bfseries " : "");
    latex_put(out, s->text);
    fputs("};", out);
}

static void write_shapes(const picture *p, FILE *out, bool overlays)
{
    fprintf(out,
            "\\begin{tikzpicture}[x=%gpt,y=-%gpt,inner "
            "sep=0.5pt,font=\\sffamily\\fontsize{10}{12}\\selectfont]\n"
            "\\useasboundingbox (0,0) rectangle (%.0f,%.0f);\n",
            POINTS_A_PIXEL, POINTS_A_PIXEL, p->width, p->height);
    for (size_t i = 0; i < p->shapes.count; i++) {
        const shape *s = &p->shapes.at[i];
        bool is_overlay = overlays && s->from_step;
        if (is_overlay)
            fprintf(out, s->to_step ? "\\only<%d-%d>{" : "\\only<%d->{", s->from_step, s->to_step);
        (s->kind == TEXT ? write_text : s->kind == DISC ? write_disc : write_line)(out, s);
        fputs(is_overlay ? "}\n" : "\n", out);
    }
    fputs("\\end{tikzpicture}%\n", out);
}

bool picture_write_tikz(const picture *p, FILE *out, tikz_form form, bool overlays,
                        lmx_error *error)
{
    if (p->width > WIDEST || p->height > WIDEST || p->shapes.count > MOST_SHAPES)
        return lmx_fail(
            error,
            "lmx: this picture is too large for TeX; select a part with --first N, or use svg");
    if (form == TIKZ_DOCUMENT && overlays)
        fprintf(out,
                "\\documentclass[aspectratio=169]{beamer}\n\\usepackage{tikz}"
                "\n\\beamertemplatenavigationsymbolsempty\n"
                "\\begin{document}\n\\begin{frame}\n\\centering\\resizebox{%s}{%%\n",
                p->width > 1.8 * p->height ? "\\textwidth}{!" : "!}{0.9\\textheight");
    else if (form == TIKZ_DOCUMENT)
        fprintf(out,
                "\\documentclass{article}\n\\usepackage{tikz}\n"
                "\\usepackage[paperwidth=%.0fpt,paperheight=%.0fpt,margin=0pt]{geometry}\n"
                "\\pagestyle{empty}\n\\begin{document}\n\\noindent\n",
                p->width * POINTS_A_PIXEL + 2, p->height * POINTS_A_PIXEL + 2);
    write_shapes(p, out, overlays);
    if (form == TIKZ_DOCUMENT)
        fprintf(out, "%s\\end{document}\n", overlays ? "}\n\\end{frame}\n" : "");
    return true;
}
