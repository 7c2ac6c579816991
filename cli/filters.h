/* The options of CLI_FILTERS that mean something only beside a capture. */
#ifndef CLI_FILTERS_H
#define CLI_FILTERS_H

#include "command.h"

/* cli->filter, with the times of --time. */
enum cli_status cli_filter_for(const struct cli *cli, const struct sl_capture *capture,
                               struct sl_filter *filter);

/* Those of --source and --cpu, for struct sl_selection. The caller frees them, even after an
 * error. */
enum cli_status cli_select_sources(const struct cli *cli, const struct sl_capture *capture,
                                   bool **sources);

#endif
