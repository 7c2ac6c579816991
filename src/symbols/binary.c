#include "input/elf_file.h"
#include "symbols/internal.h"
#include "util/string.h"

#include <sightline/element.h>
#include <stdlib.h>

const char *sl_binary_format(struct sl_binary *binary, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = SL_RESERVE(binary->strings, 1) ? sl_vformat(format, arguments) : NULL;
    va_end(arguments);
    if (!sl_binary_allocated(binary, text))
        return NULL;
    return binary->strings.items[binary->strings.count++] = text;
}

Elf_Scn *sl_find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;

    if (elf_getshdrstrndx(elf, &names))
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS)
            continue;
        const char *found = elf_strptr(elf, names, header->sh_name);
        if (found && !strcmp(found, name))
            return section;
    }
    return NULL;
}

/* Linkers give DT_DEBUG only to programs; libc has an interpreter and an entry point too. */
static bool is_program(const struct sl_binary *binary)
{
    GElf_Shdr header;
    GElf_Dyn entry;
    Elf_Data *dynamic = elf_getdata(sl_find_section(binary->elf, ".dynamic", &header), NULL);

    for (int i = 0; gelf_getdyn(dynamic, i, &entry); i++)
        if (entry.d_tag == DT_DEBUG)
            return true;
    return binary->header.e_type == ET_EXEC;
}

bool sl_is_core_file(const struct sl_image *image)
{
    return image->state == SL_IMAGE_ELF &&
           sl_load16(image->bytes + offsetof(Elf64_Ehdr, e_type)) == ET_CORE;
}

static void read_code_sections(struct sl_binary *binary)
{
    GElf_Shdr header;
    const Elf_Scn *stubs = sl_find_section(binary->elf, ".plt", &header);
    const Elf_Scn *more_stubs = sl_find_section(binary->elf, ".iplt", &header);

    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        if (section == stubs || section == more_stubs || !gelf_getshdr(section, &header) ||
            !(header.sh_flags & SHF_EXECINSTR))
            continue;
        uint64_t start = binary->image->relocatable
                             ? sl_binary_link_address(binary, header.sh_offset)
                             : header.sh_addr;
        sl_binary_allocated(binary, SL_APPEND(binary->code_sections,
                                              (struct sl_span){start, start + header.sh_size, 0}));
    }
}

static void read_functions(struct sl_binary *binary)
{
    sl_candidates candidates = {0};

    if (binary->header.e_type == ET_CORE) {
        sl_read_kallsyms(binary, &candidates);
    } else {
        sl_read_symbol_tables(binary, &candidates);
        sl_read_stubs(binary, &candidates);
    }
    sl_choose_functions(binary, &candidates);
    free(candidates.items);
}

struct sl_binary *sl_binary_open(const struct sl_image *image,
                                 const struct sl_open_options *options)
{
    struct sl_binary *binary = calloc(1, sizeof *binary);
    if (!binary)
        return NULL;

    binary->image = image;
    binary->options = options;
    pthread_mutex_init(&binary->lock, NULL);
    if (image->state != SL_IMAGE_ELF)
        return binary;

    errno = 0;
    binary->elf = sl_elf_open(image);
    if (gelf_getehdr(binary->elf, &binary->header)) {
        binary->is_program = is_program(binary);
        read_code_sections(binary);
        read_functions(binary);
    }
    sl_binary_check_errno(binary);
    return binary;
}

void sl_binary_close(struct sl_binary *binary)
{
    sl_debug_info_free(binary->debug_info);
    SL_EACH (file, binary->other_files)
        elf_end(*file);
    SL_EACH (string, binary->strings)
        free(*string);
    elf_end(binary->elf);
    pthread_mutex_destroy(&binary->lock);
    sl_map_release(&binary->demangled);
    free(binary->other_files.items);
    free(binary->strings.items);
    free(binary->sources_read.items);
    free(binary->functions.items);
    free(binary->mappings.items);
    free(binary->function_spans.items);
    free(binary->code_sections.items);
    free(binary);
}

const struct sl_image *sl_binary_image(const struct sl_binary *binary)
{
    return binary->image;
}

enum sl_symbol_origin sl_binary_symbol_origin(const struct sl_binary *binary)
{
    return binary->origin;
}

bool sl_binary_is_program(const struct sl_binary *binary)
{
    return binary->is_program;
}

uint64_t sl_binary_link_address(const struct sl_binary *binary, uint64_t file_offset)
{
    SL_EACH (segment, binary->image->segments) {
        if (file_offset - segment->offset < segment->size)
            return segment->address + (file_offset - segment->offset);
    }
    return file_offset;
}

const uint8_t *sl_binary_bytes_at(const struct sl_binary *binary, uint64_t address, uint64_t *size)
{
    SL_EACH (segment, binary->image->segments) {
        uint64_t inside = address - segment->address;
        if (inside < segment->size && !binary->image->debug_only) {
            *size = segment->size - inside;
            return binary->image->bytes + segment->offset + inside;
        }
    }
    return NULL;
}

const struct sl_function *sl_binary_functions(const struct sl_binary *binary, size_t *count)
{
    *count = binary->functions.count;
    return binary->functions.items;
}

const struct sl_function *sl_binary_function_at(const struct sl_binary *binary,
                                                uint64_t link_address, uint64_t *end)
{
    uint32_t index = sl_spans_find(&binary->function_spans, link_address, end);
    return index == SL_NO_SPAN ? NULL : &binary->functions.items[index];
}

const struct sl_span *sl_binary_code_sections(const struct sl_binary *binary, size_t *count)
{
    *count = binary->code_sections.count;
    return binary->code_sections.items;
}

struct sl_code_extent sl_binary_code_at(const struct sl_binary *binary, uint64_t link_address)
{
    struct sl_code_extent extent = {.isa = SL_ISA_A64};
    const struct sl_function *function = sl_binary_function_at(binary, link_address, &extent.end);
    size_t after = SL_COUNT_UP_TO(binary->mappings, link_address);
    uint64_t size = 0;

    if (after < binary->mappings.count)
        extent.end = SL_MIN(extent.end, binary->mappings.items[after].address);
    if (after)
        extent.isa = binary->mappings.items[after - 1].isa;
    else if (binary->header.e_machine == EM_ARM)
        extent.isa = function && function->is_thumb ? SL_ISA_T32 : SL_ISA_A32;
    extent.is_certain = after || binary->header.e_machine == EM_AARCH64;

    extent.is_data = extent.isa == SL_MAPPING_DATA;
    if (!extent.is_data)
        extent.bytes = sl_binary_bytes_at(binary, link_address, &size);
    if (extent.bytes && size < extent.end - link_address)
        extent.end = link_address + size;
    return extent;
}
