/* Settings and packets of STM and ITM, the sources that software writes to. */
#ifndef SL_OCSD_SOFTWARE_H
#define SL_OCSD_SOFTWARE_H

#include <stdint.h>

/* ---- STM ---- */

typedef enum _hw_event_feat {
    HwEvent_Unknown_Disabled,
    HwEvent_Enabled,
    HwEvent_UseRegisters
} hw_event_feat_t;

/* Only the trace ID, in bits 22:16 of reg_tcsr, is used. */
typedef struct _ocsd_stm_cfg {
    uint32_t reg_tcsr, reg_feat3r, reg_devid, reg_feat1r, reg_hwev_mast;
    hw_event_feat_t hw_event;
} ocsd_stm_cfg;

typedef enum _ocsd_stm_pkt_type {
    STM_PKT_NOTSYNC,
    STM_PKT_INCOMPLETE_EOT,
    STM_PKT_NO_ERR_TYPE,
    STM_PKT_ASYNC,
    STM_PKT_VERSION,
    STM_PKT_FREQ,
    STM_PKT_NULL,
    STM_PKT_TRIG,
    STM_PKT_GERR,
    STM_PKT_MERR,
    STM_PKT_M8,
    STM_PKT_C8,
    STM_PKT_C16,
    STM_PKT_FLAG,
    STM_PKT_D4,
    STM_PKT_D8,
    STM_PKT_D16,
    STM_PKT_D32,
    STM_PKT_D64,
    STM_PKT_BAD_SEQUENCE,
    STM_PKT_RESERVED
} ocsd_stm_pkt_type;

typedef enum _ocsd_stm_ts_type { STM_TS_UNKNOWN, STM_TS_NATBINARY, STM_TS_GREY } ocsd_stm_ts_type;

typedef struct _ocsd_stm_pkt {
    ocsd_stm_pkt_type type;
    uint8_t master;
    uint16_t channel;
    uint64_t timestamp;
    uint8_t pkt_ts_bits, pkt_has_ts;
    ocsd_stm_ts_type ts_type;
    uint8_t pkt_has_marker;
    union {
        uint64_t D64;
        uint32_t D32;
        uint16_t D16;
        uint8_t D8;
    } payload;
    ocsd_stm_pkt_type err_type; /* what a bad packet would have been */
} ocsd_stm_pkt;

/* ---- ITM ---- */

typedef struct _ocsd_itm_cfg {
    uint32_t reg_tcr; /* the trace ID is in bits 22:16 */
} ocsd_itm_cfg;

typedef enum _ocsd_itm_pkt_type {
    ITM_PKT_NOTSYNC,
    ITM_PKT_INCOMPLETE_EOT,
    ITM_PKT_NO_ERR_TYPE,
    ITM_PKT_ASYNC,
    ITM_PKT_OVERFLOW,
    ITM_PKT_SWIT,
    ITM_PKT_DWT,
    ITM_PKT_TS_LOCAL,
    ITM_PKT_TS_GLOBAL_1,
    ITM_PKT_TS_GLOBAL_2,
    ITM_PKT_EXTENSION,
    ITM_PKT_BAD_SEQUENCE,
    ITM_PKT_RESERVED
} ocsd_itm_pkt_type;

/* The bits of a DWT packet that reports wrapped counters. */
typedef enum _ocsd_itm_dwt_ecntr {
    ITM_DWT_ECNTR_CPI = 1 << 0,
    ITM_DWT_ECNTR_EXC = 1 << 1,
    ITM_DWT_ECNTR_SLP = 1 << 2,
    ITM_DWT_ECNTR_LSU = 1 << 3,
    ITM_DWT_ECNTR_FLD = 1 << 4,
    ITM_DWT_ECNTR_CYC = 1 << 5
} ocsd_itm_dwt_ecntr;

typedef struct _ocsd_itm_pkt {
    ocsd_itm_pkt_type type;
    uint8_t src_id; /* port or discriminator; the flags of a timestamp or an extension */
    uint32_t value;
    uint8_t val_sz;
    uint8_t val_ext;            /* the bits of a value beyond 32 */
    ocsd_itm_pkt_type err_type; /* what a bad packet would have been */
} ocsd_itm_pkt;

#endif
