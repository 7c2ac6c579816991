/* Folded stacks: "outermost;innermost COUNT" on each line. */
#include "output/escape.h"
#include "output/stacks.h"

#include <inttypes.h>
#include <stdlib.h>

/* The stack of the node in hand, and of each of its ancestors, is a prefix of one line. */
struct line {
    FILE *stream;
    char *text;
    size_t size;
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
    line->by_depth[depth].end = ftell(line->stream);
    line->by_depth[depth].is_selected =
        line->by_depth[depth - 1].is_selected || sl_filter_has_routine(filter, routine);
    return fflush(line->stream) == 0 && !ferror(line->stream);
}

bool sl_write_folded(FILE *out, const struct sl_call_profile *profile,
                     const struct sl_filter *filter)
{
    struct line line = {0};
    bool ok = (line.stream = open_memstream(&line.text, &line.size)) != NULL;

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
    return ok;
}
