/* The public decoder, as a client sees it. */
#include "support/etm4.h"

#include <sightline/sightline.h>

enum { MOST = 32 };

/* Code that a client swaps under one address: some NOPs, then a return. */
struct swapped_code {
    unsigned nops;
    size_t most_per_read;
};

static size_t read_swapped(void *user, uint64_t address, unsigned spaces, uint8_t trace_id,
                           uint8_t *out, size_t size)
{
    const struct swapped_code *code = user;
    uint32_t words[16] = {0};

    (void)spaces, (void)trace_id;
    if (address < 0x13f8 || address >= 0x13f8 + sizeof words)
        return 0;
    for (unsigned i = 0; i <= code->nops; i++)
        words[i] = i < code->nops ? 0xd503201f : 0xd65f03c0;
    size = SL_MIN(SL_MIN(size, code->most_per_read), (size_t)(0x13f8 + sizeof words - address));
    memcpy(out, (const uint8_t *)words + (address - 0x13f8), size);
    return size;
}

static struct sl_decoder *raw_decoder(const struct sl_code *code)
{
    struct sl_source source = sl_source_default(SL_PROTOCOL_ETM4);
    struct sl_decoder *decoder;

    assert_int_equal(sl_decoder_new(SL_FRAMING_RAW, &source, 1, code, &decoder), SL_OK);
    return decoder;
}

static uint64_t instructions_in(struct sl_decoder *decoder, const uint8_t *bytes, size_t size)
{
    struct sl_element elements[MOST];
    uint64_t instructions = 0;
    size_t count;

    assert_int_equal(sl_decoder_feed(decoder, bytes, size), SL_OK);
    while (sl_decoder_read(decoder, elements, MOST, &count) == SL_OK)
        for (size_t i = 0; i < count; i++)
            if (elements[i].kind == SL_ELEMENT_RANGE)
                instructions += elements[i].range.instructions;
    return instructions;
}

/* The code starts just before a multiple of 1 KiB, so longer blocks span two of the copies. */
TEST(code_from_a_reader_is_read_again_after_a_context)
{
    static const unsigned nops_in_turn[] = {0, 1, 1, 5, 6, 6, 0};

    for (size_t most_per_read = 4; most_per_read <= 4096; most_per_read *= 32) {
        struct swapped_code swapped = {.most_per_read = most_per_read};
        struct sl_code *code = sl_code_new();

        assert_int_equal(
            sl_code_add_reader(code, 0, UINT64_MAX, SL_SPACE_ANY, read_swapped, &swapped), SL_OK);
        struct sl_decoder *decoder = raw_decoder(code);
        assert_int_equal(instructions_in(decoder, BYTES(SYNC)), 0);
        for (size_t i = 0; i < SL_COUNT_OF(nops_in_turn); i++) {
            swapped.nops = nops_in_turn[i];
            assert_int_equal(
                instructions_in(decoder, BYTES(A64_AT(0x13f8), ATOM_E, TO(0x13f8), ATOM_E)),
                2 * (swapped.nops + 1));
        }
        sl_decoder_free(decoder);
        sl_code_free(code);
    }
}

/* Overlapping regions in no order, some of them added after others were dropped. */
TEST(the_first_of_many_regions_serves_an_address)
{
    static const uint8_t bytes[64];
    struct sl_code *code = sl_code_new();

    for (uint64_t i = 0; i < 500; i++) {
        code->regions.count -= i == 300 ? 70 : 0;
        assert_int_equal(
            sl_code_add_memory(code, i * 16 + i * i % 97, bytes, 1 + i % 64, SL_SPACE_ANY), SL_OK);
    }
    for (uint64_t address = 0; address < 9000; address++) {
        const struct sl_region *first = NULL;
        SL_EACH (region, code->regions)
            first = !first && address >= region->first && address <= region->last ? region : first;
        assert_ptr_equal(sl_code_find(code, address, SL_SPACE_ANY), first);
    }
    sl_code_free(code);
}

TEST(sources_that_cannot_share_a_buffer_are_refused)
{
    struct sl_source twins[] = {sl_source_default(SL_PROTOCOL_ETM4),
                                sl_source_default(SL_PROTOCOL_PTM)};
    struct sl_decoder *decoder;

    assert_int_equal(sl_decoder_new(SL_FRAMING_FRAMES, twins, 2, NULL, &decoder), SL_ERR_ARGUMENT);
    twins[1].trace_id++;
    assert_int_equal(sl_decoder_new(SL_FRAMING_RAW, twins, 2, NULL, &decoder), SL_ERR_ARGUMENT);
    assert_int_equal(sl_decoder_new(SL_FRAMING_FRAMES, twins, 0, NULL, &decoder), SL_ERR_ARGUMENT);
    twins[0].regs[SL_REG_TRCIDR8] = 1025;
    assert_int_equal(sl_decoder_new(SL_FRAMING_FRAMES, twins, 2, NULL, &decoder), SL_ERR_LIMIT);
}

TEST(calls_out_of_order_are_refused)
{
    static const uint8_t trace[] = {SYNC};
    struct sl_decoder *decoder = raw_decoder(NULL);
    struct sl_element element;
    struct sl_packet packet;
    size_t count;

    assert_int_equal(sl_decoder_read_packet(decoder, &packet), SL_NEED_INPUT);
    assert_int_equal(sl_decoder_feed(decoder, trace, sizeof trace), SL_OK);
    assert_int_equal(sl_decoder_feed(decoder, trace, sizeof trace), SL_ERR_ARGUMENT);
    assert_int_equal(sl_decoder_read(decoder, &element, 1, &count), SL_ERR_ARGUMENT);
    sl_decoder_finish(decoder);
    assert_int_equal(sl_decoder_read_packet(decoder, &packet), SL_OK);
    assert_int_equal(packet.size, 12);
    assert_int_equal(sl_decoder_read_packet(decoder, &packet), SL_OK);
    assert_int_equal(packet.offset, 12);
    assert_int_equal(sl_decoder_read_packet(decoder, &packet), SL_END);
    assert_int_equal(sl_decoder_feed(decoder, trace, sizeof trace), SL_ERR_ARGUMENT);
    sl_decoder_free(decoder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_from_a_reader_is_read_again_after_a_context),
        cmocka_unit_test(the_first_of_many_regions_serves_an_address),
        cmocka_unit_test(sources_that_cannot_share_a_buffer_are_refused),
        cmocka_unit_test(calls_out_of_order_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
