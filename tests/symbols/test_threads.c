/* Lookups in the demo's program, from several threads while its tables are still being read. */
#include "support/test.h"
#include "symbols/lines.h"
#include "symbols/symbols.h"
#include "system/file.h"
#include "util/string.h"

#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 4, FIRST = 0x400000, LAST = 0x400800 };

struct survey {
    struct sl_symbols *symbols;
    const struct sl_code *code;
    uint64_t digest;
    unsigned inlined_in_collatz; /* instructions of collatz_next, with the right frames */
};

static bool is_collatz_next(const struct sl_scope *scope, const char *function, struct sl_line line)
{
    return scope->caller && !strcmp(scope->symbol, "collatz_next") && line.number == 57 &&
           scope->call.number == 64 && !strcmp(scope->caller->symbol, function) &&
           !strcmp(line.file, "demo/primes.c");
}

static void *run_survey(void *user)
{
    struct survey *survey = user;

    for (uint64_t address = FIRST; address < LAST; address += 4) {
        struct sl_location at = sl_locate(survey->symbols, survey->code, SL_SPACE_ANY, address);
        if (!at.function)
            continue;

        const char *name = sl_function_name(at.binary, at.function);
        struct sl_line line = sl_binary_line_at(at.binary, at.link_address, NULL);
        const struct sl_scope *scope = sl_binary_scope_at(at.binary, at.link_address, NULL);
        survey->digest = survey->digest * 31 + sl_hash_string(name) + line.number +
                         (scope ? sl_hash_string(scope->symbol) : 0);
        survey->inlined_in_collatz += scope && is_collatz_next(scope, name, line);
    }
    return NULL;
}

TEST(every_thread_gets_the_answers_of_one_alone)
{
    const char *here = __FILE__;
    char *path = sl_format("%.*s../../demo/primes", (int)(sl_base_name(here) - here), here);
    struct sl_open_options options = {0};
    struct sl_code *code = sl_code_new();
    struct survey alone = {sl_symbols_new(&options), code, 0, 0}, shared[THREADS];
    struct sl_symbols *symbols = sl_symbols_new(&options);
    pthread_t threads[THREADS];

    assert_int_equal(sl_code_add_file(code, path, 0, SL_SPACE_ANY, NULL), SL_OK);
    run_survey(&alone);
    assert_true(alone.inlined_in_collatz > 0);
    for (size_t i = 0; i < THREADS; i++) {
        shared[i] = (struct survey){symbols, code, 0, 0};
        assert_int_equal(pthread_create(&threads[i], NULL, run_survey, &shared[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(shared[i].digest, alone.digest);
    }
    sl_symbols_free(symbols);
    sl_symbols_free(alone.symbols);
    sl_code_free(code);
    free(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_thread_gets_the_answers_of_one_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
