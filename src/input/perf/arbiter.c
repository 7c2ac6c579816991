/* Places changes of code within a burst that has no usable timestamps.
 *
 * Mappings change only in the kernel, so a turn, which lasts from one context or restart of tracing
 * to the next, has one version of the code. The burst is decoded with each version, and a turn goes
 * to the one that its trace contradicts least. Versions only follow one another, which settles most
 * of the rest. A turn that still fits two, and ran where they differ, is given no code. */
#include "input/perf/history.h"

#include "frame/demux.h"
#include "protocol/stream.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FEED_BYTES = 32 << 10 };

#define CONTRADICTION (UINT64_C(1) << 32) /* outweighs any amount of missing code */

/* How one turn went with one version. */
struct hearing {
    uint64_t cost;
    uint64_t files; /* a hash of what it ran in; 0 if nothing ran */
};

struct turn {
    uint64_t offset;
    const struct sl_perf_process *process;
    struct hearing best;
    uint32_t fitting;   /* a bit for each version that costs least */
    uint32_t different; /* those of them that ran other files than the one before */
    uint32_t possible;  /* those that nothing contradicts, if only because their code is missing */
};

struct arbiter {
    const struct sl_perf_history *history;
    const struct sl_capture_source *source;
    const struct sl_buffer *buffer;
    struct sl_perf_view *view;
    struct sl_perf_view trial;
    const struct sl_perf_window *window;
    struct sl_graph *graph;
    struct sl_bytes bytes;

    SL_ARRAY(struct turn) turns; /* only those of processes whose code changed */
    size_t next_turn;
    bool in_turn;
    struct hearing hearing;
    int32_t thread;
    size_t version_count;
    uint32_t *allowed; /* by process: the versions that its neighbouring turn leaves open */
    uint64_t undecided;
};

static void end_turn(struct arbiter *arbiter)
{
    if (!arbiter->in_turn)
        return;
    struct turn *turn = &arbiter->turns.items[arbiter->next_turn++];
    struct hearing hearing = arbiter->hearing;
    uint32_t version = UINT32_C(1) << arbiter->trial.tried_version;

    if (!turn->fitting || hearing.cost < turn->best.cost)
        *turn = (struct turn){turn->offset, turn->process, hearing, .possible = turn->possible};
    turn->possible |= hearing.cost < CONTRADICTION ? version : 0;
    if (hearing.cost == turn->best.cost) {
        turn->fitting |= version;
        turn->different |= hearing.files != turn->best.files ? version : 0;
        turn->best = hearing;
    }
    arbiter->in_turn = false;
}

static bool begin_turn(struct arbiter *arbiter, uint64_t offset)
{
    const struct sl_perf_process *process =
        sl_perf_process_of(arbiter->history, arbiter->thread, arbiter->window->last);
    size_t versions = process ? sl_perf_versions_in(process, arbiter->window).count : 1;

    end_turn(arbiter);
    arbiter->hearing = (struct hearing){0};
    if (versions == 1)
        return true;
    arbiter->version_count = SL_MAX(arbiter->version_count, versions);
    if (!arbiter->trial.tried_version &&
        !SL_APPEND(arbiter->turns, (struct turn){.offset = offset, .process = process}))
        return false;

    arbiter->in_turn =
        arbiter->next_turn < arbiter->turns.count && arbiter->trial.tried_version < versions;
    arbiter->next_turn += !arbiter->in_turn;
    return true;
}

static void note_file(struct hearing *hearing, uint64_t identity)
{
    hearing->files = (hearing->files * UINT64_C(0x9e3779b97f4a7c15) + 2 * identity) | 1;
}

static void hear_edges(struct arbiter *arbiter, const struct sl_trail *trail, size_t at, size_t end)
{
    for (const struct sl_region *region = NULL; arbiter->in_turn && at < end; at++) {
        uint32_t edge = trail->edges.items[at];
        uint64_t address = arbiter->graph->ranges[edge].start;

        if (!region || address < region->first || address > region->last)
            region =
                sl_code_find(sl_graph_view_of(arbiter->graph, edge)->code, address, SL_SPACE_ANY);
        if (region)
            note_file(&arbiter->hearing,
                      (uintptr_t)region->image + region->first - region->file_offset);
    }
}

