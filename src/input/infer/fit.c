/* A hill climb over the knobs. It is quick because a trial stops as soon as it has lost, because
 * most of it runs on a short sample, and because flawless agreement with the code ends it. */
#include "input/infer/fit.h"

#include "input/infer/knobs.h"

enum {
    SHORT_SAMPLE = 6144,
    NOISE = 24,      /* costs that differ by less say nothing */
    SOUND_RUN = 256, /* bytes */
    MOST_STEPS = 8,
    FAR_RARER = 3,
    FEW_SURPRISES = 4,
    DEEPEST_SPECULATION = 255,
    FEW_DEPTHS = 8,
    CONFIRMING_RANGES = 256
};

struct climb {
    struct sl_trial trial;
    const struct sl_settings *stated;
    struct sl_fit best;
};

bool sl_score_beats(const struct sl_score *challenger, const struct sl_score *holder)
{
    if (challenger->cost >= holder->cost || !challenger->parsed)
        return false;

    /* Some setting can make almost any one bad byte legal, but then nonsense follows it. */
    if (holder->packet_faults == challenger->packet_faults + 1 && holder->parsed > SOUND_RUN &&
        sl_score_faults(challenger) >= sl_score_faults(holder) &&
        challenger->code_faults * holder->parsed >= holder->code_faults * challenger->parsed * 2)
        return false;

    /* Against code that is itself wrong, the count of contradictions swings by chance. */
    uint64_t margin = challenger->packet_faults < holder->packet_faults
                          ? 0
                          : challenger->code_faults * 8 +
                                (sl_score_faults(challenger) < sl_score_faults(holder) ? 0 : NOISE);
    return holder->cost - challenger->cost > margin;
}

static uint64_t surprises(const struct sl_score *score)
{
    return score->code_faults + score->oddities + score->novelties;
}

/* Almost any setting excuses a few of the bad packets that lost bytes leave. A true one makes them
 * far rarer, or makes more sense of the good ones. */
static bool wins(bool is_torn, const struct sl_score *challenger, const struct sl_score *holder)
{
    if (!sl_score_beats(challenger, holder))
        return false;

    bool excuses_packets =
        challenger->packet_faults < holder->packet_faults || challenger->parsed > holder->parsed;
    bool follows_better =
        challenger->code_faults < holder->code_faults || challenger->ranges > holder->ranges;
    if (!is_torn || (follows_better && !excuses_packets))
        return true;
    return (challenger->packet_faults + 1) * holder->parsed * FAR_RARER <=
               holder->packet_faults * challenger->parsed ||
           (surprises(challenger) * 2 + FEW_SURPRISES) * holder->parsed <=
               surprises(holder) * challenger->parsed;
}

static bool decodes_otherwise(const struct sl_score *a, const struct sl_score *b)
{
    return a->instructions != b->instructions ||
           a->ranges + a->atoms_lost != b->ranges + b->atoms_lost;
}

static bool is_rival(const struct sl_score *challenger, const struct sl_score *holder)
{
    return challenger->cost <= holder->cost + NOISE / 2 &&
           sl_score_faults(challenger) <= sl_score_faults(holder) &&
           decodes_otherwise(challenger, holder);
}

static bool is_confirmed(const struct sl_score *score)
{
    return !sl_score_faults(score) && score->ranges >= CONFIRMING_RANGES &&
           score->ranges > score->atoms_lost && score->novelties <= 1;
}

/* False if the knob is not there, is already so, or is not free to move. */
static bool set_knob(const struct sl_settings *stated, const struct sl_knob *knob, uint32_t value,
                     struct sl_source *config)
{
    if (!sl_bit(knob->protocols, config->protocol) || sl_knob_get(knob, config) == value)
        return false;
    *config = sl_knob_turn(knob, *config, value);
    if (stated)
        sl_settings_apply(stated, config);
    return sl_knob_get(knob, config) == value;
}

