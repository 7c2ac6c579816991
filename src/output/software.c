#include "output/software.h"

#include "protocol/etm4/packet.h"
#include "protocol/itm/dwt.h"

enum { FIRST_IRQ = 16 };

void sl_add_stm_fields(struct sl_fields *fields, const struct sl_stm *stm)
{
    static const char *const words[] = {[SL_STM_DATA] = "data",
                                        [SL_STM_FLAG] = "flag",
                                        [SL_STM_TIME] = "time",
                                        [SL_STM_TRIGGER] = "trigger",
                                        [SL_STM_FREQUENCY] = "frequency",
                                        [SL_STM_CHANNEL_ERROR] = "channel-error",
                                        [SL_STM_MASTER_ERROR] = "master-error",
                                        [SL_STM_GLOBAL_ERROR] = "global-error"};

    sl_field_word(fields, "type", words[stm->kind]);
    if (stm->has_master) {
        sl_field_number(fields, "master", stm->master);
        sl_field_number(fields, "channel", stm->channel);
    }
    if (stm->kind == SL_STM_FREQUENCY) {
        sl_field_number(fields, "hz", stm->value);
    } else if (stm->bits) {
        sl_field_number(fields, "bits", stm->bits);
        sl_field_hex(fields, "value", stm->value);
    }
    sl_field_flag(fields, "marked", stm->marked);
    if (stm->has_timestamp)
        sl_field_number(fields, "at", stm->timestamp);
}

static void add_value(struct sl_fields *fields, const struct sl_itm *itm)
{
    sl_field_number(fields, "size", itm->size);
    sl_field_hex(fields, "value", itm->value);
}

static void add_counters(struct sl_fields *fields, uint32_t wrapped)
{
    static const char *const names[] = {"cpi",        "exception", "sleep",
                                        "load_store", "folded",    "cycles"};

    for (unsigned bit = 0; bit < SL_COUNT_OF(names); bit++)
        sl_field_flag(fields, names[bit], sl_bit(wrapped, bit));
}

/* Below the first IRQ, ETMv4 numbers M-profile exceptions as the processor does. */
static void add_exception(struct sl_fields *fields, uint32_t value)
{
    static const char *const actions[] = {"reserved", "entered", "left", "returned-to"};
    unsigned number = sl_bits(value, 8, 0);

    sl_field_word(fields, "action", actions[sl_bits(value, 13, 12)]);
    if (number >= FIRST_IRQ)
        sl_field_number(fields, "irq", number - FIRST_IRQ);
    else
        sl_field_word(fields, "name", number ? sl_etm4_exception_name(number, true) : "Thread");
    sl_field_number(fields, "number", number);
}

static void add_dwt(struct sl_fields *fields, const struct sl_itm *itm)
{
    static const char *const words[] = {
        [SL_DWT_COUNTERS] = "counter-wrap",       [SL_DWT_EXCEPTION] = "exception",
        [SL_DWT_PC_SAMPLE] = "pc-sample",         [SL_DWT_SLEEP_SAMPLE] = "sleep-sample",
        [SL_DWT_PMU_OVERFLOW] = "pmu-overflow",   [SL_DWT_WATCH_PC] = "watch-pc",
        [SL_DWT_WATCH_ADDRESS] = "watch-address", [SL_DWT_WATCH_READ] = "watch-read",
        [SL_DWT_WATCH_WRITE] = "watch-write",     [SL_DWT_RESERVED] = "hardware"};
    enum sl_dwt_kind kind = sl_dwt_kind_of(itm->port, itm->size);

    sl_field_word(fields, "type", words[kind]);
    if (kind >= SL_DWT_WATCH_PC && kind <= SL_DWT_WATCH_WRITE)
        sl_field_number(fields, "comparator", sl_dwt_comparator(itm->port));
    if (kind == SL_DWT_RESERVED)
        sl_field_number(fields, "discriminator", itm->port);

    if (sl_itm_gives_pc(itm))
        sl_field_hex(fields, "pc", itm->value);
    else if (kind == SL_DWT_COUNTERS)
        add_counters(fields, itm->value);
    else if (kind == SL_DWT_EXCEPTION)
        add_exception(fields, itm->value);
    else if (kind != SL_DWT_SLEEP_SAMPLE)
        add_value(fields, itm);
}

void sl_add_itm_fields(struct sl_fields *fields, const struct sl_itm *itm)
{
    switch ((enum sl_itm_kind)itm->kind) {
    case SL_ITM_STIMULUS:
        sl_field_word(fields, "type", "stimulus");
        sl_field_number(fields, "port", itm->port);
        add_value(fields, itm);
        break;
    case SL_ITM_HARDWARE: add_dwt(fields, itm); break;
    case SL_ITM_LOCAL_TIME:
        sl_field_word(fields, "type", "local-time");
        sl_field_number(fields, "at", itm->time);
        sl_field_number(fields, "delta", itm->value);
        sl_field_flag(fields, "time_delayed", sl_bit(itm->port, 0));
        sl_field_flag(fields, "packet_delayed", sl_bit(itm->port, 1));
        break;
    case SL_ITM_GLOBAL_TIME:
        sl_field_word(fields, "type", "global-time");
        sl_field_number(fields, "at", itm->time);
        break;
    }
    sl_field_flag(fields, "after_overflow", itm->after_overflow);
    sl_field_flag(fields, "clock_changed", itm->clock_changed);
}
