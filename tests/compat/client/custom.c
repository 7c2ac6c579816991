/* A protocol in which each byte is a packet: the offset of an A64 instruction to report. */
#include "client.h"

enum { TRACE_ID = 0x21, CODE_AT = 0x1000 };

static struct {
    ocsd_extern_dcd_cb_fns library;
    int listeners, destroyed;
    char events[512];
} state;

#define NOTE(...)                                                                                  \
    snprintf(strchr(state.events, '\0'), sizeof state.events - strlen(state.events), __VA_ARGS__)

static bool is_old_opencsd(void)
{
    return ocsd_get_version() < 0x010400;
}

static ocsd_datapath_resp_t report_instruction(ocsd_trc_index_t index, uint8_t offset)
{
    const ocsd_extern_dcd_cb_fns *library = &state.library;
    ocsd_instr_info info = {
        {ARCH_V8, profile_CortexA}, ocsd_isa_aarch64, .instr_addr = CODE_AT + offset};
    ocsd_generic_trace_elem element;
    uint32_t size = 4;

    EXPECT(library->fn_memory_access(library->lib_context, info.instr_addr, TRACE_ID,
                                     OCSD_MEM_SPACE_N, &size, (uint8_t *)&info.opcode),
           OCSD_OK);
    if (!size) {
        library->fn_log_error(library->lib_context, OCSD_ERR_SEV_ERROR, OCSD_ERR_MEM_NACC, index,
                              TRACE_ID, "no code");
        return OCSD_RESP_CONT;
    }
    EXPECT(library->fn_arm_instruction_decode(library->lib_context, &info), OCSD_OK);
    ocsd_gen_elem_init(&element, OCSD_GEN_TRC_ELEM_INSTR_RANGE);
    element.last_i_type = info.type;
    element.en_addr =
        info.type == OCSD_INSTR_BR ? info.branch_addr : info.instr_addr + info.instr_size;
    return library->fn_gen_elem_out(library->lib_context, index, TRACE_ID, &element);
}

static ocsd_datapath_resp_t take_data(const void *decoder, ocsd_datapath_op_t op,
                                      ocsd_trc_index_t index, uint32_t size, const uint8_t *bytes,
                                      uint32_t *used)
{
    ocsd_datapath_resp_t response = OCSD_RESP_CONT;

    EXPECT(decoder == &state, true);
    if (op != OCSD_OP_DATA) {
        NOTE("op%d ", op);
        return response;
    }
    for (*used = 0; *used < size && OCSD_DATA_RESP_IS_CONT(response); ++*used) {
        state.library.fn_packet_mon(state.library.lib_context, op, index + *used, bytes + *used, 1,
                                    bytes + *used);
        response = report_instruction(index + *used, bytes[*used]);
    }
    return response;
}

static void note_listeners(const void *decoder, int flags)
{
    (void)decoder;
    state.listeners = flags;
}

static ocsd_err_t create(int flags, const void *settings, const ocsd_extern_dcd_cb_fns *library,
                         ocsd_extern_dcd_inst_t *decoder)
{
    EXPECT(flags & OCSD_CREATE_FLG_FULL_DECODER, OCSD_CREATE_FLG_FULL_DECODER);
    EXPECT(library->packetCBFlags, 0);
    state.library = *library;
    *decoder = (ocsd_extern_dcd_inst_t){take_data, note_listeners, &state, "OFFSETS",
                                        *(const uint8_t *)settings};
    return OCSD_OK;
}

static ocsd_err_t destroy(const void *decoder)
{
    state.destroyed += decoder == &state;
    return OCSD_OK;
}

static ocsd_err_t trace_id_of(const void *settings, unsigned char *trace_id)
{
    *trace_id = *(const uint8_t *)settings;
    return OCSD_OK;
}

static ocsd_datapath_resp_t on_element(const void *context, ocsd_trc_index_t index,
                                       uint8_t trace_id, const ocsd_generic_trace_elem *element)
{
    (void)context;
    NOTE("%u:%x->%x ", index, trace_id, (unsigned)element->en_addr);
    return element->last_i_type == OCSD_INSTR_BR ? OCSD_RESP_WAIT : OCSD_RESP_CONT;
}

