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
    for (struct sl_run_cursor at = sl_runs_of(entry); sl_next_run(&at);)
        write_pair(out, at.run.start, "-", at.run.start + at.run.size - at.run.last_size,
                   at.run.count);
    for (struct sl_jump_cursor at = sl_jumps_of(entry); sl_next_jump(&at);)
        branches += at.jump.to_image == entry->index;
    fprintf(out, "0\n%zu\n", branches);
    for (struct sl_jump_cursor at = sl_jumps_of(entry); sl_next_jump(&at);)
        if (at.jump.to_image == entry->index)
            write_pair(out, at.jump.from, "->", at.jump.to, at.jump.count);
    return true;
}
