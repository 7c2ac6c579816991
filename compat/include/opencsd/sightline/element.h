/* Elements: what a full decoder reports, in the same terms for every protocol. */
#ifndef SL_OCSD_ELEMENT_H
#define SL_OCSD_ELEMENT_H

#include "processor.h"
#include "tree.h"

/* Each is OCSD_GEN_TRC_ELEM_ and its name, counting from 0. */
#define SL_OCSD_ELEMENT_TYPES(X)                                                                   \
    X(UNKNOWN)                                                                                     \
    X(NO_SYNC)                                                                                     \
    X(TRACE_ON)                                                                                    \
    X(EO_TRACE)                                                                                    \
    X(PE_CONTEXT)                                                                                  \
    X(INSTR_RANGE)                                                                                 \
    X(I_RANGE_NOPATH)                                                                              \
    X(ADDR_NACC)                                                                                   \
    X(ADDR_UNKNOWN)                                                                                \
    X(EXCEPTION)                                                                                   \
    X(EXCEPTION_RET)                                                                               \
    X(TIMESTAMP)                                                                                   \
    X(CYCLE_COUNT)                                                                                 \
    X(EVENT)                                                                                       \
    X(SWTRACE)                                                                                     \
    X(SYNC_MARKER)                                                                                 \
    X(MEMTRANS)                                                                                    \
    X(INSTRUMENTATION)                                                                             \
    X(ITMTRACE)                                                                                    \
    X(CUSTOM)

#define SL_OCSD_ENUMERATOR(name) OCSD_GEN_TRC_ELEM_##name,
typedef enum _ocsd_gen_trc_elem_t { SL_OCSD_ELEMENT_TYPES(SL_OCSD_ENUMERATOR) } ocsd_gen_trc_elem_t;
#undef SL_OCSD_ENUMERATOR

typedef enum _unsync_info_t {
    UNSYNC_UNKNOWN,
    UNSYNC_INIT_DECODER,
    UNSYNC_RESET_DECODER,
    UNSYNC_OVERFLOW,
    UNSYNC_DISCARD,
    UNSYNC_BAD_PACKET,
    UNSYNC_BAD_IMAGE,
    UNSYNC_EOT
} unsync_info_t;

typedef enum _trace_on_reason_t {
    TRACE_ON_NORMAL,
    TRACE_ON_OVERFLOW,
    TRACE_ON_EX_DEBUG
} trace_on_reason_t;

typedef enum _event_t { EVENT_UNKNOWN, EVENT_TRIGGER, EVENT_NUMBERED } event_t;

typedef struct _trace_event_t {
    uint16_t ev_type;   /* event_t */
    uint16_t ev_number; /* bit n is event n */
} trace_event_t;

typedef enum _trace_sync_marker_t { ELEM_MARKER_TS } trace_sync_marker_t;

typedef struct _trace_marker_payload_t {
    trace_sync_marker_t type;
    uint32_t value;
} trace_marker_payload_t;

typedef enum _memtrans_t {
    OCSD_MEM_TRANS_TRACE_INIT,
    OCSD_MEM_TRANS_START,
    OCSD_MEM_TRANS_COMMIT,
    OCSD_MEM_TRANS_FAIL
} trace_memtrans_t;

typedef struct _sw_ite_t {
    uint8_t el;
    uint64_t value;
} trace_sw_ite_t;

/* STM. The payload is behind the element's ptr_extended_data. */
typedef struct _ocsd_swt_info {
    uint16_t swt_master_id, swt_channel_id;
    union {
        uint32_t swt_flag_bits;
        struct {
            uint32_t swt_payload_pkt_bitsize : 8, swt_payload_num_packets : 8;
            uint32_t swt_marker_packet : 1, swt_has_timestamp : 1, swt_marker_first : 1;
            uint32_t swt_master_err : 1, swt_global_err : 1;
            uint32_t swt_trigger_event : 1, swt_frequency : 1, swt_id_valid : 1;
        };
    };
} ocsd_swt_info_t;

#define SWT_ID_VALID_MASK (1 << 23)

typedef enum _swt_itm_type {
    SWIT_PAYLOAD,
    DWT_PAYLOAD,
    TS_SYNC,
    TS_DELAY,
    TS_PKT_DELAY,
    TS_PKT_TS_DELAY,
    TS_GLOBAL
} swt_itm_type;

typedef struct _swt_itm_info {
    swt_itm_type pkt_type;
    uint8_t payload_src_id, payload_size;
    uint32_t value;
    uint8_t overflow;
} swt_itm_info;

/* `isa` and `context` keep their latest values in every element. */
typedef struct _ocsd_generic_trace_elem {
    ocsd_gen_trc_elem_t elem_type;
    ocsd_isa isa;
    ocsd_vaddr_t st_addr, en_addr; /* the end is exclusive */
    ocsd_pe_context context;
    uint64_t timestamp;
    uint32_t cycle_count;
    ocsd_instr_type last_i_type;
    ocsd_instr_subtype last_i_subtype;
    union {
        uint32_t flag_bits;
        struct {
            uint32_t last_instr_exec : 1, last_instr_sz : 3, has_cc : 1, cpu_freq_change : 1;
            uint32_t excep_ret_addr : 1; /* en_addr is the exception's return address */
            uint32_t excep_data_marker : 1, extended_data : 1, has_ts : 1, last_instr_cond : 1;
            uint32_t excep_ret_addr_br_tgt : 1, excep_M_tail_chain : 1;
        };
    };
    union {
        unsync_info_t unsync_eot_info;      /* NO_SYNC, EO_TRACE */
        trace_on_reason_t trace_on_reason;  /* TRACE_ON */
        uint32_t num_instr_range;           /* INSTR_RANGE, I_RANGE_NOPATH */
        uint32_t exception_number;          /* EXCEPTION; for ADDR_NACC, the memory space */
        trace_event_t trace_event;          /* EVENT */
        ocsd_swt_info_t sw_trace_info;      /* SWTRACE */
        trace_marker_payload_t sync_marker; /* SYNC_MARKER */
        trace_memtrans_t mem_trans;         /* MEMTRANS */
        trace_sw_ite_t sw_ite;              /* INSTRUMENTATION */
        swt_itm_info swt_itm;               /* ITMTRACE */
    };
    const void *ptr_extended_data;
} ocsd_generic_trace_elem;

/* `index` is that of the packet behind the element. WAIT accepts the element, then pauses. */
typedef ocsd_datapath_resp_t (*FnTraceElemIn)(const void *context, ocsd_trc_index_t index,
                                              uint8_t trace_id,
                                              const ocsd_generic_trace_elem *element);

#endif
