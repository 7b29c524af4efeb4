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

/* The first that no other type has in any algorithm that uses this one. */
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

int type_colour(const char *name)
{
    if (!known.count)
        paint_built_in();
    int colour = known_colour(name);
    return colour >= 0 ? colour : (int)(lmx_hash(name, strlen(name), 0) % TYPE_COLOURS);
}
