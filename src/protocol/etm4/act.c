/* What committed entries mean for the flow. */
#include "flow/run.h"
#include "protocol/etm4/decoder.h"

#define TAIL_CHAIN_ADDRESS UINT32_C(0xfffffffe)

static uint64_t address_of(const struct sl_etm4_decoder *decoder, const struct sl_etm4_entry *entry)
{
    /* Until a context says otherwise, an address may be a 64-bit one. */
    return sl_etm4_fetch_address(entry->value,
                                 decoder->context.is_64bit || !decoder->knows_context);
}

static enum sl_isa isa_of(const struct sl_etm4_decoder *decoder, const struct sl_etm4_entry *entry)
{
    return sl_etm4_isa(entry->value, decoder->context.is_64bit);
}

/* Without a context, code cannot be read. */
static void lose_unusable_address(const struct sl_etm4_decoder *decoder, struct sl_flow *flow)
{
    if (!decoder->knows_context || decoder->config.traces_loads_or_stores)
        sl_flow_lose_address(flow);
}

/* Before anything but atoms that implies instructions; atoms take returns themselves. */
static bool prepare_to_follow(const struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                              uint64_t offset)
{
    lose_unusable_address(decoder, flow);
    return sl_flow_take_return(flow, offset);
}

static bool act_address(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                        const struct sl_etm4_entry *entry)
{
    if (entry->flags & SL_ENTRY_WIDENS) {
        if (!sl_flow_knows_address(flow) ||
            sl_flow_position(flow)->start != sl_etm4_fetch_address(entry->value, false))
            return true;
        sl_flow_lose_address(flow);
    }
    if (decoder->returns_expire)
        sl_flow_clear_returns(flow);
    decoder->returns_expire = false;
    if (!decoder->knows_context && !flow->facts.expects_vector)
        sl_flow_lose_address(flow);
    return sl_flow_address(flow, address_of(decoder, entry), isa_of(decoder, entry), entry->offset);
}

static void act_context(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                        const struct sl_etm4_entry *entry)
{
    struct sl_context *context = &decoder->context;

    if (entry->flags & SL_ENTRY_HAS_VALUE) {
        context->exception_level = entry->number & 3;
        context->security = (uint8_t)(entry->number >> 2);
        context->is_64bit = entry->flags & SL_ENTRY_IS_64BIT;
        context->has_exception_level = context->has_security = true;
        decoder->knows_context = true;
    }
    if (entry->flags & SL_ENTRY_HAS_CONTEXT_ID) {
        context->context_id = (uint32_t)entry->value;
        context->has_context_id = true;
    }
    if (entry->flags & SL_ENTRY_HAS_VMID) {
        context->vmid = (uint32_t)(entry->value >> 32);
        context->has_vmid = true;
    }
    context->isa = (uint8_t)sl_etm4_isa((entry->flags & SL_ENTRY_IS1) != 0, context->is_64bit);
    if (decoder->knows_context)
        sl_flow_context(flow, context, entry->offset);
}

/* Follows the code up to the exception's preferred return address. */
static bool run_to_exception(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                             const struct sl_etm4_entry *entry,
                             const struct sl_exception *exception)
{
    if (exception->has_return_address && exception->at_branch_target)
        return act_address(decoder, flow, entry);
    if (!exception->has_return_address || flow->facts.expects_vector) {
        sl_flow_lose_address(flow);
        return true;
    }
    sl_flow_miss_until(flow, exception->return_address, entry->offset);
    return prepare_to_follow(decoder, flow, entry->offset) &&
           sl_flow_run_to(flow, exception->return_address, entry->offset);
}

static bool act_exception(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                          const struct sl_etm4_entry *entry)
{
    bool m_profile = decoder->config.m_profile;
    bool has_address = entry->flags & SL_ENTRY_HAS_VALUE;
    struct sl_exception exception = {.name = sl_etm4_exception_name(entry->number, m_profile),
                                     .number = (uint16_t)entry->number,
                                     .tail_chained =
                                         m_profile && has_address &&
                                         address_of(decoder, entry) == TAIL_CHAIN_ADDRESS,
                                     .at_branch_target = entry->flags & SL_ENTRY_AT_BRANCH_TARGET};

    exception.has_return_address = has_address && !exception.tail_chained;
    if (exception.has_return_address)
        exception.return_address = address_of(decoder, entry);
    if (!run_to_exception(decoder, flow, entry, &exception))
        return false;
    sl_flow_exception_in_place(flow, &exception, entry->offset);
    return true;
}

