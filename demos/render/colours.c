#include "render/colours.h"

#include "base/memory.h"
#include "base/random.h"
#include "core/registry.h"

typedef struct {
    const char *name;
    int colour;
} painted;

static LMX_ARRAY(painted) known;

static int known_colour(const char *name)
{
    for (size_t i = 0; i < known.count; i++)
        if (strcmp(known.at[i].name, name) == 0)
            return known.at[i].colour;
    return -1;
}

/* The first colour that no other type has, in any algorithm that uses this type. */
static int free_colour(const char *name)
{
    unsigned taken = 0;
    for (const lmx_algorithm *const *algorithm = lmx_built_in; *algorithm; algorithm++) {
        unsigned own = 0;
        bool uses = false;
        for (const lmx_message_type *type = (*algorithm)->messages; type->name; type++) {
            uses |= strcmp(type->name, name) == 0;
            int colour = known_colour(type->name);
            own |= colour < 0 ? 0 : 1U << colour;
        }
        taken |= uses ? own : 0;
    }
    return __builtin_ctz(~taken) % TYPE_COLOURS;
}

static void paint_built_in(void)
{
    for (const lmx_algorithm *const *algorithm = lmx_built_in; *algorithm; algorithm++)
        for (const lmx_message_type *type = (*algorithm)->messages; type->name; type++)
            if (known_colour(type->name) < 0)
                LMX_PUSH(known, (painted){type->name, free_colour(type->name)});
}

static int place_in(const palette *colours, const char *name)
{
    for (int colour = 0; colour < TYPE_COLOURS; colour++)
        if (colours->types[colour] && strcmp(colours->types[colour], name) == 0)
            return colour;
    return -1;
}

/* A type gets its usual colour if that is free. Otherwise, with `or_any`, it gets the first that
 * is. */
static void paint(palette *colours, const char *name, bool or_any)
{
    if (place_in(colours, name) >= 0)
        return;
    int colour = or_any ? 0 : known_colour(name);
    while (or_any && colour < TYPE_COLOURS - 1 && colours->types[colour])
        colour++;
    if (colour >= 0 && !colours->types[colour])
        colours->types[colour] = name;
}

palette palette_of(const lmx_run *run)
{
    palette colours = {0};
    if (!known.count)
        paint_built_in();
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < run->locks.count; i++)
            for (int type = 0; type < run->locks.at[i].type_count; type++)
                if (pass || !run->locks.at[i]
                                 .recorded) /* the first colours are the easiest to tell apart */
                    paint(&colours, run->locks.at[i].types[type].name, pass);
    return colours;
}

int type_colour(const palette *colours, const char *name)
{
    int colour = place_in(colours, name);
    return colour >= 0 ? colour : (int)(lmx_hash(name, strlen(name), 0) % TYPE_COLOURS);
}
