#include "protocol/etm4/queue.h"

void sl_etm4_queue_clear(struct sl_etm4_queue *queue)
{
    queue->first = queue->end = queue->depth = queue->committed = 0;
}

void sl_etm4_queue_compact(struct sl_etm4_queue *queue)
{
    queue->end -= queue->first;
    memmove(queue->entries, queue->entries + queue->first, queue->end * sizeof *queue->entries);
    queue->first = 0;
}

void sl_etm4_queue_add(struct sl_etm4_queue *queue, const struct sl_etm4_entry *entry)
{
    if (sl_etm4_queue_is_empty(queue))
        queue->first = queue->end = 0;
    else if (queue->end == SL_ETM4_QUEUE_ENTRIES)
        sl_etm4_queue_compact(queue);
    queue->entries[queue->end++] = *entry;
    queue->depth += entry->p0_count;
}

static void keep_oldest(struct sl_etm4_entry *entry, unsigned count)
{
    entry->p0_count = (uint16_t)count;
    if (entry->kind == SL_ENTRY_ATOMS)
        entry->number = (entry->number & (uint32_t)sl_low_mask(count)) | UINT32_C(1) << count;
}

struct sl_etm4_entry sl_etm4_queue_take(struct sl_etm4_queue *queue)
{
    struct sl_etm4_entry *oldest = &queue->entries[queue->first];
    struct sl_etm4_entry taken = *oldest;

    if (oldest->p0_count <= queue->committed) {
        queue->first++;
    } else {
        keep_oldest(&taken, queue->committed);
        oldest->p0_count -= taken.p0_count;
        if (oldest->kind == SL_ENTRY_ATOMS)
            oldest->number >>= taken.p0_count;
    }
    queue->committed -= taken.p0_count;
    return taken;
}

/* Removes the entries from `from` on that `goes` picks. */
static void remove_from(struct sl_etm4_queue *queue, uint32_t from,
                        bool (*goes)(const struct sl_etm4_entry *entry))
{
    uint32_t kept = from;

    for (uint32_t at = from; at < queue->end; at++)
        if (!goes(&queue->entries[at]))
            queue->entries[kept++] = queue->entries[at];
    queue->end = kept;
}

static bool can_be_cancelled(const struct sl_etm4_entry *entry)
{
    return entry->kind < SL_ENTRY_INSTRUMENTATION;
}

static bool is_address(const struct sl_etm4_entry *entry)
{
    return entry->kind == SL_ENTRY_ADDRESS;
}

bool sl_etm4_queue_cancel(struct sl_etm4_queue *queue, uint32_t count)
{
    uint32_t from = queue->end;

    if (count > queue->depth)
        return false;
    queue->depth -= count;
    while (count) {
        struct sl_etm4_entry *entry = &queue->entries[from - 1];
        if (entry->p0_count > count) {
            keep_oldest(entry, entry->p0_count - count);
            break;
        }
        count -= entry->p0_count;
        from--;
    }
    if (from > queue->first && from < queue->end &&
        (queue->entries[from - 1].flags & SL_ENTRY_PART_OF_NEXT))
        from--;
    remove_from(queue, from, can_be_cancelled);
    return true;
}

bool sl_etm4_queue_mispredict(struct sl_etm4_queue *queue)
{
    for (uint32_t at = queue->end; at > queue->first; at--) {
        struct sl_etm4_entry *entry = &queue->entries[at - 1];
        if (entry->kind == SL_ENTRY_ATOMS)
            entry->number ^= UINT32_C(1) << (entry->p0_count - 1);
        if (entry->kind == SL_ENTRY_ATOMS || entry->kind == SL_ENTRY_UNSEEN) {
            remove_from(queue, at, is_address);
            return true;
        }
    }
    return false;
}
