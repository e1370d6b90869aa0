#include "binary/forwarder.h"

#include <elf.h>
#include <string.h>

enum {
    LARGEST_PAGE = 64 * KIB
};

/* The loader needs no sections, but ld finds the dynamic section through them. */
enum section {
    SECTION_DYNAMIC = 1,
    SECTION_CODE,
    SECTION_SYMBOLS,
    SECTION_HASH,
    SECTION_STRINGS,
    SECTION_COUNT
};

/* `code` is a function that returns 34, CUDA_ERROR_STUB_LIBRARY. The first row is the default. */
static const struct processor {
    const char *name;
    Elf64_Half machine;
    Elf64_Word flags;
    unsigned char code[8];
} processors[] = {
    {"x86_64", EM_X86_64, 0, {0xb8, 34, 0, 0, 0, 0xc3}},                          /* mov eax; ret */
    {"aarch64", EM_AARCH64, 0, {0x40, 0x04, 0x80, 0x52, 0xc0, 0x03, 0x5f, 0xd6}}, /* mov w0; ret */
    {"ppc64le", EM_PPC64, 2, {34, 0, 0x60, 0x38, 0x20, 0, 0x80, 0x4e}}, /* li r3; blr; ABI 2 */
};

/* The file, up to its tables. It is one segment at address 0, so each address is an offset. */
struct layout {
    Elf64_Ehdr header;
    Elf64_Phdr segments[4];
    Elf64_Shdr sections[SECTION_COUNT];
    Elf64_Dyn dynamic[8];
    unsigned char code[8];
};

#define AT(member) offsetof(struct layout, member)

struct forwarder_library {
    struct layout file;
    struct buffer symbols, hash, strings; /* which follow it, in this order */
};

static Elf64_Word add_string(struct buffer *strings, const char *text)
{
    Elf64_Word offset = (Elf64_Word)strings->length;

    buffer_add_bytes(strings, text, strlen(text) + 1);
    return offset;
}

static Elf64_Ehdr header_for(const struct processor *processor)
{
    return (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = processor->machine,
        .e_version = EV_CURRENT,
        .e_flags = processor->flags,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phoff = AT(segments),
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = 4,
        .e_shoff = AT(sections),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = SECTION_COUNT,
        .e_shstrndx = SECTION_STRINGS,
    };
}

static Elf64_Phdr segment(Elf64_Word type, size_t offset, size_t size, size_t alignment)
{
    /* Writable, because glibc before 2.35 relocates the dynamic section in place. */
    return (Elf64_Phdr){type, PF_R | PF_W, offset, offset, offset, size, size, alignment};
}

static Elf64_Shdr section(Elf64_Word name, Elf64_Word type, size_t offset, size_t size,
                          size_t entry_size, enum section link)
{
    return (Elf64_Shdr){
        .sh_name = name,
        .sh_type = type,
        .sh_flags = SHF_ALLOC,
        .sh_addr = offset,
        .sh_offset = offset,
        .sh_size = size,
        .sh_link = link,
        .sh_info = type == SHT_DYNSYM, /* the number of local symbols */
        .sh_addralign = 8,
        .sh_entsize = entry_size,
    };
}

/* The code is mapped a second time, behind all else, so that no page is both written and run. */
static Elf64_Addr code_address(const struct strings *functions)
{
    size_t end = sizeof(struct layout) + KIB;

    vec_each (name, functions)
        end += sizeof(Elf64_Sym) + sizeof(Elf64_Word) + strlen(*name) + 1;
    return (end / LARGEST_PAGE + 1) * LARGEST_PAGE + AT(code);
}

/* The hash table has one bucket, whose chain leads from the last symbol down to the null one. */
static void add_functions(struct forwarder_library *library, const struct strings *functions)
{
    const Elf64_Word count = (Elf64_Word)functions->count;
    const Elf64_Word head[] = {1, count + 1, count, 0};
    const Elf64_Addr address = code_address(functions);

    buffer_add_bytes(&library->symbols, &(Elf64_Sym){0}, sizeof(Elf64_Sym));
    buffer_add_bytes(&library->hash, head, sizeof head);
    for (Elf64_Word i = 0; i < count; i++) {
        const Elf64_Sym symbol = {.st_name = add_string(&library->strings, functions->items[i]),
                                  .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                                  .st_shndx = SECTION_CODE,
                                  .st_value = address,
                                  .st_size = sizeof library->file.code};

        buffer_add_bytes(&library->symbols, &symbol, sizeof symbol);
        buffer_add_bytes(&library->hash, &i, sizeof i);
    }
}

