#include "flow/memo.h"

#include "flow/table.h"

enum { FIRST_SLOTS = 1024, FIRST_POOL = 4096 };

/* A memo that has outgrown the cache rests if a trial's steps come in too few bytes. Real programs
 * add steps that fast only while they start. */
enum {
    CACHED_STEPS = 1 << 16,
    TRIAL_STEPS = 1 << 14,
    TRIAL_BYTES = 40 * TRIAL_STEPS,
    REST_BYTES_FOR_A_STEP = 64
};

static struct sl_step *probe(const struct sl_memo *memo, uint32_t block, uint32_t atoms)
{
    struct sl_step *steps = memo->steps;
    uint32_t at = sl_step_home(block, atoms, memo->mask);

    while (steps[at].block && (steps[at].block != block || steps[at].atoms != atoms))
        at = (at + 1) & memo->mask;
    return &steps[at];
}

/* The hot loop looks only at the home slot. The step that makes way stays within its own cluster.
 */
static struct sl_step *move_home(struct sl_memo *memo, struct sl_step *step)
{
    struct sl_step *home = &memo->steps[sl_step_home(step->block, step->atoms, memo->mask)];
    struct sl_step displaced = *home;

    *home = *step;
    if (home != step)
        *step = displaced;
    return home;
}

static bool resize(struct sl_memo *memo, uint32_t slots)
{
    struct sl_step *old = memo->steps;
    uint32_t old_slots = old ? memo->mask + 1 : 0;
    struct sl_step *steps = sl_table_new(slots, sizeof *steps);

    if (!steps)
        return false;
    memo->steps = steps;
    memo->mask = slots - 1;
    for (uint32_t i = 0; i < old_slots; i++)
        if (old[i].block)
            *probe(memo, old[i].block, old[i].atoms) = old[i];
    sl_table_free(old, old_slots, sizeof *old);
    return true;
}

static bool grow_pool(struct sl_memo *memo)
{
    size_t capacity = memo->pool.capacity
                          ? sl_table_next_size((uint32_t)memo->pool.capacity, sizeof(uint32_t))
                          : FIRST_POOL;
    uint32_t *items = sl_table_new(capacity, sizeof *items);

    if (!items)
        return false;
    if (memo->pool.items)
        memcpy(items, memo->pool.items, memo->pool.count * sizeof *items);
    sl_table_free(memo->pool.items, memo->pool.capacity, sizeof *items);
    memo->pool.items = items;
    memo->pool.capacity = capacity;
    return true;
}

bool sl_memo_init(struct sl_memo *memo)
{
    memo->pool.count = SL_PASSING_EDGES;
    return resize(memo, FIRST_SLOTS) && grow_pool(memo);
}

void sl_memo_release(struct sl_memo *memo)
{
    sl_table_free(memo->steps, (size_t)memo->mask + 1, sizeof *memo->steps);
    sl_table_free(memo->pool.items, memo->pool.capacity, sizeof *memo->pool.items);
}

void sl_memo_clear(struct sl_memo *memo)
{
    memset(memo->steps, 0, ((size_t)memo->mask + 1) * sizeof *memo->steps);
    memo->count = memo->trial_count = 0;
    memo->pool.count = SL_PASSING_EDGES;
    memo->passing.hits = 0;
}

void sl_memo_review(struct sl_memo *memo, size_t bytes)
{
    if (memo->rest_bytes) {
        memo->rest_bytes -= SL_MIN(bytes, memo->rest_bytes);
        return;
    }
    memo->trial_bytes += bytes;
    if (memo->count - memo->trial_count < TRIAL_STEPS && memo->trial_bytes < TRIAL_BYTES)
        return;
    if (memo->trial_count >= CACHED_STEPS && memo->trial_bytes < TRIAL_BYTES)
        memo->rest_bytes = (size_t)memo->count * REST_BYTES_FOR_A_STEP;
    memo->trial_count = memo->count;
    memo->trial_bytes = 0;
}

struct sl_step *sl_memo_find(struct sl_memo *memo, uint32_t block, uint32_t atoms)
{
    struct sl_step *step = probe(memo, block, atoms);
    return step->block ? move_home(memo, step) : NULL;
}

struct sl_step *sl_memo_add(struct sl_memo *memo, const struct sl_step *step, const uint32_t *edges)
{
    unsigned count = step->edge_count;

    if (memo->count >= memo->mask / 2 &&
        !resize(memo, sl_table_next_size(memo->mask + 1, sizeof *step)))
        return NULL;
    if (memo->pool.count + count + SL_STEP_COPY > memo->pool.capacity && !grow_pool(memo))
        return NULL;

    struct sl_step *slot = probe(memo, step->block, step->atoms);
    *slot = *step;
    slot->edges = (uint32_t)memo->pool.count;
    for (unsigned i = 0; i < count; i++)
        memo->pool.items[memo->pool.count + i] = edges[i];
    memo->pool.count += count;
    memo->count++;
    return move_home(memo, slot);
}
