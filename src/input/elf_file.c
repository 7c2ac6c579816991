/* What decoding needs from an ELF file: its segments and its build ID. */
#include "input/elf_file.h"

#include "util/error.h"
#include "util/string.h"

#include <errno.h>

enum { MAX_ALIGNMENT = 1 << 16 };

static bool holds(const struct sl_image *image, uint64_t offset, uint64_t size)
{
    return offset <= image->size && size <= image->size - offset;
}

static void read_build_id(struct sl_image *image, Elf_Data *notes)
{
    GElf_Nhdr note;
    size_t name, value;

    for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name, &value));) {
        const char *bytes = notes->d_buf;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(bytes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
            image->build_id.size = (uint8_t)SL_MIN(note.n_descsz, sizeof image->build_id.bytes);
            memcpy(image->build_id.bytes, bytes + value, image->build_id.size);
        }
    }
}

static enum sl_status read_segments(struct sl_image *image, Elf *elf)
{
    size_t count;
    if (elf_getphdrnum(elf, &count))
        return SL_ERR_FORMAT;

    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(elf, (int)i, &header))
            return SL_ERR_FORMAT;
        if (header.p_type == PT_NOTE && holds(image, header.p_offset, header.p_filesz))
            read_build_id(image, elf_getdata_rawchunk(elf, (int64_t)header.p_offset,
                                                      (size_t)header.p_filesz, ELF_T_NHDR));
        uint64_t size = image->debug_only ? header.p_memsz : header.p_filesz;
        if (header.p_type != PT_LOAD || !size)
            continue;
        if (!image->debug_only && !holds(image, header.p_offset, size))
            return SL_ERR_FORMAT;
        struct sl_segment segment = {header.p_vaddr, header.p_offset, size, header.p_flags & PF_X};
        if (!SL_APPEND(image->segments, segment))
            return SL_ERR_MEMORY;
    }
    return SL_OK;
}

/* A kernel module has no segments. Its loader packs the code that stays, in section order. */
static enum sl_status read_module_sections(struct sl_image *image, Elf *elf)
{
    size_t names;
    uint64_t end = 0;
    if (elf_getshdrstrndx(elf, &names))
        return SL_ERR_FORMAT;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            return SL_ERR_FORMAT;
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (header.sh_type != SHT_PROGBITS || !(header.sh_flags & SHF_EXECINSTR) || !name ||
            sl_starts_with(name, ".init") || !holds(image, header.sh_offset, header.sh_size))
            continue;
        uint64_t alignment = SL_MIN(SL_MAX(header.sh_addralign, 1), MAX_ALIGNMENT);
        uint64_t start = (end + alignment - 1) / alignment * alignment;
        if (!SL_APPEND(image->segments,
                       (struct sl_segment){start, header.sh_offset, header.sh_size, true}))
            return SL_ERR_MEMORY;
        end = start + header.sh_size;
    }
    return SL_OK;
}

/* False if the section table is not there, as in a dump of memory. */
static bool survey_sections(struct sl_image *image, Elf *elf, const GElf_Ehdr *file)
{
    size_t names;
    GElf_Shdr header;
    if (!file->e_shoff)
        return true;
    if (elf_getshdrstrndx(elf, &names) || !gelf_getshdr(elf_getscn(elf, names), &header) ||
        (names && header.sh_type != SHT_STRTAB))
        return false;

    bool has_code = false, had_code = false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header))
            return false;
        if (header.sh_type == SHT_NOTE)
            read_build_id(image, elf_getdata(section, NULL));
        had_code |= (header.sh_flags & SHF_EXECINSTR) != 0;
        has_code |= (header.sh_flags & SHF_EXECINSTR) && header.sh_type != SHT_NOBITS;
    }
    image->debug_only = had_code && !has_code;
    return true;
}

Elf *sl_elf_open(const struct sl_image *image)
{
    elf_version(EV_CURRENT);
    return elf_memory((char *)image->bytes, image->size);
}

enum sl_status sl_image_read_elf(struct sl_image *image, struct sl_error *error)
{
    if (image->size < SELFMAG || memcmp(image->bytes, ELFMAG, SELFMAG) != 0)
        return SL_OK;

    errno = 0;
    Elf *elf = sl_elf_open(image);
    GElf_Ehdr header;
    enum sl_status status = SL_ERR_FORMAT;
    if (gelf_getehdr(elf, &header) &&
        holds(image, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize) &&
        survey_sections(image, elf, &header)) {
        image->foreign = header.e_machine != EM_ARM && header.e_machine != EM_AARCH64;
        image->relocatable = header.e_type == ET_REL;
        image->position_independent = header.e_type == ET_DYN;
        status = image->relocatable ? read_module_sections(image, elf) : read_segments(image, elf);
    }
    /* libelf's own error codes are private, and would not tell a lack of memory from damage. */
    if (elf_errno() && errno == ENOMEM)
        status = SL_ERR_MEMORY;
    elf_end(elf);

    if (status) {
        image->segments.count = 0;
        image->debug_only = false;
    } else {
        image->state = SL_IMAGE_ELF;
    }
    return status == SL_ERR_MEMORY ? sl_fail_memory(error) : SL_OK;
}

static bool list_table(Elf *elf, Elf_Scn *section, struct sl_map *symbols)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
        return true;

    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && *name && symbol.st_shndx != SHN_UNDEF &&
            !sl_map_put(symbols, sl_hash_string(name), symbol.st_value))
            return false;
    }
    return true;
}

bool sl_elf_list_symbols(const struct sl_image *image, struct sl_map *symbols)
{
    Elf *elf = sl_elf_open(image);
    bool complete = elf;
    for (Elf_Scn *section = NULL; complete && (section = elf_nextscn(elf, section));)
        complete = list_table(elf, section, symbols);
    elf_end(elf);
    return complete;
}
