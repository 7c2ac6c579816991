#include "analysis/losses.h"
#include "output/escape.h"
#include "output/number.h"
#include "output/stats.h"

enum { COLUMN_COUNT = 9, ALWAYS_SHOWN = 4 };

static const char *const titles[COLUMN_COUNT] = {"Bytes",  "Instructions", "Ranges",
                                                 "Gaps",   "Exceptions",   "Timestamps",
                                                 "Cycles", "Messages",     "Unsynced"};

struct row {
    uint64_t values[COLUMN_COUNT];
};

static struct row row_of(const struct sl_totals *totals)
{
    const uint64_t *elements = totals->elements;

    return (struct row){{totals->bytes, totals->instructions, totals->ranges, totals->gaps,
                         elements[SL_ELEMENT_EXCEPTION], elements[SL_ELEMENT_TIMESTAMP],
                         totals->cycles, elements[SL_ELEMENT_STM] + elements[SL_ELEMENT_ITM],
                         totals->unsynced_bytes}};
}

/* The sum is a column's widest number. Without a row, writes the titles. */
static void write_cells(FILE *out, const struct row *row, const struct row *sum)
{
    for (unsigned i = 0; i < COLUMN_COUNT; i++) {
        int width = (int)SL_MAX(strlen(titles[i]), strlen(sl_grouped(sum->values[i]).text));
        struct sl_number number = sl_grouped(row ? row->values[i] : 0);
        if (i < ALWAYS_SHOWN || sum->values[i] > 0)
            fprintf(out, "  %*s", width, row ? number.text : titles[i]);
    }
}

void sl_write_stats_table(FILE *out, const struct sl_capture *capture,
                          const struct sl_result *result)
{
    struct sl_totals totals = sl_sum_totals(capture, result);
    struct row sum = row_of(&totals);

    fputs("ID    Protocol", out);
    write_cells(out, NULL, &sum);
    fputs("  Source\n", out);
    for (size_t i = 0; i < capture->sources.count; i++) {
        const struct sl_capture_source *source = &capture->sources.items[i];
        struct row row = row_of(&result->sources[i].totals);

        fprintf(out, "0x%02x  %-8s", source->config.trace_id,
                sl_protocol_name(source->config.protocol));
        write_cells(out, &row, &sum);
        fputs("  ", out);
        sl_write_escaped(out, source->name, SL_FOR_TERMINAL);
        fputc('\n', out);
    }
    if (capture->sources.count > 1) {
        fputs("Total         ", out);
        write_cells(out, &sum, &sum);
        fputc('\n', out);
    }
}
