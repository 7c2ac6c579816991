/* Drops the counts that filters leave out. */
#include "analysis/counts.h"

#include <stdlib.h>

static bool narrow_runs(struct sl_image_counts *entry, struct sl_binary *binary,
                        const struct sl_filter *filter)
{
    __typeof__(entry->runs) kept = {0};
    struct sl_run_part part;
    bool ok = true;

    SL_EACH (run, entry->runs) {
        for (struct sl_counted_run rest = *run; ok && sl_next_run_part(&rest, binary, &part);)
            ok = !sl_filter_has_symbol(filter, binary, part.function) || SL_APPEND(kept, part.run);
    }
    free(entry->runs.items);
    entry->runs = kept;
    return ok;
}

static void narrow_jumps(struct sl_image_counts *entry, struct sl_binary *binary,
                         const struct sl_filter *filter)
{
    size_t kept = 0;

    SL_EACH (jump, entry->jumps) {
        uint64_t from = sl_binary_link_address(binary, jump->from);
        if (sl_filter_has_symbol(filter, binary, sl_binary_function_at(binary, from, NULL)))
            entry->jumps.items[kept++] = *jump;
    }
    entry->jumps.count = kept;
}

bool sl_counts_keep_functions(struct sl_counts *counts, const struct sl_filter *filter)
{
    SL_EACH (entry, counts->images) {
        struct sl_binary *binary = sl_counts_binary(counts, *entry);
        if (!binary || !narrow_runs(*entry, binary, filter))
            return false;
        narrow_jumps(*entry, binary, filter);
    }
    return true;
}
