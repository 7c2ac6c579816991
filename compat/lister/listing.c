/* Opens the snapshot, builds the tree for one of its buffers, and runs the sessions. */
#include "lister/listing.h"

#include "input/infer/realign.h"
#include "input/infer/sample.h"
#include "input/open.h"
#include "text/printer.h"
#include "tree/builtin.h"
#include "tree/protocols.h"
#include "util/string.h"

#include <errno.h>
#include <stdlib.h>

enum { SYNC_SAMPLE_BYTES = 4096 };

static bool holds_snapshot(const char *folder)
{
    char *index = sl_format("%s/snapshot.ini", folder);
    bool found = index && sl_is_regular_file(index);

    free(index);
    return found;
}

static bool open_snapshot(struct listing *listing)
{
    const char *folder = listing->options->folder;
    const struct sl_open_options lenient = {.skip_broken = true};
    struct sl_error error;

    dcd_output_format(listing->output, LISTER "reading snapshot from path %s\n", folder);
    if (!sl_is_directory(folder) ||
        sl_capture_open_with(folder, &lenient, &listing->capture, &error)) {
        if (holds_snapshot(folder)) {
            dcd_log_error(&listing->logger, "snapshot_reader",
                          dcd_plain_error(OCSD_ERR_TEST_SNAPSHOT_READ, error.message));
            dcd_output_put(listing->output, "\n" LISTER "Failed to read snapshot\n");
        } else {
            dcd_output_format(listing->output, LISTER "Snapshot path%s not found\n", folder);
        }
        return false;
    }
    /* OpenCSD reads on at the old alignment. */
    SL_EACH (buffer, listing->capture->buffers)
        sl_forget_slips(buffer);
    if (lister_has(listing, LISTER_VERBOSE))
        lister_report_snapshot(listing);
    return true;
}

static bool choose_buffer(struct listing *listing)
{
    const struct sl_capture *capture = listing->capture;
    const char *wanted = listing->options->buffer;

    for (uint32_t i = 0; i < capture->buffers.count; i++) {
        if (!wanted || strcmp(wanted, capture->buffers.items[i].name) == 0) {
            listing->buffer = i;
            dcd_output_format(listing->output, "Using %s as trace source\n",
                              capture->buffers.items[i].name);
            return true;
        }
    }
    dcd_output_format(listing->output,
                      LISTER "Trace source name %s not found\nValid source names are:-\n",
                      wanted ? wanted : "");
    SL_EACH (buffer, capture->buffers)
        dcd_output_format(listing->output, "%s\n", buffer->name);
    return false;
}

static uint32_t frame_flags_for(const struct listing *listing)
{
    const uint32_t port = OCSD_DFRMTR_HAS_FSYNCS | OCSD_DFRMTR_HAS_HSYNCS;
    enum sl_framing framing = listing->capture->buffers.items[listing->buffer].framing;
    uint32_t flags = listing->options->frame_flags;

    if (framing == SL_FRAMING_RAW)
        return 0;
    if (framing != SL_FRAMING_FRAMES || (flags & port))
        return flags | port;
    return flags | OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC;
}

static void report_setup_error(struct listing *listing, ocsd_err_t code, const char *message)
{
    dcd_log_error(&listing->logger, "ss2_dcdtree", dcd_plain_error(code, message));
    dcd_output_put(listing->output, "\n");
}

/* ITM syncs are optional. Where there is one, what comes before it is skipped as OpenCSD does. */
static bool is_itm_without_sync(const struct listing *listing, const struct sl_source *source)
{
    const struct sl_buffer *buffer = &listing->capture->buffers.items[listing->buffer];

    if (source->protocol != SL_PROTOCOL_ITM)
        return false;

    struct sl_samples *samples =
        sl_samples_take(buffer, (struct sl_sampling){0, UINT64_MAX, SYNC_SAMPLE_BYTES});
    bool lacks_sync = samples && !samples->by_id[sl_sample_id(buffer->framing, source)].has_sync;
    if (!samples)
        listing->output->failure = ENOMEM;
    sl_samples_free(samples);
    return lacks_sync;
}

static bool add_decoder(struct listing *listing, const struct sl_capture_source *source)
{
    uint32_t kind = lister_has(listing, LISTER_DECODE) ? OCSD_CREATE_FLG_FULL_DECODER
                                                       : OCSD_CREATE_FLG_PACKET_PROC;
    struct dcd_builtin_setup setup = {.source = &source->config,
                                      .chooser = source->chooser,
                                      .flags = kind | listing->options->create_flags,
                                      .assume_sync = source->assume_sync ||
                                                     is_itm_without_sync(listing, &source->config)};
    ocsd_err_t error = dcd_builtin_add(&listing->tree, &setup);

    if (error) {
        char message[DCD_MAX_LINE];
        snprintf(message, sizeof message, "Failed to create decoder for source %s.", source->name);
        report_setup_error(listing, error, message);
    }
    return !error;
}

static bool add_decoders(struct listing *listing)
{
    bool any = false;

    SL_EACH (warning, listing->capture->warnings)
        report_setup_error(listing, OCSD_ERR_TEST_SS_TO_DECODER, *warning);
    SL_EACH (source, listing->capture->sources)
        if (source->buffer == listing->buffer)
            any |= add_decoder(listing, source);
    return any;
}

static void print_packets_of(struct listing *listing, struct dcd_decoder *decoder, uint8_t shown_id)
{
    struct dcd_listener printer = {
        .printer = listing->output, .shown_id = shown_id, .waits = listing->options->waits};
    bool with_bytes = lister_has(listing, LISTER_MONITOR);

    dcd_output_format(listing->output, LISTER "Protocol printer %s on Trace ID 0x%x\n",
                      ((struct dcd_builtin *)decoder)->facts->name, shown_id);
    if (!lister_has(listing, LISTER_PROFILE))
        dcd_decoder_attach(decoder, with_bytes ? OCSD_C_API_CB_PKT_MON : OCSD_C_API_CB_PKT_SINK,
                           printer);
}

