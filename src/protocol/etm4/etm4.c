#include "protocol/etm4/etm4.h"

#include "protocol/etm4/decoder.h"

static enum sl_status init(void *state, const struct sl_source *source, struct sl_flow *flow)
{
    struct sl_etm4_config *config = &((struct sl_etm4_decoder *)state)->config;

    sl_etm4_configure(config, source);
    flow->dialect = config->dialect;
    return config->max_speculation > SL_ETM4_MAX_SPECULATION ? SL_ERR_LIMIT : SL_OK;
}

static void reset(void *state, struct sl_flow *flow)
{
    struct sl_etm4_decoder *decoder = state;

    sl_etm4_parser_reset(&decoder->parser, flow->options.assume_sync);
    sl_etm4_forget(decoder);
    if (flow->options.assume_sync)
        decoder->phase = SL_ETM4_RUNNING;
}

static bool parse(void *state, const uint8_t *bytes, size_t size, bool last, struct sl_parsed *out)
{
    struct sl_etm4_decoder *decoder = state;
    return sl_etm4_parse(&decoder->parser, &decoder->config, bytes, size, last, out);
}

static size_t settle(void *state)
{
    struct sl_etm4_decoder *decoder = state;

    sl_etm4_queue_compact(&decoder->queue);
    memset(decoder->parser.provenance, 0, sizeof decoder->parser.provenance);
    if (!decoder->awaits_address)
        decoder->addressee = (struct sl_etm4_entry){0};
    return offsetof(struct sl_etm4_decoder, queue.entries) +
           decoder->queue.end * sizeof(struct sl_etm4_entry);
}

static size_t find_last_sync(const uint8_t *bytes, size_t size)
{
    return sl_find_last_async(bytes, size, SL_ETM4_ASYNC_ZEROS);
}

const struct sl_protocol_ops sl_etm4_ops = {
    .state_size = sizeof(struct sl_etm4_decoder),
    .unzeroed_size = SL_ETM4_QUEUE_ENTRIES * sizeof(struct sl_etm4_entry),
    .init = init,
    .reset = reset,
    .parse = parse,
    .apply = sl_etm4_apply,
    .resume = sl_etm4_resume,
    .run = sl_etm4_run,
    .drain = sl_etm4_drain,
    .settle = settle,
    .text = sl_etm4_text,
    .find_last_sync = find_last_sync,
};
