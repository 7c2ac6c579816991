/* One decode of the whole capture, which keeps what a diagnosis needs. */
#ifndef SL_ANALYSIS_DOCTOR_SURVEY_H
#define SL_ANALYSIS_DOCTOR_SURVEY_H

#include "input/infer/trial.h"
#include "pipeline/job.h"

enum sl_sign_kind {
    SL_SIGN_BAD_PACKET,
    SL_SIGN_CONTRADICTION,
    SL_SIGN_TIME_REVERSAL,
    SL_SIGN_NEW_STATE, /* the first visit to a security state, exception level or width */
    SL_SIGN_NEW_PAGE,  /* the first visit to a page without code */
    SL_SIGN_RESTART,   /* an overflow, a marked loss, or tracing turned on */
    SL_SIGN_KINDS
};

/* Something in the trace that is wrong, or that may turn out to be. */
struct sl_sign {
    enum sl_sign_kind kind;
    struct sl_element element;
    uint64_t earlier_time; /* for a reversal */
    uint64_t last_offset;  /* of the latest visit, for a state or a page */
    uint64_t visits;
    const struct sl_image *image; /* that was contradicted, or NULL */
};

struct sl_source_survey {
    struct sl_totals totals;
    uint64_t counts[SL_SIGN_KINDS]; /* only the first of each kind are kept as signs */
    uint64_t first_fault;           /* the offset, or UINT64_MAX */
    uint64_t first_overflow;
    uint64_t first_context, first_trace_on, last_trace_on; /* offsets, or 0 */
    uint64_t first_time, last_time;                        /* 0 without timestamps */
    uint64_t latest_time;                                  /* since the last break */

    /* Where the decode has got to, which says whose code it is in. */
    struct sl_context context;
    uint64_t turn;
    uint32_t fragment;
};

struct sl_image_survey {
    uint64_t branches; /* followed in it */
    uint64_t contradictions;
    struct sl_element first; /* contradiction */
};

struct sl_survey {
    struct sl_source_survey *sources;
    struct sl_image_survey *images;
    SL_ARRAY(struct sl_sign) signs; /* each source's are in order */
    struct sl_map visited;          /* from a state or a page to its sign, plus one */
    struct sl_map contradicted;     /* from an address to how often */
    struct sl_result result;        /* without ranges */
    struct sl_totals sum;
};

/* Replaces what the survey held; a zeroed one is empty. */
enum sl_status sl_survey_take(struct sl_survey *survey, const struct sl_capture *capture);

/* The same for a job of the whole capture, whose taker gets all of the counts. */
enum sl_status sl_survey_job(struct sl_survey *survey, const struct sl_job *job);

void sl_survey_release(struct sl_survey *survey);

/* The atoms that were lost to anything but missing code. */
uint64_t sl_lost_to_faults(const struct sl_survey *survey);

/* The image with code at the address, for that source; NULL if there is none. In a recording, it is
 * that of any process which has some there. */
const struct sl_image *sl_image_at(const struct sl_capture *capture, uint32_t source,
                                   uint64_t address);

#endif
