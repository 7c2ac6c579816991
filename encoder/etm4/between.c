#include "encoder/etm4/unit.h"

static void send_context(struct unit *unit, struct enc_etm4_address address)
{
    struct sl_context sent = unit->context;
    bool has_ids = enc_has(unit->trace, ENC_CONTEXT_IDS);

    sent.has_context_id =
        has_ids && !(unit->told.has_context_id && unit->told.context_id == sent.context_id);
    sent.has_vmid = has_ids && !(unit->told.has_vmid && unit->told.vmid == sent.vmid);
    if (unit->told.has_exception_level && enc_one_in(&unit->seed, 4)) {
        enc_etm4_target(&unit->writer, address);
        enc_etm4_context(&unit->writer, &sent);
    } else {
        enc_etm4_target_with_context(&unit->writer, address, &sent);
    }
    unit->told = sent;
    unit->told.has_context_id = unit->told.has_vmid = has_ids;
    unit->told.has_exception_level = unit->told.has_security = true;
    enc_expect(unit->trace, (struct sl_element){.kind = SL_ELEMENT_CONTEXT, .context = unit->told});
}

static void send_owed_markers(struct unit *unit)
{
    if (unit->owes_exception_return) {
        enc_etm4_header(&unit->writer, 0x07);
        if (is_m_profile(unit))
            enc_etm4_count_p0(&unit->writer);
        enc_expect(unit->trace, (struct sl_element){.kind = SL_ELEMENT_EXCEPTION_RETURN});
    }
    if (unit->owes_trace_on) {
        enc_etm4_header(&unit->writer, 0x04);
        enc_expect(unit->trace, (struct sl_element){.kind = SL_ELEMENT_TRACE_ON});
        unit->returns.depth = 0;
    }
    unit->owes_exception_return = unit->owes_trace_on = false;
}

void enc_etm4_send_owed(struct unit *unit, bool may_pop)
{
    if (unit->owed == OWED_NOTHING)
        return;

    struct enc_etm4_address address = address_in(unit->address, unit->context.isa);
    send_owed_markers(unit);
    if (unit->owed == OWED_CONTEXT)
        send_context(unit, address);
    else if (unit->owed == OWED_ADDRESS || !may_pop ||
             !enc_returns_match(&unit->returns, unit->address, unit->context.isa))
        enc_etm4_target(&unit->writer, address);
    unit->owed = OWED_NOTHING;
}

static void expect_cycles(struct unit *unit, uint32_t count)
{
    enc_expect(unit->trace, (struct sl_element){.kind = SL_ELEMENT_CYCLES,
                                                .cycles = {.count = count, .known = true}});
}

static void send_timestamp(struct unit *unit)
{
    uint32_t cycles = enc_below(&unit->seed, 4096);
    bool counts = enc_has(unit->trace, ENC_CYCLES);

    unit->time += 1 + enc_of_any_width(&unit->seed, 20);
    enc_etm4_timestamp(&unit->writer, unit->time, counts ? &cycles : NULL);
    if (counts)
        expect_cycles(unit, cycles);
    enc_expect(unit->trace,
               (struct sl_element){.kind = SL_ELEMENT_TIMESTAMP, .timestamp = unit->time});
}

static void send_cycles(struct unit *unit)
{
    uint32_t count =
        ENC_ETM4_CYCLE_THRESHOLD + enc_below(&unit->seed, 1 << enc_below(&unit->seed, 10));

    enc_etm4_cycles(&unit->writer, count, enc_below(&unit->seed, unit->writer.depth + 1));
    expect_cycles(unit, count);
}

static void send_event(struct unit *unit)
{
    uint32_t events = 1 + enc_below(&unit->seed, 15);

    enc_etm4_header(&unit->writer, 0x70 | events);
    for (uint32_t bit = 1; bit <= events; bit <<= 1)
        if (events & bit)
            enc_expect(unit->trace, (struct sl_element){.kind = SL_ELEMENT_EVENT, .events = bit});
}

void enc_etm4_send_sync(struct unit *unit)
{
    enc_etm4_send_owed(unit, enc_has(unit->trace, ENC_CORNERS));
    unit->last_sync = unit->trace->bytes.count;
    enc_etm4_sync(&unit->writer, unit->in_transaction);
    unit->returns.depth = 0;
    unit->told = (struct sl_context){0};
    unit->owed = OWED_CONTEXT;
}

void enc_etm4_send_transaction(struct unit *unit, enum sl_transaction event)
{
    if (event == SL_TRANSACTION_FAIL) {
        enc_etm4_send_owed(unit, false);
        enc_etm4_transaction_fail(&unit->writer);
        unit->returns.depth = 0;
        unit->owed = OWED_CONTEXT;
    } else {
        enc_etm4_header(&unit->writer, event == SL_TRANSACTION_START ? 0x0a : 0x0b);
    }
    unit->in_transaction = event == SL_TRANSACTION_START;
    if (unit->in_transaction)
        enc_etm4_count_p0(&unit->writer);
    enc_expect(unit->trace,
               (struct sl_element){.kind = SL_ELEMENT_TRANSACTION, .transaction = event});
}

void enc_etm4_send_extras(struct unit *unit)
{
    if (enc_sync_is_due(unit->trace, unit->last_sync))
        enc_etm4_send_sync(unit);
    if (now_and_then(unit, ENC_TIMESTAMPS, 200))
        send_timestamp(unit);
    if (now_and_then(unit, ENC_CYCLES, 4))
        send_cycles(unit);
    if (now_and_then(unit, ENC_EVENTS, 100))
        send_event(unit);
    if (now_and_then(unit, ENC_SPECULATION, 12))
        enc_etm4_commit(&unit->writer, enc_below(&unit->seed, unit->writer.depth + 1));
    if (unit->in_transaction && enc_one_in(&unit->seed, 8))
        enc_etm4_send_transaction(unit, enc_one_in(&unit->seed, 3) ? SL_TRANSACTION_FAIL
                                                                   : SL_TRANSACTION_COMMIT);
}
