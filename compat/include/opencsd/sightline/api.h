/* Sightline's stand-in for the C API of OpenCSD 1.8.0. Clients reach this file through OpenCSD's
 * header names, such as <opencsd/c_api/opencsd_c_api.h>.
 *
 * Use a tree from one thread at a time. The logger and the custom protocols are process-wide. */
#ifndef SL_OCSD_API_H
#define SL_OCSD_API_H

#include "aarch32.h"
#include "custom.h"
#include "etm4.h"
#include "software.h"

#define OCSD_VER_MAJOR 1
#define OCSD_VER_MINOR 8
#define OCSD_VER_PATCH 0
#define OCSD_VER_NUM (OCSD_VER_MAJOR << 16 | OCSD_VER_MINOR << 8 | OCSD_VER_PATCH)
#define OCSD_VER_STRING "1.8.0"
#define OCSD_LIB_NAME "OpenCSD Library"
#define OCSD_LIB_SHORT_NAME "OCSD"

/* perf makes it an error not to name every element type, and its older releases know fewer. */
#ifdef HAVE_CSTRACE_SUPPORT
#pragma GCC diagnostic ignored "-Wswitch-enum"
#endif

#ifdef __cplusplus
#define OCSD_C_API extern "C" __attribute__((visibility("default")))
#else
#define OCSD_C_API __attribute__((visibility("default")))
#endif

OCSD_C_API uint32_t ocsd_get_version(void);
OCSD_C_API const char *ocsd_get_version_str(void);

/* ---- Trees and decoders. In a single-source tree, any trace ID selects the one decoder. ---- */

/* `flags` are OCSD_DFRMTR_*. Returns NULL if they conflict or memory runs out. */
OCSD_C_API dcd_tree_handle_t ocsd_create_dcd_tree(ocsd_dcd_tree_src_t source, uint32_t flags);
OCSD_C_API void ocsd_destroy_dcd_tree(dcd_tree_handle_t handle);

/* `settings` is the named protocol's ocsd_*_cfg, and is copied. `*trace_id` is set from it. */
OCSD_C_API ocsd_err_t ocsd_dt_create_decoder(dcd_tree_handle_t handle, const char *name, int flags,
                                             const void *settings, unsigned char *trace_id);
OCSD_C_API ocsd_err_t ocsd_dt_remove_decoder(dcd_tree_handle_t handle, unsigned char trace_id);

/* After a WAIT, send FLUSH until the answer is a continue, then DATA from the first byte that was
 * not consumed. Only DATA uses the last four arguments. */
OCSD_C_API ocsd_datapath_resp_t ocsd_dt_process_data(dcd_tree_handle_t handle,
                                                     ocsd_datapath_op_t op, ocsd_trc_index_t index,
                                                     uint32_t size, const uint8_t *bytes,
                                                     uint32_t *consumed);

/* `*stats` belongs to the decoder. Only ETMv4 and ETE keep any. */
OCSD_C_API ocsd_err_t ocsd_dt_get_decode_stats(dcd_tree_handle_t handle, unsigned char trace_id,
                                               ocsd_decode_stats_t **stats);
OCSD_C_API ocsd_err_t ocsd_dt_reset_decode_stats(dcd_tree_handle_t handle, unsigned char trace_id);

/* ---- Results, by callback or printed to the logger's current output ---- */

OCSD_C_API ocsd_err_t ocsd_dt_set_gen_elem_outfn(dcd_tree_handle_t handle, FnTraceElemIn callback,
                                                 const void *context);
OCSD_C_API ocsd_err_t ocsd_dt_set_gen_elem_printer(dcd_tree_handle_t handle);

/* `callback` is a FnDefPktDataIn for a sink and a FnDefPktDataMon for a monitor. */
OCSD_C_API ocsd_err_t ocsd_dt_attach_packet_callback(dcd_tree_handle_t handle,
                                                     unsigned char trace_id,
                                                     ocsd_c_api_cb_types type, void *callback,
                                                     const void *context);
OCSD_C_API ocsd_err_t ocsd_dt_set_pkt_protocol_printer(dcd_tree_handle_t handle, uint8_t trace_id,
                                                       int as_monitor);

/* `flags` are OCSD_DFRMTR_*_RAW_OUT. */
OCSD_C_API ocsd_err_t ocsd_dt_set_raw_frame_printer(dcd_tree_handle_t handle, int flags);

/* ---- Code. Ranges start at an even address, end at an odd one, and may not overlap. ---- */

