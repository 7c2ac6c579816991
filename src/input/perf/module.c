/* A module's file is not linked: its calls lead nowhere until they are relocated. This does for
 * branches what the kernel's loader does, in a copy of the code. */
#include "input/perf/recording.h"

#include "input/elf_file.h"
#include "util/string.h"

#include <stdlib.h>

enum { MAX_CODE_SIZE = 128 << 20 }; /* the reach of a branch */

struct linker {
    const struct sl_image *module;
    const struct sl_map *kernel_symbols;
    uint64_t relocation;
    Elf *elf;
    uint64_t address;
    uint8_t *code;
    uint64_t size;
};

static const struct sl_segment *segment_of(const struct linker *linker, size_t section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(elf_getscn(linker->elf, section), &header) || !header.sh_size)
        return NULL;
    SL_EACH (segment, linker->module->segments)
        if (segment->offset == header.sh_offset && segment->size == header.sh_size)
            return segment;
    return NULL;
}

static bool resolve(const struct linker *linker, size_t table, size_t index, uint64_t *address)
{
    Elf_Scn *section = elf_getscn(linker->elf, table);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(section, &header) ||
        !gelf_getsym(elf_getdata(section, NULL), (int)index, &symbol))
        return false;

    if (symbol.st_shndx != SHN_UNDEF) {
        const struct sl_segment *segment = segment_of(linker, symbol.st_shndx);
        *address = segment ? linker->address + segment->address + symbol.st_value : 0;
        return segment;
    }
    const char *name = elf_strptr(linker->elf, header.sh_link, symbol.st_name);
    const uint64_t *found = name ? sl_map_find(linker->kernel_symbols, sl_hash_string(name)) : NULL;
    *address = found ? *found + linker->relocation : 0;
    return found;
}

static bool branch_field(uint64_t type, unsigned *low, unsigned *width)
{
    *low = type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26 ? 0 : 5;
    *width = !*low ? 26 : type == R_AARCH64_CONDBR19 ? 19 : 14;
    return !*low || type == R_AARCH64_CONDBR19 || type == R_AARCH64_TSTBR14;
}

/* Where the target is unknown, or so far away that the loader went through a veneer, the branch is
 * aimed just past the module's code. Decoding then reports missing code instead of inventing it. */
static void link_branch(const struct linker *linker, size_t table, const GElf_Rela *relocation,
                        uint64_t at)
{
    unsigned low, width;
    uint64_t target;
    if (!branch_field(GELF_R_TYPE(relocation->r_info), &low, &width))
        return;

    bool known = resolve(linker, table, GELF_R_SYM(relocation->r_info), &target);
    uint64_t distance =
        known ? target + (uint64_t)relocation->r_addend - (linker->address + at) : 0;
    if (!known || (distance + (UINT64_C(2) << width)) >> (width + 2))
        distance = linker->size - at;

    uint32_t mask = (uint32_t)sl_low_mask(width) << low;
    uint32_t opcode =
        (sl_load32(linker->code + at) & ~mask) | ((uint32_t)(distance >> 2) << low & mask);
    memcpy(linker->code + at, &opcode, sizeof opcode);
}

static void link_section(const struct linker *linker, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
        return;
    const struct sl_segment *segment = segment_of(linker, header.sh_info);
    Elf_Data *data = segment && segment->size >= 4 ? elf_getdata(section, NULL) : NULL;

    GElf_Rela relocation;
    for (int i = 0; data && gelf_getrela(data, i, &relocation); i++)
        if (relocation.r_offset <= segment->size - 4)
            link_branch(linker, header.sh_link, &relocation,
                        segment->address + relocation.r_offset);
}

static enum sl_status link_and_place(struct sl_perf_recording *recording, struct linker *linker)
{
    const struct sl_image *module = linker->module;
    linker->code = calloc(1, (size_t)linker->size);
    if (!linker->code || !sl_capture_own(recording->capture, free, linker->code))
        return sl_fail_memory(recording->error);

    SL_EACH (segment, module->segments) {
        if (!segment->size)
            continue;
        memcpy(linker->code + segment->address, module->bytes + segment->offset,
               (size_t)segment->size);
        SL_TRY(sl_image_place_part(module, segment->offset, segment->size,
                                   linker->address + segment->address, SL_SPACE_ANY,
                                   recording->kernel, recording->error));
        SL_LAST(recording->kernel->regions).bytes = linker->code + segment->address;
    }
    for (Elf_Scn *section = NULL; (section = elf_nextscn(linker->elf, section));)
        link_section(linker, section);
    return SL_OK;
}

enum sl_status sl_perf_place_module(struct sl_perf_recording *recording,
                                    const struct sl_image *module, uint64_t address,
                                    const struct sl_map *kernel_symbols, uint64_t relocation)
{
    struct linker linker = {module,  kernel_symbols, relocation, sl_elf_open(module),
                            address, NULL,           0};
    SL_EACH (segment, module->segments)
        linker.size = SL_MAX(linker.size, segment->address + segment->size);

    GElf_Ehdr header;
    enum sl_status status = SL_OK;
    if (!gelf_getehdr(linker.elf, &header))
        status = sl_fail_memory(recording->error);
    else if (header.e_machine != EM_AARCH64)
        status = sl_capture_warn(recording->capture, recording->error,
                                 "the code of 32-bit kernel modules is read only from kcore; "
                                 "record with --kcore");
    else if (linker.size && linker.size <= MAX_CODE_SIZE)
        status = link_and_place(recording, &linker);
    elf_end(linker.elf);
    return status;
}
