/* --format svg, tex and tikz: a picture for slides and reports. */
#include "figures/run_figures.h"
#include "formats/format.h"

#include <strings.h>

enum { MOST_EVENTS = 20000, MOST_ON_SLIDES = 1000 };

static const lmx_lock_info *choose_lock(const rendering *r, lmx_error *error)
{
    const char *wanted = r->how->network_lock;
    lmx_text name = {0};
    const lmx_lock_info *found = NULL;
    lmx_error_set(error, "lmx: this run has no such lock; its locks are:");
    for (size_t i = 0; i < r->run->locks.count && !found; i++) {
        lmx_text_clear(&name);
        run_name_lock(&name, r->run, &r->run->locks.at[i]);
        lmx_error_append(error, " \"%s\"", name.at);
        found = !wanted || strcasecmp(wanted, name.at) == 0 ? &r->run->locks.at[i] : NULL;
    }
    lmx_text_free(&name);
    return found;
}

static bool draw(picture *p, const rendering *r, lmx_error *error)
{
    if (!output_fits(r, r->how->overlays ? MOST_ON_SLIDES : MOST_EVENTS, error))
        return false;
    p->colours = palette_of(r->run);
    if (!r->how->network) {
        draw_space_time(p, r->run, !(r->how->hidden & HIDE_CLOCKS));
        return true;
    }
    const lmx_lock_info *lock = choose_lock(r, error);
    if (lock)
        draw_network(p, r->run, r->verdict, lock, r->how->overlays);
    return lock;
}

static bool render_svg(const rendering *r, lmx_error *error)
{
    picture p = {0};
    bool drawn = draw(&p, r, error);
    if (drawn)
        picture_write_svg(&p, r->out);
    picture_free(&p);
    return drawn;
}

static bool render_as(const rendering *r, tikz_form form, lmx_error *error)
{
    picture p = {0};
    bool drawn =
        draw(&p, r, error) && picture_write_tikz(&p, r->out, form, r->how->overlays, error);
    picture_free(&p);
    return drawn;
}

static bool render_tex(const rendering *r, lmx_error *error)
{
    return render_as(r, TIKZ_DOCUMENT, error);
}

static bool render_tikz(const rendering *r, lmx_error *error)
{
    return render_as(r, TIKZ_ALONE, error);
}

const output_format svg_format = {"svg", {".svg"}, render_svg, .draws = true};
const output_format tex_format = {"tex", {".tex"}, render_tex, .draws = true, .has_slides = true};
const output_format tikz_format = {
    "tikz", {".tikz"}, render_tikz, .draws = true, .has_slides = true};
