#include "output/report/annotate.h"

#include "analysis/executed.h"
#include "output/escape.h"
#include "symbols/source_text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ANNOTATED_FUNCTIONS = 40, MOST_INSTRUCTIONS = 20000, CONTEXT_LINES = 3 };

struct source {
    const char *path;
    SL_ARRAY(uint32_t) lines; /* those with code that ran */
};

typedef SL_ARRAY(struct source) source_list;

/* Returns the file's index, or -1 if memory runs out. */
static long note_line(source_list *sources, struct sl_line line)
{
    size_t i = 0;

    while (i < sources->count && sources->items[i].path != line.file)
        i++;
    if (i == sources->count && !SL_APPEND(*sources, (struct source){.path = line.file}))
        return -1;
    return SL_APPEND(sources->items[i].lines, line.number) ? (long)i : -1;
}

static void describe(const struct sl_executed *executed, struct sl_disassembler *disassembler,
                     char text[SL_DISASSEMBLY_SIZE])
{
    uint32_t opcode = 0;

    *text = '\0';
    if (!executed->bytes || executed->size > sizeof opcode)
        return;
    memcpy(&opcode, executed->bytes, executed->size);
    if (disassembler)
        sl_disassemble(disassembler, executed->isa, opcode, executed->link_address, text);
    else
        snprintf(text, SL_DISASSEMBLY_SIZE, ".inst 0x%" PRIx32, opcode);
}

static bool write_instruction(FILE *out, const struct sl_executed *executed,
                              struct sl_binary *binary, struct sl_disassembler *disassembler,
                              source_list *sources)
{
    struct sl_line line = sl_binary_line_at(binary, executed->link_address, NULL);
    bool has_line = line.file && line.number;
    long file = has_line ? note_line(sources, line) : -1;
    char text[SL_DISASSEMBLY_SIZE];

    describe(executed, disassembler, text);
    fprintf(out, "[\"%" PRIx64 "\",%" PRIu64 ",", executed->link_address, executed->count);
    sl_write_escaped(out, text, SL_FOR_JSON);
    fprintf(out, ",%ld,%" PRIu32 "]", file, line.number);
    return !has_line || file >= 0;
}

static void write_line(FILE *out, uint32_t number, struct sl_file line)
{
    char text[SL_LONGEST_SOURCE_LINE + 1];

    *sl_put_bytes(text, line.data, line.size) = '\0';
    fprintf(out, "\"%" PRIu32 "\":", number);
    sl_write_escaped(out, text, SL_FOR_JSON);
}

static int compare_numbers(const void *left, const void *right)
{
    return SL_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void write_lines(FILE *out, struct source *source, struct sl_file file)
{
    const char *separator = "";
    size_t next = 0;

    SL_SORT(source->lines, compare_numbers);
    for (uint32_t number = 1; file.size && next < source->lines.count; number++) {
        struct sl_file line = sl_take_source_line(&file);

        if (number + CONTEXT_LINES >= source->lines.items[next]) {
            fputs(separator, out);
            write_line(out, number, line);
            separator = ",";
        }
        while (next < source->lines.count && source->lines.items[next] + CONTEXT_LINES <= number)
            next++;
    }
}

static bool write_source(FILE *out, struct source *source, struct sl_binary *binary)
{
    struct sl_file file = {0};
    bool ok = sl_map_source(binary, source->path, &file);

    fputs("{\"path\":", out);
    sl_write_escaped(out, source->path, SL_FOR_JSON);
    fputs(",\"lines\":{", out);
    write_lines(out, source, file);
    fputs("}}", out);
    sl_file_unmap(&file);
    return ok;
}

static bool write_annotation(FILE *out, const struct sl_flat_row *row, sl_executed_list list,
                             struct sl_disassembler *disassembler)
{
    source_list sources = {0};
    bool ok = true;

    fprintf(out, "{\"is_cut\":%s,\"code\":[", list.count > MOST_INSTRUCTIONS ? "true" : "false");
    for (size_t i = 0; ok && i < SL_MIN(list.count, MOST_INSTRUCTIONS); i++) {
        fputs(i ? "," : "", out);
        ok = write_instruction(out, &list.items[i], row->binary, disassembler, &sources);
    }
    fputs("],\"files\":[", out);
    for (size_t i = 0; i < sources.count; i++) {
        fputs(i ? "," : "", out);
        ok = ok && write_source(out, &sources.items[i], row->binary);
        free(sources.items[i].lines.items);
    }
    fputs("]}", out);
    free(sources.items);
    return ok;
}

/* Of a row that is too long, it lists little more than is shown. */
static bool add_run(sl_executed_list *list, const struct sl_flat_row *row,
                    const struct sl_counted_run *run)
{
    uint64_t end =
        list->count > MOST_INSTRUCTIONS ? list->items[MOST_INSTRUCTIONS].link_address : row->end;

    return sl_add_executed(list, *run, row->binary, row->start, end);
}

/* One pass over an image's runs serves all of its rows. */
static bool list_image(sl_executed_list *lists, const struct sl_flat_row *rows, size_t count)
{
    for (struct sl_run_cursor at = sl_runs_of(rows->entry); sl_next_run(&at);) {
        uint64_t start = sl_binary_link_address(rows->binary, at.run.start);

        for (size_t i = 0; i < count; i++) {
            bool overlaps = start < rows[i].end && start + at.run.size > rows[i].start;
            if (overlaps && rows[i].entry == rows->entry && !add_run(&lists[i], &rows[i], &at.run))
                return false;
        }
    }
    return true;
}

static bool is_first_of_its_image(const struct sl_flat_row *rows, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (rows[i].entry == rows[index].entry)
            return false;
    return true;
}

bool sl_write_annotations(FILE *out, const struct sl_flat *flat,
                          struct sl_disassembler *disassembler)
{
    const struct sl_flat_row *rows = flat->rows.items;
    size_t count = SL_MIN(flat->rows.count, ANNOTATED_FUNCTIONS);
    sl_executed_list lists[ANNOTATED_FUNCTIONS] = {0};
    bool ok = true;

    fputc('[', out);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ",\n" : "", out);
        ok = ok &&
             (!is_first_of_its_image(rows, i) || list_image(lists + i, rows + i, count - i)) &&
             write_annotation(out, &rows[i], lists[i], disassembler);
        free(lists[i].items);
    }
    fputs("]\n", out);
    return ok;
}