static bool hear_trail(struct arbiter *arbiter, const struct sl_trail *trail)
{
    size_t at = 0;

    SL_EACH (event, trail->events) {
        const struct sl_element *element = &event->element;
        hear_edges(arbiter, trail, at, event->after);
        at = event->after;
        if (element->kind == SL_ELEMENT_CONTEXT)
            arbiter->thread = element->context.thread;
        if (element->kind == SL_ELEMENT_GAP) {
            arbiter->hearing.cost += element->gap.reason == SL_GAP_NO_CODE ? 1 : CONTRADICTION;
            note_file(&arbiter->hearing, 0);
        } else if (!begin_turn(arbiter, element->offset)) {
            return false;
        }
    }
    hear_edges(arbiter, trail, at, trail->edges.count);
    return true;
}

static bool drain(struct arbiter *arbiter, struct sl_stream *stream)
{
    bool heard = !arbiter->graph->out_of_memory && hear_trail(arbiter, &stream->flow.trail);

    sl_flow_clear_trail(&stream->flow);
    return heard;
}

static bool hear_fragment(struct arbiter *arbiter, struct sl_stream *stream, struct sl_demux *demux,
                          const struct sl_fragment *fragment)
{
    for (size_t at = 0, used; at < fragment->size; at += used) {
        sl_bytes_clear(&arbiter->bytes);
        enum sl_demux_stop stop =
            sl_demux_feed(demux, fragment->data + at, SL_MIN(fragment->size - at, FEED_BYTES),
                          fragment->offset + at, &used);
        if (stop == SL_DEMUX_NO_MEMORY)
            return false;
        if (sl_graph_is_full(arbiter->graph))
            sl_graph_clear(arbiter->graph);

        struct sl_input input = sl_input_of(&arbiter->bytes);
        while (!sl_stream_decode(stream, &input))
            if (!drain(arbiter, stream))
                return false;
        if (stop != SL_DEMUX_CONSUMED)
            sl_stream_interrupt(stream);
        if (!drain(arbiter, stream))
            return false;
    }
    return true;
}

/* Decodes fragments [first, end) with the version that is on trial. */
static bool hear_burst(struct arbiter *arbiter, size_t first, size_t end)
{
    const struct sl_source *config = &arbiter->source->config;
    enum sl_framing framing = arbiter->buffer->framing;
    struct sl_stream_setup setup = {.source = config,
                                    .options = {.kinds = SL_KIND_BIT(SL_ELEMENT_CONTEXT) |
                                                         SL_KIND_BIT(SL_ELEMENT_TRACE_ON) |
                                                         SL_KIND_BIT(SL_ELEMENT_GAP),
                                                .checks = SL_CHECK_DEFAULT,
                                                .ordered = true},
                                    .chooser = {.choose = sl_perf_choose, .user = &arbiter->trial},
                                    .graph = arbiter->graph};
    struct sl_demux *demux = sl_demux_new(framing);
    struct sl_stream *stream = NULL;
    enum sl_status status = demux ? sl_stream_new(&setup, &stream) : SL_ERR_MEMORY;
    bool heard = status != SL_ERR_MEMORY; /* a source that cannot be decoded is reported later */

    if (stream)
        sl_demux_route(demux, framing == SL_FRAMING_RAW ? 0 : config->trace_id % SL_TRACE_IDS,
                       &arbiter->bytes);
    arbiter->next_turn = 0;
    arbiter->thread = arbiter->window->thread;
    for (size_t i = first; stream && heard && i < end; i++) {
        sl_flow_enter_fragment(&stream->flow, (uint32_t)i);
        heard = hear_fragment(arbiter, stream, demux, &arbiter->buffer->fragments.items[i]);
    }
    end_turn(arbiter);
    sl_stream_free(stream);
    sl_demux_free(demux);
    return heard;
}

static uint32_t lowest(uint32_t versions)
{
    return versions & -versions;
}

static unsigned newest(uint32_t versions)
{
    return 31 - (unsigned)__builtin_clz(versions);
}

static uint32_t *allowed_for(const struct arbiter *arbiter, const struct turn *turn)
{
    return &arbiter->allowed[turn->process - arbiter->history->processes.items];
}

static void forget_neighbours(const struct arbiter *arbiter)
{
    SL_EACH (turn, arbiter->turns)
        *allowed_for(arbiter, turn) = 0;
}

