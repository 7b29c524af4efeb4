/* Reads the ELF files of the program and its libraries. The loader has accepted them already, so
 * they are trusted to be well formed. */
#ifndef LMX_RECORDER_ELF_H
#define LMX_RECORDER_ELF_H

#include <link.h>
#include <stdbool.h>

typedef struct {
    char *bytes;
    size_t size;
    const ElfW(Shdr) * sections;
    int section_count;
} elf_file;

/* A file that cannot be read comes back empty. */
elf_file elf_open(const char *path);
void elf_close(elf_file *elf);

/* Stops at the first defined symbol, in a table of this type, for which `is_wanted` says so. */
const ElfW(Sym) * elf_find(const elf_file *elf, unsigned type, bool (*is_wanted)(const char *));
bool elf_has_constant(const elf_file *elf, const char *text);

uintptr_t elf_program_base(void);
/* The program's variable that has this address, if it has kept its symbols. */
bool elf_name_variable(const void *address, char *name, size_t room);
/* Whether any file but the recorder's own is linked with a library whose name starts so. */
bool elf_others_need(const char *library);

#endif
