/* Names the entries of procedure linkage tables. Their sizes and order vary with the linker, so
 * each is decoded for the slot that it jumps through, and named after that slot's relocation. */
#include "symbols/internal.h"

#define A64_BTI_C UINT32_C(0xd503245f)
enum { T32_BX_PC = 0x4778 };

struct stubs {
    struct sl_binary *binary;
    sl_candidates *candidates;
    struct sl_map names;     /* from a slot's address to the address of its name */
    struct sl_map resolvers; /* from an IFUNC's address to 1 + its best candidate */
};

static void index_resolvers(struct stubs *stubs)
{
    const struct sl_candidate *all = stubs->candidates->items;

    for (size_t i = 0; i < stubs->candidates->count; i++) {
        if (all[i].type != STT_GNU_IFUNC || all[i].start == SL_MAP_NO_KEY)
            continue;
        uint64_t *best = sl_map_at(&stubs->resolvers, all[i].start);
        if (sl_binary_allocated(stubs->binary, best) &&
            (!*best || sl_is_better_name(&all[i], &all[*best - 1])))
            *best = i + 1;
    }
}

/* A relocation without a symbol gives the address of an IFUNC: for Arm, in the slot itself. */
static const char *resolver_name(const struct stubs *stubs, const GElf_Rela *relocation)
{
    uint64_t address = (uint64_t)relocation->r_addend, size;
    const uint8_t *slot = sl_binary_bytes_at(stubs->binary, relocation->r_offset, &size);

    if (!address && slot && size >= 4)
        address = sl_load32(slot);
    const uint64_t *best = sl_map_find(&stubs->resolvers, address & ~UINT64_C(1));
    return best ? stubs->candidates->items[*best - 1].name : NULL;
}

static bool get_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
    GElf_Rel plain;

    if (!gelf_getrel(data, index, &plain))
        return gelf_getrela(data, index, relocation);
    *relocation = (GElf_Rela){.r_offset = plain.r_offset, .r_info = plain.r_info};
    return true;
}

static void read_relocations(struct stubs *stubs, const char *section_name)
{
    Elf *elf = stubs->binary->elf;
    GElf_Shdr header, table;
    GElf_Rela relocation;
    GElf_Sym symbol;
    Elf_Data *data = elf_getdata(sl_find_section(elf, section_name, &header), NULL);
    Elf_Data *symbols = elf_getdata(sl_find_section(elf, ".dynsym", &table), NULL);

    for (int i = 0; data && get_relocation(data, i, &relocation); i++) {
        int index = (int)GELF_R_SYM(relocation.r_info);
        const char *name = index && gelf_getsym(symbols, index, &symbol)
                               ? elf_strptr(elf, table.sh_link, symbol.st_name)
                               : resolver_name(stubs, &relocation);
        if (!name || relocation.r_offset == SL_MAP_NO_KEY)
            continue;
        uint64_t *slot = sl_map_at(&stubs->names, relocation.r_offset);
        if (sl_binary_allocated(stubs->binary, slot))
            memcpy(slot, &name, sizeof name);
    }
}

/* ADRP X16, page; LDR X17, [X16, offset]. Returns the slot, or 0. */
static uint64_t decode_a64(const uint8_t *code, uint64_t size, uint64_t address)
{
    if (size < 8)
        return 0;
    uint32_t adrp = sl_load32(code), load = sl_load32(code + 4);
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;

    uint64_t pages = sl_bits(adrp, 23, 5) << 2 | sl_bits(adrp, 30, 29);
    pages -= (pages & 1 << 20) * 2;
    return (address & ~UINT64_C(0xfff)) + (pages << 12) + sl_bits(load, 21, 10) * 8;
}

/* ADD IP, PC, #n; any number of ADD IP, IP, #n; LDR PC, [IP, #n]!. Returns the slot, or 0. */
static uint64_t decode_a32(const uint8_t *code, uint64_t size, uint64_t address)
{
    uint32_t slot = (uint32_t)address + 8;

    for (uint64_t at = 0; at + 4 <= size; at += 4) {
        uint32_t opcode = sl_load32(code + at);
        if (at && opcode >> 12 == 0xe5bcf)
            return slot + sl_bits(opcode, 11, 0);
        if (opcode >> 12 != (at ? 0xe28cc : 0xe28fc))
            break;
        uint64_t twice = sl_bits(opcode, 7, 0) * UINT64_C(0x100000001);
        slot += (uint32_t)(twice >> 2 * sl_bits(opcode, 11, 8));
    }
    return 0;
}

/* Starts a stub, which ends the one before it. */
static void add_stub(struct stubs *stubs, uint64_t start, uint64_t limit, const char *name)
{
    struct sl_candidate stub = {
        .start = start, .limit = limit, .name = name, .type = STT_FUNC, .is_stub = true};

    if (name)
        sl_binary_allocated(stubs->binary, SL_APPEND(*stubs->candidates, stub));
}

static const char *stub_name(struct stubs *stubs, uint64_t slot)
{
    const uint64_t *found = sl_map_find(&stubs->names, slot);
    const char *name;

    if (!found)
        return NULL;
    memcpy(&name, found, sizeof name);
    return sl_binary_format(stubs->binary, "%.*s@plt", (int)strcspn(name, "@"), name);
}

static void read_table(struct stubs *stubs, const char *section_name)
{
    bool is_a64 = stubs->binary->header.e_machine == EM_AARCH64;
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(sl_find_section(stubs->binary->elf, section_name, &header), NULL);
    if (!data || !data->d_buf)
        return;

    const uint8_t *code = data->d_buf;
    uint64_t limit = header.sh_addr + data->d_size;
    bool has_begun = false;
    for (size_t at = 0; at < data->d_size; at += 4) {
        uint64_t address = header.sh_addr + at;
        uint64_t slot = (is_a64 ? decode_a64 : decode_a32)(code + at, data->d_size - at, address);
        const char *name = slot ? stub_name(stubs, slot) : NULL;
        if (!name && (!slot || !has_begun))
            continue;
        if (at && (is_a64 ? sl_load32(code + at - 4) == A64_BTI_C
                          : sl_load16(code + at - 4) == T32_BX_PC))
            address -= 4;
        if (!has_begun && address > header.sh_addr)
            add_stub(stubs, header.sh_addr, limit, "[plt]");
        add_stub(stubs, address, limit, name ? name : "[plt]");
        has_begun = true;
    }
}

void sl_read_stubs(struct sl_binary *binary, sl_candidates *candidates)
{
    struct stubs stubs = {.binary = binary, .candidates = candidates};

    index_resolvers(&stubs);
    read_relocations(&stubs, ".rela.plt");
    read_relocations(&stubs, ".rel.plt");
    if (stubs.resolvers.count) {
        read_relocations(&stubs, ".rela.dyn");
        read_relocations(&stubs, ".rel.dyn");
    }
    read_table(&stubs, ".plt");
    read_table(&stubs, ".iplt");
    sl_map_release(&stubs.names);
    sl_map_release(&stubs.resolvers);
}
