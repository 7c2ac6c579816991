#include "encoder/etm4/unit.h"

static void configure(struct enc_trace *trace)
{
    uint32_t *regs = trace->source.regs;

    regs[SL_REG_TRCCONFIGR] |=
        enc_has(trace, ENC_BROADCAST) << 3 | enc_has(trace, ENC_CYCLES) << 4 |
        (enc_has(trace, ENC_CONTEXT_IDS) ? 0xc0 : 0) | enc_has(trace, ENC_TIMESTAMPS) << 11 |
        enc_has(trace, ENC_RETURN_STACK) << 12 | enc_has(trace, ENC_Q) << 13;
    regs[SL_REG_TRCIDR0] |= enc_has(trace, ENC_Q) << 15;
    regs[SL_REG_TRCIDR2] &= 0x7fffffff;
    if (enc_has(trace, ENC_WAITS))
        regs[SL_REG_TRCIDR2] |= 0x80000000;
    if (trace->options.protocol == SL_PROTOCOL_ETM4 && enc_has(trace, ENC_WAITS))
        regs[SL_REG_TRCIDR1] |= 0x30; /* version 4.3 */
    if (enc_has(trace, ENC_SPECULATION)) {
        regs[SL_REG_TRCIDR0] &= ~UINT32_C(0x20000000); /* cycle counts commit */
        regs[SL_REG_TRCIDR8] = ENC_ETM4_MAX_SPECULATION;
    }
}

/* P0 elements that the processor runs ahead into and then abandons. */
static void send_wrong_path(struct unit *unit, unsigned count, bool mispredict)
{
    for (unsigned i = 0; i < count; i++) {
        struct enc_etm4_address stray =
            address_in(unit->address + 4 * enc_below(&unit->seed, 1024), unit->context.isa);

        if (is_ete(unit) && now_and_then(unit, ENC_CORNERS, 8))
            enc_etm4_source(&unit->writer, stray);
        else if (enc_one_in(&unit->seed, 16))
            enc_etm4_exception(&unit->writer, 14, false, stray);
        else
            enc_etm4_atom(&unit->writer, enc_one_in(&unit->seed, 2));
        if (enc_one_in(&unit->seed, 4))
            enc_etm4_target(&unit->writer, stray);
    }
    enc_etm4_cancel(&unit->writer, count, mispredict);
}

static void go_on(struct unit *unit, const struct enc_step *step, enum owed owed)
{
    unit->address = step->next;
    unit->context = step->context;
    unit->owed = step->context_changed ? OWED_CONTEXT : owed;
}

/* What follows from a waypoint, however it was traced. */
static void pass_waypoint(struct unit *unit, const struct enc_step *step)
{
    const struct sl_range *range = &step->range;
    enum owed owed = OWED_NOTHING;

    if (range->executed && range->waypoint == SL_WAYPOINT_INDIRECT)
        owed = range->role == SL_ROLE_CALL || step->exception_return ? OWED_ADDRESS : OWED_TARGET;
    if (range->executed && sl_range_ends_in_branch(range) && enc_has(unit->trace, ENC_BROADCAST))
        owed = OWED_ADDRESS;
    if (range->executed && range->role == SL_ROLE_CALL && enc_has(unit->trace, ENC_RETURN_STACK))
        enc_returns_push(&unit->returns, range);
    go_on(unit, step, owed);
    unit->owes_exception_return = step->exception_return && !is_ete(unit);
    if (is_ete(unit) && range->role == SL_ROLE_EXCEPTION_RETURN)
        enc_expect(unit->trace, (struct sl_element){.kind = SL_ELEMENT_EXCEPTION_RETURN});
    if (range->waypoint == SL_WAYPOINT_TSTART && enc_has(unit->trace, ENC_TRANSACTIONS) &&
        !unit->in_transaction)
        enc_etm4_send_transaction(unit, SL_TRANSACTION_START);
}

static void send_atom(struct unit *unit, const struct enc_step *step)
{
    const struct sl_range *range = &step->range;
    bool mispredict = range->conditional && range->role != SL_ROLE_CALL &&
                      now_and_then(unit, ENC_SPECULATION, 10);

    enc_etm4_send_extras(unit);
    enc_etm4_send_owed(unit, true);
    enc_etm4_atom(&unit->writer, range->executed != mispredict);
    if (mispredict)
        send_wrong_path(unit, enc_below(&unit->seed, 8), true);
    else if (now_and_then(unit, ENC_SPECULATION, 30))
        send_wrong_path(unit, 1 + enc_below(&unit->seed, 8), false);
    enc_expect_range(unit->trace, range);
    pass_waypoint(unit, step);
}

/* Starts one element for all the held steps, and returns them as one range. */
static struct sl_range begin_held(struct unit *unit)
{
    struct sl_range joined = unit->held[unit->held_count - 1].range;

    enc_etm4_send_extras(unit);
    enc_etm4_send_owed(unit, enc_has(unit->trace, ENC_CORNERS));
    joined.start = unit->held[0].range.start;
    for (unsigned i = 0; i + 1 < unit->held_count; i++)
        joined.instructions += unit->held[i].range.instructions;
    return joined;
}

static void send_q(struct unit *unit, const struct enc_step *last)
{
    struct sl_range joined = begin_held(unit);
    struct sl_unknown_path path = {joined.start, last->next, joined.instructions};

    /* OpenCSD loses whatever is queued behind a Q when it commits. */
    enc_etm4_q(&unit->writer, path.instructions, address_in(last->next, last->context.isa));
    if (!enc_has(unit->trace, ENC_CORNERS))
        enc_etm4_commit(&unit->writer, unit->writer.depth);
    enc_expect(unit->trace,
               (struct sl_element){.kind = SL_ELEMENT_UNKNOWN_PATH, .unknown_path = path});
    unit->returns.depth = 0;
    go_on(unit, last, OWED_NOTHING);
}

