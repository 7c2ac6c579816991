/* The arguments: MODE DECODER FRAME_FLAGS CHUNK WAIT_EVERY TRACE, then any number of
 * "settings FILE" and "code FILE ADDRESS".
 *
 * MODE is "elements", "packets" (a sink that shows the structs' fields), "monitor" or "printers".
 */
#include "client.h"

static ocsd_trace_protocol_t protocol;
static unsigned wait_every, answers;

static ocsd_datapath_resp_t answer(void)
{
    return wait_every && ++answers % wait_every == 0 ? OCSD_RESP_WAIT : OCSD_RESP_CONT;
}

static ocsd_datapath_resp_t on_element(const void *context, ocsd_trc_index_t index,
                                       uint8_t trace_id, const ocsd_generic_trace_elem *element)
{
    ocsd_generic_trace_elem copy = *element;
    char text[512];

    (void)context;
    EXPECT(ocsd_gen_elem_str(&copy, text, sizeof text), OCSD_OK);
    printf("Idx:%u; ID:%x; %s", index, trace_id, text);
    if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE)
        printf(" security=%d id=%x", element->context.security_level, element->context.context_id);
    if (element->elem_type == OCSD_GEN_TRC_ELEM_SWTRACE && element->extended_data)
        printf(" payload=%x", *(const uint8_t *)element->ptr_extended_data);
    puts("");
    return answer();
}

static void print_etm4(const ocsd_etmv4_i_pkt *p)
{
    printf("type=%x err=%x version=%x address=%" PRIx64 "/%d atoms=%x/%d", p->type, p->err_type,
           p->protocol_version, p->v_addr.val, p->v_addr_ISA, p->atom.num ? p->atom.En_bits : 0,
           p->atom.num);
    printf(" context=%d%d%d/%x/%x time=%" PRIx64, p->context.EL, p->context.SF, p->context.NS,
           p->context.ctxtID, p->context.VMID, p->ts.timestamp);
    if (p->type == ETM4_PKT_I_TIMESTAMP)
        printf("/%d", p->ts.bits_changed);
    if (p->pkt_valid.bits.cc_valid)
        printf(" cycles=%u", p->cycle_count);
}

static void print_aarch32(const ocsd_pkt_vaddr *address, ocsd_isa isa, uint32_t context_id,
                          uint64_t time)
{
    printf(" address=%" PRIx64 " isa=%d id=%x time=%" PRIx64, address->val,
           address->valid_bits ? (int)isa : -1, context_id, time);
}

static void print_etm3(const ocsd_etmv3_pkt *p)
{
    printf("type=%d err=%d", p->type, p->err_type);
    print_aarch32(&p->addr, p->curr_isa, p->context.ctxtID, p->timestamp);
    if (p->type == ETM3_PKT_P_HDR)
        printf(" atoms=%x/%d", p->atom.En_bits, p->atom.num);
    if (p->exception.bits.present)
        printf(" exception=%d/%d/%d", p->exception.type, p->exception.number,
               p->exception.bits.cancel);
}

static void print_ptm(const ocsd_ptm_pkt *p)
{
    printf("type=%d err=%d", p->type, p->err_type);
    print_aarch32(&p->addr, p->curr_isa, p->context.ctxtID, p->timestamp);
    if (p->type == PTM_PKT_ATOM)
        printf(" atoms=%x/%d", p->atom.En_bits, p->atom.num);
    if (p->exception.bits.present)
        printf(" exception=%d/%d", p->exception.type, p->exception.number);
}

static void print_stm(const ocsd_stm_pkt *p)
{
    printf("type=%d err=%d source=%d/%d time=%" PRIx64 "/%d marker=%d", p->type, p->err_type,
           p->master, p->channel, p->timestamp, p->ts_type, p->pkt_has_marker);
}

static void print_text(ocsd_datapath_op_t op, ocsd_trc_index_t index, const void *packet)
{
    char text[512];

    if (op != OCSD_OP_DATA) {
        printf("operation %d\n", op);
        return;
    }
    EXPECT(ocsd_pkt_str(protocol, packet, text, sizeof text), OCSD_OK);
    printf(" Idx:%u; %s\n", index, text);
}

static ocsd_datapath_resp_t on_packet(const void *context, ocsd_datapath_op_t op,
                                      ocsd_trc_index_t index, const void *packet)
{
    (void)context;
    if (packet && protocol == OCSD_PROTOCOL_ETMV3)
        print_etm3(packet);
    else if (packet && protocol == OCSD_PROTOCOL_PTM)
        print_ptm(packet);
    else if (packet && protocol == OCSD_PROTOCOL_STM)
        print_stm(packet);
    else if (packet)
        print_etm4(packet);
    print_text(op, index, packet);
    return packet ? answer() : OCSD_RESP_CONT;
}

static void on_bytes(const void *context, ocsd_datapath_op_t op, ocsd_trc_index_t index,
                     const void *packet, uint32_t size, const uint8_t *bytes)
{
    (void)context;
    for (uint32_t i = 0; i < size; i++)
        printf("%02x", bytes[i]);
    print_text(op, index, packet);
}

