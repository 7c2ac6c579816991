#include "encoder/recording.h"

#include "input/snapshot/snapshot.h"
#include "system/outfile.h"
#include "util/error.h"
#include "util/string.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FIRST_TRACE_ID = 0x10, LONGEST_TURN = 400 };

#define X(id, name) name,
const char *const enc_machine_names[] = {ENC_MACHINES(X) NULL};
const char *const enc_feature_names[] = {ENC_FEATURES(X) NULL};
#undef X

static struct sl_fragment format(struct enc_recording *recording, enum sl_framing framing)
{
    struct enc_framed_source sources[ENC_MAX_CORES] = {0};
    struct enc_formatter *formatter = &recording->formatter;
    bool is_port = framing != SL_FRAMING_FRAMES;

    for (size_t i = 0; i < recording->count; i++) {
        const struct enc_trace *trace = &recording->traces[i];

        sources[i] = (struct enc_framed_source){trace->source.trace_id, trace->bytes.items,
                                                trace->bytes.count, NULL};
    }
    if (framing == SL_FRAMING_RAW)
        return (struct sl_fragment){.data = sources[0].data, .size = sources[0].size};
    *formatter = (struct enc_formatter){.framing = framing,
                                        .seed = recording->traces[0].options.seed,
                                        .id_period = 32,
                                        .fsync_period = is_port ? 16 : 0,
                                        .hsync_period = framing == SL_FRAMING_TPIU ? 100 : 0};
    enc_format_interleaved(formatter, sources, recording->count, LONGEST_TURN);
    return (struct sl_fragment){.data = formatter->bytes.items, .size = formatter->bytes.count};
}

static void build_capture(struct enc_recording *recording, enum sl_framing framing)
{
    struct sl_capture *capture = sl_capture_new("encoded", "snapshot");
    struct sl_buffer *buffer =
        capture ? sl_capture_add_buffer(capture, "trace", "encoded", framing) : NULL;
    struct sl_code *code = enc_program_code(&recording->flow->program);

    if (!buffer)
        enc_out_of_memory();
    ENC_APPEND(capture->code_maps, code);
    for (size_t i = 0; i < recording->count; i++) {
        struct sl_source *source = &recording->traces[i].source;
        const char name[] = {'c', 'o', 'r', 'e', (char)('0' + i), '\0'};

        source->trace_id = (uint8_t)(FIRST_TRACE_ID + i);
        if (!sl_capture_add_source(capture, 0, source, name, NULL, code))
            enc_out_of_memory();
    }
    ENC_APPEND(buffer->fragments, format(recording, framing));
    recording->capture = capture;
}

enum enc_machine enc_usual_machine(enum sl_protocol protocol)
{
    if (protocol == SL_PROTOCOL_ETM3 || protocol == SL_PROTOCOL_PTM)
        return ENC_MACHINE_AARCH32;
    return sl_source_default(protocol).profile == SL_PROFILE_M ? ENC_MACHINE_M : ENC_MACHINE_A64;
}

struct enc_recording enc_record(const struct enc_scenario *scenario)
{
    struct enc_recording recording = {.count = SL_MAX(scenario->cores, 1)};
    struct enc_options options = scenario->options;
    struct enc_shape shape = scenario->shape;

    shape.gates = enc_gates(&options);
    shape.transactions =
        options.protocol == SL_PROTOCOL_ETE && (options.features & ENC_TRANSACTIONS);
    if (shape.machine == ENC_MACHINE_M)
        options.profile = SL_PROFILE_M;
    for (size_t i = 0; i < recording.count; i++, options.seed++, shape.run++) {
        struct enc_flow *flow = enc_synthetic_flow(&shape);

        recording.traces[i] = enc_encode(flow, &options);
        if (i == 0)
            recording.flow = flow;
        else
            flow->free(flow);
    }
    build_capture(&recording, scenario->framing);
    return recording;
}

struct enc_recording enc_record_flow(struct enc_flow *flow, const struct enc_options *options,
                                     enum sl_framing framing)
{
    struct enc_recording recording = {
        .flow = flow, .traces = {enc_encode(flow, options)}, .count = 1};

    build_capture(&recording, framing);
    return recording;
}

static void print_truth(const struct enc_recording *recording, FILE *out)
{
    fputs("{\"trace_ids\": {", out);
    for (size_t i = 0; i < recording->count; i++) {
        const struct enc_trace *trace = &recording->traces[i];

        fprintf(out,
                "%s\n  \"0x%x\": {\"instructions\": %" PRIu64 ", \"ranges\": %" PRIu64
                ", \"range_hash\": \"0x%016" PRIx64 "\"}",
                i ? "," : "", trace->source.trace_id, trace->truth.instructions,
                trace->truth.ranges, trace->truth.range_hash);
    }
    fputs("\n}}\n", out);
}

enum sl_status enc_recording_write(const struct enc_recording *recording, const char *path,
                                   struct sl_error *error)
{
    SL_TRY(sl_snapshot_write(recording->capture, path, error));

    char *truth_path = sl_format("%s/truth.json", path);
    if (!truth_path)
        enc_out_of_memory();

    struct sl_outfile file;
    enum sl_status status = sl_outfile_open(&file, truth_path, error);
    if (!status) {
        print_truth(recording, file.stream);
        status = sl_outfile_close(&file, SL_OK, error);
    }
    free(truth_path);
    return status;
}

void enc_recording_release(struct enc_recording *recording)
{
    sl_capture_close(recording->capture);
    for (size_t i = 0; i < recording->count; i++)
        enc_trace_release(&recording->traces[i]);
    free(recording->formatter.bytes.items);
    recording->flow->free(recording->flow);
}
