#include "output/listing/rows.h"

#include "isa/isa.h"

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
    const struct sl_view *view = sl_graph_view_of(lister->cache.graph, edge);
    struct sl_listed_instruction instruction = {.range = &lister->cache.graph->ranges[edge]};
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

static void list_rows(struct sl_lister *lister, const char *text, const char *end, uint64_t *key)
{
    for (struct row row; text < end; text += row.size) {
        memcpy(&row, text, sizeof row);
        text += sizeof row;

        bool repeats = row.key && row.key == *key;
        *key = row.key;
        if (repeats || !row.size)
            continue;

        char *out = sl_begin_row(lister, row.size);
        if (out)
            sl_text_end_at(lister->out, sl_put_in_steps(out, text, row.size, SL_COPY_SLACK));
    }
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
        size_t size;
        const char *text = sl_edge_text(lister, edges[done++], &size);
        if (!text)
            break;
        list_rows(lister, text, text + size, key);
    }
    return done;
}
