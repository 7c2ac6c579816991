#include "client.h"

static const ocsd_etmv4_cfg etm4 = {0x28000ea1,       0x4100f403,           0x488,
                                    .reg_configr = 1, .reg_traceidr = 0x10, ARCH_V8,
                                    profile_CortexA};
static const ocsd_ptm_cfg ptm = {0x411cf312, .reg_trc_id = 0x20, ARCH_V7, profile_CortexA};
static const uint8_t zeros[64];

static dcd_tree_handle_t framed_tree(int decoder_flags)
{
    dcd_tree_handle_t tree =
        ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED, OCSD_DFRMTR_FRAME_MEM_ALIGN);
    unsigned char id = 0;

    EXPECT(ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, decoder_flags, &etm4, &id),
           OCSD_OK);
    EXPECT(id, 0x10);
    return tree;
}

static ocsd_datapath_resp_t ignore_packet(const void *context, ocsd_datapath_op_t op,
                                          ocsd_trc_index_t index, const void *packet)
{
    (void)context, (void)op, (void)index, (void)packet;
    return OCSD_RESP_CONT;
}

static uint32_t read_nothing(const void *context, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
                             uint32_t size, uint8_t *out)
{
    (void)context, (void)address, (void)space, (void)size, (void)out;
    return 0;
}

static void check_before_any_logger(void)
{
    ocsd_trc_index_t index = 0;
    uint8_t id = 0;
    char text[64] = "unchanged";
    uint32_t version = ocsd_get_version();

    EXPECT(ocsd_def_errlog_config_output(C_API_MSGLOGOUT_FLG_STDOUT, NULL), OCSD_ERR_NOT_INIT);
    EXPECT(ocsd_get_last_err(&index, &id, text, sizeof text), OCSD_OK);
    EXPECT(index, OCSD_BAD_TRC_INDEX);
    EXPECT(id, OCSD_BAD_CS_SRC_ID);
    EXPECT_TEXT(text, "");
    snprintf(text, sizeof text, "%u.%u.%u", version >> 16, (version >> 8) & 0xff, version & 0xff);
    EXPECT_TEXT(ocsd_get_version_str(), text);
}

static void check_trees_and_decoders(void)
{
    dcd_tree_handle_t tree = framed_tree(OCSD_CREATE_FLG_FULL_DECODER);
    ocsd_decode_stats_t *stats;
    unsigned char id;

    EXPECT(!ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED, 0), true);
    EXPECT(!ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED, 0x44), true);
    EXPECT(!ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED, 0x05), true);
    EXPECT(ocsd_dt_create_decoder(tree, "ETMV4I", 2, &etm4, &id), OCSD_ERR_ATTACH_TOO_MANY);
    EXPECT(ocsd_dt_create_decoder(tree, "ETMV4D", 2, &etm4, &id), OCSD_ERR_DCDREG_NAME_UNKNOWN);
    EXPECT(ocsd_dt_create_decoder(tree, "PTM", 1, &ptm, &id), OCSD_OK);
    EXPECT(id, 0x20);

    EXPECT(ocsd_dt_attach_packet_callback(tree, 0x11, 0, ignore_packet, NULL), OCSD_ERR_INVALID_ID);
    EXPECT(ocsd_dt_attach_packet_callback(tree, 0x10, 0, ignore_packet, NULL),
           OCSD_ERR_INVALID_PARAM_TYPE);
    EXPECT(ocsd_dt_attach_packet_callback(tree, 0x20, 2, ignore_packet, NULL),
           OCSD_ERR_INVALID_PARAM_VAL);
    EXPECT(ocsd_dt_attach_packet_callback(tree, 0x20, 0, ignore_packet, NULL), OCSD_OK);
    EXPECT(ocsd_dt_set_pkt_protocol_printer(tree, 0x11, 0), OCSD_ERR_INVALID_PARAM_VAL);
    EXPECT(ocsd_dt_get_decode_stats(tree, 0x11, &stats), OCSD_ERR_INVALID_PARAM_VAL);
    EXPECT(ocsd_dt_get_decode_stats(tree, 0x20, &stats), OCSD_ERR_NOT_INIT);
    EXPECT(ocsd_dt_remove_decoder(tree, 0x70), OCSD_ERR_INVALID_ID);
    EXPECT(ocsd_dt_remove_decoder(tree, 0x11), OCSD_OK);
    EXPECT(ocsd_dt_remove_decoder(tree, 0x20), OCSD_OK);
    EXPECT(ocsd_dt_create_decoder(tree, "PTM", 0, &ptm, &id), OCSD_ERR_INVALID_PARAM_VAL);
    ocsd_destroy_dcd_tree(tree);
    ocsd_destroy_dcd_tree(NULL);
}

