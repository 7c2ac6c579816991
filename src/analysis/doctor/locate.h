/* Finds where an image was loaded from the addresses in the trace alone. */
#ifndef SL_ANALYSIS_DOCTOR_LOCATE_H
#define SL_ANALYSIS_DOCTOR_LOCATE_H

#include "flow/code.h"

/* An address that the trace gave. */
struct sl_target {
    uint64_t address;
    uint8_t isa;
};

struct sl_placement {
    uint64_t shift;  /* to add to the region's address */
    unsigned votes;  /* targets that then come straight after a call or a jump */
    unsigned voters; /* targets that then lie in the region */
};

enum { SL_PLACEMENTS = 6 };

/* The region is to cover `anchor`. `targets` are distinct and in rising order. Fills `best` with
 * the likeliest shifts, those that keep page alignment among them; unused ones have no votes. False
 * if memory runs out. */
bool sl_locate_region(const struct sl_region *region, uint64_t anchor,
                      const struct sl_target *targets, size_t count,
                      struct sl_placement best[SL_PLACEMENTS]);

#endif
