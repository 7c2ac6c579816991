/* Call sequences on the stand-in for OpenCSD's C API.
 *
 * Input: the machine (1 byte), the tree's frame flags (1; 0 for a single source), then calls: a
 * number from enum call (1), and its arguments. */
#include "fuzz.h"

#include <opencsd/sightline/api.h>

enum call {
    FEED,
    END_FLUSH_OR_RESET,
    CREATE_DECODER,
    REMOVE_DECODER,
    ADD_CODE,
    REMOVE_CODE,
    LISTEN,
    SET_ANSWERS,
    CALL_COUNT
};

static struct client {
    dcd_tree_handle_t tree;
    const struct enc_program *program;
    ocsd_trc_index_t index;
    unsigned calls_back, answer_period;
    ocsd_datapath_resp_t answer;
    bool swaps_code; /* at each context, as perf does */
} client;

static uint32_t read_code(const void *context, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
                          uint32_t size, uint8_t *out)
{
    const struct enc_segment *segment = context;

    assert_true(address - segment->address < segment->size);
    return (uint32_t)enc_read_segment((void *)segment, address, space, 0, out, size);
}

/* Bit 0 of `how` picks the segment, and bit 1 a callback instead of a buffer. */
static void add_code(unsigned how)
{
    const struct enc_segment *segment = &client.program->segments[how % 2];

    if (how & 2)
        ocsd_dt_add_callback_mem_acc(client.tree, segment->address,
                                     segment->address + segment->size - 1, OCSD_MEM_SPACE_ANY,
                                     read_code, segment);
    else
        ocsd_dt_add_buffer_mem_acc(client.tree, segment->address, OCSD_MEM_SPACE_ANY,
                                   segment->bytes, (uint32_t)segment->size);
}

static void remove_code(unsigned how)
{
    ocsd_dt_remove_mem_acc(client.tree, client.program->segments[how % 2].address,
                           OCSD_MEM_SPACE_ANY);
}

static ocsd_datapath_resp_t answer(void)
{
    client.calls_back++;
    return client.answer_period && client.calls_back % client.answer_period == 0 ? client.answer
                                                                                 : OCSD_RESP_CONT;
}

static ocsd_datapath_resp_t take_element(const void *context, ocsd_trc_index_t index,
                                         uint8_t trace_id, const ocsd_generic_trace_elem *element)
{
    char text[100];

    (void)context, (void)index, (void)trace_id;
    ocsd_gen_elem_str(element, text, sizeof text);
    if (client.swaps_code && element->elem_type == OCSD_GEN_TRC_ELEM_PE_CONTEXT) {
        remove_code(client.calls_back);
        add_code(client.calls_back);
    }
    return answer();
}

static ocsd_datapath_resp_t take_packet(const void *protocol, ocsd_datapath_op_t op,
                                        ocsd_trc_index_t index, const void *packet)
{
    char text[100];

    (void)index;
    if (op == OCSD_OP_DATA)
        ocsd_pkt_str(*(const ocsd_trace_protocol_t *)protocol, packet, text, sizeof text);
    /* A client that answers every FLUSH with WAIT would keep itself waiting for ever. */
    return op == OCSD_OP_FLUSH ? OCSD_RESP_CONT : answer();
}

static void watch_packet(const void *protocol, ocsd_datapath_op_t op, ocsd_trc_index_t index,
                         const void *packet, uint32_t size, const uint8_t *bytes)
{
    for (uint32_t i = 0; i < size; i++)
        client.calls_back += bytes[i];
    take_packet(protocol, op, index, packet);
}

/* Arguments: the protocol (1 byte), the flags (4), how to listen (1), and its settings (52). */
static void create_decoder(struct sl_file *input)
{
    static const struct {
        const char *name;
        ocsd_trace_protocol_t protocol;
    } protocols[] = {{"ETMV4I", OCSD_PROTOCOL_ETMV4I}, {"ETE", OCSD_PROTOCOL_ETE},
                     {"ETMV3", OCSD_PROTOCOL_ETMV3},   {"PTM", OCSD_PROTOCOL_PTM},
                     {"STM", OCSD_PROTOCOL_STM},       {"ITM", OCSD_PROTOCOL_ITM}};
    size_t row = fuzz_take(input, 1) % SL_COUNT_OF(protocols);
    int flags = (int)fuzz_take(input, 4);
    unsigned listeners = fuzz_take(input, 1);
    struct sl_file bytes = fuzz_take_bytes(input, sizeof(ocsd_etmv4_cfg));
    ocsd_etmv4_cfg settings = {0}; /* the largest */
    unsigned char id;

    memcpy(&settings, bytes.data, bytes.size);
    if (ocsd_dt_create_decoder(client.tree, protocols[row].name, flags, &settings, &id) != OCSD_OK)
        return;
    if (listeners & 1)
        ocsd_dt_attach_packet_callback(client.tree, id, OCSD_C_API_CB_PKT_SINK, (void *)take_packet,
                                       &protocols[row].protocol);
    if (listeners & 2)
        ocsd_dt_attach_packet_callback(client.tree, id, OCSD_C_API_CB_PKT_MON, (void *)watch_packet,
                                       &protocols[row].protocol);
    if (listeners & 4)
        ocsd_dt_set_pkt_protocol_printer(client.tree, id, (int)(listeners & 8));
}

