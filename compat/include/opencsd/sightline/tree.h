/* Decode trees: how they are set up, how trace flows through them, and what they count. */
#ifndef SL_OCSD_TREE_H
#define SL_OCSD_TREE_H

#include <inttypes.h>

/* ---- Creating a tree ---- */

typedef void *dcd_tree_handle_t;
#define C_API_INVALID_TREE_HANDLE ((dcd_tree_handle_t)0)

typedef enum _ocsd_dcd_tree_src_t {
    OCSD_TRC_SRC_FRAME_FORMATTED,
    OCSD_TRC_SRC_SINGLE
} ocsd_dcd_tree_src_t;

#define OCSD_DFRMTR_FRAME_SIZE 16
#define OCSD_DFRMTR_HAS_FSYNCS (1 << 0)
#define OCSD_DFRMTR_HAS_HSYNCS (1 << 1)
#define OCSD_DFRMTR_FRAME_MEM_ALIGN (1 << 2) /* excludes the two above */
#define OCSD_DFRMTR_PACKED_RAW_OUT (1 << 3)
#define OCSD_DFRMTR_UNPACKED_RAW_OUT (1 << 4)
#define OCSD_DFRMTR_RESET_ON_4X_FSYNC (1 << 5) /* honour Linux's barrier */
#define OCSD_DFRMTR_VALID_MASK 0x3f

typedef enum _rcdtl_rawframe_elem_t {
    OCSD_FRM_NONE,
    OCSD_FRM_PACKED,
    OCSD_FRM_HSYNC,
    OCSD_FRM_FSYNC,
    OCSD_FRM_ID_DATA
} ocsd_rawframe_elem_t;

/* ---- Creating a decoder ---- */

#define OCSD_BUILTIN_DCD_ETE "ETE"
#define OCSD_BUILTIN_DCD_ETMV3 "ETMV3"
#define OCSD_BUILTIN_DCD_ETMV4D "ETMV4D" /* named, but no such decoder exists */
#define OCSD_BUILTIN_DCD_ETMV4I "ETMV4I"
#define OCSD_BUILTIN_DCD_ITM "ITM"
#define OCSD_BUILTIN_DCD_PTM "PTM"
#define OCSD_BUILTIN_DCD_STM "STM"

typedef enum _ocsd_trace_protocol_t {
    OCSD_PROTOCOL_UNKNOWN,
    OCSD_PROTOCOL_ETMV3,
    OCSD_PROTOCOL_ETMV4I,
    OCSD_PROTOCOL_ETMV4D,
    OCSD_PROTOCOL_PTM,
    OCSD_PROTOCOL_STM,
    OCSD_PROTOCOL_ETE,
    OCSD_PROTOCOL_ITM,
    OCSD_PROTOCOL_BUILTIN_END,
    OCSD_PROTOCOL_CUSTOM_0 = 100,
    OCSD_PROTOCOL_CUSTOM_1,
    OCSD_PROTOCOL_CUSTOM_2,
    OCSD_PROTOCOL_CUSTOM_3,
    OCSD_PROTOCOL_CUSTOM_4,
    OCSD_PROTOCOL_CUSTOM_5,
    OCSD_PROTOCOL_CUSTOM_6,
    OCSD_PROTOCOL_CUSTOM_7,
    OCSD_PROTOCOL_CUSTOM_8,
    OCSD_PROTOCOL_CUSTOM_9,
    OCSD_PROTOCOL_END
} ocsd_trace_protocol_t;

#define OCSD_PROTOCOL_IS_BUILTIN(p)                                                                \
    ((p) != OCSD_PROTOCOL_UNKNOWN && (p) < OCSD_PROTOCOL_BUILTIN_END)
#define OCSD_PROTOCOL_IS_CUSTOM(p) (OCSD_PROTOCOL_CUSTOM_0 <= (p) && (p) < OCSD_PROTOCOL_END)

#define OCSD_CREATE_FLG_PACKET_PROC (1 << 0)
#define OCSD_CREATE_FLG_FULL_DECODER (1 << 1)
#define OCSD_CREATE_FLG_INST_ID (1 << 2) /* log the trace ID as part of the decoder's name */

/* What becomes of a bad packet in a decoder that only parses. */
#define OCSD_OPFLG_PKTPROC_NOFWD_BAD_PKTS (1 << 4)
#define OCSD_OPFLG_PKTPROC_NOMON_BAD_PKTS (1 << 5)
#define OCSD_OPFLG_PKTPROC_ERR_BAD_PKTS (1 << 6)
#define OCSD_OPFLG_PKTPROC_UNSYNC_ON_BAD_PKTS (1 << 7)
#define OCSD_OPFLG_PKTPROC_COMMON 0xf0

