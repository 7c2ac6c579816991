#include "analysis/extract/sieve.h"

#include "analysis/extract/screen.h"
#include "frame/frame.h"
#include "input/perf/recording.h"
#include "protocol/stream.h"
#include "util/error.h"

#include <stdlib.h>

enum { PIECE_BYTES = 64 << 10, LONGEST_PERIOD = 1 << 20, FRAME_PAYLOAD = SL_FRAME_DATA - 1 };

struct period {
    const struct sl_code *code; /* NULL until the process appears */
    bool is_cut;                /* the rest is of no use */
    bool awaits_commit;         /* the process has packets in it that the flow may not have seen */
    const struct sl_code *owed; /* that of the period before, whose last steps this may commit */
};

struct pass {
    struct sl_sieve *sieve;
    struct sl_stream *stream;
    uint32_t source;
    uint8_t trace_id;
    SL_ARRAY(uint8_t) held; /* less than a frame of the open run, then the current period */
    size_t period_start;
    struct period period;
    struct sl_screen screen;
    bool run_is_open, after_loss;
};

uint8_t sl_sieve_trace_id(const struct sl_source *source)
{
    return sl_trace_id_is_source(source->trace_id) ? source->trace_id : 0x10;
}

/* The ID, then the bytes. A short frame goes on with ID 0, which can only stand at an even place;
 * if the last byte would be there, it follows that ID, whose change is marked as delayed. */
static void write_frame(struct pass *pass, const uint8_t *bytes, size_t count)
{
    uint8_t frame[SL_FRAME_SIZE] = {(uint8_t)(pass->trace_id << 1 | 1)};
    bool is_delayed = count < FRAME_PAYLOAD && count % 2 == 0;

    for (size_t place = 1; place <= count - is_delayed; place++) {
        uint8_t byte = bytes[place - 1];
        frame[place] = place % 2 ? byte : byte & 0xfe;
        frame[SL_FRAME_DATA] |= place % 2 ? 0 : (byte & 1) << place / 2;
    }
    if (is_delayed) {
        frame[count + 1] = bytes[count - 1];
        frame[SL_FRAME_DATA] |= 1 << count / 2;
    }
    if (count < FRAME_PAYLOAD)
        frame[count + !is_delayed] = 1;

    fwrite(frame, 1, sizeof frame, pass->sieve->scratch);
    pass->sieve->written += sizeof frame;
    SL_LAST(pass->sieve->runs).size += sizeof frame;
}

/* Writes the kept bytes, but for a last part of a frame unless the run ends. */
static void write_kept(struct pass *pass, bool ends)
{
    size_t done = 0;
    while (pass->period_start - done >= (ends ? 1 : FRAME_PAYLOAD)) {
        size_t count = SL_MIN(pass->period_start - done, FRAME_PAYLOAD);
        write_frame(pass, pass->held.items + done, count);
        done += count;
    }
    if (done)
        memmove(pass->held.items, pass->held.items + done, pass->held.count - done);
    pass->held.count -= done;
    pass->period_start -= done;
    pass->run_is_open &= !ends;
}

static bool end_period(struct pass *pass)
{
    struct sl_sieve *sieve = pass->sieve;
    struct period period = pass->period;
    pass->period = (struct period){0};

    if (!period.code && !period.is_cut)
        period.code = period.owed;
    if (pass->run_is_open && SL_LAST(sieve->runs).code != period.code)
        write_kept(pass, true);
    if (!period.code) {
        pass->held.count = 0;
        return true;
    }
    struct sl_kept_run run = {period.code, sieve->written, 0, pass->source, pass->after_loss};
    if (!pass->run_is_open && !SL_APPEND(sieve->runs, run))
        return false;

    pass->run_is_open = true;
    pass->after_loss = period.is_cut;
    pass->period_start = pass->held.count;
    write_kept(pass, period.is_cut);
    return true;
}

/* In a snapshot, its trace would be given some other version of the code. */
static bool is_undecided(const struct sl_code *code)
{
    return code->regions.count == 1 &&
           strcmp(code->regions.items->image->name, SL_PERF_UNDECIDED_NAME) == 0;
}

/* Takes note of what the flow did since the last call. */
static void observe(struct pass *pass, uint64_t atoms_lost_before)
{
    struct sl_flow *flow = &pass->stream->flow;
    struct period *period = &pass->period;
    bool ran = flow->trail.edges.count || flow->totals.atoms_lost != atoms_lost_before;
    sl_flow_clear_trail(flow);
    if (!ran || period->is_cut || flow->facts.context.process != pass->sieve->process)
        return;

    const struct sl_code *code = flow->graph->views.items[flow->view].code;
    period->is_cut = (period->code && period->code != code) || is_undecided(code);
    pass->sieve->lost_own |= period->is_cut;
    if (!period->is_cut)
        period->code = code;
}

