/* The C API on spelled-out trace: code that changes, errors, and clients of older versions. */
#include "support/test.h"
#include "util/base.h"

#include <opencsd/sightline/api.h>
#include <stdio.h>

#define OLD_ANY_SPACE 0x1f
#define NOP 0xd503201f
#define BRANCH_BACK(instructions) (0x18000000 - (instructions))
#define ETM4_SYNC 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, 0x01, 0x00
#define AT_0X1000(context) 0x85, 0x00, 0x08, 0, 0, 0, 0, 0, 0, context
#define TO_0X1000 0x9a, 0x00, 0x08, 0, 0
#define TO_0X1100 0x9a, 0x40, 0x08, 0, 0
#define ETM3_SYNC_AT_0X1000 0, 0, 0, 0, 0, 0x80, 0x08, 0x21, 0x00, 0x10, 0x00, 0x00

enum { EL0_NS = 0x30, EL1_REALM = 0x39, ONE_E = 0xf7, ATOMS_EE = 0xdb };

static const uint32_t loops[][4] = {{NOP, BRANCH_BACK(1)}, {NOP, NOP, BRANCH_BACK(2)}};

static struct {
    dcd_tree_handle_t tree;
    unsigned contexts, loop;
    void (*at_context)(void), (*at_range)(void), (*at_missing)(void);
    uint32_t buffer[1 << 18]; /* as large as a program */
    char seen[256];
} client;

static ocsd_datapath_resp_t on_element(const void *context, ocsd_trc_index_t index,
                                       uint8_t trace_id, const ocsd_generic_trace_elem *element)
{
    char *end = strchr(client.seen, '\0');

    (void)context, (void)index, (void)trace_id;
    if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE)
        sprintf(end, "%u ", element->num_instr_range);
    if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE && client.at_range)
        client.at_range();
    if (element->elem_type == OCSD_GEN_TRC_ELEM_ADDR_NACC)
        sprintf(end, "missing ");
    if (element->elem_type == OCSD_GEN_TRC_ELEM_ADDR_NACC && client.at_missing)
        client.at_missing();
    if (element->elem_type == OCSD_GEN_TRC_ELEM_SWTRACE) {
        const uint8_t *old_pointer;
        memcpy(&old_pointer, (const char *)element + 80, sizeof old_pointer);
        assert_ptr_equal(old_pointer, element->ptr_extended_data);
        sprintf(end, "%x ", *old_pointer);
    }
    if (element->elem_type == OCSD_GEN_TRC_ELEM_PE_CONTEXT && client.contexts++ &&
        client.at_context)
        client.at_context();
    return OCSD_RESP_CONT;
}

static uint32_t read_loop(const void *context, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
                          uint32_t size, uint8_t *out)
{
    (void)space;
    if (context)
        return size + 1;
    if (address - 0x1000 >= sizeof *loops)
        return 0;
    size = SL_MIN(size, (uint32_t)(0x1000 + sizeof *loops - address));
    memcpy(out, (const uint8_t *)loops[client.loop] + (address - 0x1000), size);
    return size;
}

static void start(const char *name, const void *settings, int flags)
{
    unsigned char id;

    memset(&client, 0, sizeof client);
    client.tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
    assert_int_equal(ocsd_dt_create_decoder(client.tree, name, OCSD_CREATE_FLG_FULL_DECODER | flags,
                                            settings, &id),
                     OCSD_OK);
    ocsd_dt_set_gen_elem_outfn(client.tree, on_element, NULL);
}

static void start_etm4(int flags)
{
    start("ETMV4I", &(ocsd_etmv4_cfg){.reg_traceidr = 0x10}, flags);
}

static void add_callback(const void *context)
{
    assert_int_equal(
        ocsd_dt_add_callback_mem_acc(client.tree, 0, UINT64_MAX, OLD_ANY_SPACE, read_loop, context),
        OCSD_OK);
}

static void add_buffer(const void *code)
{
    assert_int_equal(ocsd_dt_add_buffer_mem_acc(client.tree, 0x1000, OCSD_MEM_SPACE_ANY, code, 16),
                     OCSD_OK);
}