/* Speculative trace is full of commit packets, so it soon goes wrong without a depth. For any
 * other, a depth would merely hide what the trace says, or excuse a spoilt packet. */
static bool may_be_deeper(const struct sl_fit *fit)
{
    return fit->config.regs[SL_REG_TRCIDR8]
               ? fit->score.packet_faults
               : fit->score.packet_faults * SOUND_RUN > fit->score.parsed;
}

static bool turn(const struct climb *climb, const struct sl_knob *knob, uint32_t value,
                 struct sl_source *config)
{
    return (knob->field.reg != SL_REG_TRCIDR8 || may_be_deeper(&climb->best)) &&
           set_knob(climb->stated, knob, value, config);
}

/* Tries each setting of each knob from `first` on, and keeps the best in `*winner`. */
static void try_knobs(const struct climb *climb, const struct sl_source *base, size_t first,
                      struct sl_fit *winner)
{
    const struct sl_score *held = &climb->best.score;

    for (size_t k = first; k < sl_knob_count; k++) {
        for (size_t v = 0; v < sl_knobs[k].value_count; v++) {
            struct sl_source config = *base;
            if (!turn(climb, &sl_knobs[k], sl_knobs[k].values[v], &config))
                continue;

            struct sl_score score =
                sl_trial_run(&climb->trial, &config, winner->score.cost + NOISE);
            if (wins(climb->trial.is_torn, &score, held) && score.cost < winner->score.cost)
                *winner = (struct sl_fit){.config = config, .score = score};
            else if (!first && sl_knobs[k].field.reg != SL_REG_TRCIDR8 && is_rival(&score, held))
                winner->undecided |= UINT32_C(1) << k;
        }
    }
}

/* With two settings wrong, putting one right may show no gain. */
static void try_pairs(const struct climb *climb, struct sl_fit *winner)
{
    for (size_t k = 0; k < sl_knob_count; k++) {
        for (size_t v = 0; v < sl_knobs[k].value_count; v++) {
            struct sl_source config = climb->best.config;
            if (sl_knobs[k].shapes_packets &&
                turn(climb, &sl_knobs[k], sl_knobs[k].values[v], &config))
                try_knobs(climb, &config, k + 1, winner);
        }
    }
}

/* Some commit packets count from the limit, so only the exact depth will do; failing that, a limit
 * that is too high holds back the last instructions. */
static void find_speculation_depth(struct climb *climb)
{
    struct sl_fit *best = &climb->best;
    const struct sl_score held = best->score;
    uint64_t fewest = held.speculation_faults + 1; /* lost bytes leave some at any depth */

    if (climb->stated &&
        sl_bit(sl_settings_for(climb->stated, best->config.trace_id).stated_regs, SL_REG_TRCIDR8))
        return;
    for (uint32_t depth = 0, last = DEEPEST_SPECULATION; depth <= last && fewest; depth++) {
        struct sl_source config = best->config;
        config.regs[SL_REG_TRCIDR8] = depth;

        struct sl_score score = sl_trial_run(&climb->trial, &config, held.cost + NOISE);
        if (score.cost == UINT64_MAX || score.speculation_faults >= fewest ||
            sl_score_faults(&score) > sl_score_faults(&held))
            continue;
        *best = (struct sl_fit){.config = config, .score = score, .undecided = best->undecided};
        fewest = score.speculation_faults;
        if (fewest * 2 <= score.packet_faults) /* the rest are likely among those */
            last = SL_MIN(depth + FEW_DEPTHS, DEEPEST_SPECULATION);
    }
}

