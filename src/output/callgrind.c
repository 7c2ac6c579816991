/* Valgrind's callgrind format. A function's own cost is given by instruction and source line, from
 * the counts. Code without a symbol has its cost at the address where it was entered. */
#include "analysis/executed.h"
#include "output/escape.h"
#include "output/stacks.h"
#include "symbols/lines.h"
#include "util/sort.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BATCH_RUNS = 64 };

/* All the calls from one place to one routine. */
struct arc {
    uint64_t key; /* the caller's number, above the site's */
    uint32_t caller, callee;
    uint64_t site;
    uint64_t calls, cost;
};

struct writer {
    FILE *out;
    const struct sl_call_profile *profile;
    struct sl_map names; /* from a kind of name and its address to its number in the file */
    const char *file;    /* of the lines in hand */
    uint64_t *unnamed;   /* by image: instructions outside every function, not yet written */
    bool out_of_memory;
};

enum name_kind { OBJECT, SOURCE, FUNCTION, NAME_KINDS };

/* Readers add up functions of one name, so those come with their image, to mark its build. */
static void write_name(struct writer *writer, const char *key, enum name_kind kind,
                       const char *name, const struct sl_image_counts *entry)
{
    static const char unknown[] = "???";
    const char *text = name ? name : unknown;
    uint64_t *number = sl_map_at(&writer->names, (uint64_t)(uintptr_t)text * NAME_KINDS + kind);

    writer->out_of_memory |= !number;
    if (number && *number) {
        fprintf(writer->out, "%s=(%" PRIu64 ")\n", key, *number);
    } else if (number) {
        *number = writer->names.count;
        fprintf(writer->out, "%s=(%" PRIu64 ") ", key, *number);
        sl_write_escaped(writer->out, text, SL_FOR_TERMINAL);
        if (entry)
            fputs(entry->build_mark, writer->out);
        fputc('\n', writer->out);
    }
}

static struct sl_line line_at(const struct sl_routine *routine, uint64_t address)
{
    return routine->binary ? sl_binary_line_at(routine->binary, address, NULL)
                           : (struct sl_line){0};
}

static struct sl_line home_line(const struct sl_routine *routine)
{
    return routine->binary ? sl_binary_function_line(routine->binary, routine->start)
                           : (struct sl_line){0};
}

static void name_routine(struct writer *writer, const struct sl_routine *routine, bool is_callee)
{
    const struct sl_image *image = routine->entry ? routine->entry->image : NULL;
    const char *object = image && image->path ? image->path : image ? image->name : NULL;
    const char *file = home_line(routine).file;

    write_name(writer, is_callee ? "cob" : "ob", OBJECT, object, NULL);
    write_name(writer, is_callee ? "cfi" : "fl", SOURCE, file, NULL);
    write_name(writer, is_callee ? "cfn" : "fn", FUNCTION, routine->name, routine->entry);
    if (!is_callee)
        writer->file = file;
}

/* Makes the address's source file the present one, and returns its line. */
static uint32_t move_to(struct writer *writer, const struct sl_routine *routine, uint64_t address)
{
    struct sl_line line = line_at(routine, address);

    if (line.file && line.file != writer->file) {
        write_name(writer, "fi", SOURCE, line.file, NULL);
        writer->file = line.file;
    }
    return line.number;
}

static void write_cost(struct writer *writer, uint64_t address, uint32_t line, uint64_t cost)
{
    char text[64 + SL_TEXT_SLACK];
    char *end = sl_put_decimal(sl_put(sl_put_hex(sl_put(text, "0x"), address, 0), " "), line);

    end = sl_put(sl_put_decimal(sl_put(end, " "), cost), "\n");
    sl_write_up_to(writer->out, text, end);
}

/* `routine` is the one whose costs are being written. */
static void write_instructions(struct writer *writer, struct sl_routine *routine,
                               const sl_executed_list *list)
{
    SL_EACH (executed, *list) {
        uint64_t address = executed->link_address;
        const struct sl_function *function = sl_binary_function_at(routine->binary, address, NULL);

        if (!function) {
            writer->unnamed[routine->entry->index] += executed->count;
            continue;
        }
        if (function != routine->function) {
            routine->function = function;
            routine->start = function->start;
            routine->name = sl_function_name(routine->binary, function);
            name_routine(writer, routine, false);
        }
        write_cost(writer, address, move_to(writer, routine, address), executed->count);
    }
}

