/* Settings and instruction trace packets of ETMv4 and ETE. */
#ifndef SL_OCSD_ETM4_H
#define SL_OCSD_ETM4_H

#include "packet.h"

#define ETE_ARCH_VERSION 5

typedef struct _ocsd_etmv4_cfg {
    uint32_t reg_idr0, reg_idr1, reg_idr2, reg_idr8;
    uint32_t reg_idr9, reg_idr10, reg_idr11, reg_idr12, reg_idr13;
    uint32_t reg_configr, reg_traceidr;
    ocsd_arch_version_t arch_ver;
    ocsd_core_profile_t core_prof;
} ocsd_etmv4_cfg;

typedef struct _ocsd_ete_cfg {
    uint32_t reg_idr0, reg_idr1, reg_idr2, reg_idr8;
    uint32_t reg_devarch;
    uint32_t reg_configr, reg_traceidr;
    ocsd_arch_version_t arch_ver;
    ocsd_core_profile_t core_prof;
} ocsd_ete_cfg;

/* Below 0x100, a type is the lowest header of its packet. */
typedef enum _ocsd_etmv4_i_pkt_type {
    /* Synchronisation */
    ETM4_PKT_I_EXTENSION = 0x00,
    ETM4_PKT_I_TRACE_INFO = 0x01,
    ETM4_PKT_I_TRACE_ON = 0x04,
    ETM4_PKT_I_IGNORE = 0x70,
    ETM4_PKT_I_ASYNC = 0x100,
    ETM4_PKT_I_DISCARD = 0x103,
    ETM4_PKT_I_OVERFLOW = 0x105,

    /* Atoms, and instructions traced without them */
    ETM4_PKT_I_ATOM_F1 = 0xf6,
    ETM4_PKT_I_ATOM_F2 = 0xd8,
    ETM4_PKT_I_ATOM_F3 = 0xf8,
    ETM4_PKT_I_ATOM_F4 = 0xdc,
    ETM4_PKT_I_ATOM_F5 = 0xd5,
    ETM4_PKT_I_ATOM_F6 = 0xc0,
    ETM4_PKT_I_Q = 0xa0,

    /* Target addresses and contexts */
    ETM4_PKT_I_CTXT = 0x80,
    ETM4_PKT_I_ADDR_CTXT_L_32IS0 = 0x82,
    ETM4_PKT_I_ADDR_CTXT_L_32IS1 = 0x83,
    ETM4_PKT_I_ADDR_CTXT_L_64IS0 = 0x85,
    ETM4_PKT_I_ADDR_CTXT_L_64IS1 = 0x86,
    ETM4_PKT_I_ADDR_MATCH = 0x90,
    ETM4_PKT_I_ADDR_S_IS0 = 0x95,
    ETM4_PKT_I_ADDR_S_IS1 = 0x96,
    ETM4_PKT_I_ADDR_L_32IS0 = 0x9a,
    ETM4_PKT_I_ADDR_L_32IS1 = 0x9b,
    ETM4_PKT_I_ADDR_L_64IS0 = 0x9d,
    ETM4_PKT_I_ADDR_L_64IS1 = 0x9e,

    /* Source addresses */
    ETE_PKT_I_SRC_ADDR_MATCH = 0xb0,
    ETE_PKT_I_SRC_ADDR_S_IS0 = 0xb4,
    ETE_PKT_I_SRC_ADDR_S_IS1 = 0xb5,
    ETE_PKT_I_SRC_ADDR_L_32IS0 = 0xb6,
    ETE_PKT_I_SRC_ADDR_L_32IS1 = 0xb7,
    ETE_PKT_I_SRC_ADDR_L_64IS0 = 0xb8,
    ETE_PKT_I_SRC_ADDR_L_64IS1 = 0xb9,

    /* Exceptions, returns and transactions */
    ETM4_PKT_I_FUNC_RET = 0x05,
    ETM4_PKT_I_EXCEPT = 0x06,
    ETM4_PKT_I_EXCEPT_RTN = 0x07,
    ETE_PKT_I_TRANS_ST = 0x0a,
    ETE_PKT_I_TRANS_COMMIT = 0x0b,
    ETE_PKT_I_PE_RESET = 0x400,
    ETE_PKT_I_TRANS_FAIL = 0x401,

    /* Time, events and markers */
    ETM4_PKT_I_TIMESTAMP = 0x02,
    ETE_PKT_I_TS_MARKER = 0x88,
    ETM4_PKT_I_CCNT_F1 = 0x0e,
    ETM4_PKT_I_CCNT_F2 = 0x0c,
    ETM4_PKT_I_CCNT_F3 = 0x10,
    ETM4_PKT_I_EVENT = 0x71,
    ETE_PKT_I_ITE = 0x09,
    ETM4_PKT_I_NUM_DS_MKR = 0x20,
    ETM4_PKT_I_UNNUM_DS_MKR = 0x28,

    /* Speculation */
    ETM4_PKT_I_COMMIT = 0x2d,
    ETM4_PKT_I_MISPREDICT = 0x30,
    ETM4_PKT_I_CANCEL_F1 = 0x2e,
    ETM4_PKT_I_CANCEL_F1_MISPRED = 0x2f,
    ETM4_PKT_I_CANCEL_F2 = 0x34,
    ETM4_PKT_I_CANCEL_F3 = 0x38,

    /* Conditional instructions */
    ETM4_PKT_I_COND_I_F1 = 0x6c,
    ETM4_PKT_I_COND_I_F2 = 0x40,
    ETM4_PKT_I_COND_I_F3 = 0x6d,
    ETM4_PKT_I_COND_RES_F1 = 0x68,
    ETM4_PKT_I_COND_RES_F2 = 0x48,
    ETM4_PKT_I_COND_RES_F3 = 0x50,
    ETM4_PKT_I_COND_RES_F4 = 0x44,
    ETM4_PKT_I_COND_FLUSH = 0x43,

    /* Bytes that are not a good packet */
    ETM4_PKT_I_NOTSYNC = 0x200,
    ETM4_PKT_I_INCOMPLETE_EOT = 0x201,
    ETM4_PKT_I_NO_ERR_TYPE = 0x202,
    ETM4_PKT_I_BAD_SEQUENCE = 0x300,
    ETM4_PKT_I_BAD_TRACEMODE = 0x301,
    ETM4_PKT_I_RESERVED = 0x302,
    ETM4_PKT_I_RESERVED_CFG = 0x303
} ocsd_etmv4_i_pkt_type;