/* `bytes` is not copied. A change to them counts from the next PE_CONTEXT or RESET. */
OCSD_C_API ocsd_err_t ocsd_dt_add_buffer_mem_acc(dcd_tree_handle_t handle, ocsd_vaddr_t address,
                                                 ocsd_mem_space_acc_t spaces, const uint8_t *bytes,
                                                 uint32_t size);
OCSD_C_API ocsd_err_t ocsd_dt_add_binfile_mem_acc(dcd_tree_handle_t handle, ocsd_vaddr_t address,
                                                  ocsd_mem_space_acc_t spaces, const char *path);
OCSD_C_API ocsd_err_t ocsd_dt_add_binfile_region_mem_acc(dcd_tree_handle_t handle,
                                                         const ocsd_file_mem_region_t *regions,
                                                         int count, ocsd_mem_space_acc_t spaces,
                                                         const char *path);
OCSD_C_API ocsd_err_t ocsd_dt_add_callback_mem_acc(dcd_tree_handle_t handle, ocsd_vaddr_t first,
                                                   ocsd_vaddr_t last, ocsd_mem_space_acc_t spaces,
                                                   Fn_MemAcc_CB callback, const void *context);
OCSD_C_API ocsd_err_t ocsd_dt_add_callback_trcid_mem_acc(dcd_tree_handle_t handle,
                                                         ocsd_vaddr_t first, ocsd_vaddr_t last,
                                                         ocsd_mem_space_acc_t spaces,
                                                         Fn_MemAccID_CB callback,
                                                         const void *context);

/* Removes what one call added, given any address in it. */
OCSD_C_API ocsd_err_t ocsd_dt_remove_mem_acc(dcd_tree_handle_t handle, ocsd_vaddr_t address,
                                             ocsd_mem_space_acc_t spaces);

/* When off, code is read again for each packet. The sizes are only checked. */
OCSD_C_API ocsd_err_t ocsd_dt_set_mem_acc_cacheing(dcd_tree_handle_t handle, int enable,
                                                   uint16_t page_size, int pages);
OCSD_C_API void ocsd_tl_log_mapped_mem_ranges(dcd_tree_handle_t handle);

/* ---- The logger ---- */

/* With `new_output`, later messages and printers use a fresh output, at first standard error. */
OCSD_C_API ocsd_err_t ocsd_def_errlog_init(ocsd_err_severity_t verbosity, int new_output);

/* `flags` are C_API_MSGLOGOUT_FLG_*. A path also turns the file on. Turns the callback off. */
OCSD_C_API ocsd_err_t ocsd_def_errlog_config_output(int flags, const char *path);
OCSD_C_API ocsd_err_t ocsd_def_errlog_set_strprint_cb(dcd_tree_handle_t handle, void *context,
                                                      FnDefLoggerPrintStrCB callback);
OCSD_C_API void ocsd_def_errlog_msgout(const char *text);
OCSD_C_API ocsd_err_t ocsd_get_last_err(ocsd_trc_index_t *index, uint8_t *trace_id, char *out,
                                        int size);

/* ---- Text, cut to fit `size` and terminated ---- */

OCSD_C_API void ocsd_err_str(ocsd_err_t code, char *out, int size);
OCSD_C_API ocsd_err_t ocsd_pkt_str(ocsd_trace_protocol_t protocol, const void *packet, char *out,
                                   int size);
OCSD_C_API ocsd_err_t ocsd_gen_elem_str(const ocsd_generic_trace_elem *element, char *out,
                                        int size);

/* ---- Custom protocols ---- */

OCSD_C_API ocsd_err_t ocsd_register_custom_decoder(const char *name,
                                                   ocsd_extern_dcd_fact_t *factory);
OCSD_C_API ocsd_err_t ocsd_deregister_decoders(void);
OCSD_C_API ocsd_err_t ocsd_cust_protocol_to_str(ocsd_trace_protocol_t protocol, const void *packet,
                                                char *out, int size);

/* Sets the type and clears the flags and ptr_extended_data. The exported function stays inside the
 * shorter element of clients built on OpenCSD 1.3, so the pointer is cleared here. */
OCSD_C_API void ocsd_gen_elem_init(ocsd_generic_trace_elem *element, ocsd_gen_trc_elem_t type);

static inline void sl_ocsd_init_element(ocsd_generic_trace_elem *element, ocsd_gen_trc_elem_t type)
{
    ocsd_gen_elem_init(element, type);
    if (element)
        element->ptr_extended_data = NULL;
}
#define ocsd_gen_elem_init(element, type) sl_ocsd_init_element(element, type)

#endif
