#include "analysis/stacks/routines.h"

#include "util/string.h"

#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>

enum { ADDRESS_BITS = 43 }; /* of a key; no image's code spans more */

static uint32_t fail(struct sl_routines *routines)
{
    routines->out_of_memory = true;
    return SL_MISSING_CODE;
}

/* Owns the name of any routine but a function. `known` is the slot of a map, and may be NULL. */
static uint32_t add(struct sl_routines *routines, uint64_t *known, struct sl_routine routine)
{
    if (known && routine.name && routines->list.count < SL_MAX_ROUTINES &&
        SL_APPEND(routines->list, routine))
        return (uint32_t)(*known = routines->list.count - 1);
    if (!routine.function)
        free((char *)routine.name);
    return fail(routines);
}

uint32_t sl_routine_named(struct sl_routines *routines, enum sl_routine_kind kind, const char *name)
{
    uint64_t *known = sl_map_at(&routines->by_name, sl_hash_string(name));

    if (known && *known)
        return (uint32_t)*known;
    return add(routines, known, (struct sl_routine){.name = strdup(name), .kind = (uint8_t)kind});
}

bool sl_routines_begin_capture(struct sl_routines *routines)
{
    static const char *const marks[] = {[SL_NO_ROUTINE] = "all",
                                        [SL_UNKNOWN_CALLERS] = "[unknown callers]",
                                        [SL_MISSING_CODE] = "[missing code]",
                                        [SL_DEEPER_CALLS] = "[deeper calls]",
                                        [SL_OTHER_STACKS] = "[other stacks]"};

    sl_map_release(&routines->by_image);
    for (size_t i = routines->list.count; i < SL_COUNT_OF(marks); i++)
        sl_routine_named(routines, SL_ROUTINE_MARK, marks[i]);
    return !routines->out_of_memory;
}

void sl_routines_release(struct sl_routines *routines)
{
    SL_EACH (routine, routines->list)
        if (!routine->function)
            free((char *)routine->name);
    free(routines->list.items);
    free(routines->sites.items);
    sl_map_release(&routines->by_image);
    sl_map_release(&routines->by_address);
    sl_map_release(&routines->by_name);
    free(routines->site_slots.numbers);
}

/* For code without a symbol. Returns NULL if memory runs out. */
static char *name_by_image(const struct sl_routine *routine)
{
    const char *image = sl_base_name(routine->entry->image->name);

    return routine->kind == SL_ROUTINE_NAMELESS ? sl_format("%s+?", image)
                                                : sl_format("%s+0x%" PRIx64, image, routine->start);
}

bool sl_routines_update_names(struct sl_routines *routines)
{
    SL_EACH (routine, routines->list) {
        if (!routine->entry || routine->function)
            continue;

        char *name = name_by_image(routine);
        if (!name)
            return false;
        free((char *)routine->name);
        routine->name = name;
    }
    return true;
}

static uint32_t nameless_of_entry(struct sl_routines *routines, struct sl_image_counts *entry)
{
    struct sl_binary *binary = entry ? sl_counts_binary(routines->counts, entry) : NULL;
    uint64_t *known = binary ? sl_map_at(&routines->by_name, (uintptr_t)entry) : NULL;

    if (!known)
        return fail(routines);
    if (!*known) {
        struct sl_routine routine = {.entry = entry, .binary = binary, .kind = SL_ROUTINE_NAMELESS};
        routine.name = name_by_image(&routine);
        return add(routines, known, routine);
    }
    routines->list.items[*known].binary = binary; /* a later capture can bring a better file */
    return (uint32_t)*known;
}

static uint32_t nameless_of(struct sl_routines *routines, const struct sl_image *image)
{
    uint64_t *known = sl_map_at(&routines->by_image, (uintptr_t)image);

    if (known && !*known)
        *known = nameless_of_entry(routines, sl_counts_of_image(routines->counts, image));
    return known ? (uint32_t)*known : fail(routines);
}

