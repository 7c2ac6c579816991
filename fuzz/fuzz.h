/* The fuzz targets. A target fails by a sanitizer's report or by a cmocka assertion. */
#ifndef SL_FUZZ_FUZZ_H
#define SL_FUZZ_FUZZ_H

#include "encoder/synthetic.h"
#include "support/test.h"
#include "system/file.h"

#define FUZZ_TARGETS(X)                                                                            \
    X(frames)                                                                                      \
    X(etm4)                                                                                        \
    X(ete)                                                                                         \
    X(etm3)                                                                                        \
    X(ptm)                                                                                         \
    X(mtb)                                                                                         \
    X(stm)                                                                                         \
    X(itm)                                                                                         \
    X(snapshot)                                                                                    \
    X(perf)                                                                                        \
    X(hex)                                                                                         \
    X(raw)                                                                                         \
    X(elf)                                                                                         \
    X(sigrok)                                                                                      \
    X(counts)                                                                                      \
    X(capi)

#define X(name) void fuzz_##name(struct sl_file input);
FUZZ_TARGETS(X)
#undef X

/* libFuzzer's entry points. $SIGHTLINE_FUZZ_TARGET names the target. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Takes up to `size` bytes from the front of the input. */
static inline struct sl_file fuzz_take_bytes(struct sl_file *input, size_t size)
{
    struct sl_file taken = {input->data, SL_MIN(size, input->size)};

    *input = (struct sl_file){input->data + taken.size, input->size - taken.size};
    return taken;
}

/* Takes a little-endian number of 1 to 4 bytes, which are zero past the end of the input. */
static inline uint32_t fuzz_take(struct sl_file *input, size_t size)
{
    struct sl_file bytes = fuzz_take_bytes(input, size);
    uint32_t value = 0;

    memcpy(&value, bytes.data, bytes.size);
    return value;
}

/* The program that seeds.py has the encoder trace. */
const struct enc_program *fuzz_program(enum enc_machine machine);

/* A private folder, which is emptied after each input. */
const char *fuzz_folder(void);
void fuzz_empty_folder(void);

/* Writes a file there. Its path is valid until the next call. */
const char *fuzz_write_file(const char *name, struct sl_file content);

#endif
