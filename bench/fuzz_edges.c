/* Treats each 16 KiB of a one-source snapshot as a fuzzer's run, and fills a coverage map from it.
 */
#include "input/capture.h"

#include <sightline/edges.h>
#include <stdio.h>

enum { RUN_BYTES = 16 << 10, RUNS = 1000 };

static enum sl_status fuzz(const struct sl_capture *capture, bool keeps_graph)
{
    static uint8_t map[1 << 16];
    const struct sl_buffer *buffer = capture->buffers.items;
    const struct sl_fragment *trace = buffer->fragments.items;
    struct sl_edges *edges = NULL;
    enum sl_status status = trace->size / RUN_BYTES < RUNS ? SL_ERR_ARGUMENT : SL_OK;

    for (size_t run = 0; run < RUNS && status == SL_OK; run++) {
        if (!edges)
            status = sl_edges_new(buffer->framing, sl_capture_source(capture, 0), 1,
                                  capture->code_maps.items[0], &edges);
        if (status == SL_OK)
            status = sl_edges_add(edges, trace->data + run * RUN_BYTES, RUN_BYTES);
        if (status != SL_OK)
            break;
        sl_edges_add_to_map(edges, map, sizeof map);
        sl_edges_reset(edges);
        if (!keeps_graph) {
            sl_edges_free(edges);
            edges = NULL;
        }
    }
    sl_edges_free(edges);
    return status == SL_OK && !memchr(map, UINT8_MAX, sizeof map) ? SL_ERR_FORMAT : status;
}

int main(int argc, char **argv)
{
    struct sl_capture *capture;
    struct sl_error error = {"usage: fuzz_edges SNAPSHOT warm|cold"};

    if (argc != 3 || sl_capture_open(argv[1], &capture, &error) != SL_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    enum sl_status status = fuzz(capture, !strcmp(argv[2], "warm"));
    if (status != SL_OK)
        fprintf(stderr, "%s\n", sl_status_text(status));
    sl_capture_close(capture);
    return status != SL_OK;
}
