/* However a client cuts, pauses and serves a decode, the C API gives it the same. */
#include "support/scenarios.h"
#include "support/test.h"
#include "tree/protocols.h"
#include "util/string.h"

#include <stdio.h>

struct client {
    const struct enc_recording *recording;
    uint64_t seed;
    unsigned wait_odds; /* one answer in this many is WAIT; 0 for none */
    bool in_pieces, by_callback, monitors;
    bool waiting;
    uint64_t hash, range_hash, packet_hash, printed_hash;
};

static void mix(uint64_t *hash, uint64_t value)
{
    *hash = (*hash ^ value) * UINT64_C(0x100000001b3);
}

static ocsd_datapath_resp_t on_element(const void *context, ocsd_trc_index_t index,
                                       uint8_t trace_id, const ocsd_generic_trace_elem *element)
{
    struct client *client = (struct client *)context;
    char text[512];

    assert_false(client->waiting);
    assert_int_equal(ocsd_gen_elem_str(element, text, sizeof text), OCSD_OK);
    mix(&client->hash, sl_hash_string(text) + ((uint64_t)index << 8 | trace_id));
    if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE && trace_id == 0x10) {
        mix(&client->range_hash, element->st_addr);
        mix(&client->range_hash, element->en_addr);
    }
    client->waiting = client->wait_odds && !enc_below(&client->seed, client->wait_odds);
    return client->waiting ? OCSD_RESP_WAIT : OCSD_RESP_CONT;
}

static enum sl_protocol protocol_of(const struct client *client)
{
    return client->recording->traces[0].source.protocol;
}

static void on_packet(const void *context, ocsd_datapath_op_t op, ocsd_trc_index_t index,
                      const void *packet, uint32_t size, const uint8_t *bytes)
{
    struct client *client = (struct client *)context;
    char text[512];

    (void)index, (void)size, (void)bytes;
    if (op != OCSD_OP_DATA)
        return;
    assert_int_equal(
        ocsd_pkt_str(dcd_protocol(protocol_of(client))->number, packet, text, sizeof text),
        OCSD_OK);
    mix(&client->packet_hash, sl_hash_string(text));
}

static void on_line(const void *context, const char *line, int length)
{
    const char *tab = strchr(line, '\t');
    char text[512];

    if (!tab || !sl_starts_with(line, "Idx:"))
        return;
    snprintf(text, sizeof text, "%.*s", (int)(line + length - tab - 2), tab + 1);
    mix(&((struct client *)context)->printed_hash, sl_hash_string(text));
}

static uint32_t on_memory(const void *code, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
                          uint32_t size, uint8_t *out)
{
    return (uint32_t)sl_code_copy(code, address, space, out, size);
}

static void add_decoder(dcd_tree_handle_t tree, const struct sl_source *source)
{
    const uint32_t *regs = source->regs;
    ocsd_core_profile_t profile =
        source->profile == SL_PROFILE_M ? profile_CortexM : profile_CortexA;
    ocsd_etmv4_cfg etm4 = {regs[SL_REG_TRCIDR0],
                           regs[SL_REG_TRCIDR1],
                           regs[SL_REG_TRCIDR2],
                           regs[SL_REG_TRCIDR8],
                           .reg_configr = regs[SL_REG_TRCCONFIGR],
                           source->trace_id,
                           ARCH_AA64,
                           profile};
    ocsd_ete_cfg ete = {
        etm4.reg_idr0,    etm4.reg_idr1,    etm4.reg_idr2, etm4.reg_idr8, regs[SL_REG_TRCDEVARCH],
        etm4.reg_configr, source->trace_id, ARCH_AA64,     profile};
    ocsd_ptm_cfg aarch32 = {regs[SL_REG_ETMIDR],
                            regs[SL_REG_ETMCR],
                            regs[SL_REG_ETMCCER],
                            source->trace_id,
                            ARCH_V7,
                            profile};
    ocsd_stm_cfg software = {.reg_tcsr = (uint32_t)source->trace_id << 16};
    const void *settings[SL_PROTOCOL_COUNT] = {&aarch32, &aarch32,  &etm4,
                                               &ete,     &software, &software};
    unsigned char id;

    assert_int_equal(ocsd_dt_create_decoder(tree, dcd_protocol(source->protocol)->name,
                                            OCSD_CREATE_FLG_FULL_DECODER,
                                            settings[source->protocol], &id),
                     OCSD_OK);
    assert_int_equal(id, source->trace_id);
}

