/* Runs and jumps as the postings of their image's ledgers. The keys give their order. */
#include "analysis/counts.h"

enum { MOST_LOOSE = 1 << 16 }; /* postings, of all images together */
enum { FIELD_BITS = 3 };       /* for each of a run's ISA, last size and role */

_Static_assert(SL_ISA_JAZELLE >> FIELD_BITS == 0 && SL_ROLE_LIKELY_RETURN >> FIELD_BITS == 0,
               "a run's shape must fit its key");

static bool post(struct sl_counts *counts, struct sl_ledger *ledger, struct sl_posting posting)
{
    bool ok = SL_APPEND(ledger->loose, posting);

    if (++counts->loose_count < MOST_LOOSE)
        return ok;
    counts->loose_count = 0;
    SL_EACH (entry, counts->images)
        ok = ok && sl_ledger_pack(&(*entry)->runs) && sl_ledger_pack(&(*entry)->jumps);
    return ok;
}

bool sl_counts_post_run(struct sl_counts *counts, struct sl_image_counts *entry,
                        const struct sl_counted_run *run)
{
    uint64_t shape = (uint64_t)run->instructions << 3 * FIELD_BITS | run->isa << 2 * FIELD_BITS |
                     run->last_size << FIELD_BITS | run->role;
    uint64_t thread = (uint64_t)((int64_t)run->thread - INT32_MIN);

    return post(counts, &entry->runs,
                (struct sl_posting){{run->start, run->size, thread, shape},
                                    {run->count, run->taken, run->cycles}});
}

static uint8_t field_of(uint64_t shape, unsigned place)
{
    return (uint8_t)(shape >> place * FIELD_BITS & sl_low_mask(FIELD_BITS));
}

bool sl_next_run(struct sl_run_cursor *cursor)
{
    const uint64_t *key = cursor->ledger.posting.key, *sums = cursor->ledger.posting.sums;

    if (!sl_ledger_next(&cursor->ledger))
        return false;
    cursor->run = (struct sl_counted_run){.start = key[0],
                                          .size = (uint32_t)key[1],
                                          .thread = (int32_t)((int64_t)key[2] + INT32_MIN),
                                          .instructions = (uint32_t)(key[3] >> 3 * FIELD_BITS),
                                          .isa = field_of(key[3], 2),
                                          .last_size = field_of(key[3], 1),
                                          .role = field_of(key[3], 0),
                                          .count = sums[0],
                                          .taken = sums[1],
                                          .cycles = sums[2]};
    return true;
}

bool sl_counts_post_jump(struct sl_counts *counts, struct sl_image_counts *entry,
                         const struct sl_jump *jump)
{
    return post(
        counts, &entry->jumps,
        (struct sl_posting){{jump->from, jump->to_image, jump->to, jump->role}, {jump->count}});
}

bool sl_next_jump(struct sl_jump_cursor *cursor)
{
    const struct sl_posting *posting = &cursor->ledger.posting;

    if (!sl_ledger_next(&cursor->ledger))
        return false;
    cursor->jump = (struct sl_jump){.from = posting->key[0],
                                    .to_image = (uint32_t)posting->key[1],
                                    .to = posting->key[2],
                                    .role = (uint8_t)posting->key[3],
                                    .count = posting->sums[0]};
    return true;
}

bool sl_counts_renumber_targets(struct sl_counts *counts, struct sl_image_counts *entry,
                                const uint32_t *new_indices)
{
    bool ok = sl_ledger_close(&entry->jumps);
    struct sl_jump_cursor at = sl_jumps_of(entry);
    struct sl_ledger old = sl_ledger_take(&entry->jumps);

    while (ok && sl_next_jump(&at)) {
        at.jump.to_image = new_indices[at.jump.to_image];
        ok = sl_counts_post_jump(counts, entry, &at.jump);
    }
    sl_ledger_release(&old);
    return ok;
}
