/* Feeds a buffer in the blocks that OpenCSD's lister uses, since some lines end where they do. */
#include "lister/listing.h"

#include <time.h>

enum { BLOCK_SIZE = 1024 };

struct feeder {
    struct listing *listing;
    uint64_t processed;
};

static bool send(struct listing *listing, ocsd_datapath_op_t op, struct dcd_block *block)
{
    ocsd_datapath_resp_t response = dcd_tree_process(&listing->tree, op, block);

    while (OCSD_DATA_RESP_IS_WAIT(response))
        response = dcd_tree_process(&listing->tree, OCSD_OP_FLUSH, NULL);
    return OCSD_DATA_RESP_IS_CONT(response) && !listing->output->failure;
}

static bool send_block(struct feeder *feeder, const uint8_t *bytes, size_t size)
{
    struct dcd_block block = {bytes, size, .index = (ocsd_trc_index_t)feeder->processed};
    bool goes_on = true;

    while (goes_on && block.at < block.size)
        goes_on = send(feeder->listing, OCSD_OP_DATA, &block);
    feeder->processed += block.at;
    return goes_on;
}

static void print_footer(const struct listing *listing, const uint8_t *footer, size_t size)
{
    if (!listing->tree.frames.printer ||
        !(listing->options->frame_flags & OCSD_DFRMTR_PACKED_RAW_OUT))
        return;
    dcd_output_put(listing->output, "DSTREAM footer [");
    for (size_t i = 0; i < size; i++)
        dcd_output_format(listing->output, "0x%x ", footer[i]);
    dcd_output_put(listing->output, "]\n");
}

static bool send_fragment(struct feeder *feeder, const struct sl_fragment *fragment)
{
    bool dstream = lister_has(feeder->listing, LISTER_DSTREAM);
    size_t record = dstream ? SL_DSTREAM_RECORD : BLOCK_SIZE;

    if (fragment->start != SL_FRAGMENT_CONTINUES && feeder->processed &&
        !send(feeder->listing, OCSD_OP_RESET, NULL))
        return false;
    for (size_t at = 0; at < fragment->size; at += record) {
        size_t size = SL_MIN(record, fragment->size - at);
        size_t data = dstream ? SL_MIN(size, SL_DSTREAM_DATA) : size;

        if (!send_block(feeder, fragment->data + at, data))
            return false;
        if (data < size)
            print_footer(feeder->listing, fragment->data + at + data, size - data);
    }
    return true;
}

static double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

bool lister_feed(struct listing *listing, const struct sl_buffer *buffer)
{
    struct feeder feeder = {listing, 0};
    double start = seconds_now();
    bool done = true;

    SL_EACH (fragment, buffer->fragments)
        done = done && send_fragment(&feeder, fragment);
    done = done && send(listing, OCSD_OP_EOT, NULL);
    if (!done)
        dcd_output_format(listing->output, LISTER "Data Path fatal error\n%s",
                          listing->logger.last_text);

    dcd_output_format(listing->output, LISTER "Trace buffer done, processed %" PRIu64 " bytes",
                      feeder.processed);
    if (!lister_has(listing, LISTER_NO_TIME))
        dcd_output_format(listing->output, " in %.8g seconds", seconds_now() - start);
    dcd_output_put(listing->output, ".\n");
    return done;
}