/* The decoder of an unformatted buffer counts as ID 0, which -id cannot choose. */
static bool choose_ids(struct listing *listing)
{
    struct dcd_tree *tree = &listing->tree;
    bool prints = false;

    for (unsigned id = 0; id < SL_TRACE_IDS; id++) {
        if (listing->options->filters && !listing->options->chosen[id]) {
            tree->frames.hidden[id] = tree->framed;
        } else if (tree->decoders[id] && !lister_has(listing, LISTER_NO_PACKETS)) {
            print_packets_of(listing, tree->decoders[id], id);
            prints = true;
        }
    }
    return prints;
}

static ocsd_datapath_resp_t test_element(const void *context, ocsd_trc_index_t index,
                                         uint8_t trace_id, const ocsd_generic_trace_elem *element)
{
    struct listing *listing = (struct listing *)context;

    listing->counts[element->elem_type]++;
    if (!lister_has(listing, LISTER_PROFILE))
        dcd_print_element(listing->output, index, trace_id, element);
    return listing->waits && listing->waits-- ? OCSD_RESP_WAIT : OCSD_RESP_CONT;
}

static void print_elements(struct listing *listing)
{
    bool plain = !listing->waits && !lister_has(listing, LISTER_PROFILE);

    listing->tree.on_element = plain ? dcd_print_element : test_element;
    listing->tree.element_context = plain ? (void *)listing->output : listing;
    dcd_output_put(listing->output, LISTER "Set trace element decode printer\n");
    lister_report_memory(listing);
}

static bool build_tree(struct listing *listing)
{
    const uint32_t raw_output = OCSD_DFRMTR_PACKED_RAW_OUT | OCSD_DFRMTR_UNPACKED_RAW_OUT;

    if (!dcd_tree_init(&listing->tree, frame_flags_for(listing), &listing->logger)) {
        report_setup_error(listing, OCSD_ERR_MEM, "Failed to create decode tree object");
        return false;
    }
    /* Only a fatal error needs to know just how much was consumed. */
    if (!(listing->options->create_flags & OCSD_OPFLG_PKTDEC_HALT_BAD_PKTS))
        listing->tree.elements_until_bulk = 0;
    if ((listing->options->frame_flags & raw_output) && !lister_has(listing, LISTER_PROFILE))
        dcd_output_hold(&listing->tree.frames.printer, listing->output);

    bool usable =
        add_decoders(listing) && (choose_ids(listing) || lister_has(listing, LISTER_DECODE));
    if (!usable)
        dcd_output_put(listing->output, LISTER "No supported protocols found.\n");
    else if (lister_has(listing, LISTER_DECODE))
        print_elements(listing);
    return usable;
}

static bool run_session(struct listing *listing, const struct sl_buffer *buffer)
{
    if (buffer->unreadable) {
        dcd_output_put(listing->output, LISTER "Error : Unable to open trace buffer.\n");
        return false;
    }

    bool done = lister_feed(listing, buffer);
    if (lister_has(listing, LISTER_STATISTICS))
        lister_report_statistics(listing);
    if (lister_has(listing, LISTER_PROFILE) && lister_has(listing, LISTER_DECODE))
        lister_report_counts(listing);
    return done;
}

static bool run_all_sessions(struct listing *listing)
{
    size_t count = listing->capture->buffers.count;

    for (size_t i = 0; i < count; i++) {
        const struct sl_buffer *buffer = &listing->capture->buffers.items[i];

        dcd_output_format(listing->output,
                          "####### Multi Session decode: Buffer %zu of %zu; Source name = %s.\n\n",
                          i + 1, count, buffer->name);
        if (!run_session(listing, buffer)) {
            dcd_output_format(listing->output,
                              LISTER
                              "ERROR : Multi-session decode for buffer %s failed. Aborting.\n\n",
                              buffer->name);
            return false;
        }
        dcd_tree_process(&listing->tree, OCSD_OP_RESET, NULL);
        dcd_output_format(listing->output, "####### Buffer %zu : %s Complete\n\n", i + 1,
                          buffer->name);
    }
    return true;
}

/* A listing of nothing but skipped bytes is no decode. */
static bool found_trace(const struct listing *listing)
{
    for (unsigned id = 0; id < SL_TRACE_IDS; id++) {
        const struct dcd_builtin *builtin = (const struct dcd_builtin *)listing->tree.decoders[id];
        const struct sl_totals *totals = builtin ? &builtin->stream->flow.totals : NULL;

        if (totals && totals->bytes > totals->unsynced_bytes &&
            (totals->syncs || builtin->stream->flow.options.assume_sync))
            return true;
    }
    return false;
}

bool lister_list(const struct lister_options *options, struct dcd_output *output)
{
    struct listing listing = {.options = options,
                              .output = output,
                              .logger = {.verbosity = OCSD_ERR_SEV_INFO, .output = output},
                              .waits = options->waits};
    bool done = open_snapshot(&listing) && choose_buffer(&listing) && build_tree(&listing);

    if (done && lister_has(&listing, LISTER_MULTI_SESSION))
        done = run_all_sessions(&listing);
    else if (done)
        done = run_session(&listing, &listing.capture->buffers.items[listing.buffer]);
    done = done && found_trace(&listing);
    dcd_tree_release(&listing.tree);
    sl_capture_close(listing.capture);
    return done;
}
