/* Looks for trace under IDs that no source declares. */
#include "analysis/doctor/exam.h"
#include "input/infer/options.h"
#include "input/infer/torn.h"
#include "input/snapshot/snapshot.h"

#include <inttypes.h>

enum { SAMPLE_SIZE = 16 << 10, LEAST_WITHOUT_SYNC = 256 };

struct claim {
    struct sl_capture_source *source; /* NULL if none fits */
    bool is_left_out;
    uint64_t cost;
    unsigned order, ties;
};

/* Sources are usually numbered upward, so the likeliest slip is the one that breaks that order. */
static unsigned order_gained(const struct sl_capture *capture,
                             const struct sl_capture_source *source, unsigned id)
{
    size_t index = (size_t)(source - capture->sources.items);
    unsigned below = index ? source[-1].config.trace_id : 0;
    unsigned above = index + 1 < capture->sources.count ? source[1].config.trace_id : SL_TRACE_IDS;
    unsigned old = source->config.trace_id;

    return (below < id && id < above) * 2 + !(below < old && old < above);
}

static void try_claim(struct sl_exam *exam, struct sl_trial trial, unsigned id, struct claim next,
                      struct claim *best)
{
    trial.chooser = next.source->chooser;

    struct sl_score score = sl_trial_run(&trial, &next.source->config, best->cost);
    if (!sl_score_is_sound(&score) || score.cost > best->cost ||
        (!trial.assume_sync && !score.syncs))
        return;
    next.cost = score.cost;
    next.order = next.is_left_out ? UINT8_MAX : order_gained(exam->capture, next.source, id);
    next.ties = score.cost == best->cost ? best->ties + 1 : 0;
    best->ties = next.ties;
    if (score.cost < best->cost || next.order > best->order)
        *best = next;
}

/* The source with no trace of its own that explains these bytes best. */
static struct claim find_owner(struct sl_exam *exam, const struct sl_buffer *buffer,
                               struct sl_trial trial, unsigned id)
{
    struct sl_capture *capture = exam->capture;
    struct claim best = {.cost = UINT64_MAX};

    for (trial.source = 0; trial.source < capture->sources.count; trial.source++) {
        struct sl_capture_source *source = &capture->sources.items[trial.source];
        if (sl_writes_to(exam, source, buffer) && !exam->survey.sources[trial.source].totals.bytes)
            try_claim(exam, trial, id, (struct claim){.source = source}, &best);
    }
    trial.source = 0;
    SL_EACH (source, capture->left_out)
        if (sl_writes_to(exam, source, buffer))
            try_claim(exam, trial, id, (struct claim){.source = source, .is_left_out = true},
                      &best);
    return best;
}

static struct sl_finding *report(struct sl_exam *exam, const struct sl_buffer *buffer,
                                 const struct sl_sample *sample, unsigned id)
{
    struct sl_finding *finding = sl_find(exam, SL_CAUSE_WRONG_TRACE_ID, buffer);

    finding->trace_id = (int)id;
    sl_point_at(finding, sl_sample_offset(sample, sample->sync_index));
    sl_say(&finding->evidence, "%" PRIu64 " bytes carry trace ID 0x%02x, which no source declares.",
           sample->total, id);
    return finding;
}

static enum sl_status reassign(struct sl_exam *exam, struct sl_finding *finding, struct claim claim)
{
    struct sl_capture_source *source = claim.source;
    enum sl_protocol protocol = source->config.protocol;
    unsigned old = source->config.trace_id, id = (unsigned)finding->trace_id;

    sl_say(&finding->evidence,
           " They decode as the %s trace of %s, which is declared as 0x%02x and has none.",
           sl_protocol_name(protocol), source->name, old);
    if (claim.ties)
        sl_say(&finding->evidence, " The evidence cannot tell it from %u other silent source%s.",
               claim.ties, claim.ties > 1 ? "s" : "");
    if (claim.is_left_out || !exam->capture->snapshot)
        sl_say(&finding->fix, "Give %s trace ID 0x%02x%s.", source->name, id,
               exam->capture->snapshot ? " in its ini file" : " with `--id`");
    else
        sl_say(&finding->fix,
               "Add `--reg 0x%02x:%s=0x%02x`, or correct the ID in the ini file of %s.", old,
               sl_snapshot_register_name(protocol, SL_REG_TRACE_ID), id, source->name);
    sl_say(&finding->change, "changed the trace ID of %s from 0x%02x to 0x%02x", source->name, old,
           id);
    source->config.trace_id = (uint8_t)id;
    if (claim.is_left_out &&
        !sl_capture_take_in(exam->capture, (size_t)(source - exam->capture->left_out.items)))
        return SL_ERR_MEMORY;
    return sl_measure_repair(exam, finding);
}

