/* How often each instruction of one image ran and branched, by link address. */
#ifndef SL_ANALYSIS_HEAT_H
#define SL_ANALYSIS_HEAT_H

#include "analysis/counts.h"

struct sl_heat_point {
    uint64_t address, count;
};

typedef SL_ARRAY(struct sl_heat_point) sl_heat_points;

/* Each array rises by address. */
struct sl_heat {
    sl_heat_points steps; /* the count changes here */
    sl_heat_points taken; /* at branch instructions */
    sl_heat_points loops; /* at functions that branch back to their own first instruction */
};

/* Fills a zeroed one; false if memory runs out. Release it in any case. */
bool sl_heat_build(struct sl_heat *heat, const struct sl_image_counts *entry,
                   const struct sl_binary *binary);
void sl_heat_release(struct sl_heat *heat);

/* `*end`, if given, becomes the first address above with another count, or UINT64_MAX. */
uint64_t sl_heat_at(const struct sl_heat *heat, uint64_t address, uint64_t *end);

/* The highest count from `start` up to `end`; the count at `start` if that range is empty. */
uint64_t sl_heat_peak(const struct sl_heat *heat, uint64_t start, uint64_t end);

uint64_t sl_heat_taken(const struct sl_heat *heat, uint64_t address);

/* How often the function was entered at its start. Needs counts with jumps. */
uint64_t sl_heat_entries(const struct sl_heat *heat, const struct sl_function *function);

#endif
