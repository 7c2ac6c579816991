/* What the user does not state is inferred, in the order layout, trace IDs, protocol, settings. */
#include "input/raw.h"

#include "input/hex_text.h"
#include "input/infer/layout.h"
#include "input/infer/options.h"
#include "input/infer/realign.h"
#include "input/infer/torn.h"
#include "util/error.h"

#include <inttypes.h>

enum { SAMPLE_SIZE = 128 << 10, LEAST_TO_MENTION = 256, GLANCE = 256 };

struct opener {
    struct sl_capture *capture;
    const struct sl_settings *settings;
    struct sl_code *code;
    struct sl_trial trial; /* what those of all sources share */
    struct sl_parser_set parsers;
    struct sl_layout layout;
    struct sl_error *error;
};

static bool ran_out_of_memory(const struct opener *opener)
{
    return opener->trial.graph->out_of_memory || opener->parsers.out_of_memory;
}

static void release_opener(struct opener *opener)
{
    sl_graph_free(opener->trial.graph);
    sl_parser_set_release(&opener->parsers);
}

static enum sl_status add_source(struct opener *opener, const struct sl_source *config)
{
    char name[16];

    snprintf(name, sizeof name, "source_0x%02x", config->trace_id);
    return sl_capture_add_source(opener->capture, 0, config, name, opener->settings->options->core,
                                 opener->code)
               ? SL_OK
               : sl_fail_memory(opener->error);
}

static bool is_declared(const struct sl_settings *settings, unsigned id)
{
    return id == sl_settings_source(settings, 0).trace_id ||
           (settings->options->ids.count && sl_settings_select(settings, (uint8_t)id));
}

static bool is_trace(struct opener *opener, const struct sl_sample *sample)
{
    return sample->has_sync || sl_parses_as_trace(&opener->parsers, sample);
}

static bool loses_to(const struct sl_fit *fit, const struct sl_score *itm)
{
    return fit->config.protocol != SL_PROTOCOL_ITM && !sl_score_beats(&fit->score, itm);
}

/* Searching the other protocols' settings is dear, so their first bytes must earn it. */
static bool is_itm_at_a_glance(struct sl_trial trial, const struct sl_source *start,
                               const struct sl_source *itm, const struct sl_settings *settings)
{
    trial.size = GLANCE;

    struct sl_score score = sl_trial_run(&trial, itm, UINT64_MAX);
    struct sl_fit fit = sl_fit_protocol(&trial, start, settings);
    return loses_to(&fit, &score) || (fit.config.protocol == SL_PROTOCOL_ITM && !fit.rivals);
}

/* Some text sent over ITM also parses as instruction trace, which without a sync packet would
 * decode to nothing. */
static struct sl_fit fit_without_sync(const struct sl_trial *trial, const struct sl_source *start,
                                      const struct sl_settings *settings)
{
    struct sl_fit itm = {.config = sl_recast(start, SL_PROTOCOL_ITM, false)};

    sl_settings_apply(settings, &itm.config);
    itm.score = sl_trial_run(trial, &itm.config, UINT64_MAX);

    bool fits = itm.score.parsed && !sl_score_faults(&itm.score);
    if (fits && itm.score.parsed > 2 * GLANCE &&
        is_itm_at_a_glance(*trial, start, &itm.config, settings))
        return itm;

    struct sl_fit fit = sl_fit_protocol(trial, start, settings);
    return fits && loses_to(&fit, &itm.score) ? itm : fit;
}

static bool is_typical(const struct sl_source *config, const struct sl_settings *settings)
{
    struct sl_source typical = sl_recast(config, config->protocol, false);

    sl_settings_apply(settings, &typical);
    return config->protocol != SL_PROTOCOL_ETE &&
           memcmp(config->regs, typical.regs, sizeof typical.regs) == 0;
}

static struct sl_fit fit_source(struct sl_trial trial, const struct sl_source *start,
                                const struct sl_settings *settings)
{
    if (trial.assume_sync && !settings->options->assume_sync)
        return fit_without_sync(&trial, start, settings);

    struct sl_fit fit = sl_fit_protocol(&trial, start, settings);
    if (trial.is_torn || !fit.score.packet_faults || !trial.sample->has_sync ||
        is_typical(&fit.config, settings))
        return fit;

    /* A loss may leave frames in step, or there may be none: bad packets are then its only sign. */
    return sl_refit_as_torn(trial, start, settings, fit);
}