static void on_packet(const void *context, ocsd_datapath_op_t op, ocsd_trc_index_t index,
                      const void *packet, uint32_t size, const uint8_t *bytes)
{
    (void)context, (void)index;
    EXPECT(op == OCSD_OP_DATA && packet == bytes && size == 1, true);
    NOTE("[%u] ", *bytes);
}

static void decode(dcd_tree_handle_t tree)
{
    static const uint32_t code[] = {0xd503201f /* nop */, 0x94000010 /* bl .+0x40 */};
    static const uint8_t frame[16] = {TRACE_ID << 1 | 1, 0, 4, 8, 0x01};
    const char *log = capture_log(tree, OCSD_ERR_SEV_ERROR);
    uint32_t used;

    EXPECT(ocsd_dt_add_buffer_mem_acc(tree, CODE_AT, OCSD_MEM_SPACE_ANY, (const uint8_t *)code,
                                      sizeof code),
           OCSD_OK);
    EXPECT(ocsd_dt_set_gen_elem_outfn(tree, on_element, NULL), OCSD_OK);
    EXPECT(ocsd_dt_attach_packet_callback(tree, TRACE_ID, OCSD_C_API_CB_PKT_MON, on_packet, NULL),
           OCSD_OK);
    EXPECT(state.listeners, OCSD_CUST_DCD_PKT_CB_USE_MON);
    EXPECT(ocsd_dt_process_data(tree, OCSD_OP_DATA, 32, 16, frame, &used), OCSD_RESP_WAIT);
    EXPECT(used, 16);
    EXPECT(ocsd_dt_process_data(tree, OCSD_OP_FLUSH, 0, 0, NULL, NULL), OCSD_RESP_CONT);
    EXPECT(ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL), OCSD_RESP_CONT);
    EXPECT(ocsd_dt_process_data(tree, OCSD_OP_RESET, 0, 0, NULL, NULL), OCSD_RESP_CONT);
    EXPECT_TEXT(state.events, "[0] 32:21->1004 [4] 33:21->1044 op2 [8] op1 op3 ");
    if (!is_old_opencsd()) /* which loses these messages */
        EXPECT_TEXT(log,
                    "OFFSETS_0033 : 0x001b (OCSD_ERR_MEM_NACC) [Unable to access required memory "
                    "address.]; TrcIdx=34; CS ID=21; no code");
}

void check_custom_decoder(void)
{
    ocsd_extern_dcd_fact_t factory = {create, destroy, .csidFromConfig = NULL};
    dcd_tree_handle_t tree =
        ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED, OCSD_DFRMTR_FRAME_MEM_ALIGN);
    uint8_t settings = TRACE_ID, id = 0;
    char text[64];

    EXPECT(ocsd_register_custom_decoder("OFFSETS", &factory), OCSD_ERR_INVALID_PARAM_VAL);
    factory.csidFromConfig = trace_id_of;
    EXPECT(ocsd_register_custom_decoder("PTM", &factory), OCSD_ERR_DCDREG_NAME_REPEAT);
    EXPECT(ocsd_register_custom_decoder("OFFSETS", &factory), OCSD_OK);
    EXPECT(factory.protocol_id, OCSD_PROTOCOL_CUSTOM_0);
    EXPECT(ocsd_cust_protocol_to_str(factory.protocol_id, &id, text, sizeof text), OCSD_OK);
    EXPECT_TEXT(text, "CUSTOM_PKT[]: print unsupported; protocol(100).");
    EXPECT(ocsd_cust_protocol_to_str(OCSD_PROTOCOL_CUSTOM_1, &id, text, sizeof text),
           OCSD_ERR_NO_PROTOCOL);

    EXPECT(ocsd_dt_create_decoder(tree, "OFFSETS", OCSD_CREATE_FLG_FULL_DECODER, &settings, &id),
           OCSD_OK);
    EXPECT(id, TRACE_ID);
    decode(tree);
    ocsd_destroy_dcd_tree(tree);
    EXPECT(state.destroyed, 1);
    if (is_old_opencsd())
        return; /* it crashes in the next call */
    EXPECT(ocsd_deregister_decoders(), OCSD_OK);
    EXPECT(ocsd_cust_protocol_to_str(factory.protocol_id, &id, text, sizeof text),
           OCSD_ERR_NO_PROTOCOL);
}
