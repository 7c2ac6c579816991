#include "protocol/etm3/data.h"

static void own(struct sl_etm3_data *data, struct sl_transfer next, bool swaps)
{
    data->next = next;
    data->swaps = swaps;
    data->cancelled = false;
}

void sl_etm3_data_instruction(struct sl_etm3_data *data, struct sl_access access, uint32_t address)
{
    if (access.moves_data)
        own(data,
            (struct sl_transfer){.instruction = address,
                                 .kind = access.kind,
                                 .size = access.size,
                                 .has_instruction = true},
            access.swaps);
}

void sl_etm3_data_stacking(struct sl_etm3_data *data, enum sl_transfer_kind kind)
{
    own(data, (struct sl_transfer){.kind = (uint8_t)kind, .size = 4, .stacking = true}, false);
}

void sl_etm3_data_disown(struct sl_etm3_data *data)
{
    own(data, (struct sl_transfer){0}, false);
}

/* Also empties the slot. */
static void report(struct sl_flow *flow, struct sl_etm3_traced *slot)
{
    sl_flow_emit(flow, &(struct sl_element){.kind = SL_ELEMENT_TRANSFER,
                                            .transfer = slot->transfer,
                                            .offset = slot->offset});
    *slot = (struct sl_etm3_traced){0};
}

static void abandon_tag(struct sl_etm3_data *data, struct sl_flow *flow, unsigned tag)
{
    struct sl_etm3_traced *pair = data->awaited[tag - 1];

    for (unsigned i = 0; i < 2 && pair[i].tag; i++)
        report(flow, &pair[i]);
}

static void withdraw_recent(struct sl_etm3_data *data)
{
    memset(data->recent, 0, data->recent_count * sizeof *data->recent);
    data->recent_count = 0;
}

void sl_etm3_data_flush(struct sl_etm3_data *data, struct sl_flow *flow)
{
    for (unsigned i = 0; i < data->recent_count; i++)
        report(flow, &data->recent[i]);
    data->recent_count = data->last_tag = 0;
}

void sl_etm3_data_finish(struct sl_etm3_data *data, struct sl_flow *flow)
{
    sl_etm3_data_flush(data, flow);
    for (unsigned tag = 1; tag <= SL_ETM3_TAGS; tag++)
        abandon_tag(data, flow, tag);
    sl_etm3_data_disown(data);
}

static void add_recent(struct sl_etm3_data *data, struct sl_flow *flow,
                       struct sl_etm3_traced traced)
{
    if (data->recent_count == SL_ETM3_MAX_TRANSFERS)
        sl_etm3_data_flush(data, flow);
    data->recent[data->recent_count++] = traced;
}

/* Fills the instruction's next slot from the packet, and predicts the one after it. */
static struct sl_transfer take_slot(struct sl_etm3_data *data,
                                    const struct sl_aarch32_packet *packet)
{
    struct sl_transfer transfer = data->next;

    if (packet->has_address) {
        transfer.has_address = packet->address.known_bits == 32;
        transfer.address = transfer.has_address ? packet->address.value : 0;
    }
    if (transfer.has_address && transfer.kind != SL_TRANSFER_UNKNOWN) {
        data->next.has_address = true;
        data->next.address = transfer.address + (data->swaps ? 0 : 4);
    }
    if (data->swaps)
        data->next.kind = SL_TRANSFER_STORE;
    transfer.big_endian = packet->big_endian;
    transfer.has_value = packet->has_value;
    transfer.value = packet->value;
    return transfer;
}

static void await_value(struct sl_etm3_data *data, struct sl_flow *flow,
                        struct sl_etm3_traced traced, bool follows_same_tag)
{
    struct sl_etm3_traced *pair = data->awaited[traced.tag - 1];

    traced.transfer.out_of_order = true;
    if (follows_same_tag && pair[0].tag && !pair[1].tag) {
        pair[1] = traced;
        return;
    }
    abandon_tag(data, flow, traced.tag);
    if (!data->cancelled)
        pair[0] = traced;
}

static void deliver_value(struct sl_etm3_data *data, struct sl_flow *flow,
                          const struct sl_aarch32_packet *packet)
{
    struct sl_etm3_traced *pair = data->awaited[packet->tag - 1];

    if (!pair[0].tag)
        return;
    pair[0].transfer.value = packet->value;
    pair[0].transfer.has_value = true;
    add_recent(data, flow, pair[0]);
    pair[0] = pair[1];
    pair[1] = (struct sl_etm3_traced){0};
}

/* What the instruction has moved so far is incomplete, and so is withdrawn. */
static void suppress(struct sl_etm3_data *data, struct sl_flow *flow, uint64_t offset)
{
    for (unsigned i = 0; i < data->recent_count; i++) {
        if (data->recent[i].tag)
            report(flow, &data->recent[i]);
    }
    withdraw_recent(data);
    report(flow,
           &(struct sl_etm3_traced){.transfer.kind = SL_TRANSFER_SUPPRESSED, .offset = offset});
    data->next.has_address = false;
    data->next.address = 0;
}

void sl_etm3_data_packet(struct sl_etm3_data *data, struct sl_flow *flow,
                         const struct sl_aarch32_packet *packet, uint64_t offset)
{
    bool follows_same_tag = packet->tag == data->last_tag;

    data->last_tag = packet->kind == SL_AARCH32_PLACEHOLDER ? packet->tag : 0;
    switch (packet->kind) {
    case SL_AARCH32_PLACEHOLDER:
        await_value(data, flow,
                    (struct sl_etm3_traced){take_slot(data, packet), packet->tag, offset},
                    follows_same_tag);
        break;
    case SL_AARCH32_LATE_DATA: deliver_value(data, flow, packet); break;
    case SL_AARCH32_DATA_SUPPRESSED: suppress(data, flow, offset); break;
    case SL_AARCH32_STORE_FAILED:
        if (data->recent_count)
            data->recent[data->recent_count - 1].transfer.kind = SL_TRANSFER_FAILED_STORE;
        break;
    default:
        if (!data->cancelled)
            add_recent(data, flow, (struct sl_etm3_traced){take_slot(data, packet), 0, offset});
    }
}
