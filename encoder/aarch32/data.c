#include "encoder/aarch32/data.h"

#include "protocol/etm3/access.h"

enum { RAM = 0x20000000, FRAME_WORDS = 8 };

static void put_address(struct enc_data *data, struct enc_aarch32 *unit, uint32_t address)
{
    uint32_t changed = data->sync == unit->last_sync + 1 ? address ^ data->base : UINT32_MAX;

    data->base = address;
    data->sync = unit->last_sync + 1;
    enc_put_changed(unit->trace, address, changed, 32);
}

/* The header's size field, for a value without its leading zeros. */
static unsigned size_code(uint32_t value)
{
    return (value != 0) + (value > 0xff) + (value > 0xffff);
}

static void put_value(struct enc_aarch32 *unit, uint32_t value)
{
    enc_put_le(unit->trace, value, size_code(value) == 3 ? 4 : size_code(value));
}

static void expect(struct enc_aarch32 *unit, struct sl_transfer transfer)
{
    enc_expect(unit->trace, (struct sl_element){.kind = SL_ELEMENT_TRANSFER, .transfer = transfer});
}

static void send_transfer(struct enc_data *data, struct enc_aarch32 *unit,
                          struct sl_transfer transfer, bool with_address, bool completed)
{
    unsigned tag = 1 + enc_below(&unit->seed, SL_COUNT_OF(data->awaited));
    bool is_late = completed && transfer.kind == SL_TRANSFER_LOAD &&
                   !data->awaited[tag - 1].out_of_order && enc_one_in(&unit->seed, 8);

    transfer.has_value = is_late || !enc_one_in(&unit->seed, 16);
    if (transfer.has_value)
        transfer.value = (uint32_t)enc_of_any_width(&unit->seed, 8 * transfer.size);
    if (is_late)
        enc_put(unit->trace, 0x50 | with_address << 5 | tag << 2);
    else if (transfer.has_value)
        enc_put(unit->trace, 0x02 | with_address << 5 | size_code(transfer.value) << 2);
    else
        enc_put(unit->trace, 0x6a | with_address << 4);
    if (with_address)
        put_address(data, unit, transfer.address);
    if (is_late) {
        transfer.out_of_order = true;
        data->awaited[tag - 1] = transfer;
        return;
    }
    put_value(unit, transfer.value);
    if (completed)
        expect(unit, transfer);
}

static void send_run(struct enc_data *data, struct enc_aarch32 *unit, struct sl_transfer transfer,
                     unsigned count, bool completed)
{
    transfer.has_address = true;
    transfer.address = RAM + 4 * enc_below(&unit->seed, 1 << enc_below(&unit->seed, 28));
    for (unsigned i = 0; i < count; i++, transfer.address += 4)
        send_transfer(data, unit, transfer, i == 0, completed);
}

void enc_data_send(struct enc_data *data, struct enc_aarch32 *unit, const struct sl_range *range,
                   bool completed)
{
    uint32_t opcode = 0;

    enc_program_fetch(unit->program, range->start, &opcode);
    struct sl_access access = sl_etm3_access_of(range->isa, opcode);
    if (access.swaps || (access.kind != SL_TRANSFER_LOAD && access.kind != SL_TRANSFER_STORE))
        return;

    struct sl_transfer transfer = {.instruction = (uint32_t)range->start,
                                   .kind = access.kind,
                                   .size = access.size,
                                   .has_instruction = true};
    bool is_multiple = access.size == 4 && enc_one_in(&unit->seed, 4);
    send_run(data, unit, transfer, is_multiple ? 2 + enc_below(&unit->seed, 4) : 1, completed);
}

void enc_data_send_frame(struct enc_data *data, struct enc_aarch32 *unit,
                         enum sl_transfer_kind kind)
{
    send_run(data, unit, (struct sl_transfer){.kind = (uint8_t)kind, .size = 4, .stacking = true},
             FRAME_WORDS, true);
}

void enc_data_send_late(struct enc_data *data, struct enc_aarch32 *unit, uint32_t period)
{
    for (unsigned tag = 1; tag <= SL_COUNT_OF(data->awaited); tag++) {
        struct sl_transfer *transfer = &data->awaited[tag - 1];

        if (!transfer->out_of_order || !enc_one_in(&unit->seed, period))
            continue;
        enc_put(unit->trace, tag << 5 | size_code(transfer->value) << 2);
        put_value(unit, transfer->value);
        expect(unit, *transfer);
        transfer->out_of_order = false;
    }
}
