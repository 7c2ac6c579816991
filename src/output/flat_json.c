#include "output/counts.h"
#include "output/info.h"
#include "output/profile.h"

static void write_function(struct sl_json *json, const struct sl_flat_row *row)
{
    const struct sl_image *image = row->entry->image;
    char spare[40];

    sl_json_text(json, "name", sl_flat_row_name(row, spare));
    sl_json_text(json, "symbol", row->function ? row->function->symbol : NULL);
    sl_json_text(json, "image", image->name);
    sl_json_build_id(json, image);
    sl_json_hex(json, "start", row->start);
    sl_json_hex(json, "end", row->end);
}

static void write_thread(struct sl_json *json, const struct sl_flat_row *row)
{
    if (row->thread == -1)
        sl_json_text(json, "thread", NULL);
    else
        sl_json_number(json, "thread", (uint32_t)row->thread);
    if (row->naming && row->naming->process >= 0)
        sl_json_number(json, "process", (uint32_t)row->naming->process);
    sl_json_text(json, "name", row->naming ? row->naming->name : NULL);
}

void sl_write_flat_json(FILE *out, const struct sl_counts *counts, const struct sl_flat *flat,
                        size_t limit)
{
    static const char *const keys[] = {
        [SL_BY_FUNCTION] = "functions", [SL_BY_IMAGE] = "images", [SL_BY_THREAD] = "threads"};
    struct sl_json json = {.out = out};

    sl_json_open(&json, NULL, '{');
    sl_json_number(&json, "instructions", flat->instructions);
    if (flat->cycles)
        sl_json_number(&json, "cycles", flat->cycles);
    sl_json_count_totals(&json, &counts->totals);
    sl_json_open(&json, keys[flat->grouping], '[');
    for (size_t i = 0; i < SL_MIN(limit, flat->rows.count); i++) {
        const struct sl_flat_row *row = &flat->rows.items[i];
        sl_json_open(&json, NULL, '{');
        switch (flat->grouping) {
        case SL_BY_FUNCTION: write_function(&json, row); break;
        case SL_BY_IMAGE: sl_json_name_binary(&json, row->binary); break;
        case SL_BY_THREAD: write_thread(&json, row); break;
        }
        sl_json_number(&json, "instructions", row->instructions);
        if (flat->inclusive)
            sl_json_number(&json, "inclusive", row->inclusive);
        if (flat->cycles)
            sl_json_number(&json, "cycles", row->cycles);
        sl_json_close(&json, '}');
    }
    sl_json_close(&json, ']');
    sl_json_close(&json, '}');
}
