#include "output/listing/rows.h"

#include "isa/isa.h"

enum { PREFIX_STEP = 32 };

/* Comes before each row's text. */
struct row {
    uint64_t key;
    uint32_t size;
} __attribute__((packed));

static void read_opcode(struct sl_listed_instruction *instruction, const struct sl_view *view,
                        uint64_t address)
{
    uint8_t bytes[4] = {0};
    enum sl_isa isa = instruction->range->isa;

    sl_code_copy(view->code, address, view->spaces, bytes, sizeof bytes);
    instruction->size = isa == SL_ISA_A64 || isa == SL_ISA_A32 ? 4 : sl_t32_size(sl_load16(bytes));
    instruction->opcode = instruction->size == 4 ? sl_load32(bytes) : sl_load16(bytes);
}

bool sl_describe_instructions(struct sl_lister *lister, uint32_t edge,
                              sl_instruction_describer *describe)
{
    const struct sl_view *view = sl_graph_view_of(lister->graph, edge);
    struct sl_listed_instruction instruction = {.range = &lister->graph->ranges[edge]};
    uint64_t address = instruction.range->start;

    for (uint32_t i = 0; i < instruction.range->instructions; i++) {
        instruction.site = sl_site_at(lister->listing, view, address);
        read_opcode(&instruction, view, address);
        if (!describe(lister, &instruction))
            return false;
        address += instruction.size;
    }
    return true;
}

char *sl_begin_pooled_row(struct sl_lister *lister, size_t size)
{
    char *out = sl_text_room(&lister->cache.pool, sizeof(struct row) + size);
    return out ? out + sizeof(struct row) : NULL;
}

void sl_end_pooled_row(struct sl_lister *lister, const char *end, uint64_t key)
{
    sl_text *pool = &lister->cache.pool;
    char *start = pool->items + pool->count;
    struct row row = {key, (uint32_t)((size_t)(end - start) - sizeof row)};

    memcpy(start, &row, sizeof row);
    sl_text_end_at(pool, end);
}

/* Returns the key of the latest row. */
SL_INLINE uint64_t list_rows(struct sl_lister *lister, const char *text, size_t size, size_t rows,
                             uint64_t key)
{
    const char *prefix = lister->track->prefix;
    size_t prefix_size = lister->track->prefix_size;
    char *out = sl_text_room(lister->out, size + rows * prefix_size);

    if (!out) {
        lister->out_of_memory = true;
        return key;
    }
    for (const char *end = text + size; text < end;) {
        struct row row;
        memcpy(&row, text, sizeof row);
        text += sizeof row;
        if (row.size && (!row.key || row.key != key)) {
            out = sl_put_in_steps(out, prefix, prefix_size, PREFIX_STEP);
            out = sl_put_bytes(out, text, row.size);
        }
        key = row.key;
        text += row.size;
    }
    sl_text_end_at(lister->out, out);
    return key;
}

size_t sl_list_pooled_rows(struct sl_lister *lister, const uint32_t *edges, size_t count)
{
    /* One range can make megabytes of either. */
    size_t out_limit = lister->out->count + SL_SINK_PIECE;
    size_t pool_limit = lister->cache.pool.count + SL_SINK_PIECE;
    uint64_t unused = 0;
    uint64_t *key = lister->track->state ? lister->track->state : &unused;
    size_t done = 0;

    while (done < count && lister->out->count < out_limit &&
           lister->cache.pool.count < pool_limit) {
        size_t size, most_rows = lister->graph->ranges[edges[done]].instructions;
        const char *text = sl_edge_text(lister, edges[done++], &size);
        if (!text)
            break;
        *key = list_rows(lister, text, size, most_rows, *key);
    }
    return done;
}
