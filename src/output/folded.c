/* Folded stacks: "outermost;innermost COUNT" on each line. */
#include "output/counts.h"
#include "output/escape.h"
#include "output/stacks.h"

#include <inttypes.h>
#include <stdlib.h>

/* The stack of the node in hand, and of each of its ancestors, is a prefix of one line. */
struct line {
    FILE *stream;
    char *text;
    size_t size;
    const struct sl_build_mark *marks; /* by image; readers add up stacks of the same names */
    struct {
        long end;
        bool is_selected;
    } by_depth[SL_MAX_DEPTH + 3];
};

static bool extend(struct line *line, uint32_t depth, const struct sl_routine *routine,
                   const struct sl_filter *filter)
{
    fseek(line->stream, line->by_depth[depth - 1].end, SEEK_SET);
    if (depth > 1)
        fputc(';', line->stream);
    sl_write_reserving(line->stream, routine->name, strlen(routine->name), ";");
    if (routine->entry)
        fputs(line->marks[routine->entry->index].text, line->stream);
    line->by_depth[depth].end = ftell(line->stream);
    line->by_depth[depth].is_selected =
        line->by_depth[depth - 1].is_selected || sl_filter_has_routine(filter, routine);
    return fflush(line->stream) == 0 && !ferror(line->stream);
}

/* For the images that ran, each of which has one nameless routine. NULL if memory runs out. */
static struct sl_build_mark *marks_of(const struct sl_routines *routines)
{
    struct sl_build_mark *marks = calloc(routines->counts->images.count + 1, sizeof *marks);

    SL_EACH (routine, routines->list)
        if (marks && routine->kind == SL_ROUTINE_NAMELESS)
            marks[routine->entry->index] = sl_build_mark(routines->counts, routine->entry);
    return marks;
}

bool sl_write_folded(FILE *out, const struct sl_call_profile *profile,
                     const struct sl_filter *filter)
{
    struct sl_build_mark *marks = marks_of(&profile->routines);
    struct line line = {.marks = marks};
    bool ok = marks && (line.stream = open_memstream(&line.text, &line.size)) != NULL;

    for (uint32_t i = 0; ok && !ferror(out) && (i = sl_call_tree_next(&profile->tree, i));) {
        const struct sl_call_node *node = &profile->tree.nodes.items[i];

        ok = extend(&line, node->depth, &profile->routines.list.items[node->routine], filter);
        if (ok && node->instructions && line.by_depth[node->depth].is_selected) {
            fwrite(line.text, 1, (size_t)line.by_depth[node->depth].end, out);
            fprintf(out, " %" PRIu64 "\n", node->instructions);
        }
    }
    if (line.stream)
        fclose(line.stream);
    free(line.text);
    free(marks);
    return ok;
}
