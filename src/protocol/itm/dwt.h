/* What a DWT packet's discriminator means. */
#ifndef SL_PROTOCOL_ITM_DWT_H
#define SL_PROTOCOL_ITM_DWT_H

#include "util/base.h"

#include <sightline/element.h>

enum sl_dwt_kind {
    SL_DWT_COUNTERS,  /* a bit for each one that wrapped */
    SL_DWT_EXCEPTION, /* bits 8:0 the number; 13:12 entered, left or returned to */
    SL_DWT_PC_SAMPLE,
    SL_DWT_SLEEP_SAMPLE,
    SL_DWT_PMU_OVERFLOW,
    SL_DWT_WATCH_PC,
    SL_DWT_WATCH_ADDRESS,
    SL_DWT_WATCH_READ,
    SL_DWT_WATCH_WRITE,
    SL_DWT_RESERVED
};

static inline enum sl_dwt_kind sl_dwt_kind_of(unsigned discriminator, unsigned size)
{
    switch (discriminator / 8) {
    case 1: return discriminator & 1 ? SL_DWT_WATCH_ADDRESS : SL_DWT_WATCH_PC;
    case 2: return discriminator & 1 ? SL_DWT_WATCH_WRITE : SL_DWT_WATCH_READ;
    default: break;
    }
    switch (discriminator) {
    case 0: return SL_DWT_COUNTERS;
    case 1: return SL_DWT_EXCEPTION;
    case 2: return size == 1 ? SL_DWT_SLEEP_SAMPLE : SL_DWT_PC_SAMPLE;
    case 3: return size == 1 ? SL_DWT_PMU_OVERFLOW : SL_DWT_RESERVED;
    default: return SL_DWT_RESERVED;
    }
}

/* For the watchpoint kinds. */
static inline unsigned sl_dwt_comparator(unsigned discriminator)
{
    return sl_bits(discriminator, 2, 1);
}

/* Whether the element's value is the whole address of an instruction. */
static inline bool sl_itm_gives_pc(const struct sl_itm *itm)
{
    enum sl_dwt_kind kind = sl_dwt_kind_of(itm->port, itm->size);

    return itm->kind == SL_ITM_HARDWARE && itm->size == 4 &&
           (kind == SL_DWT_PC_SAMPLE || kind == SL_DWT_WATCH_PC);
}

#endif
