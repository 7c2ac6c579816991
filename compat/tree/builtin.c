#include "tree/builtin.h"

#include "flow/follow.h"
#include "protocol/stm/packet.h"
#include "tree/protocols.h"

#include <stdlib.h>

static bool has_trail(const struct dcd_builtin *builtin)
{
    const struct sl_trail *trail = &builtin->stream->flow.trail;

    return trail->edges.count || trail->events.count;
}

static bool take_packet(struct dcd_builtin *builtin, struct sl_input *input)
{
    struct sl_parsed packet;

    if (!sl_stream_parse(builtin->stream, input, &packet))
        return false;
    if (builtin->decoder.protocol == OCSD_PROTOCOL_STM)
        packet.offset += sl_stm_index_bias(&packet);
    if (builtin->decoder.watched)
        dcd_show_packet(builtin, &packet);
    if (dcd_decodes(&builtin->decoder))
        sl_stream_apply(builtin->stream, &packet);
    return true;
}

/* Without frames, a WAIT must consume up to the end of the very packet that caused it. A failed
 * check withdraws the rest of its packet. In both cases a trail may hold just one packet's work. */
static bool take_input(struct dcd_builtin *builtin, struct sl_input *input)
{
    const struct dcd_tree *tree = builtin->decoder.tree;
    struct sl_stream *stream = builtin->stream;
    bool singly = builtin->checked || tree->uncached || (!tree->framed && !dcd_tree_in_bulk(tree));

    if (SL_UNLIKELY(tree->uncached))
        sl_flow_distrust_reader(&stream->flow);
    if (builtin->decoder.watched || !dcd_decodes(&builtin->decoder) ||
        (singly && !dcd_is_etm4(&builtin->decoder)))
        return take_packet(builtin, input);
    stream->flow.prompt = singly;
    return !sl_stream_decode(stream, input) || has_trail(builtin);
}

static void restart(struct dcd_builtin *builtin)
{
    builtin->stage = DCD_RUNNING;
    builtin->paused = builtin->skipping = builtin->has_cycles = false;
    dcd_decoder_announce(&builtin->decoder, OCSD_OP_RESET);
}

/* Adds to the empty trail; false if there is nothing more to do. */
static bool advance(struct dcd_builtin *builtin, struct sl_input *input)
{
    switch (builtin->stage) {
    case DCD_RUNNING: return take_input(builtin, input);
    case DCD_LAST_PACKETS:
        if (take_packet(builtin, NULL))
            return true;
        builtin->stream->last_offset = builtin->last_index;
        if (dcd_decodes(&builtin->decoder))
            sl_stream_finish(builtin->stream);
        builtin->stage = DCD_LAST_ELEMENTS;
        return true;
    case DCD_LAST_ELEMENTS:
        builtin->stage = DCD_RUNNING;
        dcd_decoder_announce(&builtin->decoder, OCSD_OP_EOT);
        return false;
    default: restart(builtin); return false;
    }
}

/* Edge numbers die with the graph, so this is only safe while the trail is empty. */
static bool renew_graph(struct dcd_builtin *builtin)
{
    struct dcd_tree *tree = builtin->decoder.tree;

    if (SL_UNLIKELY(tree->graph->out_of_memory)) {
        dcd_decoder_log(&builtin->decoder, "DCD", builtin->facts->decoder_name,
                        dcd_plain_error(OCSD_ERR_MEM, ""));
        return dcd_tree_respond(tree, OCSD_RESP_FATAL_SYS_ERR);
    }
    if (tree->code_changed || sl_graph_is_full(tree->graph))
        sl_graph_clear(tree->graph);
    tree->code_changed = false;
    return true;
}

/* Whether a WAIT has left nothing for FLUSH to do, as it mostly has when there are no frames. */
SL_INLINE bool is_idle(const struct dcd_builtin *builtin)
{
    return !builtin->decoder.tree->framed && !has_trail(builtin) && !builtin->paused &&
           !builtin->stream->carry.size && builtin->stage == DCD_RUNNING;
}

static bool run_until_stopped(struct dcd_builtin *builtin, struct sl_input *input)
{
    for (;;) {
        if (has_trail(builtin) && !dcd_deliver_trail(builtin))
            return is_idle(builtin);
        if (!input->size && is_idle(builtin))
            return true;
        if (!OCSD_DATA_RESP_IS_CONT(builtin->decoder.tree->response) || !renew_graph(builtin))
            return false;
        if (builtin->paused)
            sl_stream_resume(builtin->stream);
        else if (!advance(builtin, input))
            return true;
        builtin->paused = builtin->stream->flow.paused;
        if (builtin->checked)
            dcd_withdraw_contradicted(builtin);
    }
}

static bool work(struct dcd_decoder *decoder, struct sl_input *input)
{
    struct dcd_builtin *builtin = (struct dcd_builtin *)decoder;
    const struct sl_totals *totals = &builtin->stream->flow.totals;
    uint64_t unsynced = totals->unsynced_bytes, reserved = totals->reserved_packets;
    size_t start = input->at;
    bool done = run_until_stopped(builtin, input);

    if (input->at > start)
        builtin->last_index = (ocsd_trc_index_t)sl_input_offset(input, input->at - 1);
    decoder->stats.channel_total += input->at - start;
    decoder->stats.channel_unsynced += totals->unsynced_bytes - unsynced;
    decoder->stats.bad_header_errs += (uint32_t)(totals->reserved_packets - reserved);
    return done;
}

