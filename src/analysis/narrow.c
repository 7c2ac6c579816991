/* Drops the counts that filters leave out. */
#include "analysis/counts.h"

static bool narrow_runs(struct sl_counts *counts, struct sl_image_counts *entry,
                        struct sl_binary *binary, const struct sl_filter *filter)
{
    struct sl_run_cursor at = sl_runs_of(entry);
    struct sl_ledger all = sl_ledger_take(&entry->runs);
    struct sl_run_part part;
    bool ok = true;

    while (ok && sl_next_run(&at)) {
        while (ok && sl_next_run_part(&at.run, binary, &part))
            ok = !sl_filter_has_symbol(filter, binary, part.function) ||
                 sl_counts_post_run(counts, entry, &part.run);
    }
    sl_ledger_release(&all);
    return ok && sl_ledger_close(&entry->runs);
}

static bool narrow_jumps(struct sl_counts *counts, struct sl_image_counts *entry,
                         struct sl_binary *binary, const struct sl_filter *filter)
{
    struct sl_jump_cursor at = sl_jumps_of(entry);
    struct sl_ledger all = sl_ledger_take(&entry->jumps);
    bool ok = true;

    while (ok && sl_next_jump(&at)) {
        uint64_t from = sl_binary_link_address(binary, at.jump.from);
        ok = !sl_filter_has_symbol(filter, binary, sl_binary_function_at(binary, from, NULL)) ||
             sl_counts_post_jump(counts, entry, &at.jump);
    }
    sl_ledger_release(&all);
    return ok && sl_ledger_close(&entry->jumps);
}

bool sl_counts_keep_functions(struct sl_counts *counts, const struct sl_filter *filter)
{
    SL_EACH (entry, counts->images) {
        struct sl_binary *binary = sl_counts_binary(counts, *entry);
        if (!binary || !narrow_runs(counts, *entry, binary, filter) ||
            !narrow_jumps(counts, *entry, binary, filter))
            return false;
    }
    return true;
}
