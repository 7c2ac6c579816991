#include "output/element.h"

#include "output/software.h"

#define WORD_OF(words, index) ((size_t)(index) < SL_COUNT_OF(words) ? (words)[index] : "unknown")

static const char *const unsync_words[] = {[SL_UNSYNC_START] = "at-start",
                                           [SL_UNSYNC_RESET] = "after-reset",
                                           [SL_UNSYNC_OVERFLOW] = "after-overflow",
                                           [SL_UNSYNC_DISCARD] = "after-discard",
                                           [SL_UNSYNC_BAD_PACKET] = "after-bad-packet",
                                           [SL_UNSYNC_BAD_CODE] = "after-mismatch"};

static const char *const trace_on_words[] = {[SL_TRACE_ON_ENABLED] = "enabled",
                                             [SL_TRACE_ON_OVERFLOW] = "after-overflow",
                                             [SL_TRACE_ON_DEBUG_EXIT] = "after-debug"};

static const char *const security_words[] = {[SL_SECURE] = "secure",
                                             [SL_NON_SECURE] = "non-secure",
                                             [SL_ROOT] = "root",
                                             [SL_REALM] = "realm"};

static const char *const transaction_words[] = {[SL_TRANSACTION_ONGOING] = "ongoing",
                                                [SL_TRANSACTION_START] = "start",
                                                [SL_TRANSACTION_COMMIT] = "commit",
                                                [SL_TRANSACTION_FAIL] = "fail"};

static const char *const transfer_words[] = {[SL_TRANSFER_UNKNOWN] = "data",
                                             [SL_TRANSFER_LOAD] = "load",
                                             [SL_TRANSFER_STORE] = "store",
                                             [SL_TRANSFER_FAILED_STORE] = "failed-store",
                                             [SL_TRANSFER_FROM_COPROCESSOR] = "from-coprocessor",
                                             [SL_TRANSFER_TO_COPROCESSOR] = "to-coprocessor",
                                             [SL_TRANSFER_SUPPRESSED] = "suppressed"};

const char *sl_waypoint_word(const struct sl_range *range)
{
    static const char *const by_waypoint[] = {
        [SL_WAYPOINT_NONE] = "",           [SL_WAYPOINT_DIRECT] = "jump",
        [SL_WAYPOINT_INDIRECT] = "jump",   [SL_WAYPOINT_ISB] = "isb",
        [SL_WAYPOINT_BARRIER] = "barrier", [SL_WAYPOINT_WAIT] = "wait",
        [SL_WAYPOINT_TSTART] = "tstart"};

    switch (range->role) {
    case SL_ROLE_CALL: return "call";
    case SL_ROLE_RETURN:
    case SL_ROLE_LIKELY_RETURN: return "return";
    case SL_ROLE_EXCEPTION_RETURN: return "eret";
    default: return WORD_OF(by_waypoint, range->waypoint);
    }
}

static void add_gap(struct sl_fields *fields, const struct sl_element *element)
{
    const struct sl_gap *gap = &element->gap;

    sl_field_word(fields, "reason", sl_gap_reason_name(gap->reason));
    sl_field_number(fields, "offset", element->offset);
    if (gap->has_address)
        sl_field_hex(fields, "address", gap->address);
    if (gap->byte_count) {
        char *out = sl_put(fields->at, fields->json ? ",\"bytes\":\"" : " bytes=[");
        out = sl_put_spaced_hex(out, gap->bytes, gap->byte_count);
        fields->at = sl_put(out, fields->json ? "\"" : "]");
    }
    if (!fields->json)
        fields->at = sl_put(fields->at, ":");
    sl_field_word(fields, "text", sl_gap_reason_text(gap->reason));
}

static void add_unknown_path(struct sl_fields *fields, const struct sl_unknown_path *path)
{
    if (path->start)
        sl_field_hex(fields, "start", path->start);
    sl_field_hex(fields, "next", path->next);
    if (path->instructions)
        sl_field_number(fields, "instructions", path->instructions);
}