static void take_signal(struct dcd_decoder *decoder, enum dcd_signal signal)
{
    struct dcd_builtin *builtin = (struct dcd_builtin *)decoder;

    if (signal == DCD_FLUSH) {
        dcd_decoder_announce(decoder, OCSD_OP_FLUSH);
    } else if (signal == DCD_END) {
        builtin->stage = DCD_LAST_PACKETS;
    } else if (signal == DCD_BREAK && decoder->protocol == OCSD_PROTOCOL_ETMV3 &&
               dcd_decodes(decoder)) {
        /* It holds instructions back in case of a cancel, and they did run. */
        sl_stream_interrupt(builtin->stream);
        builtin->stage = DCD_BREAKING;
    } else {
        sl_stream_reset(builtin->stream);
        dcd_drop_trail(builtin);
        restart(builtin);
    }
}

static void destroy(struct dcd_decoder *decoder)
{
    sl_stream_free(((struct dcd_builtin *)decoder)->stream);
    free(decoder);
}

static uint32_t checks_for(uint32_t flags)
{
    static const struct {
        uint32_t flag, check;
    } rows[] = {
        {OCSD_OPFLG_N_UNCOND_DIR_BR_CHK, SL_CHECK_DIRECT_NOT_TAKEN},
        {OCSD_OPFLG_STRICT_N_UNCOND_BR_CHK, SL_CHECK_ANY_NOT_TAKEN},
        {OCSD_OPFLG_N_UNCOND_CHK_NO_THUMB, SL_CHECK_SKIP_T32},
        {OCSD_OPFLG_CHK_RANGE_CONTINUE, SL_CHECK_WRONG_ADDRESS_AFTER_N},
        {ETM4_OPFLG_PKTDEC_AA64_OPCODE_CHK, SL_CHECK_BAD_OPCODE},
    };
    uint32_t checks = getenv("OPENCSD_ERR_ON_AA64_BAD_OPCODE") ? SL_CHECK_BAD_OPCODE : 0;

    for (size_t i = 0; i < SL_COUNT_OF(rows); i++)
        checks |= flags & rows[i].flag ? rows[i].check : 0;
    return checks;
}

static uint32_t range_limit_from_environment(void)
{
    const char *text = getenv("OPENCSD_INSTR_RANGE_LIMIT");
    long long limit = text ? strtoll(text, NULL, 0) : 0;

    return limit > 0 && limit <= INT32_MAX ? (uint32_t)limit : 0;
}

static struct sl_flow_options options_for(const struct dcd_decoder *decoder, bool assume_sync)
{
    struct sl_flow_options options = {.kinds = SL_ALL_KINDS & ~SL_KIND_BIT(SL_ELEMENT_VECTOR) &
                                               ~SL_KIND_BIT(SL_ELEMENT_TRANSFER),
                                      .ordered = true,
                                      .stamps = true,
                                      .pause_at_context = true,
                                      .assume_sync = assume_sync};

    if (dcd_is_etm4(decoder)) {
        options.resync_on_mismatch = true;
        options.checks = checks_for(decoder->flags);
        options.range_limit = range_limit_from_environment();
        options.split_source_ranges = decoder->flags & ETE_OPFLG_PKTDEC_SRCADDR_N_ATOMS;
    }
    return options;
}

static ocsd_err_t start_stream(struct dcd_builtin *builtin, const struct dcd_builtin_setup *setup)
{
    struct dcd_decoder *decoder = &builtin->decoder;
    struct sl_stream_setup stream = {.source = setup->source,
                                     .source_index = decoder->trace_id,
                                     .options = options_for(decoder, setup->assume_sync),
                                     .chooser = setup->chooser,
                                     .graph = decoder->tree->graph};
    enum sl_status status = sl_stream_new(&stream, &builtin->stream);

    builtin->checked = stream.options.checks || stream.options.range_limit;
    /* The indexes of STM packets need adjusting. */
    decoder->watched = !dcd_decodes(decoder) || decoder->protocol == OCSD_PROTOCOL_STM;
    if (status == SL_ERR_MEMORY)
        return OCSD_ERR_MEM;
    return status ? OCSD_ERR_HW_CFG_UNSUPP : OCSD_OK;
}

ocsd_err_t dcd_builtin_add(struct dcd_tree *tree, const struct dcd_builtin_setup *setup)
{
    static const struct dcd_decoder_ops ops = {work, take_signal, destroy, dcd_resume_ranges};
    const struct dcd_protocol *facts = dcd_protocol(setup->source->protocol);
    struct dcd_decoder **slot = dcd_tree_slot(tree, setup->source->trace_id);

    if (*slot)
        return OCSD_ERR_ATTACH_TOO_MANY;
    struct dcd_builtin *builtin = malloc(sizeof *builtin);
    if (!builtin)
        return OCSD_ERR_MEM;

    *builtin = (struct dcd_builtin){
        .decoder = {&ops, tree, facts->number, setup->flags, .trace_id = setup->source->trace_id},
        .facts = facts,
        .element = {.isa = ocsd_isa_unknown, .context.exception_level = ocsd_EL_unknown},
        .export_packet = setup->export_packet};
    ocsd_err_t error = start_stream(builtin, setup);
    if (error)
        free(builtin);
    else
        *slot = &builtin->decoder;
    return error;
}