#define FEED(response, ...)                                                                        \
    feed(response, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static void feed(ocsd_datapath_resp_t response, const uint8_t *bytes, uint32_t size)
{
    uint32_t used;
    assert_int_equal(ocsd_dt_process_data(client.tree, OCSD_OP_DATA, 0, size, bytes, &used),
                     response);
}

static void finish(const char *seen)
{
    assert_string_equal(client.seen, seen);
    ocsd_destroy_dcd_tree(client.tree);
}

static void expect_error(ocsd_err_t code, ocsd_trc_index_t at)
{
    ocsd_trc_index_t index;
    uint8_t id;

    assert_int_equal(ocsd_get_last_err(&index, &id, NULL, 0), code);
    assert_int_equal(index, at);
    assert_int_equal(id, 0x10);
}

static void switch_loop(void)
{
    client.loop ^= 1;
}

static void swap_buffer(void)
{
    switch_loop();
    assert_int_equal(ocsd_dt_remove_mem_acc(client.tree, 0x1000, OCSD_MEM_SPACE_ANY), OCSD_OK);
    add_buffer(loops[client.loop]);
}

#define VISIT AT_0X1000(EL0_NS), ATOMS_EE, ATOMS_EE

TEST(callback_code_may_change_at_a_context_with_the_same_ids)
{
    start_etm4(0);
    add_callback(NULL);
    client.at_context = switch_loop;
    FEED(OCSD_RESP_CONT, ETM4_SYNC, VISIT, VISIT, VISIT);
    finish("2 2 2 2 3 3 3 3 2 2 2 2 ");
}

TEST(callback_code_may_change_at_a_reset)
{
    start_etm4(0);
    add_callback(NULL);
    FEED(OCSD_RESP_CONT, ETM4_SYNC, VISIT);
    ocsd_dt_process_data(client.tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
    switch_loop();
    FEED(OCSD_RESP_CONT, ETM4_SYNC, VISIT);
    finish("2 2 2 2 3 3 3 3 ");
}

TEST(so_may_a_buffer)
{
    uint32_t code[4] = {0};

    start_etm4(0);
    add_buffer(code);
    for (size_t i = 0; i < SL_COUNT_OF(loops); i++) {
        ocsd_dt_process_data(client.tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
        memcpy(code, loops[i], sizeof code);
        FEED(OCSD_RESP_CONT, ETM4_SYNC, VISIT);
    }
    finish("2 2 2 2 3 3 3 3 ");
}

static void rewrite_buffer(void)
{
    switch_loop();
    memcpy(client.buffer, loops[client.loop], sizeof *loops);
}

TEST(a_buffer_may_be_rewritten_at_a_context)
{
    start_etm4(0);
    memcpy(client.buffer, loops[0], sizeof *loops);
    ocsd_dt_add_buffer_mem_acc(client.tree, 0x1000, OCSD_MEM_SPACE_ANY, (uint8_t *)client.buffer,
                               sizeof client.buffer);
    client.at_context = rewrite_buffer;
    FEED(OCSD_RESP_CONT, ETM4_SYNC, VISIT, VISIT, VISIT);
    finish("2 2 2 2 3 3 3 3 2 2 2 2 ");
}

static void rewrite_far_code(void)
{
    client.buffer[0x800] = client.buffer[0x800] == NOP ? BRANCH_BACK(0x800) : NOP;
}

TEST(so_may_code_that_a_packet_reaches_in_another_page)
{
    start_etm4(0);
    client.buffer[0] = 0x14000800; /* b 0x3000 */
    client.buffer[0x800] = BRANCH_BACK(0x800);
    client.buffer[0x801] = BRANCH_BACK(0x801);
    ocsd_dt_add_buffer_mem_acc(client.tree, 0x1000, OCSD_MEM_SPACE_ANY, (uint8_t *)client.buffer,
                               sizeof client.buffer);
    client.at_context = rewrite_far_code;
    FEED(OCSD_RESP_CONT, ETM4_SYNC, VISIT, VISIT, VISIT);
    finish("1 1 1 1 1 2 1 2 1 1 1 1 ");
}

TEST(a_buffer_inside_another_keeps_its_own_code)
{
    start_etm4(0);
    ocsd_dt_add_buffer_mem_acc(client.tree, 0x1100, OCSD_MEM_SPACE_ANY, (const uint8_t *)loops[1],
                               sizeof *loops);
    memcpy(client.buffer, loops[0], sizeof *loops);
    ocsd_dt_add_buffer_mem_acc(client.tree, 0x1000, OCSD_MEM_SPACE_ANY, (uint8_t *)client.buffer,
                               0x200);
    FEED(OCSD_RESP_CONT, ETM4_SYNC, VISIT, TO_0X1100, ATOMS_EE, VISIT, TO_0X1100, ATOMS_EE);
    finish("2 2 2 2 3 3 2 2 2 2 3 3 ");
}

TEST(accessors_may_be_swapped_inside_the_callback)
{
    start_etm4(0);
    add_buffer(loops[0]);
    client.at_context = swap_buffer;
    FEED(OCSD_RESP_CONT, ETM4_SYNC, VISIT, VISIT);
    finish("2 2 2 2 3 3 3 3 ");
}

static ocsd_datapath_resp_t wait_once(const void *ranges_left, ocsd_trc_index_t index,
                                      uint8_t trace_id, const ocsd_generic_trace_elem *element)
{
    (void)index, (void)trace_id;
    return element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE && !--*(unsigned *)ranges_left
               ? OCSD_RESP_WAIT
               : OCSD_RESP_CONT;
}

TEST(a_late_first_wait_does_not_claim_the_whole_block)
{
    enum { RANGES = 5000 };
    static const uint8_t head[] = {ETM4_SYNC, AT_0X1000(EL0_NS)};
    uint8_t trace[sizeof head + RANGES / 2];
    unsigned left = RANGES - 4;

    memset(trace, ATOMS_EE, sizeof trace);
    memcpy(trace, head, sizeof head);
    start_etm4(0);
    add_buffer(loops[0]);
    ocsd_dt_set_gen_elem_outfn(client.tree, wait_once, &left);
    for (uint32_t at = 0, used; at < sizeof trace; at += used) { /* as perf does */
        ocsd_dt_process_data(client.tree, OCSD_OP_FLUSH, 0, 0, NULL, NULL);
        ocsd_dt_process_data(client.tree, OCSD_OP_DATA, at,
                             SL_MIN((uint32_t)sizeof trace - at, 1000), trace + at, &used);
    }
    assert_int_equal((int)left, -4);
    finish("");
}

static uint32_t read_and_remap(const void *context, ocsd_vaddr_t address,
                               ocsd_mem_space_acc_t space, uint32_t size, uint8_t *out)
{
    assert_int_equal(ocsd_dt_remove_mem_acc(client.tree, address, space), OCSD_ERR_FAIL);
    assert_int_equal(ocsd_dt_add_buffer_mem_acc(client.tree, 0x10000, space, out, 4),
                     OCSD_ERR_FAIL);
    return read_loop(context, address, space, size, out);
}

TEST(accessors_cannot_change_inside_a_memory_callback)
{
    start_etm4(0);
    ocsd_dt_add_callback_mem_acc(client.tree, 0, 0xffff, OCSD_MEM_SPACE_ANY, read_and_remap, NULL);
    FEED(OCSD_RESP_CONT, ETM4_SYNC, VISIT);
    assert_int_equal(ocsd_dt_remove_mem_acc(client.tree, 0, OCSD_MEM_SPACE_ANY), OCSD_OK);
    finish("2 2 2 2 ");
}

TEST(with_caching_off_code_may_change_between_packets)
{
    start_etm4(0);
    add_callback(NULL);
    assert_int_equal(ocsd_dt_set_mem_acc_cacheing(client.tree, 0, 0, 0), OCSD_OK);
    client.at_range = switch_loop;
    FEED(OCSD_RESP_CONT, ETM4_SYNC, AT_0X1000(EL0_NS), ONE_E, ONE_E, ONE_E);
    finish("2 3 2 ");
}

static void add_first_loop(void)
{
    add_buffer(loops[0]);
}

TEST(code_added_when_it_is_missed_serves_the_next_address)
{
    enum { PACKETS = 2500 };
    static const uint8_t head[] = {ETM4_SYNC, 0x85, 0x00, 0x10, 0, 0, 0, 0, 0, 0, EL0_NS};
    uint8_t atoms[PACKETS];

    memset(atoms, ATOMS_EE, sizeof atoms);
    start_etm4(0);
    ocsd_dt_add_buffer_mem_acc(client.tree, 0x2000, OCSD_MEM_SPACE_ANY, (const uint8_t *)loops, 16);
    feed(OCSD_RESP_CONT, head, sizeof head);
    ocsd_dt_set_gen_elem_outfn(client.tree, wait_once, &(unsigned){0});
    feed(OCSD_RESP_CONT, atoms, sizeof atoms); /* enough to be served in bulk */
    ocsd_dt_set_gen_elem_outfn(client.tree, on_element, NULL);
    client.at_missing = add_first_loop;
    FEED(OCSD_RESP_CONT, TO_0X1000, ATOMS_EE, TO_0X1000, ATOMS_EE, ATOMS_EE);
    finish("missing 2 2 2 2 ");
}

static void pull_the_tree_away(void)
{
    assert_int_equal(ocsd_dt_process_data(client.tree, OCSD_OP_RESET, 0, 0, NULL, NULL),
                     OCSD_RESP_FATAL_INVALID_OP);
    assert_int_equal(ocsd_dt_remove_decoder(client.tree, 0x10), OCSD_ERR_FAIL);
    ocsd_destroy_dcd_tree(client.tree);
}

TEST(a_tree_destroyed_inside_its_callback_stops_first)
{
    start_etm4(0);
    add_buffer(loops[0]);
    client.at_context = pull_the_tree_away;
    FEED(OCSD_RESP_FATAL_INVALID_OP, ETM4_SYNC, VISIT, VISIT);
    assert_string_equal(client.seen, "2 2 2 2 ");
}

TEST(no_range_follows_the_one_whose_callback_destroyed_the_tree)
{
    start_etm4(0);
    add_buffer(loops[0]);
    client.at_range = pull_the_tree_away;
    FEED(OCSD_RESP_FATAL_INVALID_OP, ETM4_SYNC, VISIT);
    assert_string_equal(client.seen, "2 ");
}

TEST(an_old_clients_any_space_includes_realm)
{
    start_etm4(0);
    add_callback(NULL);
    FEED(OCSD_RESP_CONT, ETM4_SYNC, AT_0X1000(EL1_REALM), ATOMS_EE);
    finish("2 2 ");
}

TEST(an_old_client_finds_the_stm_payload)
{
    start("STM", &(ocsd_stm_cfg){.reg_tcsr = 0x100000}, 0);
    FEED(OCSD_RESP_CONT, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x0f, 0xa4,
         0x0b);
    finish("ab ");
}

TEST(a_read_longer_than_asked_is_an_error)
{
    start_etm4(0);
    add_callback("too long");
    FEED(OCSD_RESP_CONT, ETM4_SYNC, VISIT);
    expect_error(OCSD_ERR_MEM_ACC_BAD_LEN, OCSD_BAD_TRC_INDEX);
    finish("missing ");
}

TEST(flags_decide_how_serious_a_bad_packet_is)
{
    static const ocsd_datapath_resp_t responses[] = {OCSD_RESP_WARN_CONT, OCSD_RESP_ERR_CONT,
                                                     OCSD_RESP_FATAL_INVALID_DATA};

    for (int i = 0; i < 3; i++) {
        start_etm4(i * OCSD_OPFLG_PKTDEC_ERROR_BAD_PKTS);
        add_buffer(loops[0]);
        FEED(responses[i], ETM4_SYNC, 0x08, ETM4_SYNC, VISIT);
        finish(i < 2 ? "2 2 2 2 " : "");
    }
    expect_error(OCSD_ERR_BAD_DECODE_PKT, 14);
}

TEST(a_failed_check_withdraws_the_rest_of_its_packet)
{
    start_etm4(OCSD_OPFLG_N_UNCOND_DIR_BR_CHK);
    add_buffer(loops[0]);
    FEED(OCSD_RESP_ERR_CONT, ETM4_SYNC, AT_0X1000(EL0_NS), ATOMS_EE, 0xd9 /* E, N */, ATOMS_EE);
    expect_error(OCSD_ERR_BAD_DECODE_IMAGE, 25);
    finish("2 2 ");
}

TEST(a_bad_etm3_packet_costs_only_the_trace_up_to_the_next_sync)
{
    start("ETMV3", &(ocsd_etmv3_cfg){.reg_trc_id = 0x10}, 0);
    add_buffer((const uint32_t[4]){0});
    FEED(OCSD_RESP_ERR_CONT, ETM3_SYNC_AT_0X1000, 0x88 /* EE */, 0x30, 0x88, ETM3_SYNC_AT_0X1000,
         0x8c /* EEE */);
    expect_error(OCSD_ERR_BAD_DECODE_PKT, 13);
    assert_string_equal(client.seen, "1 1 1 1 "); /* only the last could still be cancelled */
    ocsd_dt_process_data(client.tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
    finish("1 1 1 1 1 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(callback_code_may_change_at_a_context_with_the_same_ids),
        cmocka_unit_test(callback_code_may_change_at_a_reset),
        cmocka_unit_test(so_may_a_buffer),
        cmocka_unit_test(so_may_code_that_a_packet_reaches_in_another_page),
        cmocka_unit_test(a_buffer_inside_another_keeps_its_own_code),
        cmocka_unit_test(accessors_may_be_swapped_inside_the_callback),
        cmocka_unit_test(a_late_first_wait_does_not_claim_the_whole_block),
        cmocka_unit_test(no_range_follows_the_one_whose_callback_destroyed_the_tree),
        cmocka_unit_test(accessors_cannot_change_inside_a_memory_callback),
        cmocka_unit_test(with_caching_off_code_may_change_between_packets),
        cmocka_unit_test(a_buffer_may_be_rewritten_at_a_context),
        cmocka_unit_test(code_added_when_it_is_missed_serves_the_next_address),
        cmocka_unit_test(a_tree_destroyed_inside_its_callback_stops_first),
        cmocka_unit_test(an_old_clients_any_space_includes_realm),
        cmocka_unit_test(an_old_client_finds_the_stm_payload),
        cmocka_unit_test(a_read_longer_than_asked_is_an_error),
        cmocka_unit_test(flags_decide_how_serious_a_bad_packet_is),
        cmocka_unit_test(a_failed_check_withdraws_the_rest_of_its_packet),
        cmocka_unit_test(a_bad_etm3_packet_costs_only_the_trace_up_to_the_next_sync),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
