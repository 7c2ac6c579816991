/* What the C API keeps beside a tree. */
#ifndef DCD_CAPI_HANDLE_H
#define DCD_CAPI_HANDLE_H

#include "tree/tree.h"

struct dcd_accessor;

struct dcd_handle {
    struct dcd_tree tree;
    struct sl_code code; /* the accessors' regions */
    SL_ARRAY(struct dcd_accessor *) accessors;
    bool has_memory; /* an accessor was added at some time */
    bool in_read;    /* a memory callback runs, and the decoder points into `code` */
    struct dcd_output *element_printer;

    bool has_full_decoder, needs_memory;
    bool expects_index; /* framed DATA must go on from `next_index` */
    ocsd_trc_index_t next_index;
    bool stopped_early; /* a port's frame can end anywhere, so what is left may have any size */
    bool in_call;   /* of ocsd_dt_process_data, so that its callbacks cannot pull the tree away */
    bool destroyed; /* by such a callback */
};

/* The process-wide logger. */
struct dcd_logger *dcd_default_logger(void);

void dcd_release_memory(struct dcd_handle *handle);

/* As sl_code_copy, for a custom decoder. */
ocsd_err_t dcd_read_memory(const struct dcd_handle *handle, uint64_t address, unsigned spaces,
                           uint8_t trace_id, uint32_t *size, uint8_t *out);

/* The arguments are those of ocsd_dt_create_decoder. */
ocsd_err_t dcd_create_builtin(struct dcd_handle *handle, const char *name, uint32_t flags,
                              const void *settings, uint8_t *trace_id);
ocsd_err_t dcd_create_custom(struct dcd_handle *handle, const char *name, uint32_t flags,
                             const void *settings, uint8_t *trace_id);

bool dcd_is_builtin_name(const char *name);

/* Tells a custom decoder which packet callbacks it has. */
void dcd_custom_listeners_changed(struct dcd_decoder *decoder);

/* Copies text that ends at `end`, cut to fit `size` > 0, and terminates it. */
void dcd_copy_text(char *out, int size, const char *text, const char *end);

#endif
