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
    bool omits_addresses; /* JSON lists what ran of code without lines, which can be megabytes */
    struct sl_coverage_summary total; /* of the images so far */
    struct sl_json json;
};

struct sl_coverage_format {
    void (*begin)(struct sl_coverage_output *output);
    void (*write_image)(struct sl_coverage_output *output, const struct sl_coverage *coverage);
    void (*end)(struct sl_coverage_output *output); /* may be NULL */
};

extern const struct sl_coverage_format sl_coverage_table, sl_coverage_json, sl_coverage_lcov;

/* `is_chosen` may be NULL, for every image. False if memory runs out. */
bool sl_write_coverage(struct sl_coverage_output *output, const struct sl_coverage_format *format,
                       const struct sl_filter *filter, bool (*is_chosen)(struct sl_image_counts *));

#endif
