#include "tree/protocols.h"

#include "protocol/itm/packet.h"
#include "protocol/stm/packet.h"

const struct dcd_protocol *dcd_protocol(enum sl_protocol protocol)
{
    static const struct dcd_protocol protocols[SL_PROTOCOL_COUNT] = {
        [SL_PROTOCOL_ETM3] = {OCSD_PROTOCOL_ETMV3, OCSD_BUILTIN_DCD_ETMV3, "ETMV3", "ETMV3",
                              "Packet header reserved encoding", "Bad Packet sequence.", true,
                              NULL},
        [SL_PROTOCOL_PTM] = {OCSD_PROTOCOL_PTM, OCSD_BUILTIN_DCD_PTM, "PTM", "PTM", NULL,
                             "Bad Async packet", false, NULL},
        [SL_PROTOCOL_ETM4] = {OCSD_PROTOCOL_ETMV4I, OCSD_BUILTIN_DCD_ETMV4I, "ETMV4I", "ETMV4", "",
                              NULL, false, NULL},
        [SL_PROTOCOL_ETE] = {OCSD_PROTOCOL_ETE, OCSD_BUILTIN_DCD_ETE, "ETMV4I", "ETMV4", "", NULL,
                             false, NULL},
        [SL_PROTOCOL_STM] = {OCSD_PROTOCOL_STM, OCSD_BUILTIN_DCD_STM, "STM", "STM",
                             "STM: Unsupported or Reserved STPv2 Header", "STM: Invalid sequence",
                             true, sl_stm_listed_bytes},
        [SL_PROTOCOL_ITM] = {OCSD_PROTOCOL_ITM, OCSD_BUILTIN_DCD_ITM, "ITM", "ITM", "",
                             "ITM: Invalid sequence", false, sl_itm_listed_bytes},
        [SL_PROTOCOL_MTB] = {OCSD_PROTOCOL_UNKNOWN, "MTB", "MTB", "MTB", NULL, NULL, false, NULL},
    };
    return &protocols[protocol];
}
