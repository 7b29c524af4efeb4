#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dl_iterate_phdr */
#include "recorder/process/elf.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

elf_file elf_open(const char *path)
{
    struct stat facts;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    char *bytes = file >= 0 && fstat(file, &facts) == 0
                      ? mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                      : MAP_FAILED;
    if (file >= 0)
        close(file);
    if (bytes == MAP_FAILED)
        return (elf_file){0};
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)bytes;
    return (elf_file){bytes, (size_t)facts.st_size, (const ElfW(Shdr) *)(bytes + header->e_shoff),
                      header->e_shnum};
}

void elf_close(elf_file *elf)
{
    if (elf->bytes)
        munmap(elf->bytes, elf->size);
}

const ElfW(Sym) * elf_find(const elf_file *elf, unsigned type, bool (*is_wanted)(const char *))
{
    for (int i = 0; i < elf->section_count; i++) {
        const ElfW(Shdr) *table = &elf->sections[i];
        const ElfW(Sym) *symbols = (const ElfW(Sym) *)(elf->bytes + table->sh_offset);
        for (size_t k = 0; table->sh_type == type && k < table->sh_size / sizeof *symbols; k++)
            if (symbols[k].st_shndx != SHN_UNDEF &&
                is_wanted(elf->bytes + elf->sections[table->sh_link].sh_offset +
                          symbols[k].st_name))
                return &symbols[k];
    }
    return NULL;
}

bool elf_has_constant(const elf_file *elf, const char *text)
{
    for (const ElfW(Shdr) *s = elf->sections; s < elf->sections + elf->section_count; s++)
        if (s->sh_type == SHT_PROGBITS &&
            (s->sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR)) == SHF_ALLOC &&
            memmem(elf->bytes + s->sh_offset, s->sh_size, text, strlen(text)))
            return true;
    return false;
}

static int note_base(struct dl_phdr_info *program, size_t size, void *base)
{
    *(ElfW(Addr) *)base = program->dlpi_addr;
    return 1;
}

uintptr_t elf_program_base(void)
{
    ElfW(Addr) base = 0;
    dl_iterate_phdr(note_base, &base);
    return base;
}

/* Gives a variable's name as the source has it. The symbol of a static one is "ready.3" in C, and
 * "_ZL5ready" in C++. */
static void tell_name(const char *symbol, char *name, size_t room)
{
    size_t length = strcspn(symbol, ".");
    if (strncmp(symbol, "_ZL", 3) == 0)
        length = strtoul(symbol + 3, (char **)&symbol, 10);
    snprintf(name, room, "%.*s", (int)length, symbol);
}

bool elf_name_variable(const void *address, char *name, size_t room)
{
    elf_file elf = elf_open("/proc/self/exe");
    uintptr_t wanted = (uintptr_t)address - elf_program_base();
    *name = '\0';
    for (int i = 0; i < elf.section_count; i++) {
        const ElfW(Shdr) *table = &elf.sections[i];
        const ElfW(Sym) *symbols = (const ElfW(Sym) *)(elf.bytes + table->sh_offset);
        for (size_t k = 0; table->sh_type == SHT_SYMTAB && k < table->sh_size / sizeof *symbols;
             k++)
            if (ELF64_ST_TYPE(symbols[k].st_info) == STT_OBJECT &&
                wanted - symbols[k].st_value < symbols[k].st_size)
                tell_name(elf.bytes + elf.sections[table->sh_link].sh_offset + symbols[k].st_name,
                          name, room);
    }
    elf_close(&elf);
    return *name;
}

static int needs(struct dl_phdr_info *object, size_t size, void *library)
{
    static const char own_mark;
    Dl_info own;
    if (dladdr(&own_mark, &own) && strcmp(own.dli_fname, object->dlpi_name) == 0)
        return false;
    elf_file elf = elf_open(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe");
    bool found = false;
    for (int i = 0; i < elf.section_count; i++) {
        const ElfW(Shdr) *table = &elf.sections[i];
        const ElfW(Dyn) *entry = (const ElfW(Dyn) *)(elf.bytes + table->sh_offset);
        for (; table->sh_type == SHT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
            found |= entry->d_tag == DT_NEEDED &&
                     strncmp(elf.bytes + elf.sections[table->sh_link].sh_offset + entry->d_un.d_val,
                             library, strlen(library)) == 0;
    }
    elf_close(&elf);
    return found;
}

bool elf_others_need(const char *library)
{
    return dl_iterate_phdr(needs, (void *)library);
}
