/* The options of CLI_SOURCES and CLI_FILTERS, which mean something only beside cli->capture. */
#ifndef CLI_FILTERS_H
#define CLI_FILTERS_H

#include "command.h"

bool cli_filters_by_moment(const struct cli *cli); /* by thread, process or time */

/* cli->filter, with the times of --time. */
enum cli_status cli_filter_for(const struct cli *cli, struct sl_filter *filter);

/* Sets cli->chosen_sources from --source and --cpu. */
enum cli_status cli_choose_sources(struct cli *cli);

#endif
