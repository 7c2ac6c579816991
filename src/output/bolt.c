/* BOLT's pre-aggregated profile, in link addresses. "B" is a taken branch. For "F", BOLT credits
 * each edge by which one of its blocks falls into the next between the two addresses. */
#include "output/profile.h"

#include <inttypes.h>

enum { A64_CALL_SIZE = 4 };

static void write_fall_through(FILE *out, uint64_t first, uint64_t last, uint64_t count)
{
    if (count && first != last)
        fprintf(out, "F %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", first, last, count);
}

static void write_runs(FILE *out, const struct sl_image_counts *entry,
                       const struct sl_binary *binary)
{
    for (struct sl_run_cursor at = sl_runs_of(entry); sl_next_run(&at);) {
        uint64_t start = sl_binary_link_address(binary, at.run.start), end = start + at.run.size;
        uint64_t last = end - at.run.last_size;

        write_fall_through(out, start, last, at.run.count);
        if (sl_binary_function_at(binary, last, NULL) == sl_binary_function_at(binary, end, NULL))
            write_fall_through(out, last, end, at.run.count - at.run.taken);
    }
}

/* A return also completes the fall from the call to the instruction after it. */
static void write_jump(FILE *out, const struct sl_jump *jump, const struct sl_binary *from_binary,
                       const struct sl_binary *to_binary)
{
    uint64_t from = from_binary ? sl_binary_link_address(from_binary, jump->from) : 0;
    uint64_t to = to_binary ? sl_binary_link_address(to_binary, jump->to) : 0;

    fprintf(out, "B %s%" PRIx64 " %s%" PRIx64 " %" PRIu64 " 0\n", from_binary ? "" : "X:", from,
            to_binary ? "" : "X:", to, jump->count);
    if (to_binary && jump->role == SL_ROLE_RETURN)
        write_fall_through(out, to - A64_CALL_SIZE, to, jump->count);
}

bool sl_write_bolt(FILE *out, const struct sl_counts *counts, const struct sl_image_counts *entry)
{
    const struct sl_binary *binary = sl_counts_binary(counts, entry);

    if (!binary)
        return false;
    write_runs(out, entry, binary);
    SL_EACH (origin, counts->images) {
        for (struct sl_jump_cursor at = sl_jumps_of(*origin); sl_next_jump(&at);) {
            if (*origin == entry || at.jump.to_image == entry->index)
                write_jump(out, &at.jump, *origin == entry ? binary : NULL,
                           at.jump.to_image == entry->index ? binary : NULL);
        }
    }
    return true;
}