/* The same in a full decoder, and its checks of the trace against the code. */
#define OCSD_OPFLG_PKTDEC_ERROR_BAD_PKTS (1 << 8)
#define OCSD_OPFLG_PKTDEC_HALT_BAD_PKTS (1 << 9)
#define OCSD_OPFLG_N_UNCOND_DIR_BR_CHK (1 << 10)
#define OCSD_OPFLG_STRICT_N_UNCOND_BR_CHK (1 << 11)
#define OCSD_OPFLG_CHK_RANGE_CONTINUE (1 << 12)
#define OCSD_OPFLG_N_UNCOND_CHK_NO_THUMB (1 << 13)
#define OCSD_OPFLG_PKTDEC_COMMON 0x3f00

/* Flags whose meaning depends on the protocol. */
#define OCSD_OPFLG_COMP_MODE_MASK 0xffff0000
#define ETE_OPFLG_PKTDEC_SRCADDR_N_ATOMS (1 << 16)
#define ETM4_OPFLG_PKTDEC_AA64_OPCODE_CHK (1 << 17)
#define ETE_ETM4_OPFLG_MASK 0x30000

#define OCSD_BAD_CS_SRC_ID ((uint8_t)0xff)
#define OCSD_IS_VALID_CS_SRC_ID(id) (0x01 <= (id) && (id) <= 0x6f)
#define OCSD_IS_RESERVED_CS_SRC_ID(id) ((id) <= 0x7f && !OCSD_IS_VALID_CS_SRC_ID(id))

/* ---- Feeding trace ---- */

/* A position in the trace. It wraps at 4 GiB. */
typedef uint32_t ocsd_trc_index_t;
#define OCSD_TRC_IDX_STR PRIu32
#define OCSD_BAD_TRC_INDEX UINT32_MAX

typedef enum _ocsd_datapath_op_t {
    OCSD_OP_DATA,
    OCSD_OP_EOT,   /* the trace has ended */
    OCSD_OP_FLUSH, /* go on after a WAIT */
    OCSD_OP_RESET  /* what comes next does not follow from what came before */
} ocsd_datapath_op_t;

/* A call returns the highest response that arose in it. */
typedef enum _ocsd_datapath_resp_t {
    OCSD_RESP_CONT,
    OCSD_RESP_WARN_CONT,
    OCSD_RESP_ERR_CONT,
    OCSD_RESP_WAIT,
    OCSD_RESP_WARN_WAIT,
    OCSD_RESP_ERR_WAIT,
    OCSD_RESP_FATAL_NOT_INIT,
    OCSD_RESP_FATAL_INVALID_OP,
    OCSD_RESP_FATAL_INVALID_PARAM,
    OCSD_RESP_FATAL_INVALID_DATA,
    OCSD_RESP_FATAL_SYS_ERR
} ocsd_datapath_resp_t;

#define OCSD_DATA_RESP_IS_CONT(r) ((r) <= OCSD_RESP_ERR_CONT)
#define OCSD_DATA_RESP_IS_FATAL(r) ((r) > OCSD_RESP_ERR_WAIT)
#define OCSD_DATA_RESP_IS_WAIT(r) (!OCSD_DATA_RESP_IS_CONT(r) && !OCSD_DATA_RESP_IS_FATAL(r))
#define OCSD_DATA_RESP_IS_WARN(r) ((r) == OCSD_RESP_WARN_CONT || (r) == OCSD_RESP_WARN_WAIT)
#define OCSD_DATA_RESP_IS_ERR(r) ((r) == OCSD_RESP_ERR_CONT || (r) == OCSD_RESP_ERR_WAIT)
#define OCSD_DATA_RESP_IS_WARN_OR_ERR(r) (OCSD_DATA_RESP_IS_WARN(r) || OCSD_DATA_RESP_IS_ERR(r))

/* ---- Receiving packets. `packet` is the protocol's struct, and NULL unless `op` is DATA. ---- */

typedef enum _ocsd_c_api_cb_types {
    OCSD_C_API_CB_PKT_SINK,
    OCSD_C_API_CB_PKT_MON
} ocsd_c_api_cb_types;

typedef ocsd_datapath_resp_t (*FnDefPktDataIn)(const void *context, ocsd_datapath_op_t op,
                                               ocsd_trc_index_t index, const void *packet);
typedef void (*FnDefPktDataMon)(const void *context, ocsd_datapath_op_t op, ocsd_trc_index_t index,
                                const void *packet, uint32_t size, const uint8_t *bytes);

/* ---- Statistics ---- */

#define OCSD_STATS_REVISION 1

typedef struct _ocsd_demux_stats {
    uint64_t valid_id_bytes, no_id_bytes; /* of trace IDs with and without a decoder */
    uint64_t reserved_id_bytes, unknown_id_bytes;
    uint64_t frame_bytes; /* ID, auxiliary and sync bytes */
} ocsd_demux_stats_t;

typedef struct _ocsd_decode_stats {
    uint32_t version;
    uint16_t revision;
    uint64_t channel_total, channel_unsynced;
    uint32_t bad_header_errs, bad_sequence_errs;
    ocsd_demux_stats_t demux;
} ocsd_decode_stats_t;

#endif
