#include "protocol/features.h"

static const struct {
    const char *name;
    uint32_t in_trcconfigr, in_etmcr;
} features[SL_FEATURE_COUNT] = {
    [SL_FEATURE_TIMESTAMPS] = {"timestamps", 1 << 11, 1 << 28},
    [SL_FEATURE_CYCLES] = {"cycle-counts", 1 << 4, 1 << 12},
    [SL_FEATURE_CONTEXT_ID] = {"context-id", 1 << 6, 3 << 14},
    [SL_FEATURE_VMID] = {"vmid", 1 << 7, 1 << 30},
    [SL_FEATURE_RETURN_STACK] = {"return-stack", 1 << 12, 1 << 29},
    [SL_FEATURE_BRANCH_BROADCAST] = {"branch-broadcast", 1 << 3, 1 << 8},
};

const char *sl_feature_name(enum sl_feature feature)
{
    return features[feature].name;
}

bool sl_source_has(const struct sl_source *source, enum sl_feature feature)
{
    switch (source->protocol) {
    case SL_PROTOCOL_ETM4:
    case SL_PROTOCOL_ETE: return source->regs[SL_REG_TRCCONFIGR] & features[feature].in_trcconfigr;
    case SL_PROTOCOL_ETM3:
    case SL_PROTOCOL_PTM: return source->regs[SL_REG_ETMCR] & features[feature].in_etmcr;
    default: return false;
    }
}