static void send_source_address(struct unit *unit, const struct enc_step *last)
{
    struct sl_range joined = begin_held(unit);

    enc_etm4_source(&unit->writer, address_in(joined.end - joined.last_size, joined.isa));
    enc_expect_range(unit->trace, &joined);
    pass_waypoint(unit, last);
}

static void send_held(struct unit *unit)
{
    const struct enc_step *last = &unit->held[unit->held_count - 1];

    if (unit->holds_for_q && unit->held_count > 1)
        send_q(unit, last);
    else if (!unit->holds_for_q && last->range.executed)
        send_source_address(unit, last);
    else
        for (unsigned i = 0; i < unit->held_count; i++)
            send_atom(unit, &unit->held[i]);
    unit->held_count = 0;
}

/* Holds a branch back if it can be part of a Q or a Source Address. */
static bool hold(struct unit *unit, const struct enc_step *step)
{
    if (step->kind != ENC_STEP_WAYPOINT || !sl_range_ends_in_branch(&step->range) ||
        step->context_changed)
        return false;
    if (!unit->held_count) {
        unit->holds_for_q = now_and_then(unit, ENC_Q, 20);
        if (!unit->holds_for_q && !now_and_then(unit, ENC_SOURCE_ADDRESS, 3))
            return false;
    }
    unit->held[unit->held_count++] = *step;
    if (unit->held_count == SL_COUNT_OF(unit->held) ||
        (unit->holds_for_q ? enc_one_in(&unit->seed, 4) : step->range.executed))
        send_held(unit);
    return true;
}

static unsigned exception_type(struct unit *unit, enum enc_exception cause)
{
    static const uint8_t a_profile[] = {
        [ENC_INTERRUPT] = 14, [ENC_SYSTEM_CALL] = 2, [ENC_DATA_FAULT] = 12};
    static const uint8_t m_profile[] = {
        [ENC_INTERRUPT] = 15, [ENC_SYSTEM_CALL] = 11, [ENC_DATA_FAULT] = 5};

    if (!is_m_profile(unit))
        return a_profile[cause];
    if (cause == ENC_INTERRUPT && enc_one_in(&unit->seed, 2))
        return 0x208 + enc_below(&unit->seed, 64);
    return m_profile[cause];
}

static void send_exception(struct unit *unit, const struct enc_step *step)
{
    struct sl_exception exception = {.return_address = step->range.end,
                                     .has_return_address = true,
                                     .number = (uint16_t)exception_type(unit, step->exception)};

    enc_etm4_send_extras(unit);
    exception.at_branch_target =
        unit->owed == OWED_TARGET && !step->range.instructions &&
        (!enc_has(unit->trace, ENC_RETURN_STACK) || enc_has(unit->trace, ENC_CORNERS));
    if (!exception.at_branch_target)
        enc_etm4_send_owed(unit, true);
    enc_etm4_exception(&unit->writer, exception.number, exception.at_branch_target,
                       address_in(step->range.end, step->range.isa));
    enc_expect_range(unit->trace, &step->range);
    enc_expect(unit->trace,
               (struct sl_element){.kind = SL_ELEMENT_EXCEPTION, .exception = exception});
    go_on(unit, step, step->leaves_trace ? OWED_NOTHING : OWED_ADDRESS);
}

static void take_step(struct unit *unit, const struct enc_step *step)
{
    if (hold(unit, step))
        return;
    if (unit->held_count)
        send_held(unit);
    if (step->kind == ENC_STEP_WAYPOINT) {
        send_atom(unit, step);
    } else if (step->kind == ENC_STEP_EXCEPTION) {
        send_exception(unit, step);
    } else {
        go_on(unit, step, OWED_CONTEXT);
        unit->owes_trace_on = true;
    }
}

static void encode(struct enc_trace *trace, struct enc_flow *flow)
{
    struct unit unit = {.writer = {.trace = trace}, .trace = trace, .seed = trace->options.seed};
    struct enc_step step = {0};

    configure(trace);
    unit.writer.max_depth = trace->source.regs[SL_REG_TRCIDR8];
    unit.time = enc_of_any_width(&unit.seed, 62);
    enc_etm4_send_sync(&unit);
    while (enc_next_step(trace, flow, &step))
        take_step(&unit, &step);
    if (unit.held_count)
        send_held(&unit);
    enc_etm4_flush_atoms(&unit.writer);
    enc_etm4_commit(&unit.writer, unit.writer.depth);
}

enum {
    SHARED_FEATURES = ENC_RETURN_STACK | ENC_CYCLES | ENC_TIMESTAMPS | ENC_CONTEXT_IDS |
                      ENC_BROADCAST | ENC_EVENTS | ENC_WAITS | ENC_SPECULATION | ENC_Q |
                      ENC_CORNERS,
    KINDS = 1 << SL_ELEMENT_RANGE | 1 << SL_ELEMENT_UNKNOWN_PATH | 1 << SL_ELEMENT_TRACE_ON |
            1 << SL_ELEMENT_CONTEXT | 1 << SL_ELEMENT_EXCEPTION | 1 << SL_ELEMENT_EXCEPTION_RETURN |
            1 << SL_ELEMENT_TIMESTAMP | 1 << SL_ELEMENT_CYCLES | 1 << SL_ELEMENT_EVENT |
            1 << SL_ELEMENT_TRANSACTION
};

const struct enc_protocol enc_etm4 = {SHARED_FEATURES, KINDS, encode};
const struct enc_protocol enc_ete = {SHARED_FEATURES | ENC_SOURCE_ADDRESS | ENC_TRANSACTIONS, KINDS,
                                     encode};
