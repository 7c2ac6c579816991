#include "encoder/protocol.h"

void enc_put_le(struct enc_trace *trace, uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        enc_put(trace, (uint8_t)(value >> 8 * i));
}

void enc_put_varint(struct enc_trace *trace, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        enc_put(trace, (uint8_t)value | 0x80);
    enc_put(trace, (unsigned)value);
}

void enc_put_changed(struct enc_trace *trace, uint64_t value, uint64_t changed, unsigned width)
{
    for (; width > 8 && changed >> 7; width -= 7, changed >>= 7, value >>= 7)
        enc_put(trace, (uint8_t)value | 0x80);
    enc_put(trace, value & (width == 8 ? 0xff : 0x7f));
}

void enc_put_async(struct enc_trace *trace, unsigned zeros)
{
    for (unsigned i = 0; i < zeros; i++)
        enc_put(trace, 0);
    enc_put(trace, 0x80);
}

void enc_expect_range(struct enc_trace *trace, const struct sl_range *range)
{
    const uint64_t prime = UINT64_C(0x100000001b3);
    struct enc_truth *truth = &trace->truth;

    if (!range->instructions)
        return;
    truth->ranges++;
    truth->instructions += range->instructions;
    truth->range_hash = ((truth->range_hash ^ range->start) * prime ^ range->end) * prime;
    if (trace->options.keep_elements)
        enc_expect(trace, (struct sl_element){.kind = SL_ELEMENT_RANGE, .range = *range});
}

void enc_expect(struct enc_trace *trace, struct sl_element element)
{
    if (trace->options.keep_elements)
        ENC_APPEND(trace->truth.elements, element);
}

void enc_returns_push(struct enc_returns *returns, const struct sl_range *call)
{
    const unsigned slots = SL_COUNT_OF(returns->entries);

    returns->top = (returns->top + 1) % slots;
    returns->entries[returns->top] = call->end | (call->isa == SL_ISA_T32);
    returns->depth = SL_MIN(returns->depth + 1, slots);
}

bool enc_returns_match(struct enc_returns *returns, uint64_t address, enum sl_isa isa)
{
    const unsigned slots = SL_COUNT_OF(returns->entries);

    if (!returns->depth || returns->entries[returns->top] != (address | (isa == SL_ISA_T32)))
        return false;
    returns->top = (returns->top + slots - 1) % slots;
    returns->depth--;
    return true;
}
