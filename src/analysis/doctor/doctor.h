/* Finds out why a capture decodes badly, and repairs what can be repaired. */
#ifndef SL_ANALYSIS_DOCTOR_DOCTOR_H
#define SL_ANALYSIS_DOCTOR_DOCTOR_H

#include "input/capture.h"
#include "util/phrase.h"

/* Each row: the cause, its name, and its title. */
#define SL_CAUSES(X)                                                                               \
    X(INCOMPLETE_FILE, "incomplete-file", "The file is cut short or damaged")                      \
    X(EMPTY_BUFFER, "empty-buffer", "The buffer holds no trace")                                   \
    X(BYTE_SWAPPED, "byte-swapped", "The bytes of each word are reversed")                         \
    X(WRONG_FRAMING, "wrong-framing", "The framing is not the declared one")                       \
    X(FRAME_MISALIGNED, "frame-misaligned", "The file does not start with a frame")                \
    X(WRONG_TRACE_ID, "wrong-trace-id", "No source declares the trace's ID")                       \
    X(WRONG_PROTOCOL, "wrong-protocol", "The protocol is not the declared one")                    \
    X(WRONG_CONFIG, "wrong-config", "A register setting is not the declared one")                  \
    X(NO_SYNC, "no-sync", "There is trace but no sync packet")                                     \
    X(BYTES_LOST, "bytes-lost", "Bytes were lost in mid-stream")                                   \
    X(MISSING_BARRIER, "missing-barrier", "Two reads were joined without a barrier")               \
    X(UNROTATED_WRAP, "unrotated-wrap", "A wrapped buffer was read from its base")                 \
    X(IMAGE_OFFSET, "image-offset", "An image is at the wrong address")                            \
    X(WRONG_IMAGE, "wrong-image", "An image holds other code than ran")                            \
    X(MISSING_IMAGE, "missing-image", "Code that ran has no image")                                \
    X(OVERFLOW, "overflow", "The trace unit overflowed")                                           \
    X(NOT_TRACE, "not-trace", "The bytes read as no kind of trace")

enum sl_cause {
#define X(id, name, title) SL_CAUSE_##id,
    SL_CAUSES(X)
#undef X
        SL_CAUSE_COUNT
};

const char *sl_cause_name(enum sl_cause cause);
const char *sl_cause_title(enum sl_cause cause);

struct sl_cost {
    uint64_t lost, total;
    const char *unit; /* "instructions", "branches" or "bytes"; NULL if the cost is not known */
};

/* Sentences may quote names from the user's files, so escape them. */
struct sl_finding {
    enum sl_cause cause;
    uint32_t alternatives; /* bit n: the evidence fits enum sl_cause n as well */
    bool is_note;          /* sound captures have such things too */
    int trace_id;          /* the source hit hardest, or -1 for the whole buffer */
    const struct sl_buffer *buffer;
    bool has_offset;
    uint64_t offset;   /* of the earliest sign, in buffer->path */
    uint8_t bytes[16]; /* those that lie there */
    uint8_t byte_count;
    struct sl_cost cost;
    struct sl_phrase evidence, fix;
    struct sl_phrase change; /* what was repaired; empty if nothing could be */
};

struct sl_diagnosis {
    SL_ARRAY(struct sl_finding) findings; /* likeliest root cause first; notes last */
    size_t fault_count;                   /* the findings that are not notes */
    uint64_t bytes;                       /* of the sources, once repaired */
    uint64_t instructions_before, instructions_after;
};

/* Repairs the capture in place, in memory only, so that each cause is looked for with the earlier
 * ones out of the way. It must not be live, nor in use. The caller releases the diagnosis, even
 * after an error, and before closing the capture. */
enum sl_status sl_diagnose(struct sl_capture *capture, struct sl_diagnosis *diagnosis,
                           struct sl_error *error);

struct sl_survey;

/* The same, taking over a survey of the capture as it is, which saves a decode. */
enum sl_status sl_diagnose_surveyed(struct sl_capture *capture, struct sl_survey *survey,
                                    struct sl_diagnosis *diagnosis, struct sl_error *error);

void sl_diagnosis_release(struct sl_diagnosis *diagnosis);

#endif
