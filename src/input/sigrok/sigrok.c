#include "input/sigrok/sigrok.h"

#include "input/raw.h"
#include "input/sigrok/archive.h"
#include "input/sigrok/wiring.h"
#include "util/error.h"
#include "util/phrase.h"
#include "util/string.h"

#include <inttypes.h>
#include <stdlib.h>

struct recording {
    struct sl_capture *capture;
    struct sl_sr *sr;
    const struct sl_sr_metadata *metadata;
    struct sl_error *error;
};

static const char *pin_name(const struct recording *recording, unsigned pin)
{
    return *recording->metadata->names[pin] ? recording->metadata->names[pin] : "?";
}

/* By name, or else by number from 0. */
static enum sl_status find_pin(const struct recording *recording, const char *name, uint8_t *pin)
{
    unsigned count = 8 * recording->metadata->sample_size;
    uint64_t found = 0;

    while (found < count && !sl_same_word(name, pin_name(recording, (unsigned)found)))
        found++;
    if (found == count && !(sl_parse_number(name, &found) && found < count))
        return sl_fail(recording->error, SL_ERR_ARGUMENT,
                       "%s: no pin is called '%s'; give a name such as '%s', or a number up to %u",
                       recording->capture->path, name, pin_name(recording, 0), count - 1);
    *pin = (uint8_t)found;
    return SL_OK;
}

static enum sl_status find_data_pins(const struct recording *recording, const char *list,
                                     struct sl_wiring *wiring)
{
    char names[SL_MAX_WIDTH * (sizeof recording->metadata->names[0] + 2)], *rest = names;

    snprintf(names, sizeof names, "%s", list);
    while (rest && wiring->width < SL_MAX_WIDTH)
        SL_TRY(
            find_pin(recording, sl_trim(strsep(&rest, ","), " "), &wiring->data[wiring->width++]));
    if (rest || wiring->width == 3)
        return sl_fail(recording->error, SL_ERR_ARGUMENT, "--pins '%s': expected 1, 2 or 4 pins",
                       list);
    return SL_OK;
}

static enum sl_status read_hints(const struct recording *recording,
                                 const struct sl_settings *settings, struct sl_wiring_hints *hints)
{
    const struct sl_open_options *options = settings->options;
    const unsigned parallel = 1U << SL_WIRE_PARALLEL;
    uint8_t clock = 0;

    *hints = (struct sl_wiring_hints){.codes = settings->has_wire ? 1U << settings->wire : ~0U};
    if (options->pins)
        SL_TRY(find_data_pins(recording, options->pins, &hints->known));
    if (options->clock_pin)
        SL_TRY(find_pin(recording, options->clock_pin, &clock));
    hints->clocks = options->clock_pin ? UINT64_C(1) << clock : ~sl_wiring_mask(&hints->known);
    if (options->clock_pin || hints->known.width > 1)
        hints->codes &= parallel;
    if (settings->baud)
        hints->codes &= ~parallel;
    if (!(hints->codes & ~(1U << SL_WIRE_OFLOW)))
        return sl_fail(recording->error, SL_ERR_ARGUMENT,
                       "SWO (--wire uart or manchester) has one pin and a --baud; a parallel port "
                       "has a --clock-pin and 1, 2 or 4 --pins");

    hints->known.bit_time = settings->baud ? recording->metadata->sample_rate / settings->baud : 0;
    if (settings->baud && hints->known.bit_time < 2)
        return sl_fail(recording->error, SL_ERR_ARGUMENT,
                       "%s: a sample rate of %.0f Hz is too low for --baud %s",
                       recording->capture->path, recording->metadata->sample_rate, options->baud);
    return SL_OK;
}

static enum sl_status guess_wiring(const struct recording *recording,
                                   const struct sl_wiring_hints *hints,
                                   struct sl_wiring_guess *guess)
{
    enum sl_status status = SL_OK;
    struct sl_changes changes;

    sl_sr_rewind(recording->sr, UINT64_MAX);
    while (!guess->is_sure && !(status = sl_sr_next(recording->sr, &changes, recording->error)))
        if (sl_guess_wiring(&changes, hints, guess))
            return sl_fail_memory(recording->error);
    if (guess->score)
        return SL_OK;
    if (status != SL_END)
        return status;
    return sl_fail(recording->error, SL_ERR_FORMAT,
                   "%s: found no UART, Manchester or parallel trace on its pins; check --wire, "
                   "--pins and --baud, and sample at 3 times the bit rate or more (Manchester: 6)",
                   recording->capture->path);
}

