/* One source in a tree, built in or custom, and those who listen to its packets. */
#ifndef DCD_TREE_DECODER_H
#define DCD_TREE_DECODER_H

#include "protocol/protocol.h"
#include "text/logger.h"

struct dcd_tree;
struct dcd_decoder;

enum dcd_signal {
    DCD_END = OCSD_OP_EOT,
    DCD_FLUSH = OCSD_OP_FLUSH,
    DCD_RESET = OCSD_OP_RESET,
    DCD_BREAK /* a reset that the trace itself calls for */
};

struct dcd_decoder_ops {
    /* Delivers what is pending, then decodes the input. False if work is left, in which case the
     * tree's response says to stop. */
    bool (*work)(struct dcd_decoder *decoder, struct sl_input *input);

    /* After DCD_END and DCD_BREAK, `work` is called until it is done. */
    void (*signal)(struct dcd_decoder *decoder, enum dcd_signal signal);

    void (*destroy)(struct dcd_decoder *decoder);

    /* Optional, and quicker than `work` for a client that waits at every range: delivers just the
     * ranges that come next. False if the client stops that. */
    bool (*resume_ranges)(struct dcd_decoder *decoder);
};

/* A client's callback or a printer; at most one is set. */
struct dcd_listener {
    FnDefPktDataIn sink;
    FnDefPktDataMon monitor;
    const void *context;
    struct dcd_output *printer;
    uint8_t shown_id;
    unsigned waits; /* how many more packets a printer answers with WAIT */
};

union dcd_packet {
    ocsd_etmv3_pkt etm3;
    ocsd_ptm_pkt ptm;
    ocsd_etmv4_i_pkt etm4;
    ocsd_stm_pkt stm;
    ocsd_itm_pkt itm;
};

/* Updates the previous packet, some of whose fields last. */
typedef void dcd_export_fn(union dcd_packet *out, const struct sl_parsed *packet);

struct dcd_decoder {
    const struct dcd_decoder_ops *ops;
    struct dcd_tree *tree;
    ocsd_trace_protocol_t protocol;
    uint32_t flags; /* OCSD_CREATE_FLG_* and OCSD_OPFLG_* */
    uint8_t trace_id;
    bool watched; /* each packet must be taken singly */
    struct dcd_listener sink, monitor;
    ocsd_decode_stats_t stats;
};

static inline bool dcd_is_etm4(const struct dcd_decoder *decoder)
{
    return decoder->protocol == OCSD_PROTOCOL_ETMV4I || decoder->protocol == OCSD_PROTOCOL_ETE;
}

static inline bool dcd_decodes(const struct dcd_decoder *decoder)
{
    return decoder->flags & OCSD_CREATE_FLG_FULL_DECODER;
}

static inline bool dcd_listens(const struct dcd_listener *listener)
{
    return listener->sink || listener->monitor || listener->printer;
}

static inline ocsd_datapath_op_t dcd_operation_of(enum dcd_signal signal)
{
    return signal == DCD_BREAK ? OCSD_OP_RESET : (ocsd_datapath_op_t)signal;
}

/* Replaces the decoder's sink or monitor. */
void dcd_decoder_attach(struct dcd_decoder *decoder, ocsd_c_api_cb_types type,
                        struct dcd_listener listener);

/* Tells both listeners of an operation other than DATA. */
void dcd_decoder_announce(struct dcd_decoder *decoder, ocsd_datapath_op_t op);

/* Logs as `stage`_`name`, followed in a framed tree by the trace ID. */
void dcd_decoder_log(const struct dcd_decoder *decoder, const char *stage, const char *name,
                     struct dcd_error error);

#endif
