#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dladdr */
#include "recorder/process/linkage.h"

#include "mpi/transport/job.h"
#include "recorder/process/elf.h"
#include "recorder/process/thread.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

static void record_text(tape_row_kind kind, const char *text)
{
    call_record((tape_row){kind & 0xff}, text, strlen(text));
}

/* ---- C++ streams ---- */

static bool may_buffer;

static bool is_sync_flag(const char *name)
{
    return strcmp(name, "_ZNSt8ios_base4Init20_S_synced_with_stdioE") == 0;
}

static bool is_stream_setup(const char *name)
{
    return strcmp(name, "_ZNSt8ios_base4InitC1Ev") == 0;
}

/* sync_with_stdio(false) does nothing if its flag says that it has been called already. Setting up
 * the streams sets that flag, so it comes first. */
void linkage_keep_streams_in_step(void)
{
    elf_file program = elf_open("/proc/self/exe");
    const ElfW(Sym) *flag = elf_find(&program, SHT_SYMTAB, is_sync_flag),
                    *set_up = flag ? elf_find(&program, SHT_SYMTAB, is_stream_setup) : NULL;
    uintptr_t base = elf_program_base();
    if (set_up) { /* NOLINTBEGIN(performance-no-int-to-ptr) */
        ((void (*)(char *))(base + set_up->st_value))(&(char){0});
        *(bool *)(base + flag->st_value) = false;
    } /* NOLINTEND(performance-no-int-to-ptr) */
    may_buffer = !set_up && elf_has_constant(&program, "basic_filebuf::underflow");
    elf_close(&program);
}

/* Several lines in one write suggest a buffer. A single line proves nothing, since std::endl sends
 * one at once. */
void linkage_check_write(const void *text, size_t bytes)
{
    if (!may_buffer || !memchr(text, '\n', bytes - 1))
        return;
    may_buffer = false;
    record_text(TAPE_DOUBT,
                "the program keeps lines back in a buffer of its own, so it is not known "
                "when it printed them; end each with std::endl, or do not strip it");
}

/* ---- Fortran, whose calls go to PMPI directly ---- */

static int is_fortran(struct dl_phdr_info *library, size_t size, void *unused)
{
    return strstr(library->dlpi_name, "libmpi_mpifh") || strstr(library->dlpi_name, "libmpifort") ||
           strstr(library->dlpi_name, "libmpichfort");
}

bool linkage_check_fortran(void)
{
    bool found = dl_iterate_phdr(is_fortran, NULL) || dlsym(RTLD_DEFAULT, "mpi_send_");
    if (found)
        record_text(TAPE_UNMODELLED, "MPI's Fortran calls");
    return found;
}

/* ---- Other tools, and other MPIs ---- */

/* The file that defines this function, or NULL. A program that only takes the function's address
 * seems to define it, and is passed over. */
static const char *file_of(void *handle, const char *name)
{
    Dl_info found;
    const ElfW(Sym) *symbol = NULL;
    void *address = dlsym(handle, name);
    return address && dladdr1(address, &found, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
                   symbol->st_shndx != SHN_UNDEF
               ? found.dli_fname
               : NULL;
}

static const char *own_file;

static bool hides_ours(const char *name)
{
    const char *first = strncmp(name, "MPI_", 4) == 0 ? file_of(RTLD_DEFAULT, name) : NULL;
    if (!first || first == own_file)
        return false;
    lmx_error text;
    lmx_error_set(&text, "%.200s has its own %s, so the recorder misses calls", first, name);
    record_text(TAPE_DOUBT, text.text);
    return true;
}

static bool is_displaced(const char *name)
{
    char real[TAPE_NAME_BYTES + 8];
    snprintf(real, sizeof real, "P%s", name);
    const char *next = strncmp(name, "MPI_", 4) == 0 ? file_of(RTLD_NEXT, name) : NULL;
    if (!next || next == file_of(RTLD_NEXT, real))
        return false;
    lmx_error text;
    lmx_error_set(&text,
                  "the recorder has displaced another PMPI tool: %.200s does not see the "
                  "program's calls, such as %s",
                  next, name);
    record_text(TAPE_WARNING, text.text);
    return true;
}

void linkage_check_tools(void)
{
    Dl_info own;
    if (!dladdr(&own_file, &own))
        return;
    own_file = own.dli_fname;
    elf_file recorder = elf_open(own_file);
    elf_find(&recorder, SHT_DYNSYM, hides_ours);
    elf_find(&recorder, SHT_DYNSYM, is_displaced);
    elf_close(&recorder);
}

/* mpi4py loads its MPI late and for itself, so there the recorder's own MPI would come first. */
void linkage_require_same_mpi(const void *caller)
{
    Dl_info module;
    void *handle =
        dladdr(caller, &module) ? dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    const char *theirs = handle ? file_of(handle, "PMPI_Get_version") : NULL,
               *ours = file_of(RTLD_DEFAULT, "PMPI_Get_version");
    if (theirs && ours && theirs != ours) {
        lmx_warn("the recorder was built with %s, but the program uses %s; build libmutex with the "
                 "program's own mpicc, as in \"make MPICC=...\"",
                 ours, theirs);
        _exit(1);
    }
    if (handle)
        dlclose(handle);
}