static struct sl_trial trial_for(const struct opener *opener, const struct sl_sample *sample,
                                 uint8_t trace_id)
{
    struct sl_trial trial = opener->trial;

    trial.sample = sample;
    trial.assume_sync =
        opener->settings->options->assume_sync ||
        (!sample->has_sync && !sl_settings_for(opener->settings, trace_id).has_protocol);
    return trial;
}

static enum sl_status infer_source(struct opener *opener, const struct sl_sample *sample,
                                   uint8_t trace_id, bool required)
{
    const struct sl_settings *settings = opener->settings;
    struct sl_source config = sl_settings_source(settings, trace_id);
    bool has_protocol = sl_settings_for(settings, trace_id).has_protocol;
    struct sl_trial trial = trial_for(opener, sample, trace_id);
    bool parses = is_trace(opener, sample);

    if (required && has_protocol && (!parses || config.protocol == SL_PROTOCOL_MTB))
        return add_source(opener, &config);
    if (!parses && sample->total < LEAST_TO_MENTION)
        return SL_OK;
    if (!parses)
        return sl_capture_warn(opener->capture, opener->error,
                               "ID 0x%02x: could not infer the protocol of its %" PRIu64
                               " bytes, which are left out",
                               trace_id, sample->total);

    struct sl_fit fit = fit_source(trial, &config, settings);
    SL_TRY(add_source(opener, &fit.config));
    return sl_warn_of_doubts(opener->capture, &fit, opener->error);
}

/* Stray bytes make stray trace IDs, which are not worth a search. */
static bool is_likely(const struct sl_sample *sample, uint64_t total_of_all)
{
    return sample->has_sync || sample->total > SL_MIN(total_of_all / 32, LEAST_TO_MENTION);
}

/* Little of a torn source can be followed, so a setting may show in only one of several cores. */
static void share_settings(struct opener *opener, const struct sl_samples *samples)
{
    SL_EACH (source, opener->capture->sources) {
        uint8_t id = source->config.trace_id;
        struct sl_trial trial = trial_for(opener, &samples->by_id[id], id);
        struct sl_fit fit = {.config = source->config,
                             .score = sl_trial_run(&trial, &source->config, UINT64_MAX)};

        SL_EACH (sibling, opener->capture->sources)
            sl_fit_like(&trial, &sibling->config, opener->settings, &fit);
        source->config = fit.config;
    }
}

static enum sl_status infer_framed_sources(struct opener *opener, const struct sl_samples *samples)
{
    const struct sl_settings *settings = opener->settings;
    uint64_t total = sl_samples_total(samples);

    for (unsigned id = 1; id < SL_TRACE_IDS; id++) {
        const struct sl_sample *sample = &samples->by_id[id];
        bool declared = is_declared(settings, id);
        bool likely = sl_trace_id_is_source(id) && is_likely(sample, total);

        if (declared || (likely && !sl_settings_declare_ids(settings)))
            SL_TRY(infer_source(opener, sample, (uint8_t)id, declared));
    }
    if (opener->trial.is_torn)
        share_settings(opener, samples);
    return SL_OK;
}

static enum sl_status infer_sources(struct opener *opener)
{
    const struct sl_settings *settings = opener->settings;
    struct sl_buffer *buffer = opener->capture->buffers.items;
    uint8_t only_id = settings->options->ids.count ? settings->options->ids.items[0]
                                                   : sl_source_default(SL_PROTOCOL_ETM4).trace_id;
    bool is_raw = buffer->framing == SL_FRAMING_RAW;

    if (is_raw && settings->options->ids.count > 1)
        return sl_fail(opener->error, SL_ERR_ARGUMENT,
                       "--framing raw holds one source, so give one --id");

    struct sl_samples *samples =
        sl_sample_sound_frames(buffer, SAMPLE_SIZE, &opener->trial.is_torn);
    if (!samples)
        return sl_fail_memory(opener->error);

    enum sl_status status = is_raw ? infer_source(opener, &samples->by_id[0], only_id, true)
                                   : infer_framed_sources(opener, samples);
    sl_samples_free(samples);
    if (!status && !opener->capture->sources.count && settings->has_protocol) {
        struct sl_source config = sl_settings_source(settings, only_id);
        status = add_source(opener, &config);
    }
    return status;
}