typedef struct _etmv4_addr_val_t {
    ocsd_vaddr_t val;
    uint8_t isa;
} etmv4_addr_val_t;

typedef struct _etmv4_context_t {
    uint32_t EL : 2, SF : 1, NS : 1;
    uint32_t updated : 1, updated_c : 1, updated_v : 1; /* the above, the ID, the VMID */
    uint32_t NSE : 1;
    uint32_t ctxtID, VMID;
} etmv4_context_t;

typedef union _etmv4_trace_info_t {
    uint32_t val;
    struct {
        uint32_t cc_enabled : 1, cond_enabled : 3, p0_load : 1, p0_store : 1, in_trans_state : 1;
        uint32_t : 9;
        uint32_t initial_t_info : 1, spec_field_present : 1;
    } bits;
} etmv4_trace_info_t;

/* The address, context, timestamp and Trace Info fields keep their values from packet to packet. */
typedef struct _ocsd_etmv4_i_pkt {
    ocsd_etmv4_i_pkt_type type;
    ocsd_pkt_vaddr v_addr;
    uint8_t v_addr_ISA; /* 1 for T32 */
    etmv4_context_t context;
    struct {
        uint64_t timestamp;
        uint8_t bits_changed;
    } ts;
    uint32_t cc_threshold;
    ocsd_pkt_atom atom;
    uint32_t cycle_count;
    uint32_t curr_spec_depth, p0_key;
    uint32_t commit_elements, cancel_elements;
    etmv4_trace_info_t trace_info;
    struct {
        uint32_t exceptionType : 10, addr_interp : 2, m_fault_pending : 1, m_type : 1;
    } exception_info;
    uint8_t addr_exact_match_idx, dsm_val, event_val;
    struct {
        uint32_t cond_c_key;
        uint8_t num_c_elem;
        struct {
            uint32_t cond_key_set : 1, f3_final_elem : 1, f2_cond_incr : 1;
        };
    } cond_instr;
    struct {
        uint32_t cond_r_key_0, cond_r_key_1;
        uint32_t res_0 : 4, res_1 : 4, ci_0 : 1, ci_1 : 1, key_res_0_set : 1, key_res_1_set : 1;
        uint32_t f2_key_incr : 2, f2f4_token : 2, f3_tokens : 12;
    } cond_result;
    struct {
        uint32_t q_count;
        uint32_t addr_present : 1, addr_match : 1, count_present : 1, q_type : 4;
    } Q_pkt;
    struct {
        uint8_t el;
        uint64_t value;
    } ite_pkt;
    union {
        uint32_t val;
        struct {
            uint32_t context_valid : 1, ts_valid : 1, spec_depth_valid : 1, p0_key_valid : 1;
            uint32_t cond_c_key_valid : 1, cond_r_key_valid : 1, trace_info_valid : 1;
            uint32_t cc_thresh_valid : 1, cc_valid : 1, commit_elem_valid : 1,
                cancel_elem_valid : 1;
        } bits;
    } pkt_valid;
    ocsd_etmv4_i_pkt_type err_type; /* what a bad packet would have been */
    uint8_t err_hdr_val;
    uint8_t protocol_version; /* major << 4 | minor */
} ocsd_etmv4_i_pkt;

#endif
