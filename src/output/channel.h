/* One ITM stimulus port or STM channel, as the text that the target wrote to it. */
#ifndef SL_OUTPUT_CHANNEL_H
#define SL_OUTPUT_CHANNEL_H

#include "output/sink.h"
#include "pipeline/job.h"
#include "pipeline/result.h"

struct sl_channel {
    uint16_t number;
    uint16_t master; /* STM */
    bool has_master;
};

/* Zero bytes are padding. Line ends and tabs pass, and other control characters are escaped. The
 * caller releases the result, even after an error. Returns SL_OK, SL_ERR_IO or SL_ERR_MEMORY. */
enum sl_status sl_write_channel(const struct sl_job *job, struct sl_channel channel,
                                struct sl_sink sink, struct sl_result *result);

#endif
