#include "protocol/protocol.h"

#include <string.h>

extern const struct sl_protocol_ops sl_etm3_ops, sl_ptm_ops, sl_mtb_ops, sl_etm4_ops, sl_stm_ops,
    sl_itm_ops;

const struct sl_protocol_ops *sl_protocol_ops(enum sl_protocol protocol)
{
    switch (protocol) {
    case SL_PROTOCOL_ETM3: return &sl_etm3_ops;
    case SL_PROTOCOL_PTM: return &sl_ptm_ops;
    case SL_PROTOCOL_MTB: return &sl_mtb_ops;
    case SL_PROTOCOL_ETM4:
    case SL_PROTOCOL_ETE: return &sl_etm4_ops;
    case SL_PROTOCOL_STM: return &sl_stm_ops;
    case SL_PROTOCOL_ITM: return &sl_itm_ops;
    default: return NULL;
    }
}

size_t sl_find_last_async(const uint8_t *bytes, size_t size, size_t zeros)
{
    for (const uint8_t *end = memrchr(bytes, 0x80, size); end;
         end = memrchr(bytes, 0x80, (size_t)(end - bytes))) {
        const uint8_t *start = end;
        while (start > bytes && (size_t)(end - start) < zeros && !start[-1])
            start--;
        if ((size_t)(end - start) == zeros)
            return (size_t)(start - bytes);
    }
    return size;
}

void sl_skip_to_pattern(struct sl_flow *flow, struct sl_input *input, const uint8_t *pattern,
                        size_t size, size_t keep)
{
    const uint8_t *from = input->data + input->at;
    size_t left = input->size - input->at;
    const uint8_t *found = memmem(from, left, pattern, size);
    size_t skipped = found ? (size_t)(found - from) : left - SL_MIN(left, keep);

    flow->totals.unsynced_bytes += skipped;
    input->at += skipped;
}
