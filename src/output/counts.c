#include "output/counts.h"

#include "output/info.h"
#include "output/number.h"

#include <inttypes.h>

void sl_json_count_totals(struct sl_json *json, const struct sl_count_totals *totals)
{
    sl_json_number(json, "captures", totals->captures);
    sl_json_number(json, "bytes", totals->bytes);
    sl_json_open(json, "losses", '{');
#define X(name) sl_json_number(json, #name, totals->name);
    SL_COUNT_LOSSES(X)
#undef X
    sl_json_close(json, '}');
}

void sl_json_name_binary(struct sl_json *json, const struct sl_binary *binary)
{
    static const char *const origins[] = {
        [SL_SYMBOLS_NONE] = "none", [SL_SYMBOLS_DYNAMIC] = "exported", [SL_SYMBOLS_FULL] = "full"};

    sl_json_name_image(json, sl_binary_image(binary));
    sl_json_text(json, "symbols", origins[sl_binary_symbol_origin(binary)]);
}

void sl_write_losses(FILE *out, const struct sl_count_totals *totals)
{
    if (!sl_counts_have_losses(totals)) {
        fputs("Losses in the trace: none.\n", out);
        return;
    }
    fprintf(out, "Losses in the trace: %s gap%s, %s traced branch%s not placed in the code, ",
            sl_grouped(totals->gaps).text, sl_plural(totals->gaps),
            sl_grouped(totals->lost_branches).text, totals->lost_branches == 1 ? "" : "es");
    if (totals->unknown_paths)
        fprintf(out, "%s unknown path%s, ", sl_grouped(totals->unknown_paths).text,
                sl_plural(totals->unknown_paths));
    fprintf(out, "%s of bytes skipped. More ran than is shown.\n",
            sl_percent(totals->unsynced_bytes, totals->bytes).text);
}

struct sl_image_label sl_image_label(const struct sl_image_counts *entry)
{
    struct sl_image_label label;

    snprintf(label.text, sizeof label.text, "%s%s", sl_base_name(entry->image->name),
             entry->build_mark);
    return label;
}
