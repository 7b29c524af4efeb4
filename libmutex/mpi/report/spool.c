#include "mpi/report/spool.h"

#include "base/random.h"
#include "mpi/report/output.h"
#include "mpi/transport/job.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    lmx_text folder;
    int rank, size;
} spool;

/* The same on all ranks, and as far as the launcher tells, another for each job. */
static void name_folder(void)
{
    static const char *const marks[] = {"PMIX_NAMESPACE", "SLURM_JOB_ID", "SLURM_STEP_ID"};
    uint64_t job = (uint64_t)spool.size;
    char here[PATH_MAX];
    for (int i = 0; i < LMX_LENGTH(marks); i++)
        if (lmx_environment(marks[i]))
            job = lmx_hash(lmx_environment(marks[i]), strlen(lmx_environment(marks[i])), job);
    if (strcmp(lmx_report_target(), "-") == 0)
        lmx_text_printf(&spool.folder, "%s/lmx-report", getcwd(here, sizeof here) ? here : ".");
    else
        lmx_text_add(&spool.folder, lmx_report_target());
    lmx_text_printf(&spool.folder, ".%llx.parts", (unsigned long long)job);
}

static void take_part(lmx_report *report, const char *folder, int rank)
{
    lmx_text path = {0}, bytes = {0};
    char block[BUFSIZ];
    lmx_text_printf(&path, "%s/%d", folder, rank);
    FILE *in = fopen(path.at, "rb");
    if (in) {
        while (!feof(in) && !ferror(in))
            lmx_text_add_bytes(&bytes, block, fread(block, 1, sizeof block, in));
        if (ferror(in) || !lmx_report_unpack(report, lmx_text_string(&bytes), bytes.count))
            lmx_warn("LMX_REPORT: some of the figures of rank %d are lost", rank);
        fclose(in);
        unlink(path.at);
    }
    lmx_text_free(&path);
    lmx_text_free(&bytes);
}

/* Only one rank can rename the folder. */
static void take_all(void)
{
    lmx_text taken = {0};
    lmx_report report = {0};
    lmx_text_printf(&taken, "%s.%d", spool.folder.at, spool.rank);
    if (!lmx_is_forked && rename(spool.folder.at, taken.at) == 0) {
        for (int rank = 0; rank < spool.size; rank++)
            take_part(&report, taken.at, rank);
        rmdir(taken.at);
        lmx_report_deliver(&report);
    }
    lmx_report_free(&report);
    lmx_text_free(&taken);
}

void lmx_report_spool(const lmx_report *own)
{
    lmx_text path = {0}, bytes = {0};
    if (!spool.size) {
        spool.rank = lmx_world_rank();
        spool.size = lmx_world_size();
        name_folder();
        atexit(take_all);
    }
    lmx_report_pack(own, &bytes);
    lmx_text_printf(&path, "%s/%d", spool.folder.at, spool.rank);
    FILE *out = mkdir(spool.folder.at, 0700) == 0 || errno == EEXIST ? fopen(path.at, "ab") : NULL;
    bool is_left = out && fwrite(bytes.at, 1, bytes.count, out) == bytes.count;
    is_left = out && fclose(out) == 0 && is_left;
    if (!is_left) {
        lmx_warn("LMX_REPORT: cannot write in %s (%s), so the report lacks this rank",
                 spool.folder.at, strerror(errno));
        unlink(path.at);
    }
    lmx_text_free(&path);
    lmx_text_free(&bytes);
}