static void check_data_path(void)
{
    dcd_tree_handle_t tree = framed_tree(OCSD_CREATE_FLG_PACKET_PROC);
    ocsd_decode_stats_t *stats;
    uint32_t used = 1;
    ocsd_trc_index_t index;
    uint8_t id;
    char text[256];

    capture_log(tree, OCSD_ERR_SEV_ERROR);
    EXPECT(ocsd_dt_process_data(NULL, OCSD_OP_RESET, 0, 0, NULL, NULL), OCSD_RESP_FATAL_NOT_INIT);
    EXPECT(ocsd_dt_process_data(tree, 7, 0, 0, NULL, NULL), OCSD_RESP_FATAL_INVALID_OP);
    EXPECT(ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, 0, zeros, &used),
           OCSD_RESP_FATAL_INVALID_PARAM);
    EXPECT(ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, 20, zeros, &used),
           OCSD_RESP_FATAL_INVALID_DATA);
    EXPECT(used, 0);
    EXPECT(ocsd_get_last_err(&index, &id, text, sizeof text), OCSD_ERR_INVALID_PARAM_VAL);
    EXPECT(strstr(text, "Input block incorrect size, must be 16 byte multiple") != NULL, true);

    EXPECT(ocsd_dt_process_data(tree, OCSD_OP_RESET, 0, 0, NULL, NULL), OCSD_RESP_CONT);
    EXPECT(ocsd_dt_process_data(tree, OCSD_OP_DATA, 100, 32, zeros, &used), OCSD_RESP_CONT);
    EXPECT(used, 32);
    EXPECT(ocsd_dt_process_data(tree, OCSD_OP_DATA, 100, 32, zeros, &used),
           OCSD_RESP_FATAL_INVALID_DATA);
    EXPECT(ocsd_get_last_err(&index, &id, text, sizeof text), OCSD_ERR_DFMTR_NOTCONTTRACE);
    EXPECT(ocsd_dt_process_data(tree, OCSD_OP_FLUSH, 0, 0, NULL, NULL), OCSD_RESP_CONT);

    EXPECT(ocsd_dt_get_decode_stats(tree, 0x10, &stats), OCSD_OK);
    EXPECT(stats->demux.unknown_id_bytes, 30);
    EXPECT(ocsd_dt_reset_decode_stats(tree, 0x10), OCSD_OK);
    EXPECT(ocsd_dt_get_decode_stats(tree, 0x10, &stats), OCSD_OK);
    EXPECT(stats->demux.unknown_id_bytes, 0);
    ocsd_destroy_dcd_tree(tree);
}

static void check_unfinished_trees(void)
{
    dcd_tree_handle_t tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0xffff);
    unsigned char id;
    uint32_t used;

    capture_log(tree, OCSD_ERR_SEV_NONE);
    EXPECT(ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, 1, zeros, &used), OCSD_RESP_FATAL_NOT_INIT);
    EXPECT(ocsd_dt_create_decoder(tree, "ETMV4I", 2, &etm4, &id), OCSD_OK);
    EXPECT(ocsd_dt_create_decoder(tree, "PTM", 2, &ptm, &id), OCSD_ERR_ATTACH_TOO_MANY);
    EXPECT(ocsd_dt_process_data(tree, OCSD_OP_RESET, 0, 0, NULL, NULL), OCSD_RESP_FATAL_NOT_INIT);
    EXPECT(ocsd_dt_set_gen_elem_printer(tree), OCSD_OK);
    EXPECT(ocsd_dt_process_data(tree, OCSD_OP_RESET, 0, 0, NULL, NULL), OCSD_RESP_FATAL_NOT_INIT);
    EXPECT(ocsd_dt_add_buffer_mem_acc(tree, 0, OCSD_MEM_SPACE_ANY, zeros, 4), OCSD_OK);
    EXPECT(ocsd_dt_process_data(tree, OCSD_OP_RESET, 0, 0, NULL, NULL), OCSD_RESP_CONT);
    ocsd_destroy_dcd_tree(tree);
}

