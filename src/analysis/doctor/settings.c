/* Checks each source's protocol and settings against its bytes. */
#include "analysis/doctor/exam.h"
#include "input/infer/knobs.h"
#include "input/infer/options.h"
#include "input/infer/realign.h"
#include "input/snapshot/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    FEW_FAULTS = 2,  /* what one accident in the stream leaves */
    LEAST_GAIN = 48, /* instructions or bytes */
    COMMON = 200,    /* once in this many ranges */
};

/* The change that the latest finding made, which sources declared alike may share. */
struct precedent {
    struct sl_source declared, found;
    size_t finding; /* plus one; 0 if the declared settings stood */
};

static bool is_far_fewer(uint64_t after, uint64_t before)
{
    return after * 4 <= before;
}

/* Misread addresses can all fall outside the code, and so never contradict it. */
static bool strays(const struct sl_score *score)
{
    return score->ranges && score->novelties > FEW_FAULTS;
}

static bool reshapes_packets(const struct sl_source *a, const struct sl_source *b)
{
    for (const struct sl_knob *knob = sl_knobs; knob < sl_knobs + sl_knob_count; knob++)
        if (knob->shapes_packets && sl_bit(knob->protocols, a->protocol) &&
            sl_knob_get(knob, a) != sl_knob_get(knob, b))
            return true;
    return false;
}

/* Where sync packets are few, one fault may be all that a wrong setting has the chance to cause. */
static bool excuses_one_place(const struct sl_score *found, const struct sl_score *declared,
                              bool reshapes)
{
    bool is_flawless = !sl_score_faults(found);
    bool had_few_chances = declared->syncs <= FEW_FAULTS + 1;
    bool gains_bytes = found->parsed > declared->parsed + LEAST_GAIN;

    if (!declared->packet_faults)
        return is_flawless && declared->first_fault.gap.reason != SL_GAP_MISSING_TARGET &&
               found->instructions > declared->instructions + LEAST_GAIN;
    if (!gains_bytes || found->packet_faults)
        return false;
    return is_flawless ? reshapes || had_few_chances : reshapes && had_few_chances;
}

/* A wrong setting spoils every packet of some kind; an accident spoils one place, which some
 * setting may excuse by chance. */
static bool is_convincing(const struct sl_fit *fit, const struct sl_fit *held)
{
    const struct sl_score *found = &fit->score, *declared = &held->score;
    uint64_t faults = sl_score_faults(declared);
    bool is_flawless = !sl_score_faults(found);

    if (!sl_score_is_sound(found) || !sl_score_beats(found, declared))
        return false;
    if (!declared->syncs && found->syncs)
        return found->parsed > found->bytes / 8;
    if (found->instructions < declared->instructions / 4)
        return false;
    if (!faults)
        return is_flawless && strays(declared) &&
               is_far_fewer(found->novelties, declared->novelties) &&
               found->instructions > declared->instructions;
    if (faults <= FEW_FAULTS)
        return excuses_one_place(found, declared, reshapes_packets(&fit->config, &held->config));
    if (is_far_fewer(sl_score_faults(found), faults))
        return is_flawless || declared->packet_faults || faults * COMMON > declared->ranges;

    /* The code may be wrong as well. */
    return declared->packet_faults > FEW_FAULTS &&
           is_far_fewer(found->packet_faults, declared->packet_faults);
}

static bool is_same(const struct sl_source *a, const struct sl_source *b)
{
    return a->protocol == b->protocol && a->profile == b->profile &&
           memcmp(a->regs, b->regs, sizeof a->regs) == 0;
}

static void say_knobs(struct sl_phrase *phrase, const struct sl_source *declared,
                      const struct sl_source *found)
{
    const char *separator = "";

    for (size_t k = 0; k < sl_knob_count; k++) {
        const struct sl_knob *knob = &sl_knobs[k];
        struct sl_field field = knob->field;
        uint32_t before = sl_knob_get(knob, declared), after = sl_knob_get(knob, found);

        if (!sl_bit(knob->protocols, found->protocol) || before == after)
            continue;
        if (field.width)
            sl_say(phrase, "%s%s (%s[%u:%u]) %" PRIu32 " instead of %" PRIu32, separator,
                   knob->name, sl_register_name(field.reg), field.low + field.width - 1, field.low,
                   after, before);
        else
            sl_say(phrase, "%s%s %c instead of %c", separator, knob->name, "ARM"[after],
                   "ARM"[before]);
        separator = " and ";
    }
}

static void say_difference(struct sl_phrase *phrase, const struct sl_source *declared,
                           const struct sl_source *found)
{
    if (found->protocol == declared->protocol)
        say_knobs(phrase, declared, found);
    else
        sl_say(phrase, "protocol %s instead of %s", sl_protocol_name(found->protocol),
               sl_protocol_name(declared->protocol));
}

