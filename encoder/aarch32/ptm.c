/* A PTM: decides which packets a flow's steps become. */
#include "encoder/aarch32/unit.h"

struct ptm {
    struct enc_aarch32 unit;
    struct enc_returns returns;
    struct sl_context context;
    bool has_return_stack;
    bool has_started;
};

/* `first` holds the other bits of the count's first byte. */
static void send_cycles(struct enc_aarch32 *unit, uint8_t first)
{
    if (!enc_has(unit->trace, ENC_CYCLES))
        return;

    unsigned bits = enc_one_in(&unit->seed, 500) ? 31 : 1 + enc_below(&unit->seed, 6);
    uint32_t count = enc_below(&unit->seed, UINT32_C(1) << bits);
    enc_put(unit->trace, first | (count & 15) << 2 | (count > 15) << 6);
    if (count > 15)
        enc_put_varint(unit->trace, count >> 4);
    enc_aarch32_expect_cycles(unit, count, true);
}

static void send_atom(struct enc_aarch32 *unit, bool executed)
{
    uint8_t *open = enc_aarch32_open_header(unit);

    if (enc_has(unit->trace, ENC_CYCLES)) {
        send_cycles(unit, 0x80 | !executed << 1);
    } else if (open && *open < 0xc0) {
        *open = (uint8_t)(0x80 | *open << 1 | !executed << 1);
    } else {
        enc_put(unit->trace, 0x84 | !executed << 1);
        unit->open_header = unit->trace->bytes.count;
    }
}

static void send_isync(struct ptm *ptm, uint32_t address, enum sl_isa isa, bool periodic)
{
    struct enc_aarch32 *unit = &ptm->unit;
    bool has_ids = enc_has(unit->trace, ENC_CONTEXT_IDS);
    bool tells_context = !periodic && (has_ids || !ptm->has_started || isa != unit->isa);
    bool tells_vmid = !ptm->has_started || unit->told.vmid != ptm->context.vmid;

    enc_put(unit->trace, 0x08);
    enc_aarch32_isync_address(unit, address, isa);
    enc_aarch32_isync_information(unit, &ptm->context, periodic);
    if (!periodic) {
        send_cycles(unit, 0);
        enc_expect(unit->trace, (struct sl_element){.kind = SL_ELEMENT_TRACE_ON});
    }
    enc_aarch32_context_id(unit, &ptm->context);
    if (tells_context)
        enc_aarch32_expect_context(unit);
    if (has_ids)
        enc_aarch32_vmid(unit, ptm->context.vmid);
    if (has_ids && tells_vmid)
        enc_aarch32_expect_context(unit);
    ptm->returns.depth = 0;
    ptm->has_started = true;
}

static void send_extras(struct ptm *ptm, const struct sl_range *next)
{
    struct enc_aarch32 *unit = &ptm->unit;

    if (enc_sync_is_due(unit->trace, unit->last_sync)) {
        enc_aarch32_async(unit);
        send_isync(ptm, (uint32_t)next->start, next->isa, true);
    }
    if (enc_aarch32_uses(unit, ENC_TIMESTAMPS, 200)) {
        enc_aarch32_timestamp(unit);
        send_cycles(unit, 0);
        enc_expect(unit->trace,
                   (struct sl_element){.kind = SL_ELEMENT_TIMESTAMP, .timestamp = unit->time});
    }
    if (enc_aarch32_uses(unit, ENC_EVENTS, 100))
        enc_aarch32_marker(unit, 0x0c, SL_ELEMENT_TRIGGER);
}

/* Decoders of PTM do not flag the instructions of an IT block as conditional. */
static void expect_range(struct enc_aarch32 *unit, struct sl_range range)
{
    range.conditional =
        enc_program_instruction(unit->program, range.end - range.last_size, range.isa, 0)
            .conditional;
    enc_expect_range(unit->trace, &range);
}

static bool needs_address(struct ptm *ptm, const struct enc_step *step)
{
    const struct sl_range *range = &step->range;

    if (!range->executed || !sl_range_ends_in_branch(range))
        return false;
    if (enc_has(ptm->unit.trace, ENC_BROADCAST) || step->exception_return)
        return true;
    return range->waypoint == SL_WAYPOINT_INDIRECT &&
           !enc_returns_match(&ptm->returns, step->next, step->context.isa);
}

static void send_waypoint(struct ptm *ptm, const struct enc_step *step)
{
    struct enc_aarch32 *unit = &ptm->unit;
    const struct sl_range *range = &step->range;

    if (needs_address(ptm, step)) {
        enc_aarch32_branch(
            unit, (struct enc_branch){.address = (uint32_t)step->next,
                                      .isa = step->context.isa,
                                      .has_exception = enc_aarch32_uses(unit, ENC_CORNERS, 16)});
        send_cycles(unit, 0);
    } else {
        send_atom(unit, range->executed);
    }
    expect_range(unit, *range);
    if (ptm->has_return_stack && range->executed && range->role == SL_ROLE_CALL)
        enc_returns_push(&ptm->returns, range);
    if (step->exception_return)
        enc_aarch32_marker(unit, 0x76, SL_ELEMENT_EXCEPTION_RETURN);
    enc_aarch32_ids(unit, &step->context, range->isa);
}

static void send_exception(struct enc_aarch32 *unit, const struct enc_step *step)
{
    const struct sl_range *range = &step->range;
    struct enc_branch vector = enc_aarch32_vector(unit, step);

    if (range->instructions) {
        bool second_half = range->isa == SL_ISA_T32 && enc_aarch32_uses(unit, ENC_CORNERS, 2);
        uint64_t last = range->end - (second_half ? 2 : range->last_size);

        enc_put(unit->trace, 0x72);
        enc_aarch32_address(unit,
                            (struct enc_branch){.address = (uint32_t)last, .isa = range->isa});
        expect_range(unit, *range);
        vector.in_full = !enc_has(unit->trace, ENC_CORNERS);
    }
    enc_aarch32_branch(unit, vector);
    send_cycles(unit, 0);
    enc_aarch32_expect_exception(unit, step, vector);
}

static void encode(struct enc_trace *trace, struct enc_flow *flow)
{
    struct ptm ptm = {.unit = enc_aarch32_start(trace, flow),
                      .has_return_stack =
                          enc_has(trace, ENC_RETURN_STACK) && !enc_has(trace, ENC_BROADCAST)};
    struct enc_step step = {0};

    ptm.unit.alternative_branches = true;
    trace->source.regs[SL_REG_ETMCR] |= ptm.has_return_stack << 29;
    trace->source.regs[SL_REG_ETMCCER] |= enc_has(trace, ENC_BARRIERS) << 24;
    while (enc_next_step(trace, flow, &step)) {
        if (step.kind != ENC_STEP_TRACE_ON)
            send_extras(&ptm, &step.range);
        ptm.context = step.context;
        if (step.kind == ENC_STEP_TRACE_ON)
            send_isync(&ptm, (uint32_t)step.next, step.context.isa, false);
        else if (step.kind == ENC_STEP_WAYPOINT)
            send_waypoint(&ptm, &step);
        else
            send_exception(&ptm.unit, &step);
    }
}

const struct enc_protocol enc_ptm = {ENC_AARCH32_FEATURES | ENC_RETURN_STACK | ENC_BARRIERS,
                                     ENC_AARCH32_KINDS, encode};
