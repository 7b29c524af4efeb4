#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dladdr1 */
#include "recorder/process/sites.h"

#include "base/random.h"
#include "recorder/process/thread.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_FRAMES = 32, MOST_KEPT = 8, MOST_MODULES = 512, SLOTS = 2 * TAPE_MOST_SITES };
enum { PYTHON_DESCRIPTOR = INT_MAX, TEXT_BYTES = 4096 };

__attribute__((weak)) void *PyGILState_GetThisThreadState(void);
/* Python's own function to print a thread's stack, which needs none of its locks. Python 3.13 no
 * longer offers it. */
__attribute__((weak)) void
_Py_DumpTraceback(int descriptor, void *thread); /* NOLINT(bugprone-reserved-identifier) */

typedef struct {
    uintptr_t start, end, base;
    const char *path;
    bool is_programs, is_ours;
} module;

site_depth sites_wanted;

/* Nothing here uses the heap, whose layout must not depend on whether sites are wanted. */
static module modules[MOST_MODULES];
static int module_count;
static char program[PATH_MAX], text[TEXT_BYTES], dumped[TEXT_BYTES];
static size_t dumped_bytes;

/* ---- Numbering ---- */

static uint32_t *number_of(uint64_t key)
{
    static struct {
        uint64_t key;
        uint32_t number;
    } slots[SLOTS];
    size_t at = key % SLOTS;
    while (slots[at].number && slots[at].key != key)
        at = (at + 1) % SLOTS;
    slots[at].key = key;
    return &slots[at].number;
}

static uint32_t record_text(uint32_t *number)
{
    static uint32_t numbered;
    if (*text && numbered + 1 < TAPE_MOST_SITES)
        writer_append((tape_row){TAPE_SITE, .time = writer_now(), .number = *number = ++numbered},
                      text, strlen(text));
    return *number;
}

static void add_frame(const char *place, const char *path)
{
    struct stat facts;
    size_t used = strlen(text);
    if (stat(path, &facts) == 0 && !strchr(path, '\n') &&
        snprintf(text + used, TEXT_BYTES - used, "%s %llx %s\n", place,
                 (unsigned long long)tape_stamp(facts.st_size, facts.st_mtime),
                 path) >= (int)(TEXT_BYTES - used))
        text[used] = '\0';
}

/* ---- Python ---- */

bool sites_take_write(int descriptor, const void *bytes, size_t count)
{
    if (descriptor == PYTHON_DESCRIPTOR && count < TEXT_BYTES - dumped_bytes) {
        memcpy(dumped + dumped_bytes, bytes, count);
        dumped_bytes += count;
    }
    return descriptor == PYTHON_DESCRIPTOR;
}

/* Python writes what is not ASCII as \\xe9 or \\u0142. */
static void read_path(const char *from, const char *end, char *path)
{
    for (; from < end; from++) {
        int digits = from[0] != '\\' ? 0 : from[1] == 'x' ? 2 : from[1] == 'u' ? 4 : 0;
        char hex[5] = "";
        unsigned long code = digits ? strtoul(strncpy(hex, from + 2, (size_t)digits), NULL, 16)
                                    : (unsigned char)*from;
        if (code >= 0x800)
            *path++ = (char)(0xe0 | code >> 12);
        if (code >= 0x80)
            *path++ = (char)(code >= 0x800 ? 0x80 | (code >> 6 & 0x3f) : 0xc0 | code >> 6);
        *path++ = (char)(code >= 0x80 ? 0x80 | (code & 0x3f) : code);
        from += digits ? digits + 1 : 0;
    }
    *path = '\0';
}

static uint32_t python_site(void)
{
    static const char opening[] = "File \"", closing[] = "\", line ";
    void *thread = PyGILState_GetThisThreadState();
    dumped_bytes = 0;
    if (thread && _Py_DumpTraceback)
        _Py_DumpTraceback(PYTHON_DESCRIPTOR, thread);
    dumped[dumped_bytes] = *text = '\0';
    uint32_t *number = number_of(lmx_hash(dumped, dumped_bytes, 0));
    for (const char *at = dumped, *end;
         !*number && (at = strstr(at, opening)) && (end = strstr(at, closing)); at = end) {
        char path[TEXT_BYTES], line[16];
        read_path(at + strlen(opening), end, path);
        snprintf(line, sizeof line, "%ld", strtol(end + strlen(closing), NULL, 10));
        if (*path == '/' && !strstr(path, "/lib/python"))
            add_frame(line, path);
    }
    return *number ? *number : record_text(number);
}

/* ---- Machine code ---- */

static int add_module(struct dl_phdr_info *object, size_t size, void *unused)
{
    module m = {UINTPTR_MAX, 0, object->dlpi_addr,
                *object->dlpi_name ? object->dlpi_name : program};
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++) {
        if (part->p_type == PT_LOAD && part->p_flags & PF_X) {
            m.start = m.base + part->p_vaddr;
            m.end = m.start + part->p_memsz;
        }
    }
    m.is_ours = (uintptr_t)site_here >= m.start && (uintptr_t)site_here < m.end;
    m.is_programs = !m.is_ours &&
                    (m.path == program || !(strstr(m.path, "/lib/") || strstr(m.path, "/lib64/") ||
                                            strstr(m.path, "/libmutex.")));
    if (module_count < MOST_MODULES && (m.is_ours || m.is_programs))
        modules[module_count++] = m;
    return 0;
}

static const module *module_of(const void *address)
{
    static const module other;
    for (const module *m = modules; m < modules + module_count; m++)
        if ((uintptr_t)address >= m->start && (uintptr_t)address < m->end)
            return m;
    return &other;
}

void sites_prepare(void)
{
    void *frame;
    backtrace(&frame, 1); /* which loads the unwinder */
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0)
        dl_iterate_phdr(add_module, NULL);
}

/* This library keeps frame pointers, which lead to its caller at once. */
static void *direct_caller(void)
{
    void **frame = __builtin_frame_address(0);
    while (module_of(frame[1])->is_ours)
        frame = frame[0];
    return frame[1];
}

uint32_t site_here(void)
{
    /* If the recorder is linked into the program, nothing tells their frames apart. */
    if (!sites_wanted || !module_count || modules[0].is_ours)
        return 0;
    if (PyGILState_GetThisThreadState)
        return python_site();
    void *frames[MOST_FRAMES] = {sites_wanted == QUICK_SITES ? direct_caller() : NULL};
    int count = module_of(frames[0])->is_programs ? 1 : backtrace(frames, MOST_FRAMES), kept = 0;
    for (int i = 0; i < count && kept < MOST_KEPT; i++)
        if (module_of(frames[i])->is_programs)
            frames[kept++] = frames[i];
    uint32_t *number = number_of(lmx_hash(frames, (size_t)kept * sizeof *frames, 0));
    *text = '\0';
    for (int i = 0; !*number && i < kept; i++) {
        char offset[24];
        const module *m = module_of(frames[i]);
        snprintf(offset, sizeof offset, "0x%llx",
                 (unsigned long long)((uintptr_t)frames[i] - m->base - 1));
        add_frame(offset, m->path);
    }
    return *number ? *number : record_text(number);
}
