/* Opens the debug information, finds the unit at an address, and answers from its tables. */
#include "symbols/dwarf.h"

#include <dwarf.h>
#include <stdlib.h>

bool sl_is_linked_code(const struct sl_binary *binary, uint64_t start)
{
    if (!start)
        return sl_binary_function_at(binary, 0, NULL);
    SL_EACH (segment, binary->image->segments)
        if (start - segment->address < segment->size)
            return true;
    return false;
}

static void open_shared_part(struct sl_binary *binary, struct sl_debug_info *info)
{
    const char *name;
    const void *bytes;
    struct sl_build_id id;
    ssize_t size = info->dw.dwelf_dwarf_gnu_debugaltlink(info->dwarf, &name, &bytes);

    if (size <= 0 || (size_t)size > sizeof id.bytes)
        return;
    memcpy(id.bytes, bytes, id.size = (uint8_t)size);
    Elf *file = sl_open_shared_debug_file(binary, name, &id);
    if (file && (info->shared = info->dw.dwarf_begin_elf(file, DWARF_C_READ, NULL)))
        info->dw.dwarf_setalt(info->dwarf, info->shared);
}

/* Reads each unit's own ranges, because clang writes no .debug_aranges. */
static bool index_units(struct sl_binary *binary, struct sl_debug_info *info)
{
    const struct sl_libdw *dw = &info->dw;
    struct sl_unit unit = {0};
    Dwarf_Attribute attribute;
    Dwarf_Addr base, start, end;

    for (Dwarf_CU *at = NULL;
         !dw->dwarf_get_units(info->dwarf, at, &at, NULL, NULL, &unit.root, &unit.tree);) {
        if (!unit.root.addr)
            continue;
        if (!unit.tree.addr)
            unit.tree = unit.root;
        unit.directory =
            dw->dwarf_formstring(dw->dwarf_attr(&unit.root, DW_AT_comp_dir, &attribute));
        for (ptrdiff_t i = 0; (i = dw->dwarf_ranges(&unit.root, i, &base, &start, &end)) > 0;) {
            struct sl_span span = {start, end, (uint32_t)info->units.count};
            if (sl_is_linked_code(binary, start) && !SL_APPEND(info->unit_spans, span))
                return false;
        }
        if (!SL_APPEND(info->units, unit))
            return false;
    }
    return sl_spans_flatten(&info->unit_spans);
}

static struct sl_bytes_left bytes_of_section(Elf *file, const char *name)
{
    GElf_Shdr header;
    const Elf_Data *data = elf_getdata(sl_find_section(file, name, &header), NULL);
    const uint8_t *bytes = data ? data->d_buf : NULL;

    return (struct sl_bytes_left){bytes, bytes ? bytes + data->d_size : NULL};
}

/* Returns why there are no lines, or NULL. */
static const char *open_dwarf(struct sl_binary *binary, struct sl_debug_info *info)
{
    if (!binary->elf)
        return binary->image->state == SL_IMAGE_RAW ? "it is a raw dump" : "it was not found";
    if (binary->header.e_type == ET_REL)
        return "it is not linked";

    GElf_Shdr header;
    Elf *file = sl_find_section(binary->elf, ".debug_line", &header)
                    ? sl_reopen_own_file(binary)
                    : sl_open_debug_file(binary, ".debug_line");
    if (!file)
        return "it has no debug information, and no separate debug file was found";
    if (sl_dynlib_load("libdw.so.1", SL_LIBDW_FUNCTIONS(SL_DYNLIB_NAME), &info->dw, NULL) != SL_OK)
        return "libdw.so.1 could not be loaded";

    info->dwarf = info->dw.dwarf_begin_elf(file, DWARF_C_READ, NULL);
    /* Only now, as libdw has unpacked the sections if they were compressed. */
    info->line_tables = bytes_of_section(file, ".debug_line");
    info->line_strings = bytes_of_section(file, ".debug_line_str");
    info->strings = bytes_of_section(file, ".debug_str");
    if (info->dwarf && info->line_tables.at) {
        open_shared_part(binary, info);
        if (!sl_binary_allocated(binary, index_units(binary, info)))
            info->unit_spans.count = 0;
    }
    return info->unit_spans.count ? NULL : "its debug information cannot be read";
}

/* Returns NULL if memory runs out. */
static struct sl_debug_info *debug_info_of(struct sl_binary *binary)
{
    if (!binary->debug_info) {
        pthread_mutex_lock(&binary->lock);
        if (!binary->debug_info) {
            struct sl_debug_info *info = calloc(1, sizeof *info);
            errno = 0;
            if (sl_binary_allocated(binary, info))
                info->why_empty = open_dwarf(binary, info);
            sl_binary_check_errno(binary);
            binary->debug_info = info;
        }
        pthread_mutex_unlock(&binary->lock);
    }
    return binary->debug_info;
}

