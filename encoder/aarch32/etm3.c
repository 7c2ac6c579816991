/* An ETMv3 trace unit: decides which packets a flow's steps become. */
#include "encoder/aarch32/data.h"

struct etm3 {
    struct enc_aarch32 unit;
    struct enc_data data;
    struct sl_context context;
    bool atom_per_halfword;
};

static bool stacks_in_trace(const struct enc_trace *trace)
{
    return trace->options.profile == SL_PROFILE_M && enc_has(trace, ENC_DATA);
}

/* Adds to a run of E atoms, which an N ends, or makes a pair with a lone atom. */
static void put_atom(struct enc_aarch32 *unit, bool executed, bool joins_run, bool joins_pair)
{
    uint8_t *open = enc_aarch32_open_header(unit);
    uint8_t full = enc_has(unit->trace, ENC_CYCLES) ? 0x9c : 0xbc;

    if (open && joins_run && *open < 0xc0 && (*open < full || !executed)) {
        *open += executed ? 0x04 : 0x40;
    } else if (open && joins_pair && (*open == 0x84 || *open == 0xc0)) {
        *open = (uint8_t)(0x82 | (*open == 0xc0) << 3 | !executed << 2);
        unit->open_header = 0;
    } else if (joins_run) {
        enc_put(unit->trace, executed ? 0x84 : 0xc0);
        unit->open_header = unit->trace->bytes.count;
    } else {
        enc_put(unit->trace, 0x92 | !executed << 2);
    }
}

/* Most instructions take one cycle, or share one; a few stall. */
static uint32_t pick_cycles(struct enc_aarch32 *unit)
{
    uint32_t dice = enc_below(&unit->seed, 16);
    return dice < 3 ? 0 : dice < 13 ? 1 : 2 + enc_below(&unit->seed, dice == 15 ? 30 : 4);
}

/* Returns the cycles that share the atom's header, having predicted any before those. */
static uint32_t send_atom(struct enc_aarch32 *unit, bool executed, uint32_t cycles)
{
    if (!enc_has(unit->trace, ENC_CYCLES)) {
        put_atom(unit, executed, true, true);
        return 0;
    }
    while (cycles > (executed ? 8 : 1)) {
        uint32_t stall = SL_MIN(cycles - 1, 8);

        enc_put(unit->trace, 0xa0 | (stall - 1) << 2);
        enc_aarch32_expect_cycles(unit, stall, false);
        cycles -= stall;
    }
    if (cycles > 1)
        enc_put(unit->trace, 0xe0 | (cycles - 1) << 2);
    else
        put_atom(unit, executed, cycles == 1, cycles == 0);
    return cycles;
}

static struct sl_range instruction_at(const struct enc_aarch32 *unit, uint64_t address,
                                      enum sl_isa isa)
{
    struct sl_instruction instruction = enc_program_instruction(unit->program, address, isa, 0);

    return (struct sl_range){.start = address,
                             .end = address + instruction.size,
                             .instructions = 1,
                             .isa = (uint8_t)isa,
                             .last_size = instruction.size,
                             .waypoint = instruction.waypoint,
                             .role = instruction.role,
                             .conditional = instruction.conditional,
                             .executed = true};
}

static void send_instruction(struct etm3 *etm3, const struct sl_range *range, bool completed)
{
    struct enc_aarch32 *unit = &etm3->unit;
    bool counts = enc_has(unit->trace, ENC_CYCLES);

    if (etm3->atom_per_halfword && range->isa == SL_ISA_T32 && range->last_size == 4)
        send_atom(unit, range->executed, 0);

    uint32_t cycles = send_atom(unit, range->executed, counts ? pick_cycles(unit) : 0);
    if (counts && (completed || cycles))
        enc_aarch32_expect_cycles(unit, cycles, completed);
    if (completed)
        enc_expect_range(unit->trace, range);
    if (!enc_has(unit->trace, ENC_DATA))
        return;
    if (range->executed)
        enc_data_send(&etm3->data, unit, range, completed);
    enc_data_send_late(&etm3->data, unit, 4);
}

static void send_range(struct etm3 *etm3, const struct sl_range *whole)
{
    for (uint64_t address = whole->start; address < whole->end;) {
        struct sl_range one = instruction_at(&etm3->unit, address, whole->isa);

        if (one.end == whole->end)
            one.executed = whole->executed;
        else if (one.conditional)
            one.executed = enc_one_in(&etm3->unit.seed, 2);
        send_instruction(etm3, &one, true);
        address = one.end;
    }
}

static void send_isync(struct etm3 *etm3, uint32_t address, enum sl_isa isa, bool periodic)
{
    struct enc_aarch32 *unit = &etm3->unit;
    bool counts = !periodic && enc_has(unit->trace, ENC_CYCLES);

    enc_data_send_late(&etm3->data, unit, 1);
    enc_put(unit->trace, counts ? 0x70 : 0x08);
    if (!periodic)
        enc_expect(unit->trace, (struct sl_element){.kind = SL_ELEMENT_TRACE_ON});
    if (counts) {
        uint32_t cycles = 1 + enc_below(&unit->seed, 1 << enc_below(&unit->seed, 31));
        enc_put_varint(unit->trace, cycles);
        enc_aarch32_expect_cycles(unit, cycles, true);
    }
    enc_aarch32_context_id(unit, &etm3->context);
    enc_aarch32_isync_information(unit, &etm3->context, periodic);
    enc_aarch32_isync_address(unit, address, isa);
    enc_aarch32_expect_context(unit);
    if (enc_has(unit->trace, ENC_CONTEXT_IDS)) {
        enc_aarch32_vmid(unit, etm3->context.vmid);
        enc_aarch32_expect_context(unit);
    }
}