/* Where the oldest versions went untried, order says nothing, and only a perfect fit counts. */
static void rule_out(const struct arbiter *arbiter, struct turn *turn, bool going_back)
{
    uint32_t *allowed = allowed_for(arbiter, turn);

    if (sl_perf_versions_in(turn->process, arbiter->window).is_partial) {
        if (turn->best.cost >= CONTRADICTION && turn->fitting == lowest(turn->fitting))
            turn->fitting = 0;
        return;
    }
    if (*allowed)
        turn->fitting &= *allowed;
    else if (going_back && (turn->fitting | turn->possible)) /* its last turn follows its changes */
        turn->fitting = UINT32_C(1) << newest(turn->fitting | turn->possible);
    if (turn->fitting)
        *allowed = going_back ? UINT32_MAX >> (31 - newest(turn->fitting)) : -lowest(turn->fitting);
}

static bool pass_verdict(struct arbiter *arbiter, const struct turn *turn)
{
    struct sl_perf_versions versions = sl_perf_versions_in(turn->process, arbiter->window);
    bool is_decided = turn->fitting && !(turn->different & turn->fitting & (turn->fitting - 1));
    uint32_t version = is_decided ? newest(turn->fitting) : SL_PERF_UNDECIDED;

    arbiter->undecided += !is_decided;
    return version == versions.count - 1 ||
           sl_map_put(&arbiter->view->verdicts, turn->offset,
                      (uint64_t)arbiter->window->last << 32 | version);
}

static bool settle(struct arbiter *arbiter)
{
    forget_neighbours(arbiter);
    SL_EACH (turn, arbiter->turns)
        if (turn->best.files)
            rule_out(arbiter, turn, false);

    forget_neighbours(arbiter);
    for (size_t i = arbiter->turns.count; i-- > 0;) {
        struct turn *turn = &arbiter->turns.items[i];
        if (!turn->best.files)
            continue;
        rule_out(arbiter, turn, true);
        if (!pass_verdict(arbiter, turn))
            return false;
    }
    return true;
}

static bool judge_burst(struct arbiter *arbiter, size_t first, size_t end)
{
    arbiter->window = &arbiter->view->windows[first];
    if (!sl_perf_code_changes_in(arbiter->history, arbiter->window))
        return true;

    arbiter->turns.count = 0;
    arbiter->version_count = 1;
    arbiter->trial = *arbiter->view;
    arbiter->trial.is_trial = true;
    for (; arbiter->trial.tried_version < arbiter->version_count; arbiter->trial.tried_version++)
        if (!hear_burst(arbiter, first, end))
            return false;
    return settle(arbiter);
}

static bool judge_source(struct arbiter *arbiter)
{
    const struct sl_buffer *buffer = arbiter->buffer;

    for (size_t first = 0, end; first < buffer->fragments.count; first = end) {
        for (end = first + 1; end < buffer->fragments.count &&
                              buffer->fragments.items[end].start == SL_FRAGMENT_CONTINUES;)
            end++;
        if (!judge_burst(arbiter, first, end))
            return false;
    }
    return true;
}

static bool judge_all(struct arbiter *arbiter, struct sl_capture *capture)
{
    for (size_t i = 0; i < capture->sources.count; i++) {
        struct sl_capture_source *source = &capture->sources.items[i];
        arbiter->source = source;
        arbiter->buffer = &capture->buffers.items[source->buffer];
        arbiter->view = &arbiter->history->views.items[i];
        if (arbiter->view->has_timestamps && arbiter->history->clock_is_certain)
            continue;
        if (!judge_source(arbiter))
            return false;
        source->chooser.tells_turns = arbiter->view->verdicts.count;
    }
    return true;
}

enum sl_status sl_perf_place_changes(struct sl_perf_recording *recording)
{
    const struct sl_perf_history *history = recording->history;
    if (!history->changes.count)
        return SL_OK;

    struct arbiter arbiter = {.history = history,
                              .graph = sl_graph_new(),
                              .allowed = calloc(history->processes.count, sizeof(uint32_t))};
    bool judged = arbiter.graph && arbiter.allowed && judge_all(&arbiter, recording->capture);
    sl_graph_free(arbiter.graph);
    sl_bytes_release(&arbiter.bytes);
    free(arbiter.turns.items);
    free(arbiter.allowed);
    if (!judged)
        return sl_fail_memory(recording->error);
    if (!arbiter.undecided)
        return SL_OK;
    return SL_PERF_WARN(recording,
                        "code was replaced during a burst of trace, and nothing tells which "
                        "version ran in %" PRIu64 " of its stretches, which are left as gaps; "
                        "record with -e cs_etm/timestamp/",
                        arbiter.undecided);
}
