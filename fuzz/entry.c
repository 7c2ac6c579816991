#include "fuzz.h"

#include <stdlib.h>

static const struct target {
    const char *name;
    void (*run)(struct sl_file input);
} targets[] = {
#define X(name) {#name, fuzz_##name},
    FUZZ_TARGETS(X)
#undef X
};

static const struct target *chosen;

const struct enc_program *fuzz_program(enum enc_machine machine)
{
    static struct enc_flow *flows[ENC_MACHINE_COUNT];

    if (!flows[machine])
        flows[machine] = enc_synthetic_flow(
            &(struct enc_shape){.machine = machine, .code_size = 1, .exception_period = 20});
    return &flows[machine]->program;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *name = getenv("SIGHTLINE_FUZZ_TARGET");

    (void)argc;
    (void)argv;
    setenv("CMOCKA_TEST_ABORT", "1", true);
    for (chosen = targets; name && chosen < targets + SL_COUNT_OF(targets); chosen++)
        if (strcmp(name, chosen->name) == 0)
            return 0;
#define X(name) " " #name
    fputs("Set SIGHTLINE_FUZZ_TARGET to one of:" FUZZ_TARGETS(X) "\n", stderr);
#undef X
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size)
        chosen->run((struct sl_file){data, size});
    fuzz_empty_folder();
    return 0;
}
