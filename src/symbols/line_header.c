/* Reads the header of a unit's line table, with its source files. libdw gives those only after it
 * has run the whole table and sorted its rows, which takes longer than all else that is read. */
#include "symbols/dwarf.h"

#include <dwarf.h>
#include <stdlib.h>

struct header_reader {
    struct sl_binary *binary;
    struct sl_unit *unit;
    struct sl_bytes_left bytes;
    size_t offset_size;
    SL_ARRAY(const char *) directories;
};

/* A directory or a file. */
struct entry {
    const char *name;
    uint64_t directory;
};

typedef void entry_adder(struct header_reader *reader, struct entry entry);

static void add_directory(struct header_reader *reader, struct entry entry)
{
    sl_binary_allocated(reader->binary, SL_APPEND(reader->directories, entry.name));
}

static void add_file(struct header_reader *reader, struct entry entry)
{
    struct sl_source_file file = {.name = entry.name};

    if (entry.directory < reader->directories.count)
        file.directory = reader->directories.items[entry.directory];
    sl_binary_allocated(reader->binary, SL_APPEND(reader->unit->files, file));
}

/* Before DWARF 5, each list ends with an empty name, and is numbered from 1. */
static void read_old_lists(struct header_reader *reader)
{
    const char *name;

    add_directory(reader, (struct entry){.name = reader->unit->directory});
    while ((name = sl_read_string(&reader->bytes)) && *name)
        add_directory(reader, (struct entry){.name = name});
    add_file(reader, (struct entry){0});
    while ((name = sl_read_string(&reader->bytes)) && *name) {
        add_file(reader, (struct entry){name, sl_read_leb128(&reader->bytes, false)});
        sl_read_leb128(&reader->bytes, false); /* its time */
        sl_read_leb128(&reader->bytes, false); /* its size */
    }
}

static const char *string_in(struct header_reader *reader, struct sl_bytes_left section)
{
    uint64_t offset = sl_read_fixed(&reader->bytes, reader->offset_size);

    if (!section.at)
        return NULL;
    sl_skip(&section, offset);
    return sl_read_string(&section);
}

struct value {
    const char *text;
    uint64_t number;
};

/* A form of unknown size ends the header. */
static struct value read_value(struct header_reader *reader, uint64_t form)
{
    const struct sl_debug_info *info = reader->binary->debug_info;
    struct sl_bytes_left *bytes = &reader->bytes;
    struct value value = {0};

    switch (form) {
    case DW_FORM_string: value.text = sl_read_string(bytes); break;
    case DW_FORM_line_strp: value.text = string_in(reader, info->line_strings); break;
    case DW_FORM_strp: value.text = string_in(reader, info->strings); break;
    case DW_FORM_udata: value.number = sl_read_leb128(bytes, false); break;
    case DW_FORM_data1: value.number = sl_read_fixed(bytes, 1); break;
    case DW_FORM_data2: value.number = sl_read_fixed(bytes, 2); break;
    case DW_FORM_data4: value.number = sl_read_fixed(bytes, 4); break;
    case DW_FORM_data8: value.number = sl_read_fixed(bytes, 8); break;
    case DW_FORM_data16: sl_skip(bytes, 16); break;
    case DW_FORM_block: sl_skip(bytes, sl_read_leb128(bytes, false)); break;
    default: bytes->at = bytes->end; break;
    }
    return value;
}

static struct entry read_entry(struct header_reader *reader, struct sl_bytes_left layout)
{
    struct entry entry = {0};

    while (layout.at < layout.end) {
        uint64_t content = sl_read_leb128(&layout, false);
        struct value value = read_value(reader, sl_read_leb128(&layout, false));

        if (content == DW_LNCT_path)
            entry.name = value.text;
        else if (content == DW_LNCT_directory_index)
            entry.directory = value.number;
    }
    return entry;
}

/* From DWARF 5 on, a list starts with the layout of its entries. */
static void read_list(struct header_reader *reader, entry_adder *add)
{
    struct sl_bytes_left *bytes = &reader->bytes;
    uint64_t field_count = sl_read_fixed(bytes, 1);
    struct sl_bytes_left layout = *bytes;

    for (uint64_t i = 0; i < 2 * field_count; i++)
        sl_read_leb128(bytes, false);
    layout.end = bytes->at;
    for (uint64_t count = sl_read_leb128(bytes, false);
         count && field_count && bytes->at < bytes->end; count--)
        add(reader, read_entry(reader, layout));
}

/* Returns the version, and leaves the reader with only the lists. */
static uint64_t read_fields(struct header_reader *reader, struct sl_line_program *program)
{
    struct sl_bytes_left *bytes = &reader->bytes;
    uint64_t length = sl_read_fixed(bytes, 4);

    reader->offset_size = length == UINT32_MAX ? 8 : 4;
    if (reader->offset_size == 8)
        length = sl_read_fixed(bytes, 8);
    bytes->end = bytes->at + SL_MIN(length, (uint64_t)(bytes->end - bytes->at));

    uint64_t version = sl_read_fixed(bytes, 2);
    sl_skip(bytes, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
    uint64_t header_size = sl_read_fixed(bytes, reader->offset_size);
    program->code = *bytes;
    sl_skip(&program->code, header_size);
    bytes->end = program->code.at;
    program->address_unit = (uint8_t)sl_read_fixed(bytes, 1);
    sl_skip(bytes, version >= 4 ? 1 : 0); /* operations in a VLIW instruction */
    program->starts_as_statement = sl_read_fixed(bytes, 1);
    program->line_base = (int8_t)sl_read_fixed(bytes, 1);
    program->line_range = (uint8_t)sl_read_fixed(bytes, 1);
    program->first_special = (uint8_t)sl_read_fixed(bytes, 1);
    program->operand_counts = *bytes;
    sl_skip(bytes, program->first_special - UINT64_C(1));

    if (!program->line_range || version < 2 || version > 5) {
        program->code.at = program->code.end;
        bytes->at = bytes->end;
    }
    return version;
}

void sl_unit_read_line_header(struct sl_binary *binary, struct sl_unit *unit)
{
    const struct sl_debug_info *info = binary->debug_info;
    struct header_reader reader = {.binary = binary, .unit = unit, .bytes = info->line_tables};
    Dwarf_Attribute attribute;
    Dwarf_Word offset;

    if (unit->line_program.code.at ||
        info->dw.dwarf_formudata(info->dw.dwarf_attr(&unit->root, DW_AT_stmt_list, &attribute),
                                 &offset))
        return;
    sl_skip(&reader.bytes, offset);
    if (read_fields(&reader, &unit->line_program) >= 5) {
        read_list(&reader, add_directory);
        read_list(&reader, add_file);
    } else {
        read_old_lists(&reader);
    }
    free(reader.directories.items);
}
