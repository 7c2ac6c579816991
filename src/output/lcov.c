/* An lcov tracefile, with a record for each source file of each image. */
#include "output/counts.h"
#include "output/coverage.h"
#include "output/escape.h"

#include <inttypes.h>

static void write_function(FILE *out, const char *tag, uint64_t number,
                           const struct sl_covered_function *covered)
{
    const char *symbol = covered->function->symbol;

    fprintf(out, "%s:%" PRIu64 ",", tag, number);
    sl_write_reserving(out, symbol, strlen(symbol), ",");
    fputc('\n', out);
}

/* `kind` is "FN", "BR" or "L". */
static void write_fraction(FILE *out, const char *kind, struct sl_fraction fraction)
{
    fprintf(out, "%sF:%" PRIu64 "\n%sH:%" PRIu64 "\n", kind, fraction.total, kind,
            fraction.covered);
}

/* A branch's number is from its address, so that lcov adds up the same branch across files.
 * Direction 0 is taken, and 1 is not taken. */
static void write_branch(FILE *out, const struct sl_covered_branch *branch)
{
    char text[128 + SL_TEXT_SLACK], *end = text;

    for (unsigned direction = 0; direction < 2; direction++) {
        end = sl_put(sl_put_decimal(sl_put(end, "BRDA:"), branch->line.number), ",");
        end = sl_put(sl_put_decimal(end, branch->address & INT32_MAX), direction ? ",1," : ",0,");
        end = branch->taken || branch->not_taken
                  ? sl_put_decimal(end, direction ? branch->not_taken : branch->taken)
                  : sl_put(end, "-");
        end = sl_put(end, "\n");
    }
    sl_write_up_to(out, text, end);
}

static void write_line(FILE *out, const struct sl_covered_line *line)
{
    char text[48 + SL_TEXT_SLACK];
    char *end = sl_put(sl_put_decimal(sl_put(text, "DA:"), line->line.number), ",");

    end = sl_put(sl_put_decimal(end, line->count), "\n");
    sl_write_up_to(out, text, end);
}

static void write_file(FILE *out, const struct sl_coverage *coverage,
                       const struct sl_covered_file *file)
{
    const struct sl_coverage_summary *summary = &file->summary;

    fputs("TN:\nSF:", out);
    sl_write_escaped(out, file->path, SL_FOR_TERMINAL);
    fputc('\n', out);
    for (size_t i = 0; i < summary->functions.total; i++) {
        const struct sl_covered_function *function =
            &coverage->functions.items[file->first_function + i];
        write_function(out, "FN", function->line.number, function);
    }
    for (size_t i = 0; i < summary->functions.total; i++) {
        const struct sl_covered_function *function =
            &coverage->functions.items[file->first_function + i];
        write_function(out, "FNDA", function->count, function);
    }
    write_fraction(out, "FN", summary->functions);
    for (size_t i = 0; i < summary->directions.total / 2; i++)
        write_branch(out, &coverage->branches.items[file->first_branch + i]);
    write_fraction(out, "BR", summary->directions);
    for (size_t i = 0; i < summary->lines.total; i++)
        write_line(out, &coverage->lines.items[file->first_line + i]);
    write_fraction(out, "L", summary->lines);
    fputs("end_of_record\n", out);
}

static void begin(struct sl_coverage_output *output)
{
    if (sl_counts_have_losses(&output->counts->totals)) {
        fputs("# ", output->out);
        sl_write_losses(output->out, &output->counts->totals);
    }
}

static void write_image(struct sl_coverage_output *output, const struct sl_coverage *coverage)
{
    for (struct sl_covered_file file = {0}; sl_coverage_next_file(coverage, &file);)
        write_file(output->out, coverage, &file);
}

const struct sl_coverage_format sl_coverage_lcov = {begin, write_image, NULL};
