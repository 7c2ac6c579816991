/* The lister's command line. */
#ifndef LISTER_OPTIONS_H
#define LISTER_OPTIONS_H

#include "frame/frame.h"
#include "text/output.h"

#define LISTER "Trace Packet Lister : "

/* Switches, other than those that are OpenCSD's own flags. */
enum lister_mode {
    LISTER_MONITOR = 1 << 0,
    LISTER_DECODE = 1 << 1,
    LISTER_NO_PACKETS = 1 << 2,
    LISTER_VERBOSE = 1 << 3,
    LISTER_MULTI_SESSION = 1 << 4,
    LISTER_DSTREAM = 1 << 5,
    LISTER_STATISTICS = 1 << 6,
    LISTER_NO_TIME = 1 << 7,
    LISTER_PROFILE = 1 << 8,
    LISTER_HELP = 1 << 9
};

struct lister_options {
    uint32_t modes;        /* enum lister_mode */
    uint32_t frame_flags;  /* OCSD_DFRMTR_* */
    uint32_t create_flags; /* OCSD_OPFLG_* */
    uint32_t log_flags;    /* C_API_MSGLOGOUT_FLG_* */
    const char *folder, *buffer, *log_path;
    unsigned waits;
    bool filters;
    bool chosen[SL_TRACE_IDS];
};

/* Complaints go to `output`. False if the command line is wrong; `log_path` is then NULL if it was
 * missing. */
bool lister_read_options(struct lister_options *options, char **arguments,
                         struct dcd_output *output);

void lister_print_help(struct dcd_output *output);

#endif
