/* Coverage of any number of images. Each is analysed, written and released in turn. */
#ifndef SL_OUTPUT_COVERAGE_H
#define SL_OUTPUT_COVERAGE_H

#include "analysis/coverage.h"
#include "output/json.h"

enum sl_coverage_detail { SL_COVER_IMAGES, SL_COVER_FILES, SL_COVER_FUNCTIONS };

struct sl_coverage_output {
    FILE *out;
    const struct sl_counts *counts;
    enum sl_coverage_detail detail;
    struct sl_coverage_summary total; /* the caller adds each image before it is written */
    struct sl_json json;
};

struct sl_coverage_format {
    void (*begin)(struct sl_coverage_output *output);
    void (*write_image)(struct sl_coverage_output *output, const struct sl_coverage *coverage);
    void (*end)(struct sl_coverage_output *output); /* may be NULL */
};

extern const struct sl_coverage_format sl_coverage_table, sl_coverage_json, sl_coverage_lcov;

#endif