/* Speculative steps may be committed only after the sync, so both periods must stay. */
static bool take_sync(struct pass *pass)
{
    struct period ending = pass->period;
    if (!ending.awaits_commit || ending.is_cut)
        return end_period(pass);

    pass->period.awaits_commit = false;
    if (!ending.code)
        return true; /* goes on as one with the next, which will tell the code */
    bool ended = end_period(pass);
    pass->period.owed = ending.code;
    return ended;
}

static bool take_packet(struct pass *pass, const struct sl_parsed *packet)
{
    if (packet->class == SL_PACKET_SYNC && !take_sync(pass))
        return false;

    uint64_t atoms_lost = pass->stream->flow.totals.atoms_lost;
    struct sl_screened kept;
    sl_screen_packet(&pass->screen, pass->stream, packet, &kept);
    sl_stream_apply(pass->stream, packet);
    observe(pass, atoms_lost);
    pass->period.awaits_commit |= pass->screen.is_own && pass->screen.config.max_speculation;
    if (pass->period.is_cut)
        return true;
    if (!SL_RESERVE(pass->held, sizeof kept.bytes))
        return false;
    pass->held.count -= kept.taken_back;
    memcpy(pass->held.items + pass->held.count, kept.bytes, kept.size);
    pass->held.count += kept.size;

    /* Where sync points are rare, a period that is being kept need not wait for its end. */
    struct period period = pass->period;
    if (pass->held.count < LONGEST_PERIOD || !period.code || pass->screen.address_size)
        return true;
    bool ended = end_period(pass);
    pass->period = period;
    return ended;
}

static bool interrupt(struct pass *pass, bool is_loss)
{
    uint64_t atoms_lost = pass->stream->flow.totals.atoms_lost;
    sl_stream_interrupt(pass->stream);
    observe(pass, atoms_lost);
    sl_screen_interrupt(&pass->screen);
    if (!end_period(pass))
        return false;
    pass->after_loss |= is_loss && pass->run_is_open;
    write_kept(pass, true);
    return true;
}

static bool take_piece(struct pass *pass, const struct sl_piece *piece)
{
    struct sl_flow *flow = &pass->stream->flow;
    if (piece->start != SL_PIECE_CONTINUES && !interrupt(pass, piece->start != SL_PIECE_RESTARTS))
        return false;
    if (sl_graph_is_full(flow->graph))
        sl_graph_clear(flow->graph);
    sl_flow_enter_fragment(flow, piece->fragment);

    struct sl_input input = sl_input_of(&piece->bytes);
    struct sl_parsed packet, part;
    while (sl_stream_parse(pass->stream, &input, &packet))
        for (unsigned done = 0; sl_screen_next_part(&pass->screen, &packet, &done, &part);)
            if (!take_packet(pass, &part))
                return false;
    return !flow->graph->out_of_memory && (!piece->last || interrupt(pass, false));
}

static enum sl_status take_pieces(struct pass *pass, struct sl_reader *reader)
{
    struct sl_piece piece = {0};
    enum sl_status status = SL_OK;
    while (!status && !(status = sl_reader_next(reader, &piece)))
        status = take_piece(pass, &piece) ? SL_OK : SL_ERR_MEMORY;
    sl_bytes_release(&piece.bytes);
    return status == SL_END ? SL_OK : status;
}

enum sl_status sl_sieve_source(struct sl_sieve *sieve, const struct sl_job *job, uint32_t source)
{
    const struct sl_capture_source *described = &job->capture->sources.items[source];
    struct pass pass = {
        .sieve = sieve, .source = source, .trace_id = sl_sieve_trace_id(&described->config)};
    struct sl_stream_setup setup = {&described->config, source, job->options, described->chooser,
                                    sl_graph_new()};
    setup.options.ordered = true;
    sl_screen_init(&pass.screen, &described->config, sieve->process);

    bool *selected = calloc(job->capture->sources.count, sizeof *selected);
    struct sl_reader *reader = NULL;
    if (selected) {
        selected[source] = true;
        reader =
            sl_reader_new(job->capture, (struct sl_selection){.sources = selected}, PIECE_BYTES);
    }
    enum sl_status status =
        reader && setup.graph ? sl_stream_new(&setup, &pass.stream) : SL_ERR_MEMORY;
    if (!status)
        status = take_pieces(&pass, reader);

    sl_stream_free(pass.stream);
    sl_graph_free(setup.graph);
    sl_reader_free(reader);
    free(selected);
    free(pass.held.items);
    sieve->lost_own |= pass.screen.lost_own;
    return status;
}
