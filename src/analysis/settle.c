/* Puts the counts in their one canonical order. */
#include "analysis/counts.h"
#include "util/sort.h"

#include <stdio.h>
#include <stdlib.h>

static uint64_t shape_of(const struct sl_counted_run *run)
{
    return (uint64_t)run->instructions << 24 | run->isa << 16 | run->last_size << 8 | run->role;
}

static int compare_runs(const void *left, const void *right)
{
    const struct sl_counted_run *a = left, *b = right;

    if (a->start != b->start)
        return SL_COMPARE(a->start, b->start);
    if (a->size != b->size)
        return SL_COMPARE(a->size, b->size);
    return a->thread != b->thread ? SL_COMPARE(a->thread, b->thread)
                                  : SL_COMPARE(shape_of(a), shape_of(b));
}

static int compare_jumps(const void *left, const void *right)
{
    const struct sl_jump *a = left, *b = right;

    if (a->from != b->from)
        return SL_COMPARE(a->from, b->from);
    if (a->to_image != b->to_image)
        return SL_COMPARE(a->to_image->index, b->to_image->index);
    return a->to != b->to ? SL_COMPARE(a->to, b->to) : a->role - b->role;
}

static void add_run(void *sum, const void *item)
{
    struct sl_counted_run *same = sum;
    const struct sl_counted_run *run = item;

    same->count += run->count;
    same->taken += run->taken;
    same->cycles += run->cycles;
}

static void add_jump(void *sum, const void *item)
{
    ((struct sl_jump *)sum)->count += ((const struct sl_jump *)item)->count;
}

static size_t size_of(const struct sl_image_counts *entry)
{
    return entry->runs.count + entry->jumps.count;
}

static void settle_image(struct sl_image_counts *entry)
{
    SL_ADD_UP_BY_KEY(entry->runs, compare_runs, add_run);
    SL_ADD_UP_BY_KEY(entry->jumps, compare_jumps, add_jump);
    entry->settled_size = size_of(entry);
}

void sl_counts_compact(struct sl_counts *counts)
{
    SL_EACH (entry, counts->images) {
        if (!(*entry)->settled_size)
            (*entry)->settled_size = size_of(*entry);
        else if (size_of(*entry) > 2 * (*entry)->settled_size)
            settle_image(*entry);
    }
}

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

void sl_counts_settle(struct sl_counts *counts)
{
    SL_SORT(counts->threads, compare_threads);
    mark_namesakes(counts);
    SL_SORT(counts->images, compare_images);
    for (size_t i = 0; i < counts->images.count; i++)
        counts->images.items[i]->index = (uint32_t)i;
    SL_EACH (entry, counts->images)
        settle_image(*entry);
}
