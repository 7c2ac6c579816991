/* Turns symbols into functions: one name for each address, and an end for those without a size. */
#include "symbols/internal.h"
#include "util/sort.h"

#include <stdlib.h>

/* Lower is better. An IFUNC symbol names what its code selects, not the code itself; a single '@'
 * marks a version kept only for old programs; underscores mark a library's private names. */
static unsigned rank_of(const struct sl_candidate *candidate)
{
    const char *version = strchr(candidate->name, '@');
    unsigned kind = candidate->type == STT_FUNC ? 0 : candidate->type == STT_GNU_IFUNC ? 1 : 2;
    unsigned reach = candidate->binding == STB_GLOBAL ? 0 : candidate->binding == STB_WEAK ? 1 : 2;
    size_t underscores = strspn(candidate->name, "_");
    bool is_retired = version && version[1] != '@';

    return (unsigned)!candidate->size << 10 | kind << 8 | (unsigned)is_retired << 7 |
           (unsigned)SL_MIN(underscores, 7) << 2 | reach;
}

bool sl_is_better_name(const struct sl_candidate *a, const struct sl_candidate *b)
{
    int order = SL_COMPARE(rank_of(a), rank_of(b));

    if (!order)
        order = SL_COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"));
    return (order ? order : strcmp(a->name, b->name)) < 0;
}

static int compare_starts(const void *left, const void *right)
{
    const struct sl_candidate *a = left, *b = right;
    return SL_COMPARE(a->start, b->start);
}

/* Keeps the best name at each address, and drops plain labels inside functions. */
static void merge_aliases(sl_candidates *candidates)
{
    size_t kept = 0;
    uint64_t covered = 0;

    for (size_t i = 0; i < candidates->count;) {
        struct sl_candidate best = candidates->items[i];
        uint64_t size = best.size;
        for (i++; i < candidates->count && candidates->items[i].start == best.start; i++) {
            size = SL_MAX(size, candidates->items[i].size);
            if (sl_is_better_name(&candidates->items[i], &best))
                best = candidates->items[i];
        }
        best.size = SL_MIN(size, UINT64_MAX - best.start);
        if (best.size || (best.start >= covered && best.start < best.limit))
            candidates->items[kept++] = best;
        covered = SL_MAX(covered, best.start + best.size);
    }
    candidates->count = kept;
}

static const char *without_version(struct sl_binary *binary, const char *name)
{
    const char *version = strstr(name, "@@");
    const char *plain =
        version ? sl_binary_format(binary, "%.*s", (int)(version - name), name) : NULL;
    return plain ? plain : name;
}

void sl_choose_functions(struct sl_binary *binary, sl_candidates *candidates)
{
    SL_SORT_BY_KEY(*candidates, compare_starts);
    merge_aliases(candidates);
    if (!sl_binary_allocated(binary, SL_RESERVE(binary->functions, candidates->count) &&
                                         SL_RESERVE(binary->function_spans, candidates->count)))
        return;

    for (uint32_t i = 0; i < candidates->count; i++) {
        const struct sl_candidate *candidate = &candidates->items[i];
        uint64_t next = i + 1 < candidates->count ? candidate[1].start : UINT64_MAX;
        uint64_t end =
            candidate->size ? candidate->start + candidate->size : SL_MIN(next, candidate->limit);

        binary->functions.items[i] =
            (struct sl_function){.start = candidate->start,
                                 .end = end,
                                 .symbol = without_version(binary, candidate->name),
                                 .index = i,
                                 .is_thumb = candidate->is_thumb,
                                 .is_stub = candidate->is_stub};
        binary->function_spans.items[i] = (struct sl_span){candidate->start, end, i};
    }
    binary->functions.count = binary->function_spans.count = candidates->count;
    sl_binary_allocated(binary, sl_spans_flatten(&binary->function_spans));
}