/* False if the bytes are not trace under any layout that the options allow. */
static bool infer_layout(struct opener *opener, struct sl_fragment whole)
{
    const struct sl_settings *settings = opener->settings;
    bool is_mtb = settings->has_protocol && settings->protocol == SL_PROTOCOL_MTB;

    opener->layout = (struct sl_layout){.framing = settings->has_framing ? settings->framing
                                                   : is_mtb              ? SL_FRAMING_RAW
                                                                         : SL_FRAMING_FRAMES,
                                        .frame_offset = settings->frame_offset,
                                        .swap_size = settings->swap_size};
    return is_mtb || !whole.size ||
           sl_infer_layout(&opener->parsers, whole, settings, &opener->layout) ||
           settings->has_framing;
}

static enum sl_status refuse(const struct opener *opener, struct sl_fragment whole)
{
    if (!sl_size_without_padding(whole))
        return sl_fail(opener->error, SL_ERR_FORMAT,
                       "%s: the buffer is empty: it holds only zeros or padding",
                       opener->capture->path);
    return sl_fail(opener->error, SL_ERR_FORMAT,
                   "%s: could not infer the %s: the bytes read as no kind of trace; if they are, "
                   "say which, as in --protocol etm4 --framing coresight --id 0x10",
                   opener->capture->path,
                   opener->settings->has_framing    ? "protocol"
                   : opener->settings->has_protocol ? "framing"
                                                    : "framing or the protocol");
}

static enum sl_status infer(struct opener *opener, struct sl_fragment whole)
{
    struct sl_capture *capture = opener->capture;
    struct sl_buffer *buffer = capture->buffers.items;
    bool understood = infer_layout(opener, whole);

    SL_TRY(sl_apply_layout(capture, buffer, opener->layout, opener->error));
    if (understood) {
        /* This only tells whether there are slips. They are placed once the sources are known. */
        SL_TRY(sl_realign(capture, buffer, opener->settings->has_frame_offset));
        SL_TRY(infer_sources(opener));
        sl_forget_slips(buffer);
        buffer->is_torn = opener->trial.is_torn;
    }
    if (ran_out_of_memory(opener))
        return sl_fail_memory(opener->error);
    if (!capture->sources.count)
        return opener->settings->options->keep_unknown ? SL_OK : refuse(opener, whole);
    SL_TRY(sl_note_inferred(capture, opener->layout, opener->settings, opener->error));
    if (!opener->trial.is_torn || !capture->inferred)
        return SL_OK;
    return sl_capture_warn(
        capture, opener->error,
        "%s: has lost bytes, and spoilt frames can mislead; check what was inferred",
        capture->path);
}

enum sl_status sl_raw_open(struct sl_capture *capture, struct sl_file bytes,
                           const struct sl_settings *settings, struct sl_error *error)
{
    SL_TRY(sl_read_hex_text(capture, &bytes, error));

    struct sl_fragment whole = {.data = bytes.data, .size = bytes.size};
    struct sl_buffer *buffer = sl_capture_add_buffer(capture, sl_base_name(capture->path),
                                                     capture->path, settings->framing);
    struct opener opener = {capture, settings, sl_capture_add_code(capture), .error = error};
    if (!buffer || !opener.code || (whole.size && !SL_APPEND(buffer->fragments, whole)))
        return sl_fail_memory(error);

    capture->kind = "raw";
    SL_TRY(sl_settings_place_dumps(settings, opener.code, error));
    SL_TRY(sl_settings_place_elf_files(settings, opener.code, error));

    opener.trial = (struct sl_trial){.graph = sl_graph_new(), .chooser.user = opener.code};
    enum sl_status status = opener.trial.graph ? infer(&opener, whole) : sl_fail_memory(error);
    release_opener(&opener);
    return status;
}

enum sl_status sl_raw_add_source(struct sl_capture *capture, const struct sl_settings *settings,
                                 uint8_t trace_id, struct sl_file bytes, uint64_t total_of_all)
{
    struct opener opener = {
        capture, settings, capture->code_maps.items[0],
        .trial = {.graph = sl_graph_new(), .chooser.user = capture->code_maps.items[0]}};
    struct sl_samples *samples = sl_samples_of(
        (struct sl_fragment){.data = bytes.data, .size = bytes.size}, SL_FRAMING_RAW, SAMPLE_SIZE);
    enum sl_status status = opener.trial.graph && samples ? SL_OK : SL_ERR_MEMORY;

    if (!status && is_likely(samples->by_id, total_of_all) && is_trace(&opener, samples->by_id))
        status = infer_source(&opener, samples->by_id, trace_id, false);
    if (!status && ran_out_of_memory(&opener))
        status = SL_ERR_MEMORY;
    sl_samples_free(samples);
    release_opener(&opener);
    return status;
}
