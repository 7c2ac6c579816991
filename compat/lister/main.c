/* trc_pkt_lister: lists the packets and elements of a snapshot as OpenCSD's program does. */
#include "lister/listing.h"

#include <errno.h>
#include <stdlib.h>

enum { EXIT_BAD_LOG_OPTIONS = 254, EXIT_USAGE = 255 };

static void print_banner(struct dcd_output *output, char **arguments)
{
    dcd_output_format(output,
                      "Trace Packet Lister: CS Decode library testing\n"
                      "-----------------------------------------------\n\n"
                      "** Library Version : " OCSD_VER_STRING "\n\n"
                      "Test Command Line:-\n%s   ",
                      *arguments);
    while (*++arguments)
        dcd_output_format(output, "%s  ", *arguments);
    dcd_output_put(output, "\n\n");
}

/* The options are read twice: first in silence, to learn where complaints about them should go. */
static int run(struct dcd_output *output, char **arguments)
{
    struct lister_options options;

    lister_read_options(&options, arguments + 1, &(struct dcd_output){0});
    if (!options.log_path) {
        fputs("Bad logger command line options\nProgram Exiting\n", stdout);
        return EXIT_BAD_LOG_OPTIONS;
    }

    bool to_file = options.log_flags & C_API_MSGLOGOUT_FLG_FILE;
    if (!dcd_output_direct(output, options.log_flags, to_file ? options.log_path : NULL)) {
        fprintf(stderr, "trc_pkt_lister: %s: %s\n", options.log_path, strerror(errno));
        if (options.log_flags == C_API_MSGLOGOUT_FLG_FILE)
            return EXIT_FAILURE;
    }

    print_banner(output, arguments);
    if (!lister_read_options(&options, arguments + 1, output))
        return EXIT_USAGE;
    if (options.modes & LISTER_HELP) {
        lister_print_help(output);
        return EXIT_USAGE;
    }
    return lister_list(&options, output) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int count, char **arguments)
{
    struct dcd_output *output = dcd_output_new();
    int status = EXIT_FAILURE, failure = ENOMEM;

    /* Our own batches are large enough to go straight to the system. */
    setvbuf(stdout, NULL, _IONBF, 0);
    if (count && output && dcd_output_start_batching(output)) {
        status = run(output, arguments);
        dcd_output_flush(output);
        failure = output->failure;
    }
    dcd_output_hold(&output, NULL);
    if (!failure)
        return status;
    fprintf(stderr, "trc_pkt_lister: cannot write the listing: %s\n", strerror(failure));
    return EXIT_FAILURE;
}