static void send_timestamp(struct enc_aarch32 *unit)
{
    enc_aarch32_timestamp(unit);
    enc_expect(unit->trace,
               (struct sl_element){.kind = SL_ELEMENT_TIMESTAMP, .timestamp = unit->time});
}

static void send_extras(struct etm3 *etm3, const struct sl_range *next)
{
    struct enc_aarch32 *unit = &etm3->unit;

    if (enc_sync_is_due(unit->trace, unit->last_sync)) {
        enc_data_send_late(&etm3->data, unit, 1);
        enc_aarch32_async(unit);
        send_isync(etm3, (uint32_t)next->start, next->isa, true);
    }
    if (enc_aarch32_uses(unit, ENC_TIMESTAMPS, 200))
        send_timestamp(unit);
    if (enc_aarch32_uses(unit, ENC_EVENTS, 100))
        enc_aarch32_marker(unit, 0x0c, SL_ELEMENT_TRIGGER);
}

static void finish_waypoint(struct etm3 *etm3, const struct enc_step *step)
{
    struct enc_aarch32 *unit = &etm3->unit;
    const struct sl_range *range = &step->range;

    if (step->exception_return) {
        enc_aarch32_marker(unit, 0x76, SL_ELEMENT_EXCEPTION_RETURN);
        if (stacks_in_trace(unit->trace))
            enc_data_send_frame(&etm3->data, unit, SL_TRANSFER_LOAD);
    }
    if (range->executed && sl_range_ends_in_branch(range) &&
        (range->waypoint == SL_WAYPOINT_INDIRECT || enc_has(unit->trace, ENC_BROADCAST) ||
         (step->context.isa != range->isa && !enc_has(unit->trace, ENC_CORNERS))))
        enc_aarch32_branch(
            unit, (struct enc_branch){.address = (uint32_t)step->next, .isa = step->context.isa});
    enc_aarch32_ids(unit, &step->context, range->isa);
}

static void finish_exception(struct etm3 *etm3, const struct enc_step *step)
{
    struct enc_aarch32 *unit = &etm3->unit;
    struct enc_branch vector = enc_aarch32_vector(unit, step);
    struct sl_range next = instruction_at(unit, step->range.end, step->range.isa);

    vector.cancel = step->exception != ENC_SYSTEM_CALL && enc_aarch32_uses(unit, ENC_CORNERS, 2);
    if (vector.cancel) {
        send_instruction(etm3, &next, false);
        if (enc_aarch32_uses(unit, ENC_TIMESTAMPS, 2))
            send_timestamp(unit);
    }
    if (stacks_in_trace(unit->trace)) {
        enc_put(unit->trace, 0x7e);
        enc_expect(unit->trace, (struct sl_element){.kind = SL_ELEMENT_EXCEPTION,
                                                    .exception.data_marker = true});
        enc_data_send_frame(&etm3->data, unit, SL_TRANSFER_STORE);
    }
    enc_aarch32_branch(unit, vector);
    enc_aarch32_expect_exception(unit, step, vector);
}

static void configure(struct etm3 *etm3)
{
    struct enc_aarch32 *unit = &etm3->unit;
    uint32_t *regs = unit->trace->source.regs;

    unit->alternative_branches = enc_one_in(&unit->seed, 2);
    etm3->atom_per_halfword =
        !enc_has(unit->trace, ENC_CYCLES) && enc_aarch32_uses(unit, ENC_CORNERS, 4);
    regs[SL_REG_ETMIDR] |= unit->alternative_branches << 20;
    if (etm3->atom_per_halfword)
        regs[SL_REG_ETMIDR] &= ~(UINT32_C(1) << 18);
    if (enc_has(unit->trace, ENC_DATA))
        regs[SL_REG_ETMCR] |= 0xc;
}

static void encode(struct enc_trace *trace, struct enc_flow *flow)
{
    struct etm3 etm3 = {.unit = enc_aarch32_start(trace, flow)};
    struct enc_step step = {0};

    configure(&etm3);
    while (enc_next_step(trace, flow, &step)) {
        if (step.kind != ENC_STEP_TRACE_ON) {
            send_extras(&etm3, &step.range);
            send_range(&etm3, &step.range);
        }
        etm3.context = step.context;
        if (step.kind == ENC_STEP_TRACE_ON)
            send_isync(&etm3, (uint32_t)step.next, step.context.isa, false);
        else if (step.kind == ENC_STEP_WAYPOINT)
            finish_waypoint(&etm3, &step);
        else
            finish_exception(&etm3, &step);
    }
    enc_data_send_late(&etm3.data, &etm3.unit, 1);
}

const struct enc_protocol enc_etm3 = {ENC_AARCH32_FEATURES | ENC_DATA,
                                      ENC_AARCH32_KINDS | 1 << SL_ELEMENT_TRANSFER, encode};
