/* The speculation queue. Packets add entries, and nothing is acted on until it is committed.
 * Some entries are "P0": they stand for execution, and commits and cancels count them. */
#ifndef SL_PROTOCOL_ETM4_QUEUE_H
#define SL_PROTOCOL_ETM4_QUEUE_H

#include "protocol/etm4/etm4.h"
#include "protocol/etm4/packet.h"

enum sl_etm4_entry_kind {
    SL_ENTRY_ATOMS,
    SL_ENTRY_UNSEEN, /* P0 elements from before the first Trace Info */
    SL_ENTRY_EXCEPTION,
    SL_ENTRY_Q,
    SL_ENTRY_SOURCE_ADDRESS,
    SL_ENTRY_FUNCTION_RETURN,
    SL_ENTRY_EXCEPTION_RETURN,
    SL_ENTRY_TRANSACTION,
    SL_ENTRY_TRACE_ON,
    SL_ENTRY_ADDRESS,
    SL_ENTRY_CONTEXT,
    SL_ENTRY_TRACE_INFO,
    /* These survive a cancel. */
    SL_ENTRY_INSTRUMENTATION,
    /* These survive a discard as well. */
    SL_ENTRY_TIMESTAMP,
    SL_ENTRY_TIMESTAMP_MARKER,
    SL_ENTRY_CYCLES,
    SL_ENTRY_EVENT
};

/* Free of padding, so that queues can be compared with memcmp. */
struct sl_etm4_entry {
    uint64_t offset;
    uint64_t value;  /* a history entry, timestamp or payload; a context's VMID << 32 | ID */
    uint32_t number; /* atoms, a count, an exception's type, events, or a context's other fields */
    uint16_t p0_count;
    uint8_t kind; /* enum sl_etm4_entry_kind */
    uint8_t flags;
};

enum sl_etm4_entry_flag {
    SL_ENTRY_HAS_VALUE = 1,        /* an exception's address, a count, or a context's payload */
    SL_ENTRY_AT_BRANCH_TARGET = 2, /* exception */
    SL_ENTRY_PART_OF_NEXT = 4,     /* a context that came with an exception's address */
    SL_ENTRY_HAS_CONTEXT_ID = 8,
    SL_ENTRY_HAS_VMID = 16,
    SL_ENTRY_IS_64BIT = 32,
    SL_ENTRY_IS1 = 64,
    SL_ENTRY_WIDENS = 128 /* the last address again, for the 64-bit context that followed it */
};

enum { SL_ETM4_QUEUE_ENTRIES = 4 * SL_ETM4_MAX_SPECULATION };

struct sl_etm4_queue {
    uint32_t first, end;
    uint32_t depth;     /* P0 elements that no commit has claimed */
    uint32_t committed; /* P0 elements that one has, and that are still to be acted on */
    struct sl_etm4_entry entries[SL_ETM4_QUEUE_ENTRIES];
};

SL_INLINE bool sl_etm4_queue_is_empty(const struct sl_etm4_queue *queue)
{
    return queue->first == queue->end;
}

SL_INLINE bool sl_etm4_queue_is_full(const struct sl_etm4_queue *queue)
{
    return queue->end - queue->first == SL_ETM4_QUEUE_ENTRIES;
}

void sl_etm4_queue_clear(struct sl_etm4_queue *queue);

/* Moves the entries to the start of the array. */
void sl_etm4_queue_compact(struct sl_etm4_queue *queue);

/* Where the next entry goes. Fill it in place, since copying fields that were just stored one by
 * one stalls the processor. The queue must not be full. */
SL_INLINE struct sl_etm4_entry *sl_etm4_queue_spare(struct sl_etm4_queue *queue)
{
    if (SL_UNLIKELY(queue->end == SL_ETM4_QUEUE_ENTRIES))
        sl_etm4_queue_compact(queue);
    return &queue->entries[queue->end];
}

SL_INLINE void sl_etm4_queue_add_spare(struct sl_etm4_queue *queue)
{
    queue->depth += queue->entries[queue->end++].p0_count;
}

SL_INLINE void sl_etm4_keep_oldest(struct sl_etm4_entry *entry, unsigned count)
{
    entry->p0_count = (uint16_t)count;
    if (entry->kind == SL_ENTRY_ATOMS)
        entry->number = (entry->number & ((UINT32_C(1) << count) - 1)) | UINT32_C(1) << count;
}

/* Removes the oldest entry, or as many of its P0 elements as are committed. */
SL_INLINE struct sl_etm4_entry sl_etm4_queue_take(struct sl_etm4_queue *queue)
{
    struct sl_etm4_entry *oldest = &queue->entries[queue->first];
    struct sl_etm4_entry taken = *oldest;

    if (oldest->p0_count > queue->committed) {
        sl_etm4_keep_oldest(&taken, queue->committed);
        oldest->p0_count -= taken.p0_count;
        if (oldest->kind == SL_ENTRY_ATOMS)
            oldest->number >>= taken.p0_count;
    } else if (++queue->first == queue->end) {
        queue->first = queue->end = 0;
    }
    queue->committed -= taken.p0_count;
    return taken;
}

/* Both return false if the queue holds nothing to apply them to. */
bool sl_etm4_queue_cancel(struct sl_etm4_queue *queue, uint32_t count);
bool sl_etm4_queue_mispredict(struct sl_etm4_queue *queue);

#endif
