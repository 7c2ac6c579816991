#include "output/hot.h"

#include "analysis/losses.h"
#include "output/counts.h"
#include "output/escape.h"
#include "output/number.h"
#include "output/profile.h"

static void write_place(FILE *out, const struct sl_flat_row *row)
{
    char spare[40];

    if (!row->entry) {
        fputs("(asleep)", out);
        return;
    }
    sl_write_escaped(out, sl_flat_row_name(row, spare), SL_FOR_TERMINAL);
    fputs(" (", out);
    sl_write_escaped(out, sl_image_label(row->entry).text, SL_FOR_TERMINAL);
    fputc(')', out);
}

void sl_write_hot_table(FILE *out, const struct sl_hot *hot, size_t limit, bool with_recent)
{
    struct sl_totals sum = sl_sum_totals(hot->capture, &hot->losses);
    const char *title = hot->counts_samples ? "Samples" : "Instructions";
    int width = (int)SL_MAX(strlen(title), strlen(sl_grouped(hot->total).text));

    fprintf(out, "%s %s%s in %s of trace, %s gap%s%s\n", sl_grouped(hot->total).text,
            hot->counts_samples ? "PC sample" : "instruction", sl_plural(hot->total),
            sl_byte_size(sum.bytes).text, sl_grouped(sum.gaps).text, sl_plural(sum.gaps),
            with_recent && !hot->recent ? "; nothing new" : "");
    fprintf(out, "%s%6s  %*s  Function\n", with_recent ? "Recent  " : "", "Share", width, title);
    for (size_t i = 0; i < SL_MIN(limit, hot->rows.count); i++) {
        const struct sl_hot_row *row = &hot->rows.items[i];

        if (with_recent)
            fprintf(out, "%6s  ", row->recent ? sl_percent(row->recent, hot->recent).text : "-");
        fprintf(out, "%6s  %*s  ", sl_percent(row->flat.instructions, hot->total).text, width,
                sl_grouped(row->flat.instructions).text);
        write_place(out, &row->flat);
        fputc('\n', out);
    }
}
