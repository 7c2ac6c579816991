/* A real program for the sweep to trace: it encodes a little of each protocol, in memory. */
#include "encoder/encoder.h"
#include "encoder/synthetic.h"

static void encode(enum sl_protocol protocol, enum enc_machine machine)
{
    struct enc_options options = {.protocol = protocol,
                                  .features = ENC_CYCLES | ENC_TIMESTAMPS,
                                  .sync_period = 1024,
                                  .size = 4096};
    struct enc_flow *flow = enc_synthetic_flow(&(struct enc_shape){.machine = machine,
                                                                   .code_size = 8192,
                                                                   .exception_period = 200,
                                                                   .gates = enc_gates(&options)});
    struct enc_trace trace = enc_encode(flow, &options);

    enc_trace_release(&trace);
    flow->free(flow);
}

int main(void)
{
    encode(SL_PROTOCOL_ETM4, ENC_MACHINE_A64);
    encode(SL_PROTOCOL_ETE, ENC_MACHINE_COMPAT);
    encode(SL_PROTOCOL_PTM, ENC_MACHINE_AARCH32);
    encode(SL_PROTOCOL_ETM3, ENC_MACHINE_T32);
    return 0;
}
