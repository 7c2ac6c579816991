#include "encoder/aarch32/unit.h"

static void configure(struct enc_aarch32 *unit)
{
    struct enc_trace *trace = unit->trace;
    uint32_t *regs = trace->source.regs;

    regs[SL_REG_ETMCR] |= enc_has(trace, ENC_BROADCAST) << 8 | enc_has(trace, ENC_CYCLES) << 12 |
                          enc_has(trace, ENC_TIMESTAMPS) << 28 |
                          (enc_has(trace, ENC_CONTEXT_IDS) ? 0x4000c000 : 0);
    unit->gray_timestamps = enc_aarch32_uses(unit, ENC_CORNERS, 2);
    unit->timestamp_bits = enc_one_in(&unit->seed, 2) ? 48 : 64;
    if (unit->gray_timestamps)
        regs[SL_REG_ETMCCER] &= ~(UINT32_C(1) << 28);
    if (unit->timestamp_bits == 48)
        regs[SL_REG_ETMCCER] &= ~(UINT32_C(1) << 29);
}

struct enc_aarch32 enc_aarch32_start(struct enc_trace *trace, const struct enc_flow *flow)
{
    struct enc_aarch32 unit = {
        .trace = trace, .program = &flow->program, .seed = trace->options.seed};

    configure(&unit);
    unit.time = enc_random(&unit.seed) >> (66 - unit.timestamp_bits);
    if (enc_has(trace, ENC_CORNERS))
        unit.time |= UINT64_C(1) << (unit.timestamp_bits - 1);
    enc_aarch32_async(&unit);
    return unit;
}

void enc_aarch32_async(struct enc_aarch32 *unit)
{
    unit->last_sync = unit->trace->bytes.count;
    unit->owes_full_timestamp = true;
    enc_put_async(unit->trace,
                  5 + (enc_aarch32_uses(unit, ENC_CORNERS, 4) ? enc_below(&unit->seed, 60) : 0));
}

void enc_aarch32_isync_address(struct enc_aarch32 *unit, uint32_t address, enum sl_isa isa)
{
    enc_put_le(unit->trace, address | (isa == SL_ISA_T32), 4);
    unit->address = address;
    unit->isa = isa;
    unit->told.isa = (uint8_t)isa;
}

void enc_aarch32_isync_information(struct enc_aarch32 *unit, const struct sl_context *context,
                                   bool periodic)
{
    enc_put(unit->trace, 1 | (context->security == SL_NON_SECURE) << 3 | !periodic << 5);
    unit->told.security = context->security;
    unit->told.has_security = true;
}

void enc_aarch32_context_id(struct enc_aarch32 *unit, const struct sl_context *context)
{
    if (!enc_has(unit->trace, ENC_CONTEXT_IDS))
        return;
    enc_put_le(unit->trace, context->context_id, 4);
    unit->told.context_id = context->context_id;
    unit->told.has_context_id = true;
}

static unsigned address_size(const struct enc_aarch32 *unit, struct enc_branch branch,
                             unsigned shift)
{
    uint32_t changed = (branch.address ^ unit->address) >> shift;

    if (branch.in_full || branch.isa != unit->isa ||
        (branch.has_exception && !unit->alternative_branches))
        return 5;
    if (changed < 64 && !branch.has_exception)
        return 1;

    unsigned size = 2;
    while (size < 5 && changed >> (7 * size - 1 - unit->alternative_branches))
        size++;
    return size;
}

static void put_exception(struct enc_aarch32 *unit, struct enc_branch branch)
{
    bool is_long = branch.exception > 15;

    enc_put(unit->trace, (unit->told.security == SL_NON_SECURE) | (branch.exception & 15) << 1 |
                             branch.cancel << 5 | is_long << 7);
    if (is_long)
        enc_put(unit->trace, branch.exception >> 4);
}

void enc_aarch32_address(struct enc_aarch32 *unit, struct enc_branch branch)
{
    unsigned shift = branch.isa == SL_ISA_T32 ? 1 : 2;
    unsigned size = address_size(unit, branch, shift);
    uint64_t bits = (uint64_t)(branch.address >> shift) << 1 | 1;

    for (unsigned i = 1; i < size; i++, bits >>= 7)
        enc_put(unit->trace, (bits & 0x7f) | 0x80);
    if (size == 5)
        bits |= 0x20 >> shift;
    else
        bits &= size > 1 && unit->alternative_branches ? 0x3f : 0x7f;
    enc_put(unit->trace, (unsigned)bits | branch.has_exception << 6);
    if (branch.has_exception)
        put_exception(unit, branch);
}

