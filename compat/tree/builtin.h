/* A decoder for one of Sightline's protocols. */
#ifndef DCD_TREE_BUILTIN_H
#define DCD_TREE_BUILTIN_H

#include "protocol/stream.h"
#include "tree/tree.h"

struct dcd_builtin_setup {
    const struct sl_source *source;
    struct sl_chooser chooser;
    uint32_t flags;
    bool assume_sync;
    dcd_export_fn *export_packet; /* NULL if only printers will listen */
};

/* Puts a decoder in the trace ID's slot. Returns OCSD_OK, OCSD_ERR_ATTACH_TOO_MANY,
 * OCSD_ERR_HW_CFG_UNSUPP or OCSD_ERR_MEM. */
ocsd_err_t dcd_builtin_add(struct dcd_tree *tree, const struct dcd_builtin_setup *setup);

/* ---- Shared by the files that make up such a decoder ---- */

enum dcd_stage {
    DCD_RUNNING,
    DCD_LAST_PACKETS, /* the trace has ended; the stream may hold part of a packet */
    DCD_LAST_ELEMENTS,
    DCD_BREAKING
};

struct dcd_builtin {
    struct dcd_decoder decoder;
    struct sl_stream *stream;
    const struct dcd_protocol *facts;
    enum dcd_stage stage;
    ocsd_trc_index_t last_index; /* of the latest byte, for EO_TRACE */
    bool checked;                /* against the code */
    bool paused;                 /* the stream must be resumed once its trail is delivered */

    size_t next_edge, next_event; /* in the stream's trail */
    bool has_cycles;              /* element.cycle_count belongs to the next element */
    ocsd_generic_trace_elem element;
    uint64_t payload; /* of an STM element */

    bool skipping; /* the last packet was bytes skipped in the search for a sync */
    dcd_export_fn *export_packet;
    union dcd_packet packet;
};

/* Shows a packet to the monitor and the sink. */
void dcd_show_packet(struct dcd_builtin *builtin, const struct sl_parsed *packet);

/* Delivers and clears the stream's trail; false if the client stops that. */
bool dcd_deliver_trail(struct dcd_builtin *builtin);
bool dcd_resume_ranges(struct dcd_decoder *decoder); /* see struct dcd_decoder_ops */
void dcd_drop_trail(struct dcd_builtin *builtin);

/* If the trail holds a failed check, passes over what comes before it. */
void dcd_withdraw_contradicted(struct dcd_builtin *builtin);

/* Logs a gap that is an error, and gives the response for it. */
void dcd_report_gap(struct dcd_builtin *builtin, const struct sl_element *element);

#endif
