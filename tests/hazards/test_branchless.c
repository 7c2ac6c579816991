/* Atoms over an image with almost no branches, where remembered stretches stand in for walks. */
#include "encoder/flow.h"
#include "support/etm4.h"

#include <stdlib.h>

enum { BASE = 0x100000, SIZE = 1 << 20, END = BASE + SIZE };

/* Each unit is a word: in T32 a wide instruction, two narrow ones, or an IT and a narrow one. */
static void fill_image(uint8_t *image, const uint32_t plain[3], uint32_t branch, uint64_t *seed)
{
    for (size_t at = 0; at < SIZE; at += 4) {
        uint32_t word = enc_one_in(seed, 30000) ? branch : plain[enc_below(seed, 3)];

        memcpy(image + at, &word, sizeof word);
    }
}

static void add_bytes(sl_text *trace, const uint8_t *bytes, size_t size)
{
    assert_true(SL_RESERVE(*trace, size));
    memcpy(trace->items + trace->count, bytes, size);
    trace->count += size;
}

static void add_address(sl_text *trace, unsigned header, uint32_t address, bool is_t32)
{
    const uint8_t is0[] = {header, IS0(address)}, is1[] = {header + 1, IS1(address)};

    add_bytes(trace, is_t32 ? is1 : is0, sizeof is0);
}

/* From random addresses: an atom, an exception, a source address, or a Q. */
static sl_text visits(enum sl_isa isa, uint64_t *seed)
{
    bool is_t32 = isa == SL_ISA_T32;
    sl_text trace = {0};

    add_bytes(&trace, BYTES(SYNC, 0x81, isa == SL_ISA_A64 ? 0x31 : 0x21));
    for (unsigned i = 0; i < 60; i++) {
        uint32_t start = BASE + 2 * enc_below(seed, SIZE / 2);
        uint32_t end = (start + 2 * enc_below(seed, 4096)) & ~(i % 8 < 4 ? 1023u : 0);

        add_bytes(&trace, BYTES(TRACE_ON));
        add_address(&trace, 0x9a, start, is_t32);
        switch (i % 4) {
        case 0: add_bytes(&trace, BYTES(ATOM_E)); continue;
        case 1: add_bytes(&trace, BYTES(IRQ)); break;
        case 2: add_address(&trace, 0xb6, end, is_t32); continue;
        default:
            add_bytes(&trace,
                      BYTES(0xac, (uint8_t)((end - start) / 4) | 0x80, (end - start) / 512 % 128));
        }
        add_address(&trace, 0x9a, end, is_t32);
    }
    return trace;
}

static struct test_outcome decode_with(struct sl_code *code, const sl_text *trace)
{
    struct test_setup setup = test_setup_of(SL_PROTOCOL_ETE, code);

    setup.source.regs[SL_REG_TRCIDR0] |= IDR0_Q;
    setup.options.checks = 0;
    setup.detail = TEST_FULL;
    struct test_outcome outcome =
        test_decode(&setup, (const uint8_t *)trace->items, trace->count, (struct test_way){0});
    sl_code_free(code);
    return outcome;
}

/* Code from a reader may change, so it is always walked one instruction at a time. */
static void compare_with_plain_walk(enum sl_isa isa, const uint32_t plain[3], uint32_t branch)
{
    struct sl_code *memory = sl_code_new(), *reader = sl_code_new();
    uint64_t seed = isa;
    uint8_t *image = enc_allocate(SIZE);
    struct enc_segment segment = {BASE, image, SIZE};

    fill_image(image, plain, branch, &seed);
    assert_int_equal(sl_code_add_memory(memory, BASE, image, SIZE, SL_SPACE_ANY), SL_OK);
    assert_int_equal(
        sl_code_add_reader(reader, BASE, END - 1, SL_SPACE_ANY, enc_read_segment, &segment), SL_OK);

    sl_text trace = visits(isa, &seed);
    struct test_outcome skipped = decode_with(memory, &trace), walked = decode_with(reader, &trace);
    assert_non_null(strstr(walked.lines.items, "indirect return"));
    test_assert_same_lines(skipped.lines.items, walked.lines.items, "skipping stretches");
    test_outcome_release(&skipped);
    test_outcome_release(&walked);
    free(trace.items);
    free(image);
}

TEST(skipping_stretches_changes_no_range)
{
    compare_with_plain_walk(SL_ISA_A64, (uint32_t[]){0xd503201f, 0x91000400, 0x91000400},
                            0xd65f03c0);
    compare_with_plain_walk(SL_ISA_A32, (uint32_t[]){0xe320f000, 0x02800001, 0}, 0xe12fff1e);
    compare_with_plain_walk(SL_ISA_T32, (uint32_t[]){0xf002fb01, 0x30013001, 0x3001bf01},
                            0x47704770);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(skipping_stretches_changes_no_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
