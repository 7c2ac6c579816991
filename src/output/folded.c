/* Folded stacks: "outermost;innermost COUNT" on each line. */
#include "output/escape.h"
#include "output/fields.h"
#include "output/stacks.h"

#include <stdlib.h>

enum { ROOM_BESIDE_NAME = 64 };

/* The stack of the node in hand, and of each of its ancestors, is a prefix of one line. */
struct line {
    sl_text text;
    struct {
        size_t end;
        bool is_selected;
    } by_depth[SL_DEEPEST_NODE + 1];
};

/* Readers add up stacks of the same names, so each name has its build's mark. */
static bool extend(struct line *line, uint32_t depth, const struct sl_routine *routine,
                   const struct sl_filter *filter)
{
    size_t size = strlen(routine->name);

    line->text.count = line->by_depth[depth - 1].end;
    if (!SL_RESERVE(line->text, sl_escaped_room(size) + ROOM_BESIDE_NAME))
        return false;

    char *out = sl_put(line->text.items + line->text.count, depth > 1 ? ";" : "");
    out = sl_put_reserving(out, routine->name, size, ";");
    sl_text_end_at(&line->text, routine->entry ? sl_put(out, routine->entry->build_mark) : out);
    line->by_depth[depth].end = line->text.count;
    line->by_depth[depth].is_selected =
        line->by_depth[depth - 1].is_selected || sl_filter_has_routine(filter, routine);
    return true;
}

bool sl_write_folded(FILE *out, const struct sl_call_profile *profile,
                     const struct sl_filter *filter)
{
    struct line line = {0};
    bool ok = true;

    for (uint32_t i = 0; ok && !ferror(out) && (i = sl_call_tree_next(&profile->tree, i));) {
        const struct sl_call_node *node = &profile->tree.nodes.items[i];

        ok = extend(&line, node->depth, &profile->routines.list.items[node->routine], filter);
        if (ok && node->instructions && line.by_depth[node->depth].is_selected) {
            char *end = sl_put(line.text.items + line.text.count, " ");
            end = sl_put(sl_put_decimal(end, node->instructions), "\n");
            sl_write_up_to(out, line.text.items, end);
        }
    }
    free(line.text.items);
    return ok;
}