static void add_memory(dcd_tree_handle_t tree, const struct client *client)
{
    const struct sl_code *code = client->recording->capture->sources.items[0].chooser.user;

    if (client->by_callback || !code) {
        assert_int_equal(
            ocsd_dt_add_callback_mem_acc(tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY, on_memory, code),
            OCSD_OK);
        return;
    }
    SL_EACH (region, code->regions)
        assert_int_equal(ocsd_dt_add_buffer_mem_acc(tree, region->first, region->spaces,
                                                    region->bytes,
                                                    (uint32_t)(region->last - region->first + 1)),
                         OCSD_OK);
}

static dcd_tree_handle_t new_tree(struct client *client)
{
    const struct enc_recording *recording = client->recording;
    bool framed = recording->capture->buffers.items[0].framing == SL_FRAMING_FRAMES;
    dcd_tree_handle_t tree =
        ocsd_create_dcd_tree(framed ? OCSD_TRC_SRC_FRAME_FORMATTED : OCSD_TRC_SRC_SINGLE,
                             OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC);

    ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, 1);
    ocsd_def_errlog_config_output(C_API_MSGLOGOUT_FLG_NONE, NULL);
    ocsd_def_errlog_set_strprint_cb(tree, client, on_line);
    for (size_t i = 0; i < recording->count; i++)
        add_decoder(tree, &recording->traces[i].source);
    add_memory(tree, client);
    ocsd_dt_set_gen_elem_outfn(tree, on_element, client);
    if (client->monitors)
        ocsd_dt_attach_packet_callback(tree, 0x10, OCSD_C_API_CB_PKT_MON, on_packet, client);
    return tree;
}

static uint32_t send(struct client *client, dcd_tree_handle_t tree, ocsd_datapath_op_t op,
                     uint32_t at, uint32_t size)
{
    uint32_t used = 0;
    ocsd_datapath_resp_t response = ocsd_dt_process_data(
        tree, op, at, size, enc_recorded_bytes(client->recording)->data + at, &used);

    while (OCSD_DATA_RESP_IS_WAIT(response)) {
        client->waiting = false;
        response = ocsd_dt_process_data(tree, OCSD_OP_FLUSH, 0, 0, NULL, NULL);
    }
    assert_true(OCSD_DATA_RESP_IS_CONT(response) && !client->waiting);
    return used;
}

static struct client decode(struct client client, bool prints)
{
    dcd_tree_handle_t tree = new_tree(&client);
    uint32_t size = (uint32_t)enc_recorded_bytes(client.recording)->size;
    uint32_t unit = client.recording->capture->buffers.items[0].framing == SL_FRAMING_RAW ? 1 : 16;

    if (prints)
        assert_int_equal(ocsd_dt_set_pkt_protocol_printer(tree, 0x10, 1), OCSD_OK);
    client.range_hash = UINT64_C(0xcbf29ce484222325);
    for (uint32_t at = 0; at < size;) {
        uint32_t piece = client.in_pieces ? unit * (1 + enc_below(&client.seed, 40)) : size;
        at += send(&client, tree, OCSD_OP_DATA, at, SL_MIN(piece, size - at));
    }
    send(&client, tree, OCSD_OP_EOT, 0, 0);
    ocsd_destroy_dcd_tree(tree);
    return client;
}

static void compare_clients(const struct enc_recording *recording, uint64_t seed, bool is_whole)
{
    struct client plain = decode((struct client){.recording = recording}, false);
    struct client printer = decode((struct client){.recording = recording}, true);
    const struct client others[] = {
        {recording, seed, .monitors = true},
        {recording, seed, .wait_odds = 1, .by_callback = true},
        {recording, seed, .wait_odds = 7, .in_pieces = true},
        {recording, seed, .wait_odds = 6000, .by_callback = true},
    };

    if (is_whole && recording->traces[0].truth.ranges)
        assert_int_equal(plain.range_hash, recording->traces[0].truth.range_hash);
    for (size_t i = 0; i < SL_COUNT_OF(others); i++) {
        struct client other = decode(others[i], false);

        assert_int_equal(other.hash, plain.hash);
        if (other.monitors && is_whole)
            assert_int_equal(other.packet_hash, printer.printed_hash);
    }
}

