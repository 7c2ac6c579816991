/* What has been read of a binary's DWARF. libdw is not safe to share between threads, so it is
 * called only under the binary's lock, and copied into tables that are then read without it. */
#ifndef SL_SYMBOLS_DWARF_H
#define SL_SYMBOLS_DWARF_H

#include "symbols/bytes_left.h"
#include "symbols/internal.h"
#include "symbols/lines.h"
#include "system/dynlib.h"

#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>

/* clang-format off */
#define SL_LIBDW_FUNCTIONS(X)                                                                      \
    X(dwarf_begin_elf) X(dwarf_end) X(dwarf_setalt) X(dwelf_dwarf_gnu_debugaltlink)                \
    X(dwarf_get_units) X(dwarf_ranges) X(dwarf_child) X(dwarf_siblingof) X(dwarf_tag)              \
    X(dwarf_attr) X(dwarf_attr_integrate) X(dwarf_formstring) X(dwarf_formudata) X(dwarf_cu_die)   \
    X(dwarf_formref_die) X(dwarf_getsrcfiles) X(dwarf_filesrc)
/* clang-format on */

struct sl_libdw {
    SL_LIBDW_FUNCTIONS(SL_DYNLIB_POINTER)
};

struct sl_line_program {
    struct sl_bytes_left code; /* empty if the header makes no sense */
    struct sl_bytes_left operand_counts;
    uint8_t address_unit, line_range, first_special;
    int8_t line_base;
    bool starts_as_statement;
};

struct sl_source_file {
    const char *name, *directory; /* as the line table has them; either may be NULL */
    const char *path;             /* once it has been asked for */
};

struct sl_unit {
    Dwarf_Die root;
    Dwarf_Die tree; /* the same, unless its entries were split off into a .dwo file */
    const char *directory;
    struct sl_map paths; /* from the address of libdw's name for a file to one of `paths` below */

    struct sl_line_program line_program;
    SL_ARRAY(struct sl_source_file) files;

    atomic_bool has_rows, has_scopes;
    SL_ARRAY(struct sl_line_row) rows;
    SL_ARRAY(struct sl_scope *) scopes;
    sl_spans scope_spans;
};

struct sl_debug_info {
    struct sl_libdw dw;
    const char *why_empty;
    Dwarf *dwarf, *shared;
    struct sl_bytes_left line_tables, line_strings, strings; /* sections */
    SL_ARRAY(struct sl_unit) units;
    sl_spans unit_spans;
    struct sl_map paths; /* from a hash, or the next free key, to 1 + an index in `strings` */
    uint32_t scope_count;
};

/* Whether a range that the debug information gives is real code. Linkers move the code that they
 * drop to address 0, or to the top of memory. */
bool sl_is_linked_code(const struct sl_binary *binary, uint64_t start);

/* For a file of another unit. `name` is from libdw, and may be NULL. */
const char *sl_unit_path(struct sl_binary *binary, struct sl_unit *unit, const char *name);

/* By its number in the line table, whose header has been read; NULL if there is no such file. */
const char *sl_unit_file(struct sl_binary *binary, struct sl_unit *unit, uint64_t number);

/* Fills in the line program and the files, unless that has been done. */
void sl_unit_read_line_header(struct sl_binary *binary, struct sl_unit *unit);

void sl_unit_read_rows(struct sl_binary *binary, struct sl_unit *unit);
void sl_unit_read_scopes(struct sl_binary *binary, struct sl_unit *unit);

#endif