/* Puts the options that would state the wiring before those that were inferred from the bytes. */
static enum sl_status note_wiring(const struct recording *recording, const struct sl_wiring *wiring)
{
    struct sl_capture *capture = recording->capture;
    struct sl_phrase phrase = {0};

    sl_say(&phrase, "--wire %s --pins ", sl_wire_name(wiring->code));
    for (unsigned i = 0; i < wiring->width; i++)
        sl_say(&phrase, "%s%s", i ? "," : "", pin_name(recording, wiring->data[i]));
    if (wiring->code == SL_WIRE_PARALLEL)
        sl_say(&phrase, " --clock-pin %s", pin_name(recording, wiring->clock));
    else if (recording->metadata->sample_rate)
        sl_say(&phrase, " --baud %.0f", recording->metadata->sample_rate / wiring->bit_time);
    if (capture->inferred)
        sl_say(&phrase, " %s", capture->inferred);
    free(capture->inferred);
    capture->inferred = phrase.text;
    return phrase.failed ? sl_fail_memory(recording->error) : SL_OK;
}

static bool states_wiring(const struct sl_settings *settings)
{
    const struct sl_open_options *options = settings->options;

    return options->pins && (options->clock_pin || (options->wire && options->baud));
}

/* Damage to the archive ends the samples, but what came before it stands. */
static enum sl_status write_bytes(const struct recording *recording, struct sl_line *line,
                                  FILE *out)
{
    struct sl_error damage;
    struct sl_changes changes;
    enum sl_status status;

    sl_sr_rewind(recording->sr, sl_wiring_mask(&line->wiring));
    while (!(status = sl_sr_next(recording->sr, &changes, &damage))) {
        if (!sl_line_decode(line, &changes))
            return sl_fail_memory(recording->error);
        fwrite(line->bytes.items, 1, line->bytes.count, out);
        line->bytes.count = 0;
    }
    if (status != SL_END)
        SL_TRY(sl_capture_mark_incomplete(
            recording->capture, sl_capture_warn(recording->capture, recording->error,
                                                "%s; the rest is not read", damage.message)));
    if (!line->faults)
        return SL_OK;
    return sl_capture_warn(recording->capture, recording->error,
                           "the signal breaks its line code in %" PRIu64
                           " places, first at sample %" PRIu64 "; bytes there may be wrong",
                           line->faults, line->first_fault);
}

static enum sl_status decode_pins(const struct recording *recording, const struct sl_wiring *wiring,
                                  struct sl_file *bytes)
{
    struct sl_line line = {.wiring = *wiring};
    FILE *scratch;

    SL_TRY(sl_scratch_open(&scratch, recording->error));
    enum sl_status status = write_bytes(recording, &line, scratch);
    free(line.bytes.items);
    if (!status)
        return sl_capture_map_scratch(recording->capture, scratch, bytes, recording->error);
    fclose(scratch);
    return status;
}

static enum sl_status open_recording(const struct recording *recording, struct sl_settings settings)
{
    struct sl_wiring_hints hints;
    struct sl_wiring_guess guess = {0};
    struct sl_file bytes;

    SL_TRY(read_hints(recording, &settings, &hints));
    SL_TRY(guess_wiring(recording, &hints, &guess));
    if (guess.rivals)
        SL_TRY(sl_capture_warn(recording->capture, recording->error,
                               "pin %s also carries serial data; choose with --pins",
                               pin_name(recording, (unsigned)__builtin_ctzll(guess.rivals))));
    SL_TRY(decode_pins(recording, &guess.wiring, &bytes));
    if (guess.wiring.code == SL_WIRE_PARALLEL && !settings.has_framing) {
        settings.has_framing = true;
        settings.framing = SL_FRAMING_TPIU;
    }
    SL_TRY(sl_raw_open(recording->capture, bytes, &settings, recording->error));
    recording->capture->kind = "sigrok";
    return states_wiring(&settings) ? SL_OK : note_wiring(recording, &guess.wiring);
}

enum sl_status sl_sigrok_open(struct sl_capture *capture, struct sl_file file,
                              const struct sl_settings *settings, struct sl_error *error)
{
    struct sl_sr *sr;
    enum sl_status status = sl_sr_open(file, capture->path, &sr, error);

    if (!status)
        status =
            open_recording(&(struct recording){capture, sr, sl_sr_metadata(sr), error}, *settings);
    sl_sr_close(sr);
    return status;
}
