/* What an ELF file asks of the loader. The file is only read, never loaded, and may be damaged. */
#pragma once

#include "binary/span.h"
#include "util/vec.h"

enum elf_state {
    ELF_ABSENT,
    ELF_USABLE,
    ELF_UNREADABLE,
    ELF_EMPTY,
    ELF_NOT_ELF,
    ELF_NOT_LOADABLE, /* an object file, a core dump or debugging information */
    ELF_DAMAGED,
    ELF_32_BIT,
    ELF_FOREIGN, /* for another processor */
};

/* A symbol version, such as GLIBC_2.34, that a file needs from one of its libraries. */
struct elf_need {
    const char *library, *version;
    unsigned index; /* by which the file's symbols refer to it */
    bool weak;
};

struct elf_needs {
    VEC(struct elf_need);
};

/* All but `state` is zero unless the file is usable, here or on the processor that it is for. */
struct elf {
    enum elf_state state;
    bool program;                /* and not a library */
    bool no_system_folders;      /* linked with -z nodefaultlib */
    const char *soname;          /* or null */
    const char *rpath, *runpath; /* or null */
    struct strings needed;
    struct elf_needs needs;
    struct strings versions; /* the symbol versions that it defines */
};

/* The result lives in the arena. */
struct elf elf_parse(struct arena *arena, struct span file);
struct elf elf_read(struct arena *arena, const char *path);

/* Completes "the file is ...": "empty", "a 32-bit file" and so on. */
const char *elf_state_text(enum elf_state state);
/* Whether the loader passes over such a file and searches on. At any other it stops. */
bool elf_is_skipped(enum elf_state state);
