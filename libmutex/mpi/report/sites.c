#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dl_iterate_phdr */
#include "mpi/report/sites.h"

#include "source/places.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <execinfo.h>
#include <link.h>
#endif

/* A described site has a line for each frame: one of these, and then a name, or an offset and a
 * path. */
enum { NAMED = 'n', TAKING = 't', RELEASING = 'r' };

atomic_bool lmx_wants_callers;
bool lmx_callers_are_names;

#ifdef __GLIBC__
typedef struct {
    uintptr_t address;
    char role;
    lmx_text *text;
} search;

static int describe_if_inside(struct dl_phdr_info *object, size_t size, void *argument)
{
    const search *s = argument;
    uintptr_t offset = s->address - object->dlpi_addr - 1; /* in the call, not after it */
    bool is_inside = false;
    for (int i = 0; i < object->dlpi_phnum; i++)
        is_inside |= object->dlpi_phdr[i].p_type == PT_LOAD &&
                     offset - object->dlpi_phdr[i].p_vaddr < object->dlpi_phdr[i].p_memsz;
    char program[PATH_MAX] = "";
    const char *path = object->dlpi_name;
    if (!is_inside || strstr(path, "/libmutex.") || strncmp(path, "/lib", strlen("/lib")) == 0 ||
        strncmp(path, "/usr/lib", strlen("/usr/lib")) == 0)
        return is_inside;
    if (*path || readlink("/proc/self/exe", program, sizeof program - 1) > 0)
        lmx_text_printf(s->text, "%c%llx %s\n", s->role, (unsigned long long)offset,
                        *path ? path : program);
    return 1;
}
#endif

static void describe_frame(const void *address, char role, lmx_text *text)
{
#ifdef __GLIBC__
    dl_iterate_phdr(describe_if_inside, &(search){(uintptr_t)address, role, text});
#endif
}

void lmx_site_capture(lmx_raw_site *site, const void *caller)
{
    site->caller = lmx_callers_are_names ? NULL : caller;
    if (lmx_callers_are_names)
        snprintf(site->name, sizeof site->name, "%s", caller ? (const char *)caller : "");
#ifdef __GLIBC__
    else
        site->count = backtrace(site->frames, LMX_SITE_FRAMES);
#endif
}

void lmx_sites_prepare(void)
{
    lmx_site_capture(&(lmx_raw_site){0}, NULL); /* which loads the unwinder */
    lmx_wants_callers = !lmx_callers_are_names;
}

void lmx_site_describe(const lmx_raw_site *site, lmx_text *text)
{
    if (*site->name)
        lmx_text_printf(text, "%c%s\n", NAMED, site->name);
    if (site->caller)
        describe_frame(site->caller, TAKING, text);
    /* The first two are lmx_site_capture and its caller. */
    for (int i = 2; i < site->count; i++)
        describe_frame(site->frames[i], RELEASING, text);
}

void lmx_site_resolve(lmx_text *text)
{
    lmx_text place = {0}, address = {0};
    char *rest, *path;
    for (char *line = text->count ? strtok_r(text->at, "\n", &rest) : NULL; line && !place.count;
         line = strtok_r(NULL, "\n", &rest)) {
        unsigned long long offset = strtoull(line + 1, &path, 16);
        if (*line == NAMED)
            lmx_text_add(&place, line + 1);
        else if (*path == ' ' && lmx_find_place(&place, path + 1, offset))
            lmx_text_add(&place, *line == RELEASING ? " (release)" : "");
        else if (*line == TAKING && strrchr(path, '/'))
            lmx_text_printf(&address, "%s+0x%llx", strrchr(path, '/') + 1, offset);
    }
    lmx_text_clear(text);
    lmx_text_add(text, lmx_text_string(place.count ? &place : &address));
    lmx_text_free(&place);
    lmx_text_free(&address);
}