static enum sl_status add_source(struct sl_exam *exam, struct sl_finding *finding,
                                 const struct sl_source *config, struct sl_chooser chooser)
{
    struct sl_capture *capture = exam->capture;
    struct sl_source typical = sl_source_default(config->protocol);
    char name[16];

    snprintf(name, sizeof name, "source_0x%02x", config->trace_id);
    sl_say(&finding->evidence, " They parse as %s.", sl_protocol_name(config->protocol));
    sl_say(&finding->fix,
           "Declare the source, or decode the bare file with `--id 0x%02x --protocol %s",
           config->trace_id, sl_protocol_option(config->protocol));
    sl_add_register_options(&finding->fix, &typical, config, false);
    sl_say(&finding->fix, "`.");
    sl_say(&finding->change, "added %s, with inferred %s settings", name,
           sl_protocol_name(config->protocol));
    if (!sl_capture_add_source(capture, (uint32_t)(finding->buffer - capture->buffers.items),
                               config, name, NULL, chooser.user))
        return SL_ERR_MEMORY;
    return sl_measure_repair(exam, finding);
}

static enum sl_status check_id(struct sl_exam *exam, const struct sl_buffer *buffer,
                               const struct sl_sample *sample, unsigned id)
{
    struct sl_trial trial = {
        .graph = exam->graph, .sample = sample, .assume_sync = !sample->has_sync};

    if (!sample->has_sync &&
        (sample->total < LEAST_WITHOUT_SYNC || !sl_parses_as_trace(&exam->parsers, sample)))
        return SL_OK;

    struct claim claim = find_owner(exam, buffer, trial, id);
    if (claim.source)
        return reassign(exam, report(exam, buffer, sample, id), claim);

    struct sl_source start = sl_source_default(SL_PROTOCOL_ETM4);
    start.trace_id = (uint8_t)id;
    if (!exam->capture->sources.items[0].chooser.choose)
        trial.chooser = exam->capture->sources.items[0].chooser;

    struct sl_fit fit = sl_fit_protocol(&trial, &start, NULL);
    if (!sl_score_is_sound(&fit.score))
        return SL_OK;
    return add_source(exam, report(exam, buffer, sample, id), &fit.config, trial.chooser);
}

static enum sl_status check_buffer(struct sl_exam *exam, const struct sl_buffer *buffer)
{
    struct sl_samples *samples =
        sl_samples_take(buffer, (struct sl_sampling){.to = UINT64_MAX, .size = SAMPLE_SIZE});
    enum sl_status status = samples && sl_drop_stray_ids(samples, buffer) ? SL_OK : SL_ERR_MEMORY;

    for (unsigned id = 0; id < SL_TRACE_IDS && status == SL_OK; id++)
        if (sl_trace_id_is_source(id) && samples->by_id[id].bytes.data.count &&
            !sl_is_declared(exam, buffer, id))
            status = check_id(exam, buffer, &samples->by_id[id], id);
    sl_samples_free(samples);
    return status;
}

/* A recorder keeps other CPUs' trace on purpose, and so does a user who names some IDs. */
enum sl_status sl_check_trace_ids(struct sl_exam *exam)
{
    const struct sl_capture *capture = exam->capture;

    if (!capture->sources.count ||
        (exam->survey.sum.bytes &&
         (capture->selects_ids || capture->sources.items[0].chooser.choose)))
        return SL_OK;
    SL_EACH (buffer, capture->buffers)
        if (buffer->framing != SL_FRAMING_RAW)
            SL_TRY(check_buffer(exam, buffer));
    return SL_OK;
}
