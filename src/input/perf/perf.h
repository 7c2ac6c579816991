/* Recordings by `perf record -e cs_etm` and by simpleperf. */
#ifndef SL_INPUT_PERF_PERF_H
#define SL_INPUT_PERF_PERF_H

#include "input/settings.h"

bool sl_is_perf_data(struct sl_file head);

/* Fills a new capture. `file`, which was read from `path`, must last as long as the capture. */
enum sl_status sl_perf_open(struct sl_capture *capture, const char *path, struct sl_file file,
                            const struct sl_settings *settings, struct sl_error *error);

#endif