static void describe_sections(struct forwarder_library *library, Elf64_Addr code)
{
    struct layout *file = &library->file;
    struct buffer *strings = &library->strings;
    size_t hash_at = sizeof *file + library->symbols.length;
    Elf64_Word name = add_string(strings, ".dynstr");

    file->sections[SECTION_DYNAMIC] =
        section(add_string(strings, ".dynamic"), SHT_DYNAMIC, AT(dynamic), sizeof file->dynamic,
                sizeof(Elf64_Dyn), SECTION_STRINGS);
    file->sections[SECTION_CODE] =
        section(add_string(strings, ".text"), SHT_PROGBITS, AT(code), sizeof file->code, 0, 0);
    file->sections[SECTION_CODE].sh_flags |= SHF_EXECINSTR;
    file->sections[SECTION_CODE].sh_addr = code;
    file->sections[SECTION_SYMBOLS] =
        section(add_string(strings, ".dynsym"), SHT_DYNSYM, sizeof *file, library->symbols.length,
                sizeof(Elf64_Sym), SECTION_STRINGS);
    file->sections[SECTION_HASH] =
        section(add_string(strings, ".hash"), SHT_HASH, hash_at, library->hash.length,
                sizeof(Elf64_Word), SECTION_SYMBOLS);
    file->sections[SECTION_STRINGS] =
        section(name, SHT_STRTAB, hash_at + library->hash.length, strings->length, 0, 0);
}

static void describe_segments(struct layout *file, Elf64_Addr code)
{
    const Elf64_Shdr *last = &file->sections[SECTION_STRINGS];

    file->segments[0] = segment(PT_LOAD, 0, last->sh_offset + last->sh_size, LARGEST_PAGE);
    file->segments[1] = (Elf64_Phdr){PT_LOAD, PF_R | PF_X,       AT(code),          code,
                                     code,    sizeof file->code, sizeof file->code, LARGEST_PAGE};
    file->segments[2] = segment(PT_DYNAMIC, AT(dynamic), sizeof file->dynamic, 8);
    /* Without this the file would ask for an executable stack, which glibc 2.41 refuses. */
    file->segments[3] = segment(PT_GNU_STACK, 0, 0, 16);
}

static struct buffer build(struct arena *arena, const char *machine, const char *soname,
                           const char *needed, const struct strings *functions)
{
    struct forwarder_library library = {
        .symbols = buffer_new(arena), .hash = buffer_new(arena), .strings = buffer_new(arena)};
    const struct processor *processor = processors;
    struct layout *file = &library.file;
    struct buffer bytes = buffer_new(arena);

    array_each (other, processors)
        if (text_equal(other->name, machine))
            processor = other;
    file->header = header_for(processor);
    memcpy(file->code, processor->code, sizeof file->code);

    add_string(&library.strings, "");
    file->dynamic[0] = (Elf64_Dyn){DT_SONAME, {add_string(&library.strings, soname)}};
    if (needed)
        file->dynamic[6] = (Elf64_Dyn){DT_NEEDED, {add_string(&library.strings, needed)}};
    add_functions(&library, functions);
    describe_sections(&library, code_address(functions));
    describe_segments(file, code_address(functions));
    file->dynamic[1] = (Elf64_Dyn){DT_HASH, {file->sections[SECTION_HASH].sh_addr}};
    file->dynamic[2] = (Elf64_Dyn){DT_SYMTAB, {file->sections[SECTION_SYMBOLS].sh_addr}};
    file->dynamic[3] = (Elf64_Dyn){DT_SYMENT, {sizeof(Elf64_Sym)}};
    file->dynamic[4] = (Elf64_Dyn){DT_STRTAB, {file->sections[SECTION_STRINGS].sh_addr}};
    file->dynamic[5] = (Elf64_Dyn){DT_STRSZ, {library.strings.length}};

    buffer_add_bytes(&bytes, file, sizeof *file);
    buffer_add_bytes(&bytes, library.symbols.text, library.symbols.length);
    buffer_add_bytes(&bytes, library.hash.text, library.hash.length);
    buffer_add_bytes(&bytes, library.strings.text, library.strings.length);
    return bytes;
}

struct buffer forwarder_build(struct arena *arena, const char *machine, const char *soname,
                              const char *needed)
{
    return build(arena, machine, soname, needed, &(struct strings){0});
}

struct buffer forwarder_build_stub(struct arena *arena, const char *machine, const char *soname,
                                   const struct strings *functions)
{
    return build(arena, machine, soname, NULL, functions);
}
