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
            sl_etm4_keep_oldest(entry, entry->p0_count - count);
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
