/* Errors and notes, in OpenCSD's words. */
#ifndef DCD_TEXT_LOGGER_H
#define DCD_TEXT_LOGGER_H

#include "flow/code.h"
#include "text/output.h"

struct dcd_error {
    ocsd_err_severity_t severity;
    ocsd_err_t code;
    ocsd_trc_index_t index; /* or OCSD_BAD_TRC_INDEX */
    uint8_t trace_id;       /* or OCSD_BAD_CS_SRC_ID */
    const char *message;
};

struct dcd_logger {
    ocsd_err_severity_t verbosity;
    struct dcd_output *output; /* may be NULL */
    struct dcd_error last;     /* of those that the verbosity let through; see last_text */
    char last_text[DCD_MAX_LINE];
};

/* An error that belongs to no place in the trace. */
static inline struct dcd_error dcd_plain_error(ocsd_err_t code, const char *message)
{
    return (struct dcd_error){OCSD_ERR_SEV_ERROR, code, OCSD_BAD_TRC_INDEX, OCSD_BAD_CS_SRC_ID,
                              message};
}

/* Adds no line break. */
void dcd_log_error(struct dcd_logger *logger, const char *component, struct dcd_error error);
void dcd_log_message(struct dcd_logger *logger, ocsd_err_severity_t severity, const char *component,
                     const char *message);

/* The code's number, name and description, cut to fit and terminated. */
void dcd_describe_code(ocsd_err_t code, char *out, size_t size);

/* The listing of a memory map: begin, each accessor, end. `path` is NULL unless it is a file. */
void dcd_log_map_begin(struct dcd_logger *logger);
void dcd_log_accessor(struct dcd_logger *logger, const struct sl_region *regions, size_t count,
                      const char *path);
void dcd_log_map_end(struct dcd_logger *logger);

#endif
