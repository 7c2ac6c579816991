/* The text that create_llvm_prof and create_gcov read: ranges, single addresses, then branches.
 * Addresses are file offsets, and a range ends at its last instruction, not after it. */
#include "output/escape.h"
#include "output/profile.h"

static void write_pair(FILE *out, uint64_t first, const char *between, uint64_t second,
                       uint64_t count)
{
    char line[64 + SL_TEXT_SLACK];
    char *end = sl_put_hex(sl_put(sl_put_hex(line, first, 0), between), second, 0);

    end = sl_put(sl_put_decimal(sl_put(end, ":"), count), "\n");
    sl_write_up_to(out, line, end);
}

bool sl_write_autofdo(FILE *out, const struct sl_counts *counts,
                      const struct sl_image_counts *entry)
{
    size_t branches = 0;

    (void)counts;
    fprintf(out, "%zu\n", entry->runs.count);
    SL_EACH (run, entry->runs)
        write_pair(out, run->start, "-", run->start + run->size - run->last_size, run->count);
    SL_EACH (jump, entry->jumps)
        branches += jump->to_image == entry;
    fprintf(out, "0\n%zu\n", branches);
    SL_EACH (jump, entry->jumps)
        if (jump->to_image == entry)
            write_pair(out, jump->from, "->", jump->to, jump->count);
    return true;
}
