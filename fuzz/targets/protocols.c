/* One source's trace, followed through a synthetic program. Every way to decode it must agree.
 *
 * Input: the machine (1 byte), the seed of the options (1), changes to the program (6 each), the
 * registers that the protocol has, in the order of enum sl_register (4 each), then the trace. */
#include "fuzz.h"
#include "input/snapshot/snapshot.h"
#include "support/decode.h"

#include <sightline/decoder.h>
#include <stdlib.h>

enum { PATCHES = 4 };

/* A word of 0 leaves the code as it is. */
static uint8_t *patched_copy(const struct enc_segment *segment, struct sl_file *input)
{
    uint8_t *copy = memcpy(enc_allocate(segment->size), segment->bytes, segment->size);

    for (unsigned i = 0; i < PATCHES; i++) {
        size_t offset = 2 * fuzz_take(input, 2) % (segment->size - 4);
        uint32_t word = fuzz_take(input, 4);

        if (word)
            memcpy(copy + offset, &word, sizeof word);
    }
    return copy;
}

static bool is_within_limits(const struct test_setup *setup)
{
    struct sl_decoder *decoder = NULL;
    enum sl_status status = sl_decoder_new(SL_FRAMING_RAW, &setup->source, 1, NULL, &decoder);

    sl_decoder_free(decoder);
    return status != SL_ERR_LIMIT;
}

static void fuzz_protocol(enum sl_protocol protocol, struct sl_file input)
{
    enum enc_machine machine = fuzz_take(&input, 1) % ENC_MACHINE_COUNT;
    uint64_t seed = fuzz_take(&input, 1);
    struct enc_program program = *fuzz_program(machine);
    uint8_t *application = patched_copy(&program.segments[0], &input);

    program.segments[0].bytes = application;
    struct sl_code *code = enc_program_code(&program);
    struct test_setup setup = test_setup_of(protocol, code);
    setup.source.profile = machine == ENC_MACHINE_M ? SL_PROFILE_M : SL_PROFILE_A;
    for (unsigned reg = 0; reg < SL_REG_COUNT; reg++)
        if (sl_bit(sl_snapshot_listed_registers(protocol), reg))
            setup.source.regs[reg] = fuzz_take(&input, 4);
    if (is_within_limits(&setup))
        test_assert_ways_agree(setup, input.data, input.size, seed);
    sl_code_free(code);
    free(application);
}

#define PROTOCOL_TARGET(name, protocol)                                                            \
    void fuzz_##name(struct sl_file input)                                                         \
    {                                                                                              \
        fuzz_protocol(protocol, input);                                                            \
    }

PROTOCOL_TARGET(etm4, SL_PROTOCOL_ETM4)
PROTOCOL_TARGET(ete, SL_PROTOCOL_ETE)
PROTOCOL_TARGET(etm3, SL_PROTOCOL_ETM3)
PROTOCOL_TARGET(ptm, SL_PROTOCOL_PTM)
PROTOCOL_TARGET(mtb, SL_PROTOCOL_MTB)
PROTOCOL_TARGET(stm, SL_PROTOCOL_STM)
PROTOCOL_TARGET(itm, SL_PROTOCOL_ITM)