void enc_aarch32_branch(struct enc_aarch32 *unit, struct enc_branch branch)
{
    enc_aarch32_address(unit, branch);
    unit->address = branch.address;
    unit->isa = branch.isa;
}

static uint16_t exception_number(struct enc_aarch32 *unit, enum enc_exception cause)
{
    static const uint8_t numbers[][2] = {
        [ENC_INTERRUPT] = {14, 15}, [ENC_SYSTEM_CALL] = {10, 11}, [ENC_DATA_FAULT] = {12, 21}};
    bool m_profile = unit->trace->options.profile == SL_PROFILE_M;

    if (m_profile && cause == ENC_INTERRUPT && enc_one_in(&unit->seed, 2))
        return (uint16_t)(24 + enc_below(&unit->seed, 200));
    return numbers[cause][m_profile];
}

struct enc_branch enc_aarch32_vector(struct enc_aarch32 *unit, const struct enc_step *step)
{
    const uint32_t untraced_vector = 0xffff0008;

    return (struct enc_branch){.address =
                                   step->leaves_trace ? untraced_vector : (uint32_t)step->next,
                               .isa = step->leaves_trace ? SL_ISA_A32 : step->context.isa,
                               .has_exception = true,
                               .exception = exception_number(unit, step->exception)};
}

void enc_aarch32_expect_exception(struct enc_aarch32 *unit, const struct enc_step *step,
                                  struct enc_branch vector)
{
    enc_expect(unit->trace, (struct sl_element){.kind = SL_ELEMENT_EXCEPTION,
                                                .exception = {.return_address = step->range.end,
                                                              .number = vector.exception,
                                                              .has_return_address = true}});
}

void enc_aarch32_expect_context(struct enc_aarch32 *unit)
{
    enc_expect(unit->trace, (struct sl_element){.kind = SL_ELEMENT_CONTEXT, .context = unit->told});
}

void enc_aarch32_vmid(struct enc_aarch32 *unit, uint32_t vmid)
{
    enc_put(unit->trace, 0x3c);
    enc_put(unit->trace, vmid);
    unit->told.vmid = vmid;
    unit->told.has_vmid = true;
}

void enc_aarch32_ids(struct enc_aarch32 *unit, const struct sl_context *context, enum sl_isa isa)
{
    if (!enc_has(unit->trace, ENC_CONTEXT_IDS))
        return;
    if (context->context_id != unit->told.context_id) {
        enc_put(unit->trace, 0x6e);
        enc_aarch32_context_id(unit, context);
        unit->told.isa = (uint8_t)isa;
        enc_aarch32_expect_context(unit);
    }
    if (context->vmid != unit->told.vmid) {
        enc_aarch32_vmid(unit, context->vmid);
        unit->told.isa = (uint8_t)isa;
        enc_aarch32_expect_context(unit);
    }
}

void enc_aarch32_timestamp(struct enc_aarch32 *unit)
{
    unit->time += 1 + enc_of_any_width(&unit->seed, 20);

    uint64_t value = unit->gray_timestamps ? unit->time ^ unit->time >> 1 : unit->time;
    uint64_t changed = unit->owes_full_timestamp ? UINT64_MAX : value ^ unit->time_sent;

    unit->time_sent = value;
    unit->owes_full_timestamp = false;
    enc_put(unit->trace, 0x42);
    enc_put_changed(unit->trace, value, changed, unit->timestamp_bits);
}

void enc_aarch32_expect_cycles(struct enc_aarch32 *unit, uint32_t count, bool of_next)
{
    enc_expect(unit->trace,
               (struct sl_element){.kind = SL_ELEMENT_CYCLES, .cycles = {count, true, of_next}});
}

void enc_aarch32_marker(struct enc_aarch32 *unit, uint8_t header, enum sl_element_kind kind)
{
    enc_put(unit->trace, header);
    enc_expect(unit->trace, (struct sl_element){.kind = (uint16_t)kind});
}