static uint8_t *read_file(const char *path, uint32_t *size)
{
    enum { MOST = 1 << 22 };
    FILE *file = fopen(path, "rb");
    uint8_t *bytes = malloc(MOST);

    if (!file || !bytes)
        abort();
    *size = (uint32_t)fread(bytes, 1, MOST, file);
    EXPECT(feof(file) != 0, true);
    fclose(file);
    return bytes;
}

static uint8_t add_decoder(dcd_tree_handle_t tree, const char *mode, const char *name,
                           const char *path)
{
    bool parses = strcmp(mode, "packets") == 0;
    uint32_t size;
    uint8_t *settings = read_file(path, &size), id = 0;

    EXPECT(ocsd_dt_create_decoder(
               tree, name, parses ? OCSD_CREATE_FLG_PACKET_PROC : OCSD_CREATE_FLG_FULL_DECODER,
               settings, &id),
           OCSD_OK);
    if (parses)
        EXPECT(ocsd_dt_attach_packet_callback(tree, id, OCSD_C_API_CB_PKT_SINK, on_packet, NULL),
               OCSD_OK);
    if (strcmp(mode, "monitor") == 0)
        EXPECT(ocsd_dt_attach_packet_callback(tree, id, OCSD_C_API_CB_PKT_MON, on_bytes, NULL),
               OCSD_OK);
    if (strcmp(mode, "printers") == 0)
        EXPECT(ocsd_dt_set_pkt_protocol_printer(tree, id, 1), OCSD_OK);
    free(settings);
    return id;
}

static void feed(dcd_tree_handle_t tree, const char *path, uint32_t chunk)
{
    uint32_t size, used = 0;
    uint8_t *trace = read_file(path, &size);
    ocsd_datapath_resp_t response = OCSD_RESP_CONT;

    for (uint32_t at = 0; at < size && OCSD_DATA_RESP_IS_CONT(response); at += used) {
        response = ocsd_dt_process_data(tree, OCSD_OP_DATA, at,
                                        size - at < chunk ? size - at : chunk, trace + at, &used);
        printf("data at %u: response %d, %u consumed\n", at, response, used);
        while (OCSD_DATA_RESP_IS_WAIT(response))
            printf("flush: response %d\n",
                   response = ocsd_dt_process_data(tree, OCSD_OP_FLUSH, 0, 0, NULL, NULL));
    }
    wait_every = 0;
    printf("end: response %d\n", ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL));
    free(trace);
}

static void print_statistics(dcd_tree_handle_t tree, uint8_t id)
{
    ocsd_decode_stats_t *stats;

    if (ocsd_dt_get_decode_stats(tree, id, &stats) == OCSD_OK)
        printf("statistics %" PRIu64 " %" PRIu64 " %u %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64
               "\n",
               stats->channel_total, stats->channel_unsynced, stats->bad_header_errs,
               stats->demux.valid_id_bytes, stats->demux.no_id_bytes,
               stats->demux.reserved_id_bytes, stats->demux.frame_bytes);
}

static ocsd_trace_protocol_t protocol_named(const char *name)
{
    static const char *const names[] = {"", "ETMV3", "ETMV4I", "", "PTM", "STM", "ETE"};
    ocsd_trace_protocol_t found = OCSD_PROTOCOL_ETE;

    while (found && strcmp(names[found], name) != 0)
        found--;
    return found;
}

void print_transcript(char **arguments)
{
    const char *mode = arguments[0], *name = arguments[1];
    uint32_t flags = (uint32_t)atoi(arguments[2]);
    dcd_tree_handle_t tree =
        ocsd_create_dcd_tree(flags ? OCSD_TRC_SRC_FRAME_FORMATTED : OCSD_TRC_SRC_SINGLE, flags);
    uint8_t id = 0;

    protocol = protocol_named(name);
    wait_every = (unsigned)atoi(arguments[4]);
    EXPECT(ocsd_def_errlog_init(OCSD_ERR_SEV_ERROR, 1), OCSD_OK);
    EXPECT(ocsd_def_errlog_config_output(C_API_MSGLOGOUT_FLG_STDOUT, NULL), OCSD_OK);
    for (char **word = arguments + 6; *word; word += **word == 'c' ? 3 : 2) {
        if (**word == 'c')
            EXPECT(ocsd_dt_add_binfile_mem_acc(tree, strtoull(word[2], NULL, 0), OCSD_MEM_SPACE_ANY,
                                               word[1]),
                   OCSD_OK);
        else
            id = add_decoder(tree, mode, name, word[1]);
    }
    EXPECT(ocsd_dt_set_gen_elem_outfn(tree, on_element, NULL), OCSD_OK);
    if (strcmp(mode, "printers") == 0) {
        EXPECT(ocsd_dt_set_gen_elem_printer(tree), OCSD_OK);
        EXPECT(flags && ocsd_dt_set_raw_frame_printer(tree, OCSD_DFRMTR_PACKED_RAW_OUT |
                                                                OCSD_DFRMTR_UNPACKED_RAW_OUT),
               false);
    }
    feed(tree, arguments[5], (uint32_t)atoi(arguments[3]));
    print_statistics(tree, id);
    ocsd_destroy_dcd_tree(tree);
}
