#include "text/logger.h"

#include "text/element.h"
#include "util/text.h"

void dcd_describe_code(ocsd_err_t code, char *out, size_t size)
{
#define X(name, text) {#name, text},
    static const struct {
        const char *name, *text;
    } codes[] = { SL_OCSD_ERRORS(X) };
#undef X
    size_t row = SL_MIN((size_t)code, OCSD_ERR_LAST);

    snprintf(out, size, "0x%04x (%s) [%s]; ", (unsigned)code, codes[row].name, codes[row].text);
}

static bool shows(const struct dcd_logger *logger, ocsd_err_severity_t severity)
{
    return logger->output && severity <= logger->verbosity;
}

void dcd_log_message(struct dcd_logger *logger, ocsd_err_severity_t severity, const char *component,
                     const char *message)
{
    if (shows(logger, severity))
        dcd_output_format(logger->output, "%s : %s", component, message);
}

void dcd_log_error(struct dcd_logger *logger, const char *component, struct dcd_error error)
{
    char text[DCD_MAX_LINE];

    if (error.severity > logger->verbosity)
        return;
    dcd_describe_code(error.code, text, sizeof text);
    char *out = text + strlen(text);
    if (error.index != OCSD_BAD_TRC_INDEX)
        out = sl_put(sl_put_decimal(sl_put(out, "TrcIdx="), error.index), "; ");
    if (error.trace_id != OCSD_BAD_CS_SRC_ID)
        out = sl_put(sl_put_hex(sl_put(out, "CS ID="), error.trace_id, 2), "; ");
    snprintf(out, (size_t)(text + sizeof text - out), "%s", error.message);

    logger->last = error;
    memcpy(logger->last_text, text, strlen(text) + 1);
    dcd_log_message(logger, error.severity, component, text);
}

void dcd_log_map_begin(struct dcd_logger *logger)
{
    dcd_log_message(logger, OCSD_ERR_SEV_INFO, "Gen_Info", "Mapped Memory Accessors\n");
}

void dcd_log_accessor(struct dcd_logger *logger, const struct sl_region *regions, size_t count,
                      const char *path)
{
    if (!shows(logger, OCSD_ERR_SEV_INFO) || !count)
        return;

    const char *kind = path ? "FileAcc" : regions->read ? "CB  Acc" : "BuffAcc";
    for (size_t i = 0; i < count; i++) {
        char spaces[DCD_MAX_SPACES_TEXT];

        *dcd_put_spaces(spaces, regions[i].spaces) = '\0';
        dcd_output_format(logger->output,
                          "%s%s; Range::0x%02" PRIx64 ":%" PRIx64 "; Mem Space::%s\n",
                          i ? "" : "Gen_Info : ", kind, regions[i].first, regions[i].last, spaces);
    }
    if (path)
        dcd_output_format(logger->output, "Filename=%s\n", path);
}

void dcd_log_map_end(struct dcd_logger *logger)
{
    dcd_log_message(logger, OCSD_ERR_SEV_INFO, "Gen_Info", "========================\n");
}