static void say_score(struct sl_phrase *phrase, const struct sl_score *score)
{
    sl_say(phrase,
           "%" PRIu64 " instructions, %" PRIu64 " bad packets and %" PRIu64
           " contradictions of the code",
           score->instructions, score->packet_faults, score->code_faults);
    if (strays(score))
        sl_say(phrase, ", with jumps to %" PRIu64 " places that have no code", score->novelties);
    if (score->oddities)
        sl_say(phrase, ", with %" PRIu64 " impossible times or states", score->oddities);
}

static void say_options(struct sl_phrase *phrase, const struct sl_source *declared,
                        const struct sl_source *found, bool for_id)
{
    struct sl_source base = *declared;

    if (found->protocol != declared->protocol) {
        struct sl_settings stated = {.has_protocol = true, .protocol = found->protocol};
        sl_settings_apply(&stated, &base);
        sl_say(phrase, " --protocol ");
        if (for_id)
            sl_say(phrase, "0x%02x:", found->trace_id);
        sl_say(phrase, "%s", sl_protocol_option(found->protocol));
    }

    struct sl_source wanted = *found;
    for (size_t reg = 0; reg < SL_REG_COUNT; reg++)
        if (!sl_bit(sl_snapshot_listed_registers(found->protocol), reg))
            wanted.regs[reg] = base.regs[reg];
    sl_add_register_options(phrase, &base, &wanted, for_id);
    if (for_id && base.profile != found->profile)
        sl_say(phrase, " --core %c", "ARM"[found->profile]);
}

static void add_fix(struct sl_exam *exam, struct sl_finding *finding,
                    const struct sl_source *declared, const struct sl_source *found)
{
    struct sl_phrase options = {0};

    say_options(&options, declared, found, exam->capture->sources.count > 1);
    exam->out_of_memory |= options.failed;
    if (finding->fix.text)
        finding->fix.text[strlen(finding->fix.text) - strlen("`.")] = '\0';
    if (options.text)
        sl_say(&finding->fix, "%s%s`.", finding->fix.text ? " " : "Add `", options.text + 1);
    free(options.text);
}

static void report_settings(struct sl_exam *exam, uint32_t index, const struct sl_score *score,
                            const struct sl_fit *fit)
{
    const struct sl_capture_source *source = &exam->capture->sources.items[index];
    bool same_protocol = fit->config.protocol == source->config.protocol;
    struct sl_finding *finding =
        sl_find_in(exam, same_protocol ? SL_CAUSE_WRONG_CONFIG : SL_CAUSE_WRONG_PROTOCOL, index);
    struct sl_phrase *evidence = &finding->evidence;

    if (score->packet_faults || score->code_faults) {
        sl_point_at(finding, score->first_fault.offset);
        sl_say(evidence, "As declared, ");
        sl_say_gap(evidence, &score->first_fault);
        sl_say(evidence, ". ");
    }
    sl_say(evidence, "A sample of %" PRIu64 " bytes gives ", score->bytes);
    if (score->syncs || score->parsed)
        say_score(evidence, score);
    else
        sl_say(evidence, "no %s sync packet", sl_protocol_name(source->config.protocol));
    sl_say(evidence, ". With ");
    say_difference(evidence, &source->config, &fit->config);
    sl_say(evidence, ", it gives ");
    say_score(evidence, &fit->score);
    sl_say(evidence, ".");
    if (fit->rivals || fit->undecided) {
        sl_say(evidence, " The evidence leaves open: ");
        sl_say_doubts(evidence, fit);
        sl_say(evidence, ".");
    }
    add_fix(exam, finding, &source->config, &fit->config);
    sl_say(&finding->change, "set ");
    say_difference(&finding->change, &source->config, &fit->config);
    sl_say(&finding->change, " for %s", source->name);
}

/* True if the source has the same fault as the last, and is added to its finding. */
static bool follows_precedent(struct sl_exam *exam, struct sl_capture_source *source,
                              const struct sl_trial *trial, const struct sl_score *declared,
                              const struct precedent *precedent)
{
    if (!precedent->finding || !is_same(&precedent->declared, &source->config))
        return false;

    struct sl_source found = precedent->found;
    found.trace_id = source->config.trace_id;
    struct sl_score score = sl_trial_run(trial, &found, declared->cost);
    if (!sl_score_beats(&score, declared) || !sl_score_is_sound(&score))
        return false;

    struct sl_finding *finding = &exam->diagnosis->findings.items[precedent->finding - 1];
    sl_say(&finding->evidence, " So does ID 0x%02x.", found.trace_id);
    sl_say(&finding->change, ", %s", source->name);
    add_fix(exam, finding, &source->config, &found);
    source->config = found;
    return true;
}

/* The packets of the last ETMv4 versions are far more often met in ETE. */
static struct sl_fit prefer_ete(const struct sl_trial *trial, const struct sl_source *config,
                                struct sl_fit later_version)
{
    struct sl_source start = sl_recast(config, SL_PROTOCOL_ETE, true);
    struct sl_fit ete = sl_fit_settings(trial, &start, NULL);
    bool same_registers = ete.config.regs[SL_REG_TRCIDR2] == config->regs[SL_REG_TRCIDR2];