/* `function` may be NULL. */
static uint32_t routine_at(struct sl_routines *routines, uint32_t nameless, uint64_t start,
                           const struct sl_function *function)
{
    uint64_t key = (uint64_t)nameless << ADDRESS_BITS | (start & sl_low_mask(ADDRESS_BITS) & ~1ULL);
    uint64_t *known = sl_map_at(&routines->by_address, key | !function);
    if (known && *known)
        return (uint32_t)*known;

    struct sl_routine routine = routines->list.items[nameless];
    routine.start = start;
    routine.function = function;
    if (function) {
        routine.kind = SL_ROUTINE_FUNCTION;
        routine.name = sl_function_name(routine.binary, function);
        routine.saves_context = strstr(function->symbol, "setjmp") != NULL;
        routine.is_fragment = function->is_stub || strstr(function->symbol, ".cold");
    } else {
        routine.kind = SL_ROUTINE_ADDRESS;
        routine.name = name_by_image(&routine);
    }
    return add(routines, known, routine);
}

static bool is_entry_point(const struct sl_image *image, uint64_t link_address)
{
    if (image->state != SL_IMAGE_ELF || image->size < sizeof(Elf64_Ehdr))
        return false;

    const uint8_t *field = image->bytes + offsetof(Elf64_Ehdr, e_entry);
    uint64_t entry = image->bytes[EI_CLASS] == ELFCLASS64 ? sl_load64(field) : sl_load32(field);
    return entry && (entry & ~1ULL) == link_address;
}

struct sl_code_point sl_routines_locate(struct sl_routines *routines, const struct sl_place *place,
                                        uint64_t address, uint64_t *span)
{
    struct sl_file_place file = sl_file_place_of(place->code, place->spaces, address);
    struct sl_code_point point = {.home = nameless_of(routines, file.image)};
    const struct sl_binary *binary = routines->list.items[point.home].binary;
    uint64_t end;

    *span = file.span;
    if (!binary)
        return point;
    point.link_address = sl_binary_link_address(binary, file.offset);
    point.starts_program = is_entry_point(sl_binary_image(binary), point.link_address);

    const struct sl_function *function = sl_binary_function_at(binary, point.link_address, &end);
    if (end > point.link_address)
        *span = SL_MIN(*span, end - point.link_address);
    if (function) {
        point.home = routine_at(routines, point.home, function->start, function);
        point.starts_function = function->start == point.link_address;
    }
    return point;
}

uint32_t sl_routine_entered_at(struct sl_routines *routines, const struct sl_code_point *point)
{
    if (routines->list.items[point->home].kind != SL_ROUTINE_NAMELESS)
        return point->home;
    return routine_at(routines, point->home, point->link_address, NULL);
}

static uint32_t hash_of_site(const void *sites, uint32_t number)
{
    return sl_hash(((const uint64_t *)sites)[number - 1]);
}

uint32_t sl_call_site_at(struct sl_routines *routines, uint64_t link_address)
{
    struct sl_slots *slots = &routines->site_slots;

    if (!routines->numbers_sites || routines->sites.count >= SL_MAX_CALL_SITES - 1)
        return 0;
    if (!SL_RESERVE(routines->sites, 1) ||
        !sl_slots_reserve(slots, routines->sites.count, routines->sites.items, hash_of_site)) {
        routines->out_of_memory = true;
        return 0;
    }

    uint32_t *slot = sl_home_slot(slots, sl_hash(link_address));
    while (*slot && routines->sites.items[*slot - 1] != link_address)
        slot = sl_next_slot(slots, slot);
    if (!*slot) {
        routines->sites.items[routines->sites.count++] = link_address;
        *slot = (uint32_t)routines->sites.count;
    }
    return *slot;
}

bool sl_filter_has_routine(const struct sl_filter *filter, const struct sl_routine *routine)
{
    return routine->function ? sl_filter_has_symbol(filter, routine->binary, routine->function)
                             : sl_filter_has_function(filter, routine->name);
}
