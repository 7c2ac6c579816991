#include "input/infer/frame_model.h"

#include "frame/frame.h"

#include <stdlib.h>

enum {
    TOO_MANY_KINDS = 19, /* random bytes have about 28 */
    NO_PARITY = 2,
    FEW_KINDS = 4, /* as in frames that are mostly padding, whose data have few kinds too */
    PAIRS = SL_FRAME_SIZE / 2,
    NO_CONTEXT = 256, /* in place of the byte before, at the start of a frame or after an ID */
    FIRST_BYTE_FAVOUR = 4,
    IDS_PER_COINCIDENCE = 8,
    PRIOR = 32 /* a context counts for half once it has been seen this often */
};

struct sl_frame_model {
    struct {
        uint32_t data[NO_CONTEXT + 1][256]; /* by the byte before */
        uint32_t ids[SL_TRACE_IDS];
        uint32_t is_id[PAIRS][2];
    } counts;
    struct {
        uint8_t data[NO_CONTEXT + 1][256];
        uint8_t ids[SL_TRACE_IDS];
        uint8_t is_id[PAIRS][2];
    } costs;
    bool is_stray[SL_TRACE_IDS];
    uint32_t met_count;
    struct sequence {
        uint16_t before, byte;
    } met[(NO_CONTEXT + 1) * 256]; /* those with a count, so that few frames cost little */
};

/* How many different values look like an ID at a block's even offsets, or at its odd ones. */
static unsigned kinds_of_id(const uint8_t *block, unsigned parity)
{
    uint64_t seen[2] = {0};

    for (size_t at = parity; at < SL_ID_BLOCK; at += 2)
        seen[block[at] >> 7] |= (uint64_t)(block[at] & 1) << (block[at] >> 1) % 64;
    return (unsigned)(__builtin_popcountll(seen[0]) + __builtin_popcountll(seen[1]));
}

/* IDs lie in every second byte of a frame, so however frames are shifted, they are all at even
 * offsets or all at odd ones: those with far fewer kinds. */
static unsigned parity_of_ids(const uint8_t *block)
{
    unsigned even = kinds_of_id(block, 0), odd = kinds_of_id(block, 1);

    return even * 2 < odd ? 0 : odd * 2 < even ? 1 : NO_PARITY;
}

bool sl_resembles_frames(const uint8_t *bytes, size_t size)
{
    size_t likely = 0;

    for (const uint8_t *block = bytes; block + SL_ID_BLOCK <= bytes + size; block += SL_ID_BLOCK)
        likely += parity_of_ids(block) != NO_PARITY || kinds_of_id(block, 0) <= FEW_KINDS;
    return likely * 4 > size / SL_ID_BLOCK;
}

bool sl_is_noise(const uint8_t *block)
{
    return kinds_of_id(block, 0) >= TOO_MANY_KINDS && kinds_of_id(block, 1) >= TOO_MANY_KINDS;
}

static void count_data(struct sl_frame_model *model, unsigned before, unsigned byte)
{
    if (!model->counts.data[before][byte]++)
        model->met[model->met_count++] = (struct sequence){(uint16_t)before, (uint16_t)byte};
}

/* The bytes between those that can be IDs are data as it is, but for one in eight. */
static void count_block(struct sl_frame_model *model, const uint8_t *block, unsigned parity)
{
    for (size_t at = 0; at < SL_ID_BLOCK; at += 2) {
        unsigned even = block[at + parity];

        count_data(model, NO_CONTEXT, block[at + !parity]);
        model->counts.ids[even >> 1] += even & 1;
        model->counts.is_id[at / 2 % PAIRS][even & 1]++;
    }
}

struct sl_frame_model *sl_frame_model_new(const uint8_t *bytes, size_t size)
{
    struct sl_frame_model *model = calloc(1, sizeof *model);

    if (!model)
        return NULL;
    for (size_t at = 0; at + SL_ID_BLOCK <= size; at += SL_ID_BLOCK) {
        unsigned parity = parity_of_ids(bytes + at);
        if (parity != NO_PARITY)
            count_block(model, bytes + at, parity);
    }

    /* Where in a frame the IDs lie is not known yet, but formatters favour its first byte. */
    uint32_t is_id[2] = {0};
    for (size_t i = 0; i < 2 * PAIRS; i++)
        is_id[i % 2] += model->counts.is_id[i / 2][i % 2];
    for (size_t pair = 0; pair < PAIRS; pair++)
        memcpy(model->counts.is_id[pair], is_id, sizeof is_id);
    model->counts.is_id[0][true] *= FIRST_BYTE_FAVOUR;
    sl_frame_model_learn(model);
    return model;
}

void sl_frame_model_free(struct sl_frame_model *model)
{
    free(model);
}

/* A float's exponent and leading bits are its logarithm, to within a tenth of a bit. */
static uint8_t cost_of(float chance)
{
    enum { ONE = 0x3f800000, MANTISSA_BITS = 23 };
    uint32_t bits;

    memcpy(&bits, &chance, sizeof bits);
    return (uint8_t)SL_MIN((ONE - SL_MIN(bits, ONE)) / ((1 << MANTISSA_BITS) / SL_BIT_COST),
                           UINT8_MAX);
}

static float sum_of(const uint32_t *counts, size_t size)
{
    uint32_t sum = 0;

    for (size_t i = 0; i < size; i++)
        sum += counts[i];
    return (float)sum;
}

