/* What the doctor's checks share. They run in the order listed here, from the bytes up to the code,
 * since a fault at one level makes symptoms at all later ones. */
#ifndef SL_ANALYSIS_DOCTOR_EXAM_H
#define SL_ANALYSIS_DOCTOR_EXAM_H

#include "analysis/doctor/doctor.h"
#include "analysis/doctor/survey.h"
#include "input/infer/parsing.h"
#include "util/error.h"

/* A stretch of a buffer whose symptoms all come from one accident. */
struct sl_spoilt {
    const struct sl_buffer *buffer;
    uint64_t first, last;
    size_t finding; /* plus one, if the place is still to be mended */
};

struct sl_exam {
    struct sl_capture *capture;
    struct sl_diagnosis *diagnosis;
    struct sl_survey survey; /* of the capture as repaired so far */
    struct sl_graph *graph;  /* for trials */
    struct sl_parser_set parsers;
    SL_ARRAY(struct sl_spoilt) spoilt;
    bool out_of_memory; /* sticky; the checks go on, with meaningless results */
    struct sl_finding spare;
    struct sl_error *error;
};

enum sl_status sl_check_completeness(struct sl_exam *exam);
enum sl_status sl_check_emptiness(struct sl_exam *exam);
enum sl_status sl_check_layouts(struct sl_exam *exam);
enum sl_status sl_check_trace_ids(struct sl_exam *exam);
enum sl_status sl_check_odd_addresses(struct sl_exam *exam);
enum sl_status sl_check_settings(struct sl_exam *exam);
enum sl_status sl_check_slips(struct sl_exam *exam);
enum sl_status sl_check_syncs(struct sl_exam *exam);
enum sl_status sl_check_image_addresses(struct sl_exam *exam);
enum sl_status sl_check_seams(struct sl_exam *exam);
enum sl_status sl_check_image_contents(struct sl_exam *exam);
enum sl_status sl_check_missing_code(struct sl_exam *exam);
enum sl_status sl_check_overflows(struct sl_exam *exam);

/* Marks or rotates away the seams. It comes last, since it changes what offsets mean. */
enum sl_status sl_mend_seams(struct sl_exam *exam);

/* Adds a finding, valid until the next. If memory runs out it is a spare, so it is never NULL. */
struct sl_finding *sl_find(struct sl_exam *exam, enum sl_cause cause,
                           const struct sl_buffer *buffer);

/* The same for a finding about one source. */
struct sl_finding *sl_find_in(struct sl_exam *exam, enum sl_cause cause, uint32_t source);

/* Sets the offset, and quotes the bytes there. */
void sl_point_at(struct sl_finding *finding, uint64_t offset);

/* Adds a clause such as "at offset 12 an unconditional branch is traced as not taken". */
void sl_say_gap(struct sl_phrase *phrase, const struct sl_element *gap);

/* Surveys the capture again after a repair, whose gain is the finding's cost. */
enum sl_status sl_measure_repair(struct sl_exam *exam, struct sl_finding *finding);

bool sl_is_blank(const struct sl_buffer *buffer);
bool sl_is_declared(const struct sl_exam *exam, const struct sl_buffer *buffer, unsigned trace_id);
struct sl_buffer *sl_buffer_of(const struct sl_exam *exam, uint32_t source);
bool sl_writes_to(const struct sl_exam *exam, const struct sl_capture_source *source,
                  const struct sl_buffer *buffer);

/* Samples the source's buffer from a little before `offset`, or from its start if that is
 * UINT64_MAX, and sets up a trial of the source. Free the samples; NULL if memory runs out. */
struct sl_samples *sl_prepare_trial(struct sl_exam *exam, uint32_t source, uint64_t offset,
                                    struct sl_trial *trial);

/* Whether an image is contradicted so often that it cannot be the code that ran there. */
bool sl_image_is_suspect(const struct sl_image_survey *image);

bool sl_is_spoilt(const struct sl_exam *exam, uint32_t source, uint64_t first, uint64_t last);

#endif
