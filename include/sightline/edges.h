/* Edge counts for fuzzers: which branches one run of a program took, and how often.
 *
 * What has been learnt about the code is kept from run to run, so a run costs time in proportion to
 * its own trace, however large the program. Use it from one thread at a time. */
#ifndef SIGHTLINE_EDGES_H
#define SIGHTLINE_EDGES_H

#include <sightline/code.h>
#include <sightline/source.h>

struct sl_edges;

/* A branch instruction, and where execution went next: for one not taken, the instruction after.
 * Exceptions are not edges, so the moment of an interrupt does not change a run's edges. */
struct sl_edge {
    uint64_t from, to;
    uint64_t count;
};

/* The arguments and results are those of sl_decoder_new. */
SL_API enum sl_status sl_edges_new(enum sl_framing framing, const struct sl_source *sources,
                                   size_t source_count, const struct sl_code *code,
                                   struct sl_edges **edges);
SL_API void sl_edges_free(struct sl_edges *edges);

/* Decodes one whole buffer of trace and adds its edges. Nothing of earlier buffers affects it.
 * Returns SL_OK, SL_ERR_ARGUMENT or SL_ERR_MEMORY, after which only sl_edges_free is of use. */
SL_API enum sl_status sl_edges_add(struct sl_edges *edges, const void *trace, size_t size);

/* Forgets the counts, but not the code. */
SL_API void sl_edges_reset(struct sl_edges *edges);

/* The distinct edges since the last reset, in rising order of `from`, then `to`. The list is valid
 * until the next add or reset. */
SL_API const struct sl_edge *sl_edges_list(struct sl_edges *edges, size_t *count);

/* Adds each edge's count to the byte that its addresses hash to, stopping at 255, as in the shared
 * map of AFL or the extra counters of libFuzzer. Quicker than listing them. */
SL_API void sl_edges_add_to_map(const struct sl_edges *edges, uint8_t *map, size_t size);

/* Gaps since the last reset, counting a buffer with no sync packet as one. With any, some edges
 * are missing. */
SL_API uint64_t sl_edges_gaps(const struct sl_edges *edges);

#endif