/* Instructions are written a batch of runs at a time, where no later run overlaps them. */
static void write_functions(struct writer *writer, struct sl_image_counts *entry)
{
    struct sl_routine routine = {
        .entry = entry, .binary = sl_counts_binary(writer->profile->routines.counts, entry)};
    sl_executed_list list = {0};
    size_t batched = 0;
    uint64_t end = 0;

    writer->out_of_memory |= !routine.binary;
    for (struct sl_run_cursor at = sl_runs_of(entry); !writer->out_of_memory && sl_next_run(&at);
         batched++) {
        if (batched >= BATCH_RUNS && at.run.start >= end) {
            write_instructions(writer, &routine, &list);
            list.count = batched = 0;
        }
        end = SL_MAX(end, at.run.start + at.run.size);
        writer->out_of_memory |= !sl_add_executed(&list, at.run, routine.binary, 0, UINT64_MAX);
    }
    write_instructions(writer, &routine, &list);
    free(list.items);
}

/* What was nameless in one capture is already written if a later one brought its symbols. */
static void write_nameless_code(struct writer *writer)
{
    const struct sl_call_profile *profile = writer->profile;
    uint64_t *costs = calloc(profile->routines.list.count + 1, sizeof *costs);

    writer->out_of_memory |= !costs;
    for (size_t i = 0; costs && i < profile->tree.nodes.count; i++)
        costs[profile->tree.nodes.items[i].routine] += profile->tree.nodes.items[i].instructions;
    for (size_t i = 0; costs && i < profile->routines.list.count; i++) {
        const struct sl_routine *routine = &profile->routines.list.items[i];
        if (routine->entry && !routine->function) {
            costs[i] = SL_MIN(costs[i], writer->unnamed[routine->entry->index]);
            writer->unnamed[routine->entry->index] -= costs[i];
        }
        if (costs[i] && !routine->function) {
            name_routine(writer, routine, false);
            write_cost(writer, routine->start, 0, costs[i]);
        }
    }
    free(costs);
}

static int compare_arcs(const void *left, const void *right)
{
    const struct arc *a = left, *b = right;

    return a->key != b->key ? SL_COMPARE(a->key, b->key) : SL_COMPARE(a->callee, b->callee);
}

static void add_arc(void *sum, const void *item)
{
    ((struct arc *)sum)->calls += ((const struct arc *)item)->calls;
    ((struct arc *)sum)->cost += ((const struct arc *)item)->cost;
}

static void write_arc(struct writer *writer, const struct arc *arc)
{
    const struct sl_routine *routines = writer->profile->routines.list.items;
    const struct sl_routine *caller = &routines[arc->caller], *callee = &routines[arc->callee];
    uint32_t line = arc->site ? move_to(writer, caller, arc->site) : 0;

    name_routine(writer, callee, true);
    /* Readers take a count of 0 to mean no call, and one came before the trace began. */
    fprintf(writer->out, "calls=%" PRIu64 " 0x%" PRIx64 " %" PRIu32 "\n", SL_MAX(arc->calls, 1),
            callee->start, home_line(callee).number);
    write_cost(writer, arc->site ? arc->site : caller->start, line, arc->cost);
}

static void write_arcs(struct writer *writer)
{
    const struct sl_call_profile *profile = writer->profile;
    const struct sl_call_node *nodes = profile->tree.nodes.items;
    SL_ARRAY(struct arc) arcs = {0};

    SL_EACH (node, profile->tree.nodes) {
        uint32_t caller = nodes[node->parent].routine;
        uint64_t total = profile->tree.subtrees[node - nodes].total;
        struct arc arc = {(uint64_t)caller * SL_MAX_CALL_SITES + node->site,
                          caller,
                          node->routine,
                          node->site ? profile->routines.sites.items[node->site - 1] : 0,
                          node->calls,
                          total};
        if (node->parent && total && !writer->out_of_memory)
            writer->out_of_memory = !SL_APPEND(arcs, arc);
    }
    SL_ADD_UP_BY_KEY(arcs, compare_arcs, add_arc);
    SL_EACH (arc, arcs) {
        if (arc == arcs.items || arc[-1].caller != arc->caller)
            name_routine(writer, &profile->routines.list.items[arc->caller], false);
        write_arc(writer, arc);
    }
    free(arcs.items);
}

bool sl_write_callgrind(FILE *out, const struct sl_call_profile *profile)
{
    struct writer writer = {.out = out, .profile = profile};

    writer.unnamed = calloc(profile->routines.counts->images.count + 1, sizeof *writer.unnamed);
    if (!writer.unnamed)
        return false;
    fprintf(out,
            "# callgrind format\nversion: 1\ncreator: sightline " SL_VERSION "\n"
            "positions: instr line\nevents: Ir\nsummary: %" PRIu64 "\n\n",
            sl_call_tree_total(&profile->tree));
    SL_EACH (entry, profile->routines.counts->images)
        if ((*entry)->runs.count)
            write_functions(&writer, *entry);
    write_nameless_code(&writer);
    write_arcs(&writer);
    sl_map_release(&writer.names);
    free(writer.unnamed);
    return !writer.out_of_memory;
}
