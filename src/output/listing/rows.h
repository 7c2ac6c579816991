/* For views that go through a range instruction by instruction, and give it several rows. */
#ifndef SL_OUTPUT_LISTING_ROWS_H
#define SL_OUTPUT_LISTING_ROWS_H

#include "output/listing/site.h"
#include "output/listing/view.h"

struct sl_listed_instruction {
    const struct sl_range *range;
    struct sl_site site;
    uint32_t opcode; /* as for sl_isa_classify */
    unsigned size;
    uint64_t latest_key; /* for the describer: 0 at the start of each range */
};

/* Adds the instruction's row, if it has one, to the pool; false if memory runs out. */
typedef bool sl_instruction_describer(struct sl_lister *lister,
                                      struct sl_listed_instruction *instruction);

bool sl_describe_instructions(struct sl_lister *lister, uint32_t edge,
                              sl_instruction_describer *describe);

/* Where to write a row of up to `size` bytes into the pool; NULL if memory runs out. */
char *sl_begin_pooled_row(struct sl_lister *lister, size_t size);

/* Rows that follow each other with the same `key`, unless that is 0, are listed once. */
void sl_end_pooled_row(struct sl_lister *lister, const char *end, uint64_t key);

/* A view's `ranges`. If it has state, that is the key of the latest row. */
size_t sl_list_pooled_rows(struct sl_lister *lister, const uint32_t *edges, size_t count);

#endif
