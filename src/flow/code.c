#include "flow/code.h"

#include <stdlib.h>

/* Mappings and dumps come in order of address, more or less, so a search passes most groups by. */
enum { GROUP = 32 };

struct sl_code *sl_code_new(void)
{
    return calloc(1, sizeof(struct sl_code));
}

void sl_code_release_lists(struct sl_code *code)
{
    free(code->regions.items);
    free(code->hulls.items);
}

void sl_code_free(struct sl_code *code)
{
    if (!code)
        return;
    for (size_t i = 0; i < code->regions.count; i++)
        if (code->regions.items[i].release)
            code->regions.items[i].release(code->regions.items[i].user);
    sl_code_release_lists(code);
    free(code);
}

static bool enclose_full_groups(struct sl_code *code)
{
    size_t groups = code->regions.count / GROUP;

    code->hulls.count = SL_MIN(code->hulls.count, groups);
    while (code->hulls.count < groups) {
        const struct sl_region *group = code->regions.items + code->hulls.count * GROUP;
        struct sl_hull hull = {UINT64_MAX, 0};

        for (size_t i = 0; i < GROUP; i++)
            hull = (struct sl_hull){SL_MIN(hull.first, group[i].first),
                                    SL_MAX(hull.last, group[i].last)};
        if (!SL_APPEND(code->hulls, hull))
            return false;
    }
    return true;
}

enum sl_status sl_code_add(struct sl_code *code, const struct sl_region *region)
{
    if (region->last < region->first || !region->spaces)
        return SL_ERR_ARGUMENT;
    if (code->regions.count == SL_MAX_REGIONS)
        return SL_ERR_LIMIT;
    code->has_reader |= region->read != NULL;
    code->may_change |= region->may_change;
    return enclose_full_groups(code) && SL_APPEND(code->regions, *region) ? SL_OK : SL_ERR_MEMORY;
}

enum sl_status sl_code_add_memory(struct sl_code *code, uint64_t address, const void *bytes,
                                  size_t size, unsigned spaces)
{
    struct sl_region region = {
        .first = address, .last = address + size - 1, .bytes = bytes, .spaces = (uint8_t)spaces};
    return bytes && size ? sl_code_add(code, &region) : SL_ERR_ARGUMENT;
}

enum sl_status sl_code_add_reader(struct sl_code *code, uint64_t first, uint64_t last,
                                  unsigned spaces, sl_code_reader *read, void *user)
{
    struct sl_region region = {
        .first = first, .last = last, .read = read, .user = user, .spaces = (uint8_t)spaces};
    return read ? sl_code_add(code, &region) : SL_ERR_ARGUMENT;
}

static bool is_outside_group(const struct sl_code *code, size_t group, uint64_t address)
{
    return group < code->hulls.count &&
           (address < code->hulls.items[group].first || address > code->hulls.items[group].last);
}

const struct sl_region *sl_code_find(const struct sl_code *code, uint64_t address, unsigned spaces)
{
    const struct sl_region *unavailable = NULL;

    for (; code; code = code->fallback) {
        for (size_t i = 0; i < code->regions.count; i++) {
            if (i % GROUP == 0 && is_outside_group(code, i / GROUP, address)) {
                i += GROUP - 1;
                continue;
            }

            const struct sl_region *region = &code->regions.items[i];
            if (address < region->first || address > region->last || !(region->spaces & spaces))
                continue;
            if (region->bytes || region->read)
                return region;
            if (!unavailable)
                unavailable = region;
        }
    }
    return unavailable;
}

size_t sl_code_copy(const struct sl_code *code, uint64_t address, unsigned spaces, uint8_t *out,
                    size_t size)
{
    size_t done = 0;

    while (done < size) {
        uint64_t at = address + done;
        const struct sl_region *region = sl_code_find(code, at, spaces);
        if (!region)
            break;

        size_t part = (size_t)SL_MIN(region->last - at, size - done - 1) + 1;
        size_t got = 0;
        if (region->bytes) {
            memcpy(out + done, region->bytes + (at - region->first), part);
            got = part;
        } else if (region->read) {
            got = region->read(region->user, at, spaces, 0, out + done, part);
        }
        if (!got || got > part)
            break;
        done += got;
    }
    return done;
}

unsigned sl_context_spaces(const struct sl_context *context)
{
    static const uint8_t by_level[][4] = {
        [SL_SECURE] = {SL_SPACE_EL1S, SL_SPACE_EL1S, SL_SPACE_EL2S, SL_SPACE_EL3},
        [SL_NON_SECURE] = {SL_SPACE_EL1N, SL_SPACE_EL1N, SL_SPACE_EL2N, SL_SPACE_EL3},
        [SL_ROOT] = {SL_SPACE_ROOT, SL_SPACE_ROOT, SL_SPACE_ROOT, SL_SPACE_ROOT},
        [SL_REALM] = {SL_SPACE_EL1R, SL_SPACE_EL1R, SL_SPACE_EL2R, SL_SPACE_ROOT},
    };

    if (!context->has_security)
        return SL_SPACE_ANY;
    if (!context->has_exception_level)
        return context->security == SL_SECURE ? SL_SPACE_SECURE : SL_SPACE_NON_SECURE;
    return by_level[context->security & 3][context->exception_level & 3];
}
