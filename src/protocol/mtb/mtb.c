#include "protocol/mtb/mtb.h"

#include "protocol/protocol.h"
#include "util/text.h"

/* Returns branch to these values, which are not addresses. */
#define FNC_RETURN UINT32_C(0xfefffffe)
#define FIRST_EXC_RETURN UINT32_C(0xff000000)

struct SL_FIELDS record {
    uint32_t source, destination;
    bool by_exception; /* or by a debugger; no instruction branched */
    bool starts;       /* the first since tracing was turned on */
};

struct mtb {
    bool follows; /* the previous record says where execution went on */
};

static const struct record *record_of(const struct sl_parsed *parsed)
{
    return (const struct record *)parsed->fields;
}

static enum sl_status init(void *state, const struct sl_source *source, struct sl_flow *flow)
{
    (void)state;
    (void)source;
    flow->dialect = SL_DIALECT_IT_CONDITIONS;
    return SL_OK;
}

static void reset(void *state, struct sl_flow *flow)
{
    (void)flow;
    *(struct mtb *)state = (struct mtb){0};
}

static bool parse(void *state, const uint8_t *bytes, size_t size, bool last, struct sl_parsed *out)
{
    (void)state;
    if (size < SL_MTB_RECORD_SIZE) {
        out->size = (uint32_t)size;
        out->class = SL_PACKET_CUT;
        return last;
    }

    uint32_t source = sl_load32(bytes), destination = sl_load32(bytes + 4);
    *(struct record *)out->fields = (struct record){.source = source & ~UINT32_C(1),
                                                    .destination = destination & ~UINT32_C(1),
                                                    .by_exception = source & 1,
                                                    .starts = destination & 1};
    out->size = SL_MTB_RECORD_SIZE;

    /* Address 0 holds the vector table, so this is memory that was never written. */
    out->class = source || destination ? SL_PACKET_NORMAL : SL_PACKET_UNSYNCED;
    return true;
}

/* What ran between the previous record's destination and this one's source. */
static void follow_to_source(struct sl_flow *flow, const struct record *record, uint64_t offset)
{
    sl_flow_run_straight(flow, record->source, offset);
    if (!sl_flow_knows_address(flow))
        return;
    if (record->by_exception)
        sl_flow_run_to(flow, record->source, offset);
    else
        sl_flow_run_through(flow, record->source, SL_ISA_T32, offset);
}

static void follow_record(struct mtb *mtb, struct sl_flow *flow, const struct record *record,
                          uint64_t offset)
{
    struct sl_exception exception = {
        .return_address = record->source, .name = "Exception", .has_return_address = true};
    bool ends_return = record->source >= FNC_RETURN;

    if (record->starts || !mtb->follows) {
        sl_flow_lose_address(flow);
        sl_flow_emit(flow, &(struct sl_element){.kind = SL_ELEMENT_TRACE_ON, .offset = offset});
    } else if (!ends_return) {
        follow_to_source(flow, record, offset);
    }
    mtb->follows = true;
    if (record->by_exception && !ends_return)
        sl_flow_exception(flow, &exception, offset);
    if (record->destination >= FIRST_EXC_RETURN)
        sl_flow_emit(flow,
                     &(struct sl_element){.kind = SL_ELEMENT_EXCEPTION_RETURN, .offset = offset});
    else if (record->destination != FNC_RETURN)
        sl_flow_address(flow, record->destination, SL_ISA_T32, offset);
}

static void apply(void *state, struct sl_flow *flow, const struct sl_parsed *parsed)
{
    struct mtb *mtb = state;

    if (parsed->class == SL_PACKET_NORMAL) {
        follow_record(mtb, flow, record_of(parsed), parsed->offset);
        return;
    }
    if (parsed->class == SL_PACKET_CUT)
        sl_flow_bad_packet(flow, SL_GAP_CUT_PACKET, parsed->bytes, parsed->size, parsed->offset);
    mtb->follows = false;
}

static char *text(char *out, const struct sl_parsed *parsed)
{
    const struct record *record = record_of(parsed);

    if (parsed->class == SL_PACKET_CUT)
        return sl_put(out, "MTB_INCOMPLETE : Incomplete record at end of trace.");
    if (parsed->class == SL_PACKET_UNSYNCED)
        return sl_put(out, "MTB_EMPTY : Memory that was never written.");
    out = sl_put(out, record->by_exception && record->source < FNC_RETURN
                          ? "MTB_EXCEPTION : Exception or debug entry."
                          : "MTB_BRANCH : Branch.");
    out = sl_put_hex(sl_put(out, "; From=0x"), record->source, 8);
    out = sl_put_hex(sl_put(out, "; To=0x"), record->destination, 8);
    return record->starts ? sl_put(out, "; Start") : out;
}

const struct sl_protocol_ops sl_mtb_ops = {
    .state_size = sizeof(struct mtb),
    .init = init,
    .reset = reset,
    .parse = parse,
    .apply = apply,
    .text = text,
};
