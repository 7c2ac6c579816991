/* Decoders that a client supplies for protocols of its own. */
#ifndef SL_OCSD_CUSTOM_H
#define SL_OCSD_CUSTOM_H

#include "element.h"
#include "errors.h"

/* ---- What the library offers a decoder. Each takes the table's lib_context first. ---- */

typedef FnTraceElemIn fnGenElemOpCB;
typedef FnDefPktDataMon fnPktMonCB;
typedef FnDefPktDataIn fnPktDataSinkCB;
typedef void (*fnLogErrorCB)(const void *library, ocsd_err_severity_t severity, ocsd_err_t code,
                             ocsd_trc_index_t index, uint8_t trace_id, const char *message);
typedef void (*fnLogMsgCB)(const void *library, ocsd_err_severity_t severity, const char *message);
typedef ocsd_err_t (*fnDecodeArmInstCB)(const void *library, ocsd_instr_info *instruction);

/* `*size` is how many bytes are wanted, and then how many there were. */
typedef ocsd_err_t (*fnMemAccessCB)(const void *library, ocsd_vaddr_t address, uint8_t trace_id,
                                    ocsd_mem_space_acc_t space, uint32_t *size, uint8_t *out);

/* Valid only while the decoder is being created: copy it. */
typedef struct _ocsd_extern_dcd_cb_fns {
    fnGenElemOpCB fn_gen_elem_out;
    fnLogErrorCB fn_log_error;
    fnLogMsgCB fn_log_msg;
    fnDecodeArmInstCB fn_arm_instruction_decode;
    fnMemAccessCB fn_memory_access;
    fnPktMonCB fn_packet_mon;
    fnPktDataSinkCB fn_packet_data_sink;
    int packetCBFlags;
    const void *lib_context;
} ocsd_extern_dcd_cb_fns;

/* ---- One decoder ---- */

typedef ocsd_datapath_resp_t (*fnTraceDataIn)(const void *decoder, ocsd_datapath_op_t op,
                                              ocsd_trc_index_t index, uint32_t size,
                                              const uint8_t *bytes, uint32_t *consumed);

/* Tells the decoder which packet callbacks the client has attached. */
typedef void (*fnUpdatePktMonFlags)(const void *decoder, int flags);
#define OCSD_CUST_DCD_PKT_CB_USE_MON (1 << 0)
#define OCSD_CUST_DCD_PKT_CB_USE_SINK (1 << 1)

/* Every field must be set. */
typedef struct _ocsd_extern_dcd_inst {
    fnTraceDataIn fn_data_in;
    fnUpdatePktMonFlags fn_update_pkt_mon;
    void *decoder_handle;
    char *p_decoder_name;
    uint8_t cs_id;
} ocsd_extern_dcd_inst_t;

/* ---- One protocol ---- */

typedef ocsd_err_t (*fnCreateCustomDecoder)(int flags, const void *settings,
                                            const ocsd_extern_dcd_cb_fns *library,
                                            ocsd_extern_dcd_inst_t *decoder);
typedef ocsd_err_t (*fnDestroyCustomDecoder)(const void *decoder);
typedef ocsd_err_t (*fnGetCSIDFromConfig)(const void *settings, unsigned char *trace_id);
typedef ocsd_err_t (*fnPacketToString)(const void *packet, char *out, int size);

typedef struct _ocsd_extern_dcd_fact {
    fnCreateCustomDecoder createDecoder;
    fnDestroyCustomDecoder destroyDecoder;
    fnGetCSIDFromConfig csidFromConfig;
    fnPacketToString pktToString;      /* optional */
    ocsd_trace_protocol_t protocol_id; /* set by registration */
} ocsd_extern_dcd_fact_t;

#endif
