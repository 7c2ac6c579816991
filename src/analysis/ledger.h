/* Sums by key, in order, packed into about eight bytes each. A large program has millions of runs
 * and jumps, which as structures would be most of the process's memory. */
#ifndef SL_ANALYSIS_LEDGER_H
#define SL_ANALYSIS_LEDGER_H

#include "util/array.h"

enum { SL_KEY_WORDS = 4, SL_SUM_WORDS = 3 };

/* Sums wrap, so one posting can take another back. A key whose sums are all 0 is dropped. */
struct sl_posting {
    uint64_t key[SL_KEY_WORDS];
    uint64_t sums[SL_SUM_WORDS];
};

/* Packed postings, by rising key. */
struct sl_ledger_page {
    SL_ARRAY(uint8_t) bytes;
    size_t count;
};

/* A zeroed one is empty. Append to `loose`, close it, then read it. */
struct sl_ledger {
    SL_ARRAY(struct sl_posting) loose;
    SL_ARRAY(struct sl_ledger_page) pages;
    size_t count; /* of the keys, when it was last closed */
};

/* These three return false if memory runs out. */
bool sl_ledger_pack(struct sl_ledger *ledger);
bool sl_ledger_close(struct sl_ledger *ledger);
bool sl_ledger_absorb(struct sl_ledger *ledger, struct sl_ledger *emptied);

/* Leaves it empty and usable. */
void sl_ledger_release(struct sl_ledger *ledger);

/* Leaves it empty, and returns what it held. Cursors stay valid. */
static inline struct sl_ledger sl_ledger_take(struct sl_ledger *ledger)
{
    struct sl_ledger taken = *ledger;

    *ledger = (struct sl_ledger){0};
    return taken;
}

struct sl_ledger_cursor {
    struct sl_posting posting;
    const uint8_t *at;
    size_t left;
};

/* Before the first posting of a closed ledger. */
struct sl_ledger_cursor sl_ledger_begin(const struct sl_ledger *ledger);

/* False after the last. */
bool sl_ledger_next(struct sl_ledger_cursor *cursor);

#endif