static void climb_from(struct climb *climb, struct sl_source start, bool with_pairs)
{
    struct sl_fit *best = &climb->best;

    *best =
        (struct sl_fit){.config = start, .score = sl_trial_run(&climb->trial, &start, UINT64_MAX)};
    for (int step = 0; step < MOST_STEPS && best->score.parsed && !is_confirmed(&best->score);
         step++) {
        struct sl_fit winner = *best;

        try_knobs(climb, &best->config, 0, &winner);
        if (with_pairs && winner.score.cost == best->score.cost && best->score.packet_faults)
            try_pairs(climb, &winner);
        if (winner.score.cost == best->score.cost) {
            best->undecided = winner.undecided;
            break;
        }
        *best = winner;
        best->undecided = 0;
    }
    if (best->config.regs[SL_REG_TRCIDR8] != start.regs[SL_REG_TRCIDR8] ||
        (best->score.speculation_faults > 1 && may_be_deeper(best) &&
         (best->config.regs[SL_REG_TRCIDR8] || !climb->trial.is_torn)))
        find_speculation_depth(climb);
}

static struct sl_fit fit_short(const struct sl_trial *trial, const struct sl_source *start,
                               const struct sl_settings *stated)
{
    struct climb climb = {.trial = *trial, .stated = stated};

    climb.trial.size = trial->size ? SL_MIN(trial->size, SHORT_SAMPLE) : SHORT_SAMPLE;
    climb_from(&climb, *start, !trial->assume_sync);
    return climb.best;
}

/* Some settings show only in packets that are rare. */
static struct sl_fit fit_long(const struct sl_trial *trial, struct sl_fit fit,
                              const struct sl_settings *stated)
{
    if (trial->sample->bytes.data.count <= trial->sample->sync_index + SHORT_SAMPLE ||
        (trial->size && trial->size <= SHORT_SAMPLE))
        return fit;

    struct climb climb = {.trial = *trial, .stated = stated};
    struct sl_score score = sl_trial_run(trial, &fit.config, UINT64_MAX);

    if (score.packet_faults == fit.score.packet_faults &&
        (fit.score.code_faults || !score.code_faults) && !fit.undecided) {
        fit.score = score;
        return fit;
    }
    climb_from(&climb, fit.config, false);
    return climb.best;
}

struct sl_fit sl_fit_settings(const struct sl_trial *trial, const struct sl_source *start,
                              const struct sl_settings *stated)
{
    return fit_long(trial, fit_short(trial, start, stated), stated);
}

struct sl_source sl_recast(const struct sl_source *start, enum sl_protocol protocol, bool inherits)
{
    static const enum sl_register shared[] = {SL_REG_TRCCONFIGR, SL_REG_TRCIDR0, SL_REG_TRCIDR2,
                                              SL_REG_TRCIDR8};
    struct sl_source config = sl_source_default(protocol);

    config.trace_id = start->trace_id;
    if (inherits && sl_is_etm4_or_ete(protocol) && sl_is_etm4_or_ete(start->protocol))
        for (size_t i = 0; i < SL_COUNT_OF(shared); i++)
            config.regs[shared[i]] = start->regs[shared[i]];
    return config;
}

/* A sync packet of ETMv4 or STM settles the family; the other three share theirs. */
static bool rules_out(const struct sl_fit *fit, enum sl_protocol protocol)
{
    if (!fit->score.syncs || !sl_score_is_sound(&fit->score))
        return false;
    if (sl_is_etm4_or_ete(fit->config.protocol))
        return !sl_is_etm4_or_ete(protocol) || !sl_score_faults(&fit->score);
    return fit->config.protocol == SL_PROTOCOL_STM || is_confirmed(&fit->score);
}

static void challenge(const struct sl_trial *trial, struct sl_fit *best, struct sl_fit fit)
{
    bool is_kin =
        sl_is_etm4_or_ete(fit.config.protocol) && sl_is_etm4_or_ete(best->config.protocol);

    /* Spoilt frames can cost the true protocol more than one that finds no sync packet at all. */
    bool by_default = trial->is_torn && !best->score.parsed && fit.score.syncs;

    if (by_default || wins(trial->is_torn && is_kin, &fit.score, &best->score)) {
        fit.rivals = is_rival(&best->score, &fit.score) << best->config.protocol;
        *best = fit;
    } else if (fit.score.parsed && is_rival(&fit.score, &best->score)) {
        best->rivals |= UINT32_C(1) << fit.config.protocol;
    }
}