    if (sl_score_beats(&later_version.score, &ete.score))
        return later_version;
    if (sl_score_beats(&ete.score, &later_version.score))
        return ete;
    ete.rivals |= 1 << SL_PROTOCOL_ETM4;
    return same_registers ? ete : later_version;
}

static struct sl_fit best_explanation(const struct sl_trial *trial, const struct sl_source *config,
                                      const struct sl_score *declared)
{
    struct sl_fit fit = sl_fit_settings(trial, config, NULL);

    if (config->protocol == SL_PROTOCOL_ETM4 &&
        fit.config.regs[SL_REG_TRCIDR1] != config->regs[SL_REG_TRCIDR1])
        return prefer_ete(trial, config, fit);
    if (fit.score.parsed && !sl_score_faults(&fit.score))
        return fit;

    struct sl_fit held = {.config = *config, .score = *declared};
    struct sl_fit other = sl_fit_protocol(trial, &fit.config, NULL);
    bool wins = is_convincing(&other, is_convincing(&fit, &held) ? &fit : &held);
    return wins ? other : fit;
}

static void check_source(struct sl_exam *exam, uint32_t index, struct sl_trial trial,
                         struct precedent *precedent)
{
    struct sl_capture_source *source = &exam->capture->sources.items[index];

    trial.assume_sync |= !trial.sample->has_sync;

    struct sl_score declared = sl_trial_run(&trial, &source->config, UINT64_MAX);
    if (follows_precedent(exam, source, &trial, &declared, precedent) ||
        (declared.parsed && !sl_score_faults(&declared) && !strays(&declared)))
        return;

    struct sl_fit fit = best_explanation(&trial, &source->config, &declared);
    if (!is_convincing(&fit, &(struct sl_fit){.config = source->config, .score = declared}) ||
        (trial.assume_sync && declared.packet_faults <= 4 * FEW_FAULTS))
        return;
    report_settings(exam, index, &declared, &fit);
    *precedent = (struct precedent){source->config, fit.config, exam->diagnosis->findings.count};
    source->config = fit.config;
}

static bool deserves_trial(const struct sl_exam *exam, uint32_t index)
{
    const struct sl_source_survey *seen = &exam->survey.sources[index];

    return seen->totals.bytes &&
           exam->capture->sources.items[index].config.protocol != SL_PROTOCOL_MTB &&
           (seen->first_fault != UINT64_MAX || seen->counts[SL_SIGN_NEW_PAGE] > FEW_FAULTS ||
            seen->totals.ranges <= seen->totals.atoms_lost);
}

static enum sl_status check_sources(struct sl_exam *exam, const struct sl_buffer *only,
                                    struct precedent *precedent)
{
    for (uint32_t i = 0; i < exam->capture->sources.count && !exam->out_of_memory; i++) {
        struct sl_trial trial;
        if (!deserves_trial(exam, i) || (only && sl_buffer_of(exam, i) != only))
            continue;

        struct sl_samples *samples =
            sl_prepare_trial(exam, i, exam->survey.sources[i].first_fault, &trial);
        if (!samples)
            return SL_ERR_MEMORY;
        check_source(exam, i, trial, precedent);
        sl_samples_free(samples);
    }
    return SL_OK;
}

/* Slips are found by the declared protocol, so a wrong one can see them where there are none. If
 * that is so, the buffer stays whole. */
static enum sl_status check_without_slips(struct sl_exam *exam, struct sl_buffer *buffer,
                                          struct precedent *precedent)
{
    size_t findings = exam->diagnosis->findings.count;
    struct sl_buffer split = *buffer;

    buffer->fragments.items = &split.unsplit;
    buffer->fragments.count = 1;
    enum sl_status status = check_sources(exam, buffer, precedent);
    *buffer = split;
    if (exam->diagnosis->findings.count > findings)
        sl_forget_slips(buffer);
    return status;
}

static bool is_mostly_unparsed(const struct sl_exam *exam, const struct sl_buffer *buffer)
{
    for (uint32_t i = 0; i < exam->capture->sources.count; i++) {
        const struct sl_totals *totals = &exam->survey.sources[i].totals;
        if (sl_buffer_of(exam, i) == buffer && totals->unsynced_bytes > totals->bytes / 2)
            return true;
    }
    return false;
}

enum sl_status sl_check_settings(struct sl_exam *exam)
{
    struct precedent precedent = {0};
    size_t first = exam->diagnosis->findings.count;

    SL_EACH (buffer, exam->capture->buffers)
        if (buffer->slips.count && is_mostly_unparsed(exam, buffer))
            SL_TRY(check_without_slips(exam, buffer, &precedent));
    SL_TRY(check_sources(exam, NULL, &precedent));
    if (exam->diagnosis->findings.count == first)
        return SL_OK;
    return sl_measure_repair(exam, &exam->diagnosis->findings.items[first]);
}
