/* The lines of a listing: frames, packets and elements. */
#ifndef DCD_TEXT_PRINTER_H
#define DCD_TEXT_PRINTER_H

#include "frame/frame.h"
#include "protocol/protocol.h"
#include "text/output.h"

/* A FnTraceElemIn whose context is a struct dcd_output. */
ocsd_datapath_resp_t dcd_print_element(const void *context, ocsd_trc_index_t index,
                                       uint8_t trace_id, const ocsd_generic_trace_elem *element);

/* Also shows `bytes`, unless that is NULL. There are at most SL_MAX_PACKET. */
void dcd_print_packet(struct dcd_output *output, uint8_t trace_id,
                      const struct sl_protocol_ops *protocol, const struct sl_parsed *packet,
                      const uint8_t *bytes, size_t size);

/* For any operation but DATA. */
void dcd_print_operation(struct dcd_output *output, uint8_t trace_id, ocsd_datapath_op_t op);

/* `kind` is OCSD_FRM_PACKED or OCSD_FRM_FSYNC. */
void dcd_print_frame_bytes(struct dcd_output *output, ocsd_rawframe_elem_t kind,
                           ocsd_trc_index_t index, const uint8_t *bytes, size_t size);
void dcd_print_run(struct dcd_output *output, ocsd_trc_index_t base,
                   const struct sl_frame_run *run);

#endif
