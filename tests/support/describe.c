#include "support/describe.h"

#include "output/element.h"
#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_LINE = 2 * SL_MAX_ELEMENT_TEXT };

static char *begin_line(sl_text *text)
{
    assert_true(SL_RESERVE(*text, MAX_LINE));
    return text->items + text->count;
}

void test_print(sl_text *text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(begin_line(text), MAX_LINE, format, arguments);
    va_end(arguments);
    assert_in_range(length, 0, MAX_LINE - 1);
    text->count += (size_t)length;
}

static char *put_flag(char *out, bool flag, const char *word)
{
    return flag ? sl_put(out, word) : out;
}

static char *put_range(char *out, const struct sl_range *range, enum test_detail detail)
{
    out = sl_put_hex(sl_put(out, "range "), range->start, 0);
    out = sl_put_hex(sl_put(out, "-"), range->end, 0);
    out = sl_put_decimal(sl_put(out, " "), range->instructions);
    out = sl_put(out, range->executed ? " E" : " N");
    if (detail == TEST_BRIEF)
        return out;
    out = sl_put(sl_put(out, " "), sl_isa_name(range->isa));
    out = sl_put_decimal(sl_put(out, "/"), range->last_size);
    out = put_flag(out, range->waypoint == SL_WAYPOINT_INDIRECT, " indirect");
    if (range->waypoint)
        out = sl_put(sl_put(out, " "), sl_waypoint_word(range));
    return put_flag(out, range->conditional, " conditional");
}

static char *put_unlisted(char *out, const struct sl_element *element)
{
    switch (element->kind) {
    case SL_ELEMENT_GAP: return put_flag(out, element->gap.continues, " continues");
    case SL_ELEMENT_CYCLES: return put_flag(out, element->cycles.of_next, " of_next");
    case SL_ELEMENT_CONTEXT: return sl_put(sl_put(out, " "), sl_isa_name(element->context.isa));
    case SL_ELEMENT_EXCEPTION:
        return put_flag(out, element->exception.at_branch_target, " at_target");
    default: return out;
    }
}

static char *put_event(char *out, struct sl_element element, enum test_detail detail)
{
    if (detail == TEST_PREDICTED && element.kind == SL_ELEMENT_EXCEPTION)
        element.exception.name = NULL;
    if (detail == TEST_PREDICTED && element.kind == SL_ELEMENT_CONTEXT)
        element.context.process = element.context.thread = -1;

    char *end = sl_put_element_text(out, &element);
    char *explanation =
        element.kind == SL_ELEMENT_GAP ? memchr(out, ':', (size_t)(end - out)) : NULL;
    return explanation ? explanation : end;
}

void test_describe(sl_text *text, const struct sl_element *element, enum test_detail detail)
{
    char *line = begin_line(text);
    char *out = element->kind == SL_ELEMENT_RANGE ? put_range(line, &element->range, detail)
                                                  : put_event(line, *element, detail);

    if (detail == TEST_PLACED)
        out = sl_put_decimal(sl_put(put_unlisted(out, element), " @"), element->offset);
    *out++ = '\n';
    *out = '\0';
    text->count = (size_t)(out - text->items);
}

void test_visit_trail(const struct sl_graph *graph, const struct sl_trail *trail, bool stamped,
                      void (*visit)(void *user, const struct sl_element *element), void *user)
{
    size_t event = 0;

    for (size_t edge = 0; edge <= trail->edges.count; edge++) {
        for (; event < trail->events.count && trail->events.items[event].after == edge; event++)
            visit(user, &trail->events.items[event].element);
        if (edge < trail->edges.count)
            visit(user, &(struct sl_element){.kind = SL_ELEMENT_RANGE,
                                             .range = graph->ranges[trail->edges.items[edge]],
                                             .offset = stamped ? trail->stamps.items[edge] : 0});
    }
    assert_int_equal(event, trail->events.count);
}

void test_describe_totals(sl_text *text, const struct sl_totals *totals)
{
    test_print(text, "bytes %" PRIu64 "\nunsynced %" PRIu64 "\nsyncs %" PRIu64 "\n", totals->bytes,
               totals->unsynced_bytes, totals->syncs);
    test_print(text, "instructions %" PRIu64 "\nranges %" PRIu64 "\ncycles %" PRIu64 "\n",
               totals->instructions, totals->ranges, totals->cycles);
    test_print(text, "atoms lost %" PRIu64 "\ngaps %" PRIu64 "\n", totals->atoms_lost,
               totals->gaps);
    for (unsigned reason = 0; reason < SL_GAP_REASON_COUNT; reason++)
        if (totals->gaps_by_reason[reason])
            test_print(text, "%s %" PRIu64 "\n", sl_gap_reason_name(reason),
                       totals->gaps_by_reason[reason]);
    for (unsigned kind = 0; kind < SL_ELEMENT_KIND_COUNT; kind++)
        if (totals->elements[kind])
            test_print(text, "%s %" PRIu64 "\n", sl_element_kind_name(kind),
                       totals->elements[kind]);
}

/* How many characters `count` lines take. */
static int length_of_lines(const char *text, unsigned count)
{
    int length = 0;

    for (; text[length] && count; length++)
        count -= text[length] == '\n';
    return length;
}

void test_assert_same_lines(const char *actual, const char *expected, const char *what)
{
    enum { BEFORE = 4, AFTER = 8 };
    size_t starts[BEFORE + 1] = {0}, line = 0;

    actual = actual ? actual : "";
    expected = expected ? expected : "";
    if (strcmp(actual, expected) == 0)
        return;
    for (size_t at = 0; actual[at] == expected[at]; at++)
        if (actual[at] == '\n')
            starts[++line % (BEFORE + 1)] = at + 1;

    size_t from = starts[(line + 1) % (BEFORE + 1)], at = starts[line % (BEFORE + 1)];
    fprintf(stderr, "--- after\n%.*s--- came\n%.*s--- instead of\n%.*s", (int)(at - from),
            actual + from, length_of_lines(actual + at, AFTER), actual + at,
            length_of_lines(expected + at, AFTER), expected + at);
    fail_msg("%s: line %zu differs", what, line + 1);
}