static void check_scenario(struct enc_scenario scenario)
{
    if (scenario.options.protocol == SL_PROTOCOL_MTB)
        return;
    if (scenario.options.protocol == SL_PROTOCOL_STM) /* OpenCSD's struct lacks those packets */
        scenario.options.features &= ~(uint32_t)ENC_CORNERS;
    if (scenario.options.seed % 4 >= 2) {
        scenario.framing = SL_FRAMING_FRAMES;
        scenario.cores = 2;
    }

    struct enc_recording recording = enc_record(&scenario);
    struct sl_fragment *trace = enc_recorded_bytes(&recording);

    compare_clients(&recording, scenario.options.seed, true);
    test_damage((uint8_t *)trace->data, trace->size, 12, scenario.options.seed);
    compare_clients(&recording, scenario.options.seed, false);
    enc_recording_release(&recording);
}

TEST(every_client_gets_the_same_elements_and_packet_text)
{
    test_each_scenario(4, 4000, check_scenario);
}

static void call_at_random(struct client *client, dcd_tree_handle_t tree)
{
    const struct sl_fragment *trace = enc_recorded_bytes(client->recording);
    uint32_t at = enc_below(&client->seed, (uint32_t)trace->size - 512) & ~15U, used;
    uint32_t choice = enc_below(&client->seed, 12), size = 16 * (1 + enc_below(&client->seed, 32));

    client->waiting = false;
    if (choice == 0) {
        assert_int_equal(ocsd_dt_remove_decoder(tree, 0x10), OCSD_OK);
        add_decoder(tree, &client->recording->traces[0].source);
    } else if (choice < 5) {
        ocsd_dt_process_data(tree, choice, 0, 0, NULL, NULL);
    } else if (OCSD_DATA_RESP_IS_CONT(
                   ocsd_dt_process_data(tree, OCSD_OP_DATA, at, size, trace->data + at, &used))) {
        assert_int_equal(used, size);
    }
}

static void check_random_calls(struct enc_scenario scenario)
{
    if (scenario.options.protocol == SL_PROTOCOL_MTB)
        return;
    scenario.framing = scenario.options.seed % 2 ? SL_FRAMING_FRAMES : SL_FRAMING_RAW;
    scenario.options.sync_period = 64;

    struct enc_recording recording = enc_record(&scenario);
    struct client client = {&recording, scenario.options.seed, .wait_odds = 20,
                            .by_callback = true};
    dcd_tree_handle_t tree = new_tree(&client);

    for (int i = 0; i < 300; i++)
        call_at_random(&client, tree);
    ocsd_destroy_dcd_tree(tree);
    enc_recording_release(&recording);
}

TEST(in_any_order_of_calls_a_continue_has_consumed_everything)
{
    test_each_scenario(2, 2000, check_random_calls);
}

TEST(any_struct_has_text_that_fits)
{
    uint64_t seed = 1, words[32];
    char text[400];

    for (unsigned round = 0; round < 20000; round++) {
        ocsd_generic_trace_elem element;

        for (size_t i = 0; i < SL_COUNT_OF(words); i++) {
            uint64_t mask = round % 2 ? UINT64_MAX : test_random(&seed);

            words[i] = test_random(&seed) & mask;
        }
        words[0] = (words[0] & ~(uint64_t)UINT32_MAX) | enc_below(&seed, round % 3 ? 27 : 0x100);
        memcpy(&element, words, sizeof element);
        element.sw_ite.value = 0;
        element.ptr_extended_data = words;
        assert_int_equal(ocsd_gen_elem_str(&element, text, sizeof text), OCSD_OK);
        assert_int_equal(
            ocsd_pkt_str(dcd_protocol(round % SL_PROTOCOL_MTB)->number, words, text, sizeof text),
            OCSD_OK);
        assert_in_range(strlen(text), 1, SL_MAX_PACKET_TEXT - 32);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(every_client_gets_the_same_elements_and_packet_text),
        PROPERTY(in_any_order_of_calls_a_continue_has_consumed_everything),
        cmocka_unit_test(any_struct_has_text_that_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