static ocsd_datapath_resp_t signal_tree(ocsd_datapath_op_t op)
{
    return ocsd_dt_process_data(client.tree, op, 0, 0, NULL, NULL);
}

/* Arguments: whether to ignore a WAIT, as no client should (1 byte), the size (2), and the bytes.
 */
static void feed(struct sl_file *input)
{
    bool is_patient = fuzz_take(input, 1) % 4 != 3;
    struct sl_file block = fuzz_take_bytes(input, fuzz_take(input, 2));
    ocsd_datapath_resp_t response;

    do {
        uint32_t used = 0;

        response = ocsd_dt_process_data(client.tree, OCSD_OP_DATA, client.index,
                                        (uint32_t)block.size, block.data, &used);
        assert_true(used <= block.size);
        client.index += (uint32_t)fuzz_take_bytes(&block, used).size;
        while (is_patient && OCSD_DATA_RESP_IS_WAIT(response))
            response = signal_tree(OCSD_OP_FLUSH);
    } while (is_patient && block.size && OCSD_DATA_RESP_IS_CONT(response));
}

static void listen_as(unsigned how)
{
    ocsd_decode_stats_t *stats;

    switch (how % 4) {
    case 0: ocsd_dt_set_gen_elem_outfn(client.tree, take_element, NULL); break;
    case 1: ocsd_dt_set_gen_elem_printer(client.tree); break;
    case 2: ocsd_dt_set_raw_frame_printer(client.tree, (int)how); break;
    default:
        ocsd_tl_log_mapped_mem_ranges(client.tree);
        ocsd_dt_get_decode_stats(client.tree, (unsigned char)(how / 4), &stats);
        ocsd_dt_reset_decode_stats(client.tree, (unsigned char)(how / 4));
    }
}

/* A period of 1 would answer every FLUSH with another WAIT. */
static void set_answers(unsigned how)
{
    static const ocsd_datapath_resp_t answers[] = {OCSD_RESP_WAIT, OCSD_RESP_ERR_CONT,
                                                   OCSD_RESP_WARN_WAIT, OCSD_RESP_FATAL_SYS_ERR};

    client.answer = answers[how % 4];
    client.swaps_code = how & 4;
    client.answer_period = how / 8 == 1 ? 0 : how / 8;
}

static void make_call(struct sl_file *input)
{
    switch (fuzz_take(input, 1) % CALL_COUNT) {
    case FEED: feed(input); break;
    case END_FLUSH_OR_RESET: signal_tree(OCSD_OP_EOT + fuzz_take(input, 1) % 3); break;
    case CREATE_DECODER: create_decoder(input); break;
    case REMOVE_DECODER: ocsd_dt_remove_decoder(client.tree, (uint8_t)fuzz_take(input, 1)); break;
    case ADD_CODE: add_code(fuzz_take(input, 1)); break;
    case REMOVE_CODE: remove_code(fuzz_take(input, 1)); break;
    case LISTEN: listen_as(fuzz_take(input, 1)); break;
    default: set_answers(fuzz_take(input, 1)); break;
    }
}

static void take_message(const void *context, const char *text, int size)
{
    (void)context;
    assert_int_equal(strlen(text), size);
}

void fuzz_capi(struct sl_file input)
{
    client = (struct client){.program = fuzz_program(fuzz_take(&input, 1) % ENC_MACHINE_COUNT)};

    uint32_t flags = fuzz_take(&input, 1);
    client.tree =
        ocsd_create_dcd_tree(flags ? OCSD_TRC_SRC_FRAME_FORMATTED : OCSD_TRC_SRC_SINGLE, flags);
    ocsd_def_errlog_init(OCSD_ERR_SEV_INFO, 1);
    ocsd_def_errlog_config_output(0, NULL);
    ocsd_def_errlog_set_strprint_cb(client.tree, NULL, take_message);
    while (input.size)
        make_call(&input);
    ocsd_destroy_dcd_tree(client.tree);
}
