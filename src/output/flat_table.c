#include "output/counts.h"
#include "output/escape.h"
#include "output/number.h"
#include "output/profile.h"

#include <inttypes.h>

enum { WIDEST_IMAGE_COLUMN = 32 };

struct table {
    FILE *out;
    const struct sl_flat *flat;
    int inclusive_width, instructions_width, cycles_width, image_width;
};

const char *sl_flat_row_name(const struct sl_flat_row *row, char spare[40])
{
    if (row->function)
        return sl_function_name(row->binary, row->function);
    snprintf(spare, 40, "0x%" PRIx64 "-0x%" PRIx64, row->start, row->end);
    return spare;
}

/* Inclusive counts do not add up, so a sum of rows has none. */
static void write_costs(const struct table *table, uint64_t inclusive, uint64_t instructions,
                        uint64_t cycles)
{
    const struct sl_flat *flat = table->flat;

    if (flat->inclusive)
        fprintf(table->out, "%*s  %6s  ", table->inclusive_width,
                inclusive ? sl_grouped(inclusive).text : "",
                inclusive ? sl_percent(inclusive, flat->inclusive).text : "");
    fprintf(table->out, "%*s  %6s  ", table->instructions_width, sl_grouped(instructions).text,
            sl_percent(instructions, flat->instructions).text);
    if (flat->cycles)
        fprintf(table->out, "%*s  %6s  ", table->cycles_width, sl_grouped(cycles).text,
                sl_percent(cycles, flat->cycles).text);
}

static void write_titles(const struct table *table)
{
    if (table->flat->inclusive)
        fprintf(table->out, "%*s   Share  ", table->inclusive_width, "Inclusive");
    fprintf(table->out, "%*s   Share  ", table->instructions_width, "Instructions");
    if (table->flat->cycles)
        fprintf(table->out, "%*s   Share  ", table->cycles_width, "Cycles");
    if (table->flat->grouping == SL_BY_FUNCTION)
        fprintf(table->out, "%-*s  Function\n", table->image_width, "Image");
    else
        fputs(table->flat->grouping == SL_BY_IMAGE ? "Image\n" : "Thread\n", table->out);
}

static void write_thread(FILE *out, const struct sl_flat_row *row)
{
    if (row->thread == -1) {
        fputs("unknown", out);
        return;
    }
    if (row->naming && row->naming->name) {
        sl_write_escaped(out, row->naming->name, SL_FOR_TERMINAL);
        fputc('/', out);
    }
    fprintf(out, "%" PRIu32, (uint32_t)row->thread);
}

static void write_place(const struct table *table, const struct sl_flat_row *row)
{
    struct sl_image_label label = sl_image_label(row->entry);
    char spare[40];

    sl_write_escaped(table->out, label.text, SL_FOR_TERMINAL);
    if (table->flat->grouping == SL_BY_FUNCTION) {
        fprintf(table->out, "%*s  ", SL_MAX(table->image_width - (int)strlen(label.text), 0), "");
        sl_write_escaped(table->out, sl_flat_row_name(row, spare), SL_FOR_TERMINAL);
    }
}

static int width_of(const char *title, uint64_t total)
{
    return (int)SL_MAX(strlen(title), strlen(sl_grouped(total).text));
}

static int image_width(const struct sl_flat *flat, size_t shown)
{
    size_t width = strlen("Image");

    for (size_t i = 0; i < shown && flat->grouping == SL_BY_FUNCTION; i++) {
        size_t length = strlen(sl_image_label(flat->rows.items[i].entry).text);
        width = SL_MAX(width, length);
    }
    return (int)SL_MIN(width, WIDEST_IMAGE_COLUMN);
}

void sl_write_flat_table(FILE *out, const struct sl_counts *counts, const struct sl_flat *flat,
                         size_t limit)
{
    size_t shown = SL_MIN(limit, flat->rows.count);
    uint64_t instructions = flat->instructions, cycles = flat->cycles;
    struct table table = {.out = out,
                          .flat = flat,
                          .inclusive_width = width_of("Inclusive", flat->inclusive),
                          .instructions_width = width_of("Instructions", instructions),
                          .cycles_width = width_of("Cycles", cycles),
                          .image_width = image_width(flat, shown)};

    write_titles(&table);
    for (size_t i = 0; i < shown; i++) {
        const struct sl_flat_row *row = &flat->rows.items[i];
        write_costs(&table, row->inclusive, row->instructions, row->cycles);
        if (flat->grouping == SL_BY_THREAD)
            write_thread(out, row);
        else
            write_place(&table, row);
        fputc('\n', out);
        instructions -= row->instructions;
        cycles -= row->cycles;
    }
    if (shown < flat->rows.count) {
        write_costs(&table, 0, instructions, cycles);
        fprintf(out, "(%s more)\n", sl_grouped(flat->rows.count - shown).text);
    }
    write_costs(&table, 0, flat->instructions, flat->cycles);
    fputs("Total\n", out);
    if (sl_counts_have_losses(&counts->totals))
        sl_write_losses(out, &counts->totals);
}
