/* A Micro Trace Buffer that never wraps: one record for each change of flow. */
#include "encoder/protocol.h"

#include <stdlib.h>

#define EXC_RETURN UINT32_C(0xfffffff8)

struct mtb {
    struct enc_trace *trace;
    bool starts; /* the next record is the first since tracing began */

    /* Ranges that ended in no change of flow. Only a later record shows that they ran. */
    SL_ARRAY(struct sl_range) passed;
};

static void put_record(struct mtb *mtb, uint64_t source, bool by_exception, uint64_t destination)
{
    enc_put_le(mtb->trace, source | by_exception, 4);
    enc_put_le(mtb->trace, destination | mtb->starts, 4);
    if (mtb->starts)
        enc_expect(mtb->trace, (struct sl_element){.kind = SL_ELEMENT_TRACE_ON});
    SL_EACH (range, mtb->passed) {
        if (!mtb->starts)
            enc_expect_range(mtb->trace, range);
    }
    mtb->passed.count = 0;
    mtb->starts = false;
}

static void take_exception(struct mtb *mtb, const struct enc_step *step)
{
    struct sl_exception exception = {.return_address = step->range.end, .has_return_address = true};

    put_record(mtb, step->range.end, true, step->next);
    enc_expect(mtb->trace,
               (struct sl_element){.kind = SL_ELEMENT_EXCEPTION, .exception = exception});
}

static void take_branch(struct mtb *mtb, const struct enc_step *step)
{
    uint64_t source = step->range.end - step->range.last_size;

    put_record(mtb, source, false, step->exception_return ? EXC_RETURN : step->next);
    if (step->exception_return) {
        enc_expect(mtb->trace, (struct sl_element){.kind = SL_ELEMENT_EXCEPTION_RETURN});
        put_record(mtb, EXC_RETURN, true, step->next);
    }
}

static void encode(struct enc_trace *trace, struct enc_flow *flow)
{
    struct mtb mtb = {.trace = trace};
    struct enc_step step = {0};

    while (enc_next_step(trace, flow, &step)) {
        if (step.kind == ENC_STEP_TRACE_ON) {
            mtb.starts = true;
            continue;
        }
        ENC_APPEND(mtb.passed, step.range);
        if (step.kind == ENC_STEP_EXCEPTION)
            take_exception(&mtb, &step);
        else if (step.range.executed && sl_range_ends_in_branch(&step.range))
            take_branch(&mtb, &step);
    }
    free(mtb.passed.items);
}

const struct enc_protocol enc_mtb = {
    .kinds = 1 << SL_ELEMENT_RANGE | 1 << SL_ELEMENT_TRACE_ON | 1 << SL_ELEMENT_EXCEPTION |
             1 << SL_ELEMENT_EXCEPTION_RETURN,
    .encode = encode,
};