/* What was seen once counts for nothing, or a misplaced frame would vouch for itself. */
static float repeats(uint32_t count)
{
    return (float)(count - (count > 0));
}

static void learn_choice(uint8_t *costs, const uint32_t *counts, size_t size)
{
    float total = sum_of(counts, size) + 1;

    for (size_t i = 0; i < size; i++)
        costs[i] = cost_of((repeats(counts[i]) + 1 / (float)size) / total);
}

static void add_cost(uint8_t *restrict sums, const uint8_t *restrict costs, uint8_t extra)
{
    for (size_t byte = 0; byte < 256; byte++)
        sums[byte] = (uint8_t)SL_MIN(costs[byte] + extra, UINT8_MAX);
}

/* What a context has not seen repeated, it expects as often as all contexts together do. */
static void learn_data(struct sl_frame_model *model)
{
    const struct sequence *end = model->met + model->met_count;
    uint32_t overall[256] = {0}, sums[NO_CONTEXT + 1] = {0}, kinds[NO_CONTEXT + 1] = {0};
    uint8_t overall_costs[256];

    for (const struct sequence *met = model->met; met < end; met++) {
        overall[met->byte] += model->counts.data[met->before][met->byte];
        sums[met->before] += model->counts.data[met->before][met->byte];
        kinds[met->before]++;
    }

    float total = sum_of(overall, 256) + 256;
    for (size_t byte = 0; byte < 256; byte++)
        overall_costs[byte] = cost_of((float)(overall[byte] + 1) / total);
    for (size_t before = 0; before <= NO_CONTEXT; before++)
        if (sums[before] == kinds[before]) /* as most are, in a short buffer */
            memcpy(model->costs.data[before], overall_costs, sizeof overall_costs);
        else
            add_cost(model->costs.data[before], overall_costs,
                     cost_of((float)(kinds[before] + PRIOR) / (float)(sums[before] + PRIOR)));
    for (const struct sequence *met = model->met; met < end; met++) {
        uint32_t *count = &model->counts.data[met->before][met->byte];
        float expected =
            (float)(kinds[met->before] + PRIOR) * (float)(overall[met->byte] + 1) / total;

        model->costs.data[met->before][met->byte] =
            cost_of((repeats(*count) + expected) / (float)(sums[met->before] + PRIOR));
        *count = 0;
    }
    model->met_count = 0;
}

/* The more IDs are named, the more spoilt frames were counted, and the more often they agree. */
static void learn_strays(struct sl_frame_model *model)
{
    uint32_t named = 0;

    for (size_t id = 1; id < SL_TRACE_IDS; id++)
        named += model->counts.ids[id] > 0;
    for (size_t id = 1; id < SL_TRACE_IDS; id++)
        model->is_stray[id] = model->counts.ids[id] <= 1 + named / IDS_PER_COINCIDENCE;
}

void sl_frame_model_learn(struct sl_frame_model *model)
{
    learn_data(model);
    learn_choice(model->costs.ids, model->counts.ids, SL_TRACE_IDS);
    for (size_t pair = 0; pair < PAIRS; pair++)
        learn_choice(model->costs.is_id[pair], model->counts.is_id[pair], 2);
    learn_strays(model);
    memset(model->counts.ids, 0, sizeof model->counts.ids);
    memset(model->counts.is_id, 0, sizeof model->counts.is_id);
}

/* The pair's first byte as data, or NO_CONTEXT if it is an ID. */
SL_INLINE unsigned first_of_pair(const uint8_t *frame, size_t pair)
{
    unsigned even = frame[2 * pair];

    return even & 1 ? NO_CONTEXT : even | sl_bit(frame[SL_FRAME_DATA], (unsigned)pair);
}

void sl_frame_model_count(struct sl_frame_model *model, const uint8_t *frame)
{
    for (size_t pair = 0; pair < PAIRS; pair++) {
        unsigned first = first_of_pair(frame, pair);

        model->counts.is_id[pair][first == NO_CONTEXT]++;
        if (first == NO_CONTEXT)
            model->counts.ids[frame[2 * pair] >> 1]++;
        else
            count_data(model, pair ? frame[2 * pair - 1] : NO_CONTEXT, first);
        if (pair < PAIRS - 1)
            count_data(model, first, frame[2 * pair + 1]);
    }
}

bool sl_frame_names_stray(const struct sl_frame_model *model, const uint8_t *frame)
{
    for (size_t at = 0; at < SL_FRAME_SIZE; at += 2)
        if (frame[at] & 1 && model->is_stray[frame[at] >> 1])
            return true;
    return false;
}

unsigned sl_frame_cost(const struct sl_frame_model *model, const uint8_t *frame)
{
    unsigned cost = 0;

#pragma GCC unroll 8
    for (size_t pair = 0; pair < PAIRS; pair++) {
        unsigned first = first_of_pair(frame, pair);
        unsigned as_id = model->costs.ids[frame[2 * pair] >> 1] + SL_BIT_COST;
        unsigned as_data = model->costs.data[pair ? frame[2 * pair - 1] : NO_CONTEXT][first % 256];

        cost += model->costs.is_id[pair][first == NO_CONTEXT];
        cost += first == NO_CONTEXT ? as_id : as_data;
        if (pair < PAIRS - 1)
            cost += model->costs.data[first][frame[2 * pair + 1]];
    }
    return cost;
}
