/* The process-wide logger, and text on request. */
#include "capi/handle.h"
#include "text/element.h"

#undef ocsd_gen_elem_init

static struct dcd_logger logger = {
    .verbosity = OCSD_ERR_SEV_ERROR,
    .last = {.index = OCSD_BAD_TRC_INDEX, .trace_id = OCSD_BAD_CS_SRC_ID}};

struct dcd_logger *dcd_default_logger(void)
{
    return &logger;
}

ocsd_err_t ocsd_def_errlog_init(ocsd_err_severity_t verbosity, int new_output)
{
    logger.verbosity = verbosity;
    if (!new_output)
        return OCSD_OK;
    dcd_output_hold(&logger.output, NULL);
    logger.output = dcd_output_new();
    return logger.output ? OCSD_OK : OCSD_ERR_NOT_INIT;
}

ocsd_err_t ocsd_def_errlog_config_output(int flags, const char *path)
{
    if (!logger.output)
        return OCSD_ERR_NOT_INIT;
    if (!path || !*path)
        path = (flags & C_API_MSGLOGOUT_FLG_FILE) && !logger.output->file ? "ocsd_trace_decode.log"
                                                                          : NULL;
    return dcd_output_direct(logger.output, flags & C_API_MSGLOGOUT_MASK, path)
               ? OCSD_OK
               : OCSD_ERR_FILE_ERROR;
}

ocsd_err_t ocsd_def_errlog_set_strprint_cb(dcd_tree_handle_t handle, void *context,
                                           FnDefLoggerPrintStrCB callback)
{
    if (!handle || !logger.output)
        return OCSD_ERR_NOT_INIT;
    logger.output->callback = callback;
    logger.output->context = context;
    return OCSD_OK;
}

void ocsd_def_errlog_msgout(const char *text)
{
    if (logger.output && text)
        dcd_output_put(logger.output, text);
}

void dcd_copy_text(char *out, int size, const char *text, const char *end)
{
    size_t length = (size_t)SL_MIN(end - text, size - 1);

    memcpy(out, text, length);
    out[length] = '\0';
}

ocsd_err_t ocsd_get_last_err(ocsd_trc_index_t *index, uint8_t *trace_id, char *out, int size)
{
    if (index)
        *index = logger.last.index;
    if (trace_id)
        *trace_id = logger.last.trace_id;
    if (out && size > 0)
        dcd_copy_text(out, size, logger.last_text, strchr(logger.last_text, '\0'));
    return logger.last.code;
}

void ocsd_err_str(ocsd_err_t code, char *out, int size)
{
    if (out && size > 0)
        dcd_describe_code(code, out, (size_t)size);
}

ocsd_err_t ocsd_gen_elem_str(const ocsd_generic_trace_elem *element, char *out, int size)
{
    char text[DCD_MAX_ELEMENT_TEXT];

    if (!element || !out || size < 2)
        return OCSD_ERR_INVALID_PARAM_VAL;
    dcd_copy_text(out, size, text, dcd_put_element(text, element));
    return OCSD_OK;
}

void ocsd_gen_elem_init(ocsd_generic_trace_elem *element, ocsd_gen_trc_elem_t type)
{
    if (!element)
        return;
    element->elem_type = type;
    element->flag_bits = 0;
    memset((char *)element + DCD_OLD_POINTER_AT, 0, sizeof(void *));
}
