#include "input/mtb.h"

#include "protocol/mtb/mtb.h"
#include "util/error.h"

#include <inttypes.h>

struct ring {
    uint64_t start, size; /* in the dump */
    uint64_t next;        /* where in the ring the next record would go */
    bool has_wrapped;
};

/* The dump is the ring alone, or if it is larger, memory from MTB_BASE on. */
static struct ring ring_of(const uint32_t *regs, size_t dump_size)
{
    uint32_t pointer = regs[SL_REG_MTB_POSITION] & ~UINT32_C(7);
    uint32_t master = regs[SL_REG_MTB_MASTER];
    struct ring ring = {.size = master ? UINT64_C(16) << sl_bits(master, 4, 0)
                                       : dump_size - dump_size % SL_MTB_RECORD_SIZE,
                        .has_wrapped = sl_bit(regs[SL_REG_MTB_POSITION], 2)};

    ring.next = pointer % ring.size;
    if (pointer - ring.next + ring.size <= dump_size)
        ring.start = pointer - ring.next;
    return ring;
}

static bool add_part(struct sl_buffer *buffer, struct sl_fragment dump, uint64_t from, uint64_t to)
{
    struct sl_fragment part = {
        .data = dump.data + from, .size = (size_t)(to - from), .offset = dump.offset + from};

    return from == to || SL_APPEND(buffer->fragments, part);
}

static enum sl_status unwrap(struct sl_buffer *buffer, uint32_t *regs, struct sl_error *error)
{
    struct sl_fragment dump = buffer->fragments.items[0];
    struct ring ring = ring_of(regs, dump.size);
    uint64_t needed = ring.has_wrapped ? ring.size : ring.next;

    if (needed > dump.size)
        return sl_fail(error, SL_ERR_FORMAT,
                       "%s: MTB_POSITION and MTB_MASTER describe %" PRIu64
                       " bytes of records, but the dump has only %zu",
                       buffer->path, needed, dump.size);

    buffer->fragments.count = 0;
    regs[SL_REG_MTB_POSITION] = regs[SL_REG_MTB_MASTER] = 0;
    if (add_part(buffer, dump, ring.start + ring.next, ring.start + needed) &&
        add_part(buffer, dump, ring.start, ring.start + ring.next))
        return SL_OK;
    return sl_fail_memory(error);
}

enum sl_status sl_mtb_unwrap(struct sl_capture *capture, struct sl_error *error)
{
    SL_EACH (source, capture->sources) {
        struct sl_buffer *buffer = &capture->buffers.items[source->buffer];

        if (source->config.protocol == SL_PROTOCOL_MTB &&
            source->config.regs[SL_REG_MTB_POSITION] && buffer->framing == SL_FRAMING_RAW &&
            buffer->fragments.count == 1 && buffer->fragments.items[0].size >= SL_MTB_RECORD_SIZE)
            SL_TRY(unwrap(buffer, source->config.regs, error));
    }
    return SL_OK;
}