static void check_memory(void)
{
    static const ocsd_file_mem_region_t parts[] = {
        {16, 0x8000, 16}, {32, 0x9000, 16}, {60, 0xa000, 16}};
    const ocsd_mem_space_acc_t el1 = OCSD_MEM_SPACE_EL1N, el3 = OCSD_MEM_SPACE_EL3;
    dcd_tree_handle_t tree = framed_tree(OCSD_CREATE_FLG_FULL_DECODER);
    const char *log = capture_log(tree, OCSD_ERR_SEV_INFO);

    for (int i = 0; i < 2; i++) {
        FILE *file = fopen(i ? "parts.bin" : "code.bin", "wb");
        EXPECT(file && fwrite(zeros, 63, 1, file) == 1 && fclose(file) == 0, true);
    }
    EXPECT(ocsd_dt_remove_mem_acc(tree, 0x1000, el1), OCSD_ERR_NOT_INIT);
    EXPECT(ocsd_dt_add_buffer_mem_acc(tree, 0x1000, el1, zeros, 2), OCSD_ERR_INVALID_PARAM_VAL);
    EXPECT(ocsd_dt_add_buffer_mem_acc(tree, 0x1001, el1, zeros, 64),
           OCSD_ERR_MEM_ACC_RANGE_INVALID);
    EXPECT(ocsd_dt_add_buffer_mem_acc(tree, 0x1000, el1, zeros, 64), OCSD_OK);
    EXPECT(ocsd_dt_add_buffer_mem_acc(tree, 0x1020, el1, zeros, 64), OCSD_ERR_MEM_ACC_OVERLAP);
    EXPECT(ocsd_dt_add_buffer_mem_acc(tree, 0x1020, el3, zeros, 64), OCSD_OK);
    EXPECT(ocsd_dt_add_callback_mem_acc(tree, 0x2000, 0x2fff, el1, NULL, NULL),
           OCSD_ERR_INVALID_PARAM_VAL);
    EXPECT(ocsd_dt_add_callback_mem_acc(tree, 0x2000, 0x2fff, el1, read_nothing, NULL), OCSD_OK);
    EXPECT(ocsd_dt_add_binfile_mem_acc(tree, 0x4000, el1, ""), OCSD_ERR_INVALID_PARAM_VAL);
    EXPECT(ocsd_dt_add_binfile_mem_acc(tree, 0x4000, el1, "absent.bin"), OCSD_ERR_NOT_INIT);
    EXPECT(ocsd_dt_add_binfile_mem_acc(tree, 0x4000, el1, "code.bin"), OCSD_OK);
    EXPECT(ocsd_dt_add_binfile_mem_acc(tree, 0x5000, el1, "code.bin"),
           OCSD_ERR_MEM_ACC_FILE_DIFF_RANGE);
    EXPECT(ocsd_dt_add_binfile_region_mem_acc(tree, parts, 3, OCSD_MEM_SPACE_ANY, "parts.bin"),
           OCSD_OK);
    EXPECT(ocsd_dt_remove_mem_acc(tree, 0x1010, el3), OCSD_ERR_INVALID_PARAM_VAL);
    EXPECT(ocsd_dt_remove_mem_acc(tree, 0x1030, el3), OCSD_OK);

    ocsd_tl_log_mapped_mem_ranges(tree);
    EXPECT_TEXT(log, "Gen_Info : Mapped Memory Accessors\n"
                     "Gen_Info : BuffAcc; Range::0x1000:103f; Mem Space::EL1N\n"
                     "Gen_Info : CB  Acc; Range::0x2000:2fff; Mem Space::EL1N\n"
                     "Gen_Info : FileAcc; Range::0x4000:403d; Mem Space::EL1N\nFilename=code.bin\n"
                     "Gen_Info : FileAcc; Range::0x8000:800f; Mem Space::Any\n"
                     "FileAcc; Range::0x9000:900f; Mem Space::Any\nFilename=parts.bin\n"
                     "Gen_Info : ========================\n");
    ocsd_destroy_dcd_tree(tree);
}

static void check_text(void)
{
    ocsd_generic_trace_elem element;
    ocsd_stm_pkt packet = {.type = STM_PKT_D8, .payload.D8 = 0xab};
    char text[128];

    ocsd_err_str(OCSD_ERR_FILE_ERROR, text, sizeof text);
    EXPECT_TEXT(text, "0x0008 (OCSD_ERR_FILE_ERROR) [File access error]; ");
    memset(&element, 0xff, sizeof element);
    ocsd_gen_elem_init(&element, OCSD_GEN_TRC_ELEM_EXCEPTION_RET);
    EXPECT(element.flag_bits || element.ptr_extended_data, false);
    EXPECT(ocsd_gen_elem_str(&element, text, sizeof text), OCSD_OK);
    EXPECT_TEXT(text, "OCSD_GEN_TRC_ELEM_EXCEPTION_RET()");
    EXPECT(ocsd_gen_elem_str(&element, text, 5), OCSD_OK);
    EXPECT_TEXT(text, "OCSD");
    EXPECT(ocsd_gen_elem_str(&element, text, 1), OCSD_ERR_INVALID_PARAM_VAL);
    EXPECT(ocsd_pkt_str(OCSD_PROTOCOL_STM, &packet, text, sizeof text), OCSD_OK);
    EXPECT_TEXT(text, "D8:8 bit data; Data=0xab");
    EXPECT(ocsd_pkt_str(OCSD_PROTOCOL_UNKNOWN, &packet, text, sizeof text), OCSD_ERR_NO_PROTOCOL);
}

static void check_log_file(void)
{
    dcd_tree_handle_t tree = framed_tree(OCSD_CREATE_FLG_PACKET_PROC);
    const char *log = capture_log(tree, OCSD_ERR_SEV_NONE);
    char text[32] = "";

    remove("log.txt");
    ocsd_def_errlog_msgout("to the callback");
    EXPECT(ocsd_def_errlog_config_output(C_API_MSGLOGOUT_FLG_NONE, "log.txt"), OCSD_OK);
    ocsd_def_errlog_msgout("to the file");
    EXPECT_TEXT(log, "to the callback");

    FILE *file = fopen("log.txt", "r");
    EXPECT(file && fgets(text, sizeof text, file) && fclose(file) == 0, true);
    EXPECT_TEXT(text, "to the file");
    ocsd_destroy_dcd_tree(tree);
}

void check_calls(void)
{
    check_before_any_logger();
    check_trees_and_decoders();
    check_data_path();
    check_unfinished_trees();
    check_memory();
    check_text();
    check_log_file();
}