static void add_context(struct sl_fields *fields, const struct sl_context *context)
{
    if (context->has_exception_level)
        sl_field_number(fields, "el", context->exception_level);
    if (context->has_security)
        sl_field_word(fields, "security", WORD_OF(security_words, context->security));
    sl_field_word(fields, "state", context->is_64bit ? "AArch64" : "AArch32");
    if (context->has_context_id)
        sl_field_hex(fields, "context_id", context->context_id);
    if (context->has_vmid)
        sl_field_hex(fields, "vmid", context->vmid);
    if (context->process >= 0)
        sl_field_number(fields, "process", (uint64_t)context->process);
}

static void add_exception(struct sl_fields *fields, const struct sl_exception *exception)
{
    if (exception->name)
        sl_field_word(fields, "name", exception->name);
    sl_field_number(fields, "number", exception->number);
    if (exception->has_return_address)
        sl_field_hex(fields, "return_address", exception->return_address);
    sl_field_flag(fields, "tail_chained", exception->tail_chained);
    sl_field_flag(fields, "data_marker", exception->data_marker);
}

static void add_cycles(struct sl_fields *fields, const struct sl_cycles *cycles)
{
    if (cycles->known)
        sl_field_number(fields, "count", cycles->count);
    sl_field_flag(fields, "unknown", !cycles->known);
}

static void add_transfer(struct sl_fields *fields, const struct sl_transfer *transfer)
{
    sl_field_word(fields, "type", WORD_OF(transfer_words, transfer->kind));
    if (transfer->has_instruction)
        sl_field_hex(fields, "instruction", transfer->instruction);
    if (transfer->has_address)
        sl_field_hex(fields, "address", transfer->address);
    if (transfer->has_value)
        sl_field_hex(fields, "value", transfer->value);
    if (transfer->size)
        sl_field_number(fields, "size", transfer->size);
    sl_field_flag(fields, "big_endian", transfer->big_endian);
    sl_field_flag(fields, "stacking", transfer->stacking);
    sl_field_flag(fields, "out_of_order", transfer->out_of_order);
}

static char *put_fields(char *out, const struct sl_element *element, bool json)
{
    struct sl_fields fields = {out, json};

    switch ((enum sl_element_kind)element->kind) {
    case SL_ELEMENT_UNKNOWN_PATH: add_unknown_path(&fields, &element->unknown_path); break;
    case SL_ELEMENT_GAP: add_gap(&fields, element); break;
    case SL_ELEMENT_UNSYNCED:
        sl_field_word(&fields, "reason", WORD_OF(unsync_words, element->unsync_reason));
        break;
    case SL_ELEMENT_TRACE_ON:
        sl_field_word(&fields, "reason", WORD_OF(trace_on_words, element->trace_on_reason));
        break;
    case SL_ELEMENT_CONTEXT: add_context(&fields, &element->context); break;
    case SL_ELEMENT_EXCEPTION: add_exception(&fields, &element->exception); break;
    case SL_ELEMENT_VECTOR: sl_field_hex(&fields, "address", element->address); break;
    case SL_ELEMENT_TIMESTAMP: sl_field_number(&fields, "value", element->timestamp); break;
    case SL_ELEMENT_CYCLES: add_cycles(&fields, &element->cycles); break;
    case SL_ELEMENT_EVENT: sl_field_hex(&fields, "mask", element->events); break;
    case SL_ELEMENT_TRANSACTION:
        sl_field_word(&fields, "state", WORD_OF(transaction_words, element->transaction));
        break;
    case SL_ELEMENT_INSTRUMENTATION:
        sl_field_number(&fields, "el", element->instrumentation.exception_level);
        sl_field_hex(&fields, "value", element->instrumentation.value);
        break;
    case SL_ELEMENT_STM: sl_add_stm_fields(&fields, &element->stm); break;
    case SL_ELEMENT_ITM: sl_add_itm_fields(&fields, &element->itm); break;
    case SL_ELEMENT_TRANSFER: add_transfer(&fields, &element->transfer); break;
    case SL_ELEMENT_END:
        sl_field_flag(&fields, "overflow_pending", element->overflow_pending);
        break;
    default: break;
    }
    return fields.at;
}

char *sl_put_element_text(char *out, const struct sl_element *element)
{
    return put_fields(sl_put(out, sl_element_kind_name(element->kind)), element, false);
}

char *sl_put_element_json(char *out, const struct sl_element *element)
{
    out = sl_put(sl_put(out, "\"kind\":\""), sl_element_kind_name(element->kind));
    return put_fields(sl_put(out, "\""), element, true);
}