static bool act_q(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                  const struct sl_etm4_entry *entry)
{
    if (!prepare_to_follow(decoder, flow, entry->offset))
        return false;
    sl_flow_run_count(flow, entry->number, address_of(decoder, entry), entry->offset);
    return true;
}

static bool act_source_address(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                               const struct sl_etm4_entry *entry)
{
    if (!prepare_to_follow(decoder, flow, entry->offset))
        return false;
    if (!decoder->knows_context) {
        sl_flow_drop_atoms(flow, 1);
        return true;
    }
    sl_flow_keep_through(flow, address_of(decoder, entry));
    return sl_flow_run_through(flow, address_of(decoder, entry), isa_of(decoder, entry),
                               entry->offset);
}

static void act_timestamp(const struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                          const struct sl_etm4_entry *entry)
{
    /* These cycles are also in the next cycle count packet, so they must not reach the totals. */
    struct sl_element cycles = {.kind = SL_ELEMENT_CYCLES,
                                .cycles = {.count = entry->number,
                                           .known = entry->flags & SL_ENTRY_HAS_VALUE,
                                           .of_next = true},
                                .offset = entry->offset};

    if (decoder->config.needs_timestamp_marker && !decoder->has_timestamp_marker)
        return;
    if (decoder->config.counts_cycles)
        sl_flow_emit(flow, &cycles);
    sl_flow_timestamp(flow, entry->value, entry->offset);
}

static void act_events(struct sl_flow *flow, const struct sl_etm4_entry *entry)
{
    for (uint32_t left = entry->number; left; left &= left - 1)
        sl_flow_emit(flow, &(struct sl_element){.kind = SL_ELEMENT_EVENT,
                                                .events = left & -left,
                                                .offset = entry->offset});
}

/* The entries that become one element each. */
static void act_element(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                        const struct sl_etm4_entry *entry)
{
    struct sl_element element = {.offset = entry->offset};

    switch (entry->kind) {
    case SL_ENTRY_TRACE_ON:
        element.kind = SL_ELEMENT_TRACE_ON;
        element.trace_on_reason =
            decoder->overflow_unreported ? SL_TRACE_ON_OVERFLOW : SL_TRACE_ON_ENABLED;
        decoder->overflow_unreported = false;
        sl_flow_lose_address(flow);
        sl_flow_clear_returns(flow);
        break;
    case SL_ENTRY_EXCEPTION_RETURN:
        element.kind = SL_ELEMENT_EXCEPTION_RETURN;
        /* The branch was to an EXC_RETURN value, which is not on the return stack. */
        if (decoder->config.m_profile)
            sl_flow_lose_address(flow);
        break;
    case SL_ENTRY_TRANSACTION:
        element.kind = SL_ELEMENT_TRANSACTION;
        element.transaction = entry->number;
        if (entry->number == SL_TRANSACTION_FAIL)
            sl_flow_lose_address(flow);
        break;
    case SL_ENTRY_INSTRUMENTATION:
        element.kind = SL_ELEMENT_INSTRUMENTATION;
        element.instrumentation = (struct sl_instrumentation){entry->value, (uint8_t)entry->number};
        break;
    case SL_ENTRY_TIMESTAMP_MARKER:
        element.kind = SL_ELEMENT_TIMESTAMP_MARKER;
        decoder->has_timestamp_marker = true;
        break;
    default: return;
    }
    sl_flow_emit(flow, &element);
}

bool sl_etm4_act(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                 const struct sl_etm4_entry *entry)
{
    switch (entry->kind) {
    case SL_ENTRY_ATOMS:
        lose_unusable_address(decoder, flow);
        return sl_flow_atoms(flow, entry->number, entry->offset);
    case SL_ENTRY_ADDRESS: return act_address(decoder, flow, entry);
    case SL_ENTRY_EXCEPTION: return act_exception(decoder, flow, entry);
    case SL_ENTRY_Q: return act_q(decoder, flow, entry);
    case SL_ENTRY_SOURCE_ADDRESS: return act_source_address(decoder, flow, entry);
    case SL_ENTRY_CONTEXT: act_context(decoder, flow, entry); break;
    case SL_ENTRY_TRACE_INFO:
        decoder->returns_expire = true;
        decoder->context.context_id = decoder->context.vmid = 0;
        break;
    case SL_ENTRY_TIMESTAMP: act_timestamp(decoder, flow, entry); break;
    case SL_ENTRY_EVENT: act_events(flow, entry); break;
    case SL_ENTRY_CYCLES:
        sl_flow_cycles(
            flow,
            (struct sl_cycles){.count = entry->number, .known = entry->flags & SL_ENTRY_HAS_VALUE},
            entry->offset);
        break;
    default: act_element(decoder, flow, entry); break;
    }
    return true;
}
