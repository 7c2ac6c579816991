#include "support/scenarios.h"

#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Each round turns on a random half of the features that are not left out. */
static const struct row {
    enum sl_protocol protocol;
    enum enc_machine machine;
    uint32_t left_out;
} rows[] = {
    {SL_PROTOCOL_ETM4, ENC_MACHINE_A64, 0},     {SL_PROTOCOL_ETM4, ENC_MACHINE_AARCH32, 0},
    {SL_PROTOCOL_ETM4, ENC_MACHINE_COMPAT, 0},  {SL_PROTOCOL_ETM4, ENC_MACHINE_M, ENC_CONTEXT_IDS},
    {SL_PROTOCOL_ETE, ENC_MACHINE_A64, 0},      {SL_PROTOCOL_ETE, ENC_MACHINE_COMPAT, 0},
    {SL_PROTOCOL_PTM, ENC_MACHINE_AARCH32, 0},  {SL_PROTOCOL_ETM3, ENC_MACHINE_AARCH32, ENC_DATA},
    {SL_PROTOCOL_ETM3, ENC_MACHINE_AARCH32, 0}, {SL_PROTOCOL_ETM3, ENC_MACHINE_M, ENC_CONTEXT_IDS},
    {SL_PROTOCOL_MTB, ENC_MACHINE_M, 0},        {SL_PROTOCOL_STM, ENC_MACHINE_A64, 0},
    {SL_PROTOCOL_ITM, ENC_MACHINE_M, 0},
};

static struct enc_scenario current;
static bool is_checking;

static uint32_t setting(const char *name, uint32_t fallback)
{
    const char *text = getenv(name);

    return text ? (uint32_t)strtoul(text, NULL, 0) : fallback;
}

static struct enc_scenario draw(const struct row *row, uint32_t number, size_t size)
{
    static const uint32_t sync_periods[] = {0, 64, 256, 1024};
    static const uint32_t exception_periods[] = {0, 10, 50, 500};
    uint64_t seed = number;
    uint32_t features = (uint32_t)test_random(&seed) & ~row->left_out;

    /* Most real trace has few features on, and takes the fastest loops. */
    if (number % 2)
        features &= (uint32_t)test_random(&seed) & ~(uint32_t)ENC_SPECULATION;

    struct enc_scenario scenario = {
        .shape = {.seed = number, .machine = row->machine, .code_size = 4096, .processes = 6},
        .options = {.protocol = row->protocol, .features = features, .seed = number, .size = size},
    };
    scenario.options.sync_period = sync_periods[enc_below(&seed, SL_COUNT_OF(sync_periods))];
    scenario.shape.exception_period =
        exception_periods[enc_below(&seed, SL_COUNT_OF(exception_periods))];
    return scenario;
}

void test_each_scenario(unsigned rounds, size_t size, void (*check)(struct enc_scenario scenario))
{
    uint32_t number = setting("SIGHTLINE_SEED", 0);

    rounds *= setting("SIGHTLINE_ROUNDS", 1);
    for (size_t row = 0; row < SL_COUNT_OF(rows); row++) {
        for (unsigned round = 0; round < rounds; round++) {
            current = draw(&rows[row], number++, size);
            is_checking = true;
            check(current);
            is_checking = false;
        }
    }
}

int test_name_failed_scenario(void **state)
{
    const struct enc_options *options = &current.options;

    (void)state;
    if (!is_checking)
        return 0;
    fprintf(stderr,
            "The scenario: --framing raw --protocol %s --machine %s --seed %" PRIu64
            " --size %zu --sync-period %" PRIu32 " --code-size %" PRIu32
            " --exception-period %" PRIu32 " --processes %" PRIu32 " --features ",
            sl_protocol_name(options->protocol), enc_machine_names[current.shape.machine],
            options->seed, options->size, options->sync_period, current.shape.code_size,
            current.shape.exception_period, current.shape.processes);
    for (unsigned i = 0; i < ENC_FEATURE_COUNT; i++)
        if (sl_bit(options->features, i))
            fprintf(stderr, "%s,", enc_feature_names[i]);
    fputs(options->features ? "\n" : "''\n", stderr);
    is_checking = false;
    return 0;
}

void test_damage(uint8_t *bytes, size_t size, unsigned count, uint64_t seed)
{
    while (count--) {
        size_t at = enc_below(&seed, (uint32_t)size), from = enc_below(&seed, (uint32_t)size);
        size_t length = 1 + enc_below(&seed, 40);

        length = SL_MIN(length, size - SL_MAX(at, from));
        switch (enc_below(&seed, 6)) {
        case 0: memset(bytes + at, 0x00, length); break;
        case 1: memset(bytes + at, 0xff, length); break;
        case 2: memmove(bytes + at, bytes + from, length); break;
        case 3: bytes[at] = (uint8_t)test_random(&seed); break;
        default: bytes[at] ^= 1 << enc_below(&seed, 8); break;
        }
    }
}

uint8_t *test_spoil_code(struct enc_recording *recording, uint64_t seed)
{
    struct sl_region *region = recording->capture->code_maps.items[0]->regions.items;
    size_t size = (size_t)(region->last - region->first) * 3 / 4;
    uint8_t *copy = enc_allocate(size);

    memcpy(copy, region->bytes, size);
    test_damage(copy, size, 20, seed);
    region->bytes = copy;
    region->last = region->first + size - 1;
    return copy;
}
