/* What the command line asks for. */
#ifndef SL_ENCODER_TOOL_REQUEST_H
#define SL_ENCODER_TOOL_REQUEST_H

#include "encoder/recording.h"

struct request {
    struct enc_scenario scenario;
    const char *program, *log; /* both NULL for a synthetic program */
    const char *output;
};

/* Exits after --help, and with status 2 on wrong usage. */
struct request read_request(int argc, char **argv);

#endif
