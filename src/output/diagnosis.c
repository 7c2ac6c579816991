#include "output/diagnosis.h"

#include "output/escape.h"
#include "output/fields.h"
#include "output/json.h"
#include "output/number.h"

#include <inttypes.h>

enum { BYTES_TEXT_SIZE = 16 * 3 + 1 };

static const char *bytes_text(const struct sl_finding *finding, char text[BYTES_TEXT_SIZE])
{
    *sl_put_spaced_hex(text, finding->bytes, finding->byte_count) = '\0';
    return text;
}

static void write_line(FILE *out, const char *label, const char *text)
{
    fprintf(out, "   %-10s", label);
    sl_write_escaped(out, text, SL_FOR_TERMINAL);
    fputc('\n', out);
}

static void write_place(FILE *out, const struct sl_finding *finding)
{
    char bytes[BYTES_TEXT_SIZE];

    fprintf(out, "   %-10s", "Where:");
    sl_write_escaped(out, finding->buffer->path, SL_FOR_TERMINAL);
    fprintf(out, ", offset %" PRIu64 " (0x%" PRIx64 "): %s\n", finding->offset, finding->offset,
            bytes_text(finding, bytes));
}

static void write_finding(FILE *out, const struct sl_finding *finding, size_t number)
{
    const struct sl_cost *cost = &finding->cost;

    if (finding->is_note)
        fputs("Note: ", out);
    else
        fprintf(out, "%zu. ", number);
    fprintf(out, "%s [%s", sl_cause_title(finding->cause), sl_cause_name(finding->cause));
    if (finding->trace_id >= 0)
        fprintf(out, ", ID 0x%02x", finding->trace_id);
    fputs("]\n", out);

    if (finding->has_offset)
        write_place(out, finding);
    write_line(out, "Evidence:", finding->evidence.text);
    for (enum sl_cause cause = 0; cause < SL_CAUSE_COUNT; cause++)
        if (sl_bit(finding->alternatives, cause))
            fprintf(out, "   %-10sthe evidence cannot separate this from %s\n",
                    "Or:", sl_cause_name(cause));
    if (cost->unit)
        fprintf(out, "   %-10s%s of %s %s (%s)\n", "Cost:", sl_grouped(cost->lost).text,
                sl_grouped(cost->total).text, cost->unit, sl_percent(cost->lost, cost->total).text);
    write_line(out, "Fix:", finding->fix.text);
    fputc('\n', out);
}

static size_t count_changes(const struct sl_diagnosis *diagnosis)
{
    size_t count = 0;

    SL_EACH (finding, diagnosis->findings)
        count += finding->change.text != NULL;
    return count;
}

static void write_changes(FILE *out, const struct sl_diagnosis *diagnosis, const char *repaired_to)
{
    fputs("Wrote ", out);
    sl_write_escaped(out, repaired_to, SL_FOR_TERMINAL);
    fputs(count_changes(diagnosis) ? ", with these changes:\n" : ", with nothing changed.\n", out);
    SL_EACH (finding, diagnosis->findings) {
        if (!finding->change.text)
            continue;
        fputs("- ", out);
        sl_write_escaped(out, finding->change.text, SL_FOR_TERMINAL);
        fputc('\n', out);
    }
}

void sl_write_diagnosis_text(FILE *out, const struct sl_diagnosis *diagnosis,
                             const char *repaired_to)
{
    for (size_t i = 0; i < diagnosis->findings.count; i++)
        write_finding(out, &diagnosis->findings.items[i], i + 1);
    if (!diagnosis->fault_count)
        fprintf(out, "No fault found in %s bytes of trace, which hold %s instructions.\n",
                sl_grouped(diagnosis->bytes).text, sl_grouped(diagnosis->instructions_after).text);
    if (repaired_to)
        write_changes(out, diagnosis, repaired_to);
    else if (count_changes(diagnosis))
        fputs("`sightline doctor --fix -o DIR` writes a repaired snapshot.\n", out);
    if (count_changes(diagnosis))
        fprintf(out, "Instructions: %s as it is, %s when repaired.\n",
                sl_grouped(diagnosis->instructions_before).text,
                sl_grouped(diagnosis->instructions_after).text);
}

static void write_optional(struct sl_json *json, const char *key, bool is_known, uint64_t number)
{
    if (is_known)
        sl_json_number(json, key, number);
    else
        sl_json_text(json, key, NULL);
}

static void write_json_finding(struct sl_json *json, const struct sl_finding *finding)
{
    char bytes[BYTES_TEXT_SIZE];

    sl_json_open(json, NULL, '{');
    sl_json_text(json, "cause", sl_cause_name(finding->cause));
    write_optional(json, "trace_id", finding->trace_id >= 0, (uint64_t)finding->trace_id);
    sl_json_text(json, "file", finding->buffer ? finding->buffer->path : NULL);
    write_optional(json, "offset", finding->has_offset, finding->offset);
    sl_json_text(json, "bytes", bytes_text(finding, bytes));
    sl_json_text(json, "evidence", finding->evidence.text);
    sl_json_open(json, "alternatives", '[');
    for (enum sl_cause cause = 0; cause < SL_CAUSE_COUNT; cause++)
        if (sl_bit(finding->alternatives, cause))
            sl_json_text(json, NULL, sl_cause_name(cause));
    sl_json_close(json, ']');
    if (finding->cost.unit) {
        sl_json_open(json, "cost", '{');
        sl_json_number(json, "lost", finding->cost.lost);
        sl_json_number(json, "total", finding->cost.total);
        sl_json_text(json, "unit", finding->cost.unit);
        sl_json_close(json, '}');
    } else {
        sl_json_text(json, "cost", NULL);
    }
    sl_json_text(json, "fix", finding->fix.text);
    sl_json_text(json, "repair", finding->change.text);
    sl_json_close(json, '}');
}

void sl_write_diagnosis_json(FILE *out, const struct sl_diagnosis *diagnosis,
                             const char *repaired_to)
{
    struct sl_json json = {.out = out};

    sl_json_open(&json, NULL, '{');
    for (int notes = 0; notes < 2; notes++) {
        sl_json_open(&json, notes ? "notes" : "findings", '[');
        SL_EACH (finding, diagnosis->findings)
            if (finding->is_note == notes)
                write_json_finding(&json, finding);
        sl_json_close(&json, ']');
    }
    sl_json_number(&json, "instructions", diagnosis->instructions_before);
    sl_json_number(&json, "instructions_when_repaired", diagnosis->instructions_after);
    sl_json_text(&json, "repaired_snapshot", repaired_to);
    sl_json_close(&json, '}');
}
