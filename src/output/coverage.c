#include "output/coverage.h"

bool sl_write_coverage(struct sl_coverage_output *output, const struct sl_coverage_format *format,
                       const struct sl_filter *filter, bool (*is_chosen)(struct sl_image_counts *))
{
    bool ok = true;

    format->begin(output);
    SL_EACH (entry, output->counts->images) {
        struct sl_coverage coverage;
        if (!ok || (is_chosen && !is_chosen(*entry)))
            continue;
        ok = sl_coverage_build(&coverage, output->counts, *entry, filter);
        if (ok) {
            sl_coverage_add_summary(&output->total, &coverage.summary);
            format->write_image(output, &coverage);
        }
        sl_coverage_release(&coverage);
    }
    if (ok && format->end)
        format->end(output);
    return ok;
}