struct sl_fit sl_fit_protocol(const struct sl_trial *trial, const struct sl_source *start,
                              const struct sl_settings *stated)
{
    static const enum sl_protocol protocols[] = {SL_PROTOCOL_ETM4, SL_PROTOCOL_ETE,
                                                 SL_PROTOCOL_STM,  SL_PROTOCOL_ITM,
                                                 SL_PROTOCOL_PTM,  SL_PROTOCOL_ETM3};
    if (stated && sl_settings_for(stated, start->trace_id).has_protocol)
        return sl_fit_settings(trial, start, stated);

    struct sl_fit best = fit_short(trial, start, stated);
    for (size_t i = 0; i < SL_COUNT_OF(protocols); i++) {
        struct sl_source config = sl_recast(start, protocols[i], !stated);
        if (stated)
            sl_settings_apply(stated, &config);
        if (protocols[i] != start->protocol && !rules_out(&best, protocols[i]))
            challenge(trial, &best, fit_short(trial, &config, stated));
    }

    uint32_t rivals = best.rivals;
    best = fit_long(trial, best, stated);
    best.rivals = rivals;
    if (sl_is_etm4_or_ete(best.config.protocol) && sl_score_faults(&best.score)) {
        /* The few packets that tell these two apart may all lie beyond the short sample. */
        enum sl_protocol other = SL_PROTOCOL_ETM4 + SL_PROTOCOL_ETE - best.config.protocol;
        struct sl_source config = sl_recast(&best.config, other, !stated);
        if (stated)
            sl_settings_apply(stated, &config);
        challenge(trial, &best, sl_fit_settings(trial, &config, stated));
    }
    return best;
}

struct sl_fit sl_refit_as_torn(struct sl_trial trial, const struct sl_source *start,
                               const struct sl_settings *stated, struct sl_fit fit)
{
    trial.is_torn = true;

    struct sl_fit wary = sl_fit_protocol(&trial, start, stated);
    return wins(true, &fit.score, &wary.score) ? fit : wary;
}

static void keep_if_no_worse(const struct sl_trial *trial, const struct sl_source *config,
                             struct sl_fit *fit)
{
    struct sl_score score = sl_trial_run(trial, config, fit->score.cost + NOISE);

    if (score.cost <= fit->score.cost + NOISE &&
        sl_score_faults(&score) <= sl_score_faults(&fit->score)) {
        fit->config = *config;
        fit->score = score;
    }
}

void sl_fit_like(const struct sl_trial *trial, const struct sl_source *sibling,
                 const struct sl_settings *stated, struct sl_fit *fit)
{
    struct sl_source typical = sl_source_default(sibling->protocol), config = *sibling;

    config.trace_id = fit->config.trace_id;
    if (sibling->protocol == SL_PROTOCOL_ETE && fit->config.protocol == SL_PROTOCOL_ETM4 &&
        !sl_settings_for(stated, config.trace_id).has_protocol) {
        sl_settings_apply(stated, &config);
        keep_if_no_worse(trial, &config, fit);
    }
    for (size_t k = 0; k < sl_knob_count && sibling->protocol == fit->config.protocol; k++) {
        const struct sl_knob *knob = &sl_knobs[k];
        uint32_t value = sl_knob_get(knob, sibling), own = sl_knob_get(knob, &fit->config);
        bool is_news = knob->field.reg == SL_REG_TRCIDR8 ? own && value > own
                                                         : own == sl_knob_get(knob, &typical);

        config = fit->config;
        if (is_news && set_knob(stated, knob, value, &config))
            keep_if_no_worse(trial, &config, fit);
    }
}
