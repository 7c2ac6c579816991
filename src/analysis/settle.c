/* Puts the counts in their one canonical order. */
#include "analysis/counts.h"

#include <stdio.h>
#include <stdlib.h>

/* Two images of the same size, without build IDs, have had their checksums compared. */
static int compare_images(const void *left, const void *right)
{
    const struct sl_image_counts *a = *(void *const *)left, *b = *(void *const *)right;
    const struct sl_build_id *a_id = &a->key.build_id, *b_id = &b->key.build_id;
    int order = strcmp(a->image->name, b->image->name);

    if (order || a_id->size != b_id->size)
        return order ? order : a_id->size - b_id->size;
    if (a_id->size)
        return memcmp(a_id->bytes, b_id->bytes, a_id->size);
    return a->key.size != b->key.size ? SL_COMPARE(a->key.size, b->key.size)
                                      : SL_COMPARE(a->key.checksum, b->key.checksum);
}

static int compare_threads(const void *left, const void *right)
{
    const struct sl_thread *a = left, *b = right;

    if (a->thread != b->thread)
        return SL_COMPARE(a->thread, b->thread);
    return a->process != b->process ? SL_COMPARE(a->process, b->process)
                                    : strcmp(a->name ? a->name : "", b->name ? b->name : "");
}

static int compare_file_names(const void *left, const void *right)
{
    const struct sl_image_counts *a = *(void *const *)left, *b = *(void *const *)right;
    return strcmp(sl_base_name(a->image->name), sl_base_name(b->image->name));
}

static void mark_build(struct sl_image_counts *entry)
{
    char id[SL_BUILD_ID_TEXT_SIZE];
    snprintf(entry->build_mark, sizeof entry->build_mark, " (%.8s)", sl_counts_identity(entry, id));
}

static void mark_namesakes(struct sl_counts *counts)
{
    SL_SORT(counts->images, compare_file_names);
    SL_EACH (entry, counts->images) {
        *(*entry)->build_mark = '\0';
        if (entry != counts->images.items && !compare_file_names(entry - 1, entry)) {
            mark_build(entry[-1]);
            mark_build(*entry);
        }
    }
}

static bool renumber_images(struct sl_counts *counts)
{
    uint32_t *new_indices = calloc(counts->images.count + 1, sizeof *new_indices);
    bool ok = new_indices, any_moved = false;

    for (uint32_t i = 0; ok && i < counts->images.count; i++) {
        uint32_t *index = &counts->images.items[i]->index;

        any_moved |= *index != i;
        new_indices[*index] = i;
        *index = i;
    }
    SL_EACH (entry, counts->images)
        ok = ok && (!any_moved || sl_counts_renumber_targets(counts, *entry, new_indices));
    free(new_indices);
    return ok;
}

bool sl_counts_settle(struct sl_counts *counts)
{
    SL_SORT(counts->threads, compare_threads);
    mark_namesakes(counts);
    SL_SORT(counts->images, compare_images);

    bool ok = renumber_images(counts);
    SL_EACH (entry, counts->images)
        ok = ok && sl_ledger_close(&(*entry)->runs) && sl_ledger_close(&(*entry)->jumps);
    return ok;
}
