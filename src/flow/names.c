#include "util/base.h"

#include <sightline/element.h>

const char *sl_element_kind_name(enum sl_element_kind kind)
{
#define X(id, name) name,
    static const char *const names[] = { SL_ELEMENT_KINDS(X) };
#undef X
    return (size_t)kind < SL_COUNT_OF(names) ? names[kind] : "unknown";
}

const char *sl_gap_reason_name(enum sl_gap_reason reason)
{
#define X(id, name, text) name,
    static const char *const names[] = { SL_GAP_REASONS(X) };
#undef X
    return (size_t)reason < SL_COUNT_OF(names) ? names[reason] : "unknown";
}

const char *sl_gap_reason_text(enum sl_gap_reason reason)
{
#define X(id, name, text) text,
    static const char *const texts[] = { SL_GAP_REASONS(X) };
#undef X
    return (size_t)reason < SL_COUNT_OF(texts) ? texts[reason] : "unknown";
}

const char *sl_isa_name(enum sl_isa isa)
{
    static const char *const names[] = {[SL_ISA_A32] = "A32",
                                        [SL_ISA_T32] = "T32",
                                        [SL_ISA_A64] = "A64",
                                        [SL_ISA_THUMBEE] = "ThumbEE",
                                        [SL_ISA_JAZELLE] = "Jazelle"};
    return (size_t)isa < SL_COUNT_OF(names) ? names[isa] : "unknown";
}