void sl_debug_info_free(struct sl_debug_info *info)
{
    if (!info)
        return;
    for (size_t i = 0; i < info->units.count; i++) {
        struct sl_unit *unit = &info->units.items[i];
        for (size_t j = 0; j < unit->scopes.count; j++)
            free(unit->scopes.items[j]);
        free(unit->scopes.items);
        free(unit->scope_spans.items);
        free(unit->rows.items);
        free(unit->files.items);
        sl_map_release(&unit->paths);
    }
    if (info->dwarf) {
        info->dw.dwarf_end(info->dwarf);
        info->dw.dwarf_end(info->shared);
    }
    sl_map_release(&info->paths);
    free(info->units.items);
    free(info->unit_spans.items);
    free(info);
}

const char *sl_binary_why_no_lines(struct sl_binary *binary)
{
    const struct sl_debug_info *info = debug_info_of(binary);
    return info ? info->why_empty : "memory ran out";
}

enum unit_part { ROWS, SCOPES };

/* The unit at an address with that part read, or NULL. `*end` is where it, or the gap, ends. */
static const struct sl_unit *unit_at(struct sl_binary *binary, uint64_t address,
                                     enum unit_part part, uint64_t *end)
{
    struct sl_debug_info *info = debug_info_of(binary);

    *end = UINT64_MAX;
    uint32_t index = info ? sl_spans_find(&info->unit_spans, address, end) : SL_NO_SPAN;
    if (index == SL_NO_SPAN)
        return NULL;

    struct sl_unit *unit = &info->units.items[index];
    atomic_bool *is_read = part == ROWS ? &unit->has_rows : &unit->has_scopes;
    if (!*is_read) {
        pthread_mutex_lock(&binary->lock);
        errno = 0;
        if (!*is_read)
            (part == ROWS ? sl_unit_read_rows : sl_unit_read_scopes)(binary, unit);
        sl_binary_check_errno(binary);
        *is_read = true;
        pthread_mutex_unlock(&binary->lock);
    }
    return unit;
}

struct sl_line sl_binary_line_at(struct sl_binary *binary, uint64_t link_address, uint64_t *end)
{
    uint64_t limit;
    const struct sl_unit *unit = unit_at(binary, link_address, ROWS, &limit);
    size_t after = unit ? SL_COUNT_UP_TO(unit->rows, link_address) : 0;

    if (unit && after < unit->rows.count)
        limit = SL_MIN(limit, unit->rows.items[after].address);
    if (end)
        *end = limit;
    return after ? unit->rows.items[after - 1].line : (struct sl_line){0};
}

const struct sl_line_row *sl_binary_line_rows(struct sl_binary *binary, uint64_t start,
                                              uint64_t end, size_t *count)
{
    uint64_t limit;
    const struct sl_unit *unit = unit_at(binary, start, ROWS, &limit);

    *count = 0;
    if (!unit || !unit->rows.count || end <= start)
        return NULL;
    size_t first = start ? SL_COUNT_UP_TO(unit->rows, start - 1) : 0;
    *count = SL_COUNT_UP_TO(unit->rows, end - 1) - first;
    return unit->rows.items + first;
}

const struct sl_scope *sl_binary_scope_at(struct sl_binary *binary, uint64_t link_address,
                                          uint64_t *end)
{
    uint64_t limit, scope_end = UINT64_MAX;
    const struct sl_unit *unit = unit_at(binary, link_address, SCOPES, &limit);
    uint32_t index =
        unit ? sl_spans_find(&unit->scope_spans, link_address, &scope_end) : SL_NO_SPAN;

    if (end)
        *end = SL_MIN(limit, scope_end);
    return index == SL_NO_SPAN ? NULL : unit->scopes.items[index];
}

const struct sl_scope *sl_binary_outermost_scope_at(struct sl_binary *binary, uint64_t link_address)
{
    const struct sl_scope *scope = sl_binary_scope_at(binary, link_address, NULL);

    while (scope && scope->caller)
        scope = scope->caller;
    return scope;
}

struct sl_line sl_binary_function_line(struct sl_binary *binary, uint64_t start)
{
    const struct sl_scope *scope = sl_binary_outermost_scope_at(binary, start);

    return scope && scope->declaration.file ? scope->declaration
                                            : sl_binary_line_at(binary, start, NULL);
}
