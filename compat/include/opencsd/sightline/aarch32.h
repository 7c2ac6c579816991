/* Settings and packets of ETMv3 and PTM. */
#ifndef SL_OCSD_AARCH32_H
#define SL_OCSD_AARCH32_H

#include "packet.h"

typedef struct _ocsd_etmv3_cfg {
    uint32_t reg_idr, reg_ctrl, reg_ccer, reg_trc_id;
    ocsd_arch_version_t arch_ver;
    ocsd_core_profile_t core_prof;
} ocsd_etmv3_cfg, ocsd_ptm_cfg;

typedef enum _ocsd_iSync_reason {
    iSync_Periodic,
    iSync_TraceEnable,
    iSync_TraceRestartAfterOverflow,
    iSync_DebugExit
} ocsd_iSync_reason;

typedef enum _ocsd_armv7_exception {
    Excp_Reserved,
    Excp_NoException,
    Excp_Reset,
    Excp_IRQ,
    Excp_FIQ,
    Excp_AsyncDAbort,
    Excp_DebugHalt,
    Excp_Jazelle,
    Excp_SVC,
    Excp_SMC,
    Excp_Hyp,
    Excp_Undef,
    Excp_PrefAbort,
    Excp_Generic,
    Excp_SyncDataAbort,
    Excp_CMUsageFault,
    Excp_CMNMI,
    Excp_CMDebugMonitor,
    Excp_CMMemManage,
    Excp_CMPendSV,
    Excp_CMSysTick,
    Excp_CMBusFault,
    Excp_CMHardFault,
    Excp_CMIRQn,
    Excp_ThumbEECheckFail
} ocsd_armv7_exception;

typedef struct _etmv3_context_t {
    struct {
        uint32_t curr_alt_isa : 1, curr_NS : 1, curr_Hyp : 1;
        uint32_t updated : 1, updated_c : 1, updated_v : 1; /* the above, the ID, the VMID */
    };
    uint32_t ctxtID;
    uint8_t VMID;
} etmv3_context_t, ptm_context_t;

/* ---- ETMv3 ---- */

typedef enum _ocsd_etmv3_pkt_type {
    ETM3_PKT_NOERROR,
    ETM3_PKT_NOTSYNC,
    ETM3_PKT_INCOMPLETE_EOT,
    ETM3_PKT_BRANCH_ADDRESS,
    ETM3_PKT_A_SYNC,
    ETM3_PKT_CYCLE_COUNT,
    ETM3_PKT_I_SYNC,
    ETM3_PKT_I_SYNC_CYCLE,
    ETM3_PKT_TRIGGER,
    ETM3_PKT_P_HDR,
    ETM3_PKT_STORE_FAIL,
    ETM3_PKT_OOO_DATA,
    ETM3_PKT_OOO_ADDR_PLC,
    ETM3_PKT_NORM_DATA,
    ETM3_PKT_DATA_SUPPRESSED,
    ETM3_PKT_VAL_NOT_TRACED,
    ETM3_PKT_IGNORE,
    ETM3_PKT_CONTEXT_ID,
    ETM3_PKT_VMID,
    ETM3_PKT_EXCEPTION_ENTRY,
    ETM3_PKT_EXCEPTION_EXIT,
    ETM3_PKT_TIMESTAMP,
    ETM3_PKT_BRANCH_OR_BYPASS_EOT,
    ETM3_PKT_BAD_SEQUENCE,
    ETM3_PKT_BAD_TRACEMODE,
    ETM3_PKT_RESERVED
} ocsd_etmv3_pkt_type;

typedef struct _etmv3_isync_t {
    ocsd_iSync_reason reason;
    uint32_t has_cycle_count : 1, has_LSipAddress : 1, no_address : 1;
} etmv3_isync_t;

typedef struct _ocsd_etmv3_excep {
    ocsd_armv7_exception type;
    uint16_t number;
    struct {
        uint32_t present : 1, cancel : 1, cm_type : 1, cm_resume : 4, cm_irq_n : 9;
    } bits;
} ocsd_etmv3_excep;

typedef struct _etmv3_data_t {
    uint32_t value;
    ocsd_pkt_vaddr addr;
    uint32_t ooo_tag : 2, be : 1, update_be : 1, update_addr : 1, update_dval : 1;
} etmv3_data_t;

#define DATA_ADDR_EXPECTED_FLAG (1 << 5)

typedef struct _ocsd_etmv3_pkt {
    ocsd_etmv3_pkt_type type;
    ocsd_isa curr_isa, prev_isa;
    etmv3_context_t context;
    ocsd_pkt_vaddr addr;
    etmv3_isync_t isync_info;
    ocsd_etmv3_excep exception;
    ocsd_pkt_atom atom;
    uint8_t p_hdr_fmt;
    uint32_t cycle_count;
    uint64_t timestamp;
    uint8_t ts_update_bits;
    etmv3_data_t data;
    ocsd_etmv3_pkt_type err_type; /* what a bad packet would have been */
} ocsd_etmv3_pkt;

/* ---- PTM ---- */

typedef enum _ocsd_ptm_pkt_type {
    PTM_PKT_NOTSYNC,
    PTM_PKT_INCOMPLETE_EOT,
    PTM_PKT_NOERROR,
    PTM_PKT_BRANCH_ADDRESS,
    PTM_PKT_A_SYNC,
    PTM_PKT_I_SYNC,
    PTM_PKT_TRIGGER,
    PTM_PKT_WPOINT_UPDATE,
    PTM_PKT_IGNORE,
    PTM_PKT_CONTEXT_ID,
    PTM_PKT_VMID,
    PTM_PKT_ATOM,
    PTM_PKT_TIMESTAMP,
    PTM_PKT_EXCEPTION_RET,
    PTM_PKT_BRANCH_OR_BYPASS_EOT,
    PTM_PKT_TPIU_PAD_EOB,
    PTM_PKT_BAD_SEQUENCE,
    PTM_PKT_RESERVED
} ocsd_ptm_pkt_type;

typedef struct _ocsd_ptm_excep {
    ocsd_armv7_exception type;
    uint16_t number;
    struct {
        uint32_t present : 1;
    } bits;
} ocsd_ptm_excep;

typedef struct _ocsd_ptm_pkt {
    ocsd_ptm_pkt_type type;
    ocsd_isa curr_isa, prev_isa;
    ocsd_pkt_vaddr addr;
    ptm_context_t context;
    ocsd_pkt_atom atom;
    ocsd_iSync_reason i_sync_reason;
    uint32_t cycle_count;
    uint8_t cc_valid;
    uint64_t timestamp;
    uint8_t ts_update_bits;
    ocsd_ptm_excep exception;
    ocsd_ptm_pkt_type err_type; /* what a bad packet would have been */
} ocsd_ptm_pkt;

#endif
