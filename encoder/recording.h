/* A whole capture in memory: one or more cores' trace in one buffer, with their code. */
#ifndef SL_ENCODER_RECORDING_H
#define SL_ENCODER_RECORDING_H

#include "encoder/encoder.h"
#include "encoder/frames.h"
#include "encoder/synthetic.h"
#include "input/capture.h"

enum { ENC_MAX_CORES = 8 };

struct enc_scenario {
    struct enc_shape shape;     /* its gates and transactions are taken from the options */
    struct enc_options options; /* the size is each core's; an M machine implies the profile */
    enum sl_framing framing;
    unsigned cores; /* 0 means 1; more need frames. They run one program, each in its own way */
};

struct enc_recording {
    struct enc_flow *flow;                  /* the first core's, which holds the program */
    struct enc_trace traces[ENC_MAX_CORES]; /* with trace IDs from 0x10 */
    size_t count;
    struct enc_formatter formatter;
    struct sl_capture *capture;
};

/* By enum enc_machine and enum enc_feature_index; each ends with NULL. */
extern const char *const enc_machine_names[], *const enc_feature_names[];

/* A machine that the protocol can trace. */
enum enc_machine enc_usual_machine(enum sl_protocol protocol);

struct enc_recording enc_record(const struct enc_scenario *scenario);

/* Takes over the flow. */
struct enc_recording enc_record_flow(struct enc_flow *flow, const struct enc_options *options,
                                     enum sl_framing framing);

/* The capture's one buffer. */
static inline struct sl_fragment *enc_recorded_bytes(const struct enc_recording *recording)
{
    return recording->capture->buffers.items[0].fragments.items;
}

/* Writes a snapshot directory, with each source's totals and range hash in truth.json. */
enum sl_status enc_recording_write(const struct enc_recording *recording, const char *path,
                                   struct sl_error *error);

void enc_recording_release(struct enc_recording *recording);

#endif
