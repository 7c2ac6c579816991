#include "protocol/protocol.h"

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
