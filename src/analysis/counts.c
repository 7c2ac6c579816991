#include "analysis/counts.h"

#include <stdlib.h>

struct sl_counts *sl_counts_new(const struct sl_open_options *options)
{
    struct sl_counts *counts = calloc(1, sizeof *counts);

    if (counts && !(counts->symbols = sl_symbols_new(options))) {
        free(counts);
        return NULL;
    }
    return counts;
}

void sl_counts_clear_image(struct sl_image_counts *entry)
{
    sl_ledger_release(&entry->runs);
    sl_ledger_release(&entry->jumps);
}

void sl_counts_free(struct sl_counts *counts)
{
    if (!counts)
        return;
    sl_symbols_free(counts->symbols);
    SL_EACH (entry, counts->images) {
        sl_counts_clear_image(*entry);
        free((*entry)->saved_path);
        free(*entry);
    }
    SL_EACH (file, counts->files)
        sl_image_free(*file);
    SL_EACH (thread, counts->threads)
        free(thread->name);
    free(counts->images.items);
    free(counts->files.items);
    free(counts->threads.items);
    free(counts);
}

bool sl_counts_add_images(struct sl_counts *counts, const struct sl_capture *capture)
{
    SL_EACH (image, capture->images)
        if ((*image)->state == SL_IMAGE_ELF && !sl_counts_of_image(counts, *image))
            return false;
    return true;
}
