/* Looks for the binaries of saved counts, which may have been made on another machine. */
#include "analysis/counts.h"
#include "input/search.h"

#include <stdlib.h>

static bool offer_given(struct sl_counts *counts, struct sl_image_counts *entry, const char *text)
{
    char *path = sl_image_option_path(text);
    bool ok = path && sl_counts_offer_file(counts, entry, path);

    free(path);
    return ok;
}

static bool offer_found(struct sl_counts *counts, struct sl_image_counts *entry,
                        const struct sl_open_options *options)
{
    struct sl_search_paths paths = {options->symfs, options->buildid_dir};
    struct sl_image *sought = sl_image_new(entry->image->name);
    if (!sought)
        return false;

    sought->build_id = entry->key.build_id;
    bool ok = sl_image_search(sought, paths, NULL) == SL_OK &&
              (!sl_image_is_found(sought) || sl_counts_offer_file(counts, entry, sought->path));
    sl_image_free(sought);
    return ok;
}

bool sl_counts_find_files(struct sl_counts *counts, const struct sl_open_options *options)
{
    bool ok = true;

    SL_EACH (entry, counts->images) {
        if ((*entry)->image->bytes)
            continue;
        SL_EACH (text, options->images)
            ok = ok && offer_given(counts, *entry, *text);
        ok = ok && (!options->vmlinux || sl_counts_offer_file(counts, *entry, options->vmlinux));
        ok = ok && ((*entry)->image->bytes || offer_found(counts, *entry, options));
    }
    return ok;
}
