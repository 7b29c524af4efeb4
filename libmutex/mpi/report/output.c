#include "mpi/report/output.h"

#include "mpi/report/sites.h"
#include "mpi/transport/job.h"
#include "report/write.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_terminal(const char *target)
{
    return strcmp(target, "-") == 0;
}

/* The program may change its folder later. */
const char *lmx_report_target(void)
{
    static lmx_text target;
    static bool is_known;
    const char *given = is_known ? NULL : lmx_environment("LMX_REPORT");
    char folder[PATH_MAX];
    is_known = true;
    if (given && *given != '/' && !is_terminal(given) && getcwd(folder, sizeof folder))
        lmx_text_printf(&target, "%s/", folder);
    if (given)
        lmx_text_add(&target, given);
    return target.at;
}

/* A device, pipe or link must be written to, not replaced. */
static bool is_replaced(const char *path)
{
    struct stat facts;
    return lstat(path, &facts) != 0 || S_ISREG(facts.st_mode);
}

/* 0, or as errno. */
static int obstacle_to(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) == 0 && S_ISDIR(facts.st_mode))
        return EISDIR;
    if (access(path, W_OK) != 0 && errno != ENOENT)
        return errno;
    if (!is_replaced(path))
        return 0;
    lmx_text draft = {0};
    lmx_text_printf(&draft, "%s.XXXXXX", path);
    int file = mkstemp(draft.at), obstacle = file < 0 ? errno : 0;
    if (file >= 0) {
        close(file);
        unlink(draft.at);
    }
    lmx_text_free(&draft);
    return obstacle;
}

bool lmx_report_can_be_written(lmx_error *error)
{
    static bool has_passed;
    const char *target = lmx_report_target();
    int obstacle = has_passed || !target || is_terminal(target) ? 0 : obstacle_to(target);
    has_passed = !obstacle;
    return has_passed ||
           lmx_fail(error, "LMX_REPORT: cannot write %s (%s); name another file, or -", target,
                    strerror(obstacle));
}

/* Many locks share a site, and to name one is slow. */
static void name_sites(lmx_report *report)
{
    LMX_ARRAY(const char *) known = {0}; /* each description, and then its name */
    lmx_arena memory = {0};
    for (size_t i = 0; i < report->count; i++) {
        lmx_text *site = &report->at[i].site;
        size_t at = 0;
        while (at < known.count && strcmp(known.at[at], lmx_text_string(site)) != 0)
            at += 2;
        if (at < known.count) {
            lmx_text_clear(site);
            lmx_text_add(site, known.at[at + 1]);
            continue;
        }
        LMX_PUSH(known, lmx_arena_string(&memory, lmx_text_string(site)));
        lmx_site_resolve(site);
        LMX_PUSH(known, lmx_arena_string(&memory, lmx_text_string(site)));
    }
    free(known.at);
    lmx_arena_free(&memory);
}

static bool write_file(const lmx_report *report, const char *path)
{
    lmx_text draft = {0};
    if (is_replaced(path))
        lmx_text_printf(&draft, "%s.%ld.part", path, (long)getpid());
    FILE *out = fopen(draft.count ? draft.at : path, "w");
    if (out)
        lmx_report_write(report, path, out);
    bool is_written = out && fflush(out) == 0 && !ferror(out);
    is_written = out && fclose(out) == 0 && is_written;
    is_written = is_written && (!draft.count || rename(draft.at, path) == 0);
    if (!is_written)
        lmx_warn("LMX_REPORT: cannot write %s (%s), so here it is", path, strerror(errno));
    if (!is_written && draft.count)
        unlink(draft.at);
    lmx_text_free(&draft);
    return is_written;
}

/* Through a buffer, so that other ranks' lines do not land inside its own. */
static void print(const lmx_report *report)
{
    int copy = dup(STDERR_FILENO);
    FILE *out = copy < 0 ? NULL : fdopen(copy, "w");
    if (out)
        setvbuf(out, NULL, _IOFBF, BUFSIZ);
    fputs("libmutex: the job's locks, the costliest first\n", out ? out : stderr);
    lmx_report_write(report, "-", out ? out : stderr);
    if (out)
        fclose(out);
}

void lmx_report_deliver(lmx_report *report)
{
    lmx_report_settle(report);
    name_sites(report);
    if (is_terminal(lmx_report_target()) || !write_file(report, lmx_report_target()))
        print(report);
}
