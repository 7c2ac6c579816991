/* What a source's registers say that its trace holds, in the same terms for every protocol. */
#ifndef SL_PROTOCOL_FEATURES_H
#define SL_PROTOCOL_FEATURES_H

#include "util/base.h"

#include <sightline/source.h>

enum sl_feature {
    SL_FEATURE_TIMESTAMPS,
    SL_FEATURE_CYCLES,
    SL_FEATURE_CONTEXT_ID,
    SL_FEATURE_VMID,
    SL_FEATURE_RETURN_STACK,
    SL_FEATURE_BRANCH_BROADCAST,
    SL_FEATURE_COUNT
};

const char *sl_feature_name(enum sl_feature feature);

/* Always false for STM, ITM and MTB. */
bool sl_source_has(const struct sl_source *source, enum sl_feature feature);

/* Whether it carries what software wrote, rather than instructions. */
static inline bool sl_source_is_software(const struct sl_source *source)
{
    return source->protocol == SL_PROTOCOL_STM || source->protocol == SL_PROTOCOL_ITM;
}

#endif
