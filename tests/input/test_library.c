/* Captures and code files through the public API. */
#include "input/names.h"
#include "support/folder.h"
#include "support/test.h"

#include "flow/code.h"

#include <sightline/sightline.h>

TEST(a_file_of_code_lives_as_long_as_its_map)
{
    struct test_text folder = test_new_folder(), path = test_format("%s/dump", folder.text);
    struct sl_code *code = sl_code_new();
    struct sl_error error;
    assert_int_equal(sl_code_add_file(code, path.text, 0, SL_SPACE_ANY, &error), SL_ERR_IO);
    assert_non_null(strstr(error.message, path.text));
    test_write_file(path.text, "");
    assert_int_equal(sl_code_add_file(code, path.text, 0, SL_SPACE_ANY, NULL), SL_ERR_FORMAT);

    test_write_file(path.text, "abcdef");
    assert_int_equal(sl_code_add_file(code, path.text, UINT64_MAX, SL_SPACE_ANY, NULL),
                     SL_ERR_ARGUMENT);
    assert_int_equal(sl_code_add_file(code, path.text, 0x100, SL_SPACE_EL3, NULL), SL_OK);
    test_remove_folder(folder.text);

    uint8_t bytes[8];
    assert_int_equal(sl_code_copy(code, 0x102, SL_SPACE_EL1N, bytes, sizeof bytes), 0);
    assert_int_equal(sl_code_copy(code, 0x102, SL_SPACE_EL3, bytes, sizeof bytes), 4);
    assert_memory_equal(bytes, "cdef", 4);
    sl_code_free(code);
}

TEST(a_capture_that_cannot_be_opened_gives_no_handle)
{
    struct sl_capture *capture;
    assert_int_equal(sl_capture_open("/nonexistent/capture", &capture, NULL), SL_ERR_IO);
    assert_null(capture);
    sl_capture_close(capture);
}

TEST(core_names_give_profiles)
{
    static const char *const names[][5] = {
        [SL_PROFILE_A] = {"Cortex-A78AE", "Neoverse-N1", "cortex-x4", "ARM-AA64", "ARMv9.2-A"},
        [SL_PROFILE_R] = {"Cortex-R82", "ARMv8-R", "ARM-aa64-R", "r", "R52"},
        [SL_PROFILE_M] = {"Cortex-M0+", "Arm Cortex M7", "ARMv8.1-M", "ARMv7E-M", "M"}};
    enum sl_profile profile;
    for (size_t wanted = 0; wanted < SL_COUNT_OF(names); wanted++) {
        for (size_t i = 0; i < SL_COUNT_OF(names[0]); i++) {
            assert_true(sl_parse_core(names[wanted][i], &profile));
            assert_int_equal(profile, wanted);
        }
    }
    assert_false(sl_parse_core("", &profile));
    assert_false(sl_parse_core("ARM11", &profile));
    assert_false(sl_parse_core("Mongoose", &profile));
}

TEST(id_registers_suggest_a_profile)
{
    struct sl_source etm4 = sl_source_default(SL_PROTOCOL_ETM4),
                     etm3 = sl_source_default(SL_PROTOCOL_ETM3);
    assert_int_equal(sl_infer_profile(&etm4), SL_PROFILE_A);
    assert_int_equal(sl_infer_profile(&etm3), SL_PROFILE_A);
    etm4.regs[SL_REG_TRCIDR2] = 0x00000004; /* Cortex-M7 */
    etm3.regs[SL_REG_ETMIDR] = 0x4114f250;  /* Cortex-M4 */
    assert_int_equal(sl_infer_profile(&etm4), SL_PROFILE_M);
    assert_int_equal(sl_infer_profile(&etm3), SL_PROFILE_M);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_of_code_lives_as_long_as_its_map),
        cmocka_unit_test(a_capture_that_cannot_be_opened_gives_no_handle),
        cmocka_unit_test(core_names_give_profiles),
        cmocka_unit_test(id_registers_suggest_a_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
