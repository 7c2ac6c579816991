/* Reads function symbols and mapping symbols from an ELF symbol table. */
#include "symbols/internal.h"
#include "util/sort.h"

#include <sightline/element.h>
#include <stdlib.h>

struct table {
    struct sl_binary *binary;
    sl_candidates *candidates;
    Elf *elf;
    bool is_complete;
};

static void add_mapping(struct sl_binary *binary, const char *name, uint64_t address)
{
    struct sl_mapping mapping = {.address = address};

    switch (name[1]) {
    case 'a': mapping.isa = SL_ISA_A32; break;
    case 't': mapping.isa = SL_ISA_T32; break;
    case 'x': mapping.isa = SL_ISA_A64; break;
    default: mapping.isa = SL_MAPPING_DATA;
    }
    sl_binary_allocated(binary, SL_APPEND(binary->mappings, mapping));
}

static bool is_mapping_symbol(const char *name)
{
    return name[0] == '$' && name[1] && strchr("atxd", name[1]) && (!name[2] || name[2] == '.');
}

/* A kernel module's symbols count from their section. False if that is not loaded. */
static bool place_in_module(const struct sl_binary *binary, size_t section_index,
                            struct sl_candidate *candidate)
{
    GElf_Shdr section;

    if (!gelf_getshdr(elf_getscn(binary->elf, section_index), &section))
        return false;
    SL_EACH (segment, binary->image->segments) {
        if (segment->offset == section.sh_offset && segment->size == section.sh_size) {
            candidate->start += segment->address;
            candidate->limit = segment->address + segment->size;
            return true;
        }
    }
    return false;
}

static void add_symbol(const struct table *table, const GElf_Sym *symbol, const char *name)
{
    struct sl_binary *binary = table->binary;
    GElf_Shdr section;

    if (!gelf_getshdr(elf_getscn(table->elf, symbol->st_shndx), &section) ||
        !(section.sh_flags & SHF_EXECINSTR))
        return;

    struct sl_candidate candidate = {.start = symbol->st_value,
                                     .size = symbol->st_size,
                                     .limit = section.sh_addr + section.sh_size,
                                     .name = name,
                                     .binding = GELF_ST_BIND(symbol->st_info),
                                     .type = GELF_ST_TYPE(symbol->st_info)};
    if (binary->header.e_type == ET_REL && !place_in_module(binary, symbol->st_shndx, &candidate))
        return;
    if (is_mapping_symbol(name)) {
        add_mapping(binary, name, candidate.start);
        return;
    }
    if (binary->header.e_machine == EM_ARM) {
        candidate.is_thumb = candidate.start & 1;
        candidate.start &= ~UINT64_C(1);
    }
    /* With symbols missing, the distance to the next one says nothing about a size. */
    if (candidate.size || table->is_complete)
        sl_binary_allocated(binary, SL_APPEND(*table->candidates, candidate));
}

static bool read_table(struct table table, const char *section_name)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *data = elf_getdata(sl_find_section(table.elf, section_name, &header), NULL);
    size_t before = table.candidates->count;

    for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
        unsigned type = GELF_ST_TYPE(symbol.st_info);
        if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
            continue;
        const char *name = elf_strptr(table.elf, header.sh_link, symbol.st_name);
        if (name && *name && strncmp(name, ".L", 2) != 0 && symbol.st_shndx < SHN_LORESERVE)
            add_symbol(&table, &symbol, name);
    }
    return table.candidates->count > before;
}

/* Where two share an address, the data is empty and the code holds. */
static int compare_mappings(const void *left, const void *right)
{
    const struct sl_mapping *a = left, *b = right;
    return a->address != b->address ? SL_COMPARE(a->address, b->address) : b->isa - a->isa;
}

void sl_read_symbol_tables(struct sl_binary *binary, sl_candidates *candidates)
{
    struct table separate = {binary, candidates, sl_open_debug_file(binary, ".symtab"), true};
    struct table own = {binary, candidates, binary->elf, true};
    struct table dynamic = {binary, candidates, binary->elf, false};

    /* The debug file comes first, as stripping may have left a part of the table behind. */
    if (read_table(separate, ".symtab") || read_table(own, ".symtab"))
        binary->origin = SL_SYMBOLS_FULL;
    else if (read_table(dynamic, ".dynsym"))
        binary->origin = SL_SYMBOLS_DYNAMIC;
    SL_SORT_BY_KEY(binary->mappings, compare_mappings);
}
