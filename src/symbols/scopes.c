/* Copies one compilation unit's tree of inlined functions out of libdw. */
#include "symbols/dwarf.h"
#include "util/string.h"

#include <dwarf.h>
#include <stdlib.h>

/* GNU's number for the discriminator of an inlined call. */
enum { ATTRIBUTE_DISCRIMINATOR = 0x2136, MAX_NESTING = 512 };

struct scope_walk {
    struct sl_binary *binary;
    struct sl_unit *unit;
    const struct sl_libdw *dw;
    bool is_from_gcc;
    struct sl_map *origins; /* from an inlined function's own entry to 1 + the index of a copy */
};

static uint32_t number_of(const struct scope_walk *walk, Dwarf_Attribute *attribute)
{
    Dwarf_Word value = 0;

    if (attribute)
        walk->dw->dwarf_formudata(attribute, &value);
    return (uint32_t)value;
}

/* A file's number counts in the unit that holds the attribute, which need not be this one. */
static const char *file_of(const struct scope_walk *walk, Dwarf_Attribute *attribute)
{
    Dwarf_Die root;
    Dwarf_Files *files;

    if (attribute && attribute->cu == walk->unit->root.cu)
        return sl_unit_file(walk->binary, walk->unit, number_of(walk, attribute));
    if (!attribute ||
        !walk->dw->dwarf_cu_die(attribute->cu, &root, NULL, NULL, NULL, NULL, NULL, NULL) ||
        walk->dw->dwarf_getsrcfiles(&root, &files, NULL))
        return NULL;
    return sl_unit_path(walk->binary, walk->unit,
                        walk->dw->dwarf_filesrc(files, number_of(walk, attribute), NULL, NULL));
}

static const char *symbol_of(const struct scope_walk *walk, Dwarf_Die *die)
{
    static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    Dwarf_Attribute found;

    for (size_t i = 0; i < SL_COUNT_OF(names); i++) {
        const char *name =
            walk->dw->dwarf_formstring(walk->dw->dwarf_attr_integrate(die, names[i], &found));
        if (name)
            return name;
    }
    return "";
}

/* Copies of an inlined function share its name and declaration, which are slow to look up. Returns
 * its slot in `origins`, or NULL. */
static uint64_t *earlier_copy_of(const struct scope_walk *walk, Dwarf_Die *die)
{
    Dwarf_Attribute found;
    Dwarf_Die origin;

    if (!walk->dw->dwarf_formref_die(walk->dw->dwarf_attr(die, DW_AT_abstract_origin, &found),
                                     &origin))
        return NULL;
    return sl_map_at(walk->origins, (uintptr_t)origin.addr);
}

/* For the unit's last scope. */
static struct sl_scope describe(const struct scope_walk *walk, Dwarf_Die *die,
                                const struct sl_scope *caller)
{
    const struct sl_libdw *dw = walk->dw;
    struct sl_scope scope = {.caller = caller,
                             .index = walk->binary->debug_info->scope_count++,
                             .is_from_gcc = walk->is_from_gcc};
    uint64_t *earlier = caller ? earlier_copy_of(walk, die) : NULL;
    Dwarf_Attribute found;

    if (earlier && *earlier) {
        scope.symbol = walk->unit->scopes.items[*earlier - 1]->symbol;
        scope.declaration = walk->unit->scopes.items[*earlier - 1]->declaration;
    } else {
        scope.symbol = symbol_of(walk, die);
        scope.declaration.file =
            file_of(walk, dw->dwarf_attr_integrate(die, DW_AT_decl_file, &found));
        scope.declaration.number =
            number_of(walk, dw->dwarf_attr_integrate(die, DW_AT_decl_line, &found));
    }
    if (earlier)
        *earlier = walk->unit->scopes.count;
    if (caller) {
        scope.call.file = file_of(walk, dw->dwarf_attr(die, DW_AT_call_file, &found));
        scope.call.number = number_of(walk, dw->dwarf_attr(die, DW_AT_call_line, &found));
        scope.call.discriminator =
            number_of(walk, dw->dwarf_attr(die, ATTRIBUTE_DISCRIMINATOR, &found));
    }
    return scope;
}

/* Returns NULL if the entry has no code. */
static const struct sl_scope *add_scope(const struct scope_walk *walk, Dwarf_Die *die,
                                        const struct sl_scope *caller)
{
    struct sl_unit *unit = walk->unit;
    size_t before = unit->scope_spans.count;
    Dwarf_Addr base, start, end;

    for (ptrdiff_t i = 0; (i = walk->dw->dwarf_ranges(die, i, &base, &start, &end)) > 0;) {
        struct sl_span span = {start, end, (uint32_t)unit->scopes.count};
        if (sl_is_linked_code(walk->binary, start))
            sl_binary_allocated(walk->binary, SL_APPEND(unit->scope_spans, span));
    }
    if (unit->scope_spans.count == before)
        return NULL;

    struct sl_scope *scope = malloc(sizeof *scope);
    if (!scope || !SL_APPEND(unit->scopes, scope)) {
        walk->binary->out_of_memory = true;
        free(scope);
        unit->scope_spans.count = before;
        return NULL;
    }
    *scope = describe(walk, die, caller);
    return scope;
}

static void walk_children(const struct scope_walk *walk, Dwarf_Die *parent,
                          const struct sl_scope *scope, unsigned depth)
{
    Dwarf_Die die;

    if (depth == MAX_NESTING || walk->dw->dwarf_child(parent, &die))
        return;
    do {
        switch (walk->dw->dwarf_tag(&die)) {
        case DW_TAG_subprogram:
            walk_children(walk, &die, add_scope(walk, &die, NULL), depth + 1);
            break;
        case DW_TAG_inlined_subroutine:
            if (scope) {
                const struct sl_scope *inner = add_scope(walk, &die, scope);
                walk_children(walk, &die, inner ? inner : scope, depth + 1);
            }
            break;
        case DW_TAG_lexical_block:
        case DW_TAG_try_block:
        case DW_TAG_catch_block:
        case DW_TAG_namespace:
        case DW_TAG_module:
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type: walk_children(walk, &die, scope, depth + 1); break;
        default: break;
        }
    } while (!walk->dw->dwarf_siblingof(&die, &die));
}

void sl_unit_read_scopes(struct sl_binary *binary, struct sl_unit *unit)
{
    const struct sl_libdw *dw = &binary->debug_info->dw;
    Dwarf_Attribute found;
    const char *producer =
        dw->dwarf_formstring(dw->dwarf_attr(&unit->tree, DW_AT_producer, &found));
    struct sl_map origins = {0};
    struct scope_walk walk = {binary, unit, dw, producer && sl_starts_with(producer, "GNU"),
                              &origins};

    sl_unit_read_line_header(binary, unit);
    walk_children(&walk, &unit->tree, NULL, 0);
    sl_map_release(&origins);
    sl_binary_allocated(binary, sl_spans_flatten(&unit->scope_spans));
}
