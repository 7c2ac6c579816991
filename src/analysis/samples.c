#include "analysis/samples.h"

#include "analysis/heat.h"
#include "symbols/lines.h"
#include "util/string.h"

#include <stdlib.h>

struct builder {
    sl_samples *samples;
    const struct sl_counts *counts;
    struct sl_binary *binary;
    struct sl_heat heat;
    struct sl_map nodes;  /* from a hash of what identifies a node, or the next free key, to it */
    struct sl_map bodies; /* from a scope's index to its node */
    bool out_of_memory;
};

static int compare_nodes(const struct sl_sample *a, const struct sl_sample *b)
{
    if (a->parent != b->parent)
        return SL_COMPARE(a->parent, b->parent);
    if ((a->kind == SL_SAMPLE_BODY) != (b->kind == SL_SAMPLE_BODY))
        return a->kind - b->kind;
    if (a->line != b->line)
        return SL_COMPARE(a->line, b->line);
    if (a->discriminator != b->discriminator)
        return SL_COMPARE(a->discriminator, b->discriminator);
    return a->kind != b->kind ? a->kind - b->kind : strcmp(a->name, b->name);
}

/* Finds or adds a node. If memory runs out, answers with the root. */
static uint32_t node_for(struct builder *builder, struct sl_sample wanted)
{
    sl_samples *samples = builder->samples;
    uint64_t key = (uint64_t)wanted.parent << 32 ^ wanted.line << 12 ^ wanted.discriminator ^
                   sl_hash_string(wanted.name);

    for (;; key++) {
        uint64_t *known = sl_map_at(&builder->nodes, key & INT64_MAX);
        if (!known || (!*known && !SL_APPEND(*samples, wanted))) {
            builder->out_of_memory = true;
            return 0;
        }
        if (!*known)
            *known = samples->count - 1;
        if (!compare_nodes(&samples->items[*known], &wanted))
            return (uint32_t)*known;
    }
}

/* LLVM packs several numbers into a discriminator, each in 1, 7 or 14 bits. */
static uint32_t take_packed(uint32_t *packed)
{
    uint32_t bits = *packed;

    *packed >>= sl_bit(bits, 0) ? 1 : sl_bit(bits, 6) ? 14 : 7;
    if (sl_bit(bits, 0))
        return 0;
    return sl_bits(bits, 5, 1) | (sl_bit(bits, 6) ? sl_bits(bits, 13, 7) << 5 : 0);
}

/* The first packed number tells a line's blocks apart, and the second says how many times the code
 * was unrolled or vectorised. GCC's discriminators mean nothing to LLVM. */
static struct sl_sample sample_at(const struct sl_scope *scope, struct sl_line line,
                                  uint32_t *copies)
{
    uint32_t packed = scope->is_from_gcc ? 0 : line.discriminator;
    struct sl_sample sample = {.name = "",
                               .line = (line.number - scope->declaration.number) & 0xffff};

    sample.discriminator = take_packed(&packed);
    *copies = take_packed(&packed);
    *copies += !*copies;
    return sample;
}

static uint32_t body_of(struct builder *builder, const struct sl_scope *scope)
{
    const uint64_t *known = sl_map_find(&builder->bodies, scope->index);
    struct sl_sample body = {0};
    uint32_t copies;

    if (known)
        return (uint32_t)*known;
    if (scope->caller) {
        body = sample_at(scope->caller, scope->call, &copies);
        body.parent = body_of(builder, scope->caller);
    }
    body.kind = SL_SAMPLE_BODY;
    body.name = scope->symbol;

    uint32_t node = node_for(builder, body);
    uint64_t *slot = sl_map_at(&builder->bodies, scope->index);
    if (slot)
        *slot = node;
    return node;
}

/* The line's node, or 0 if the address has no source. `*end` is lowered to where that changes. */
static uint32_t line_at(struct builder *builder, uint64_t address, uint64_t *end, uint32_t *copies)
{
    uint64_t line_end, scope_end;
    struct sl_line line = sl_binary_line_at(builder->binary, address, &line_end);
    const struct sl_scope *scope = sl_binary_scope_at(builder->binary, address, &scope_end);

    *end = SL_MIN(*end, SL_MIN(line_end, scope_end));
    if (!scope || !line.number)
        return 0;

    struct sl_sample sample = sample_at(scope, line, copies);
    sample.parent = body_of(builder, scope);
    return node_for(builder, sample);
}

/* Lines that never ran are listed too, which tells the compiler that they are cold. */
static void add_function(struct builder *builder, const struct sl_function *function)
{
    for (uint64_t at = function->start, end; at < function->end; at = end) {
        uint32_t copies = 1;
        end = function->end;
        uint32_t node = line_at(builder, at, &end, &copies);
        uint64_t count = sl_heat_peak(&builder->heat, at, end) * copies;
        struct sl_sample *line = &builder->samples->items[node];
        line->count = SL_MAX(line->count, count);
    }

    const struct sl_scope *scope = sl_binary_outermost_scope_at(builder->binary, function->start);
    if (scope && !strstr(function->symbol, ".cold")) {
        uint32_t node = body_of(builder, scope);
        builder->samples->items[node].entries += sl_heat_entries(&builder->heat, function);
    }
}

/* The function that a call, or a jump to another function's start, goes to; or NULL. */
static const char *callee_of(struct builder *builder, const struct sl_jump *jump, uint64_t from)
{
    struct sl_binary *binary =
        sl_counts_binary(builder->counts, builder->counts->images.items[jump->to_image]);
    if (!binary || (jump->role != SL_ROLE_CALL && jump->role != SL_ROLE_NONE))
        return NULL;

    uint64_t to = sl_binary_link_address(binary, jump->to);
    const struct sl_function *callee = sl_binary_function_at(binary, to, NULL);
    if (!callee || callee->start != to ||
        (jump->role == SL_ROLE_NONE &&
         callee == sl_binary_function_at(builder->binary, from, NULL)))
        return NULL;

    const struct sl_scope *scope =
        binary == builder->binary ? sl_binary_outermost_scope_at(binary, to) : NULL;
    return scope ? scope->symbol : callee->symbol;
}

static void add_call(struct builder *builder, const struct sl_jump *jump)
{
    uint64_t from = sl_binary_link_address(builder->binary, jump->from), end = 0;
    const char *callee = callee_of(builder, jump, from);
    uint32_t copies, line = callee ? line_at(builder, from, &end, &copies) : 0;

    if (line) {
        struct sl_sample call = builder->samples->items[line];
        call.kind = SL_SAMPLE_CALL;
        call.name = callee;
        call.count = 0;
        uint32_t node = node_for(builder, call);
        builder->samples->items[node].count += jump->count;
    }
}

static int compare_pointers(const void *left, const void *right)
{
    return compare_nodes(*(void *const *)left, *(void *const *)right);
}

/* A node always comes after its parent, so one pass backwards adds up the bodies. */
static bool link_tree(sl_samples *samples)
{
    struct sl_sample *all = samples->items, **order = calloc(samples->count, sizeof(void *));
    if (!order)
        return false;

    for (size_t i = samples->count - 1; i; i--) {
        order[i] = &all[i];
        all[all[i].parent].count += all[i].kind == SL_SAMPLE_CALL ? 0 : all[i].count;
    }
    qsort(order + 1, samples->count - 1, sizeof(void *), compare_pointers);
    for (size_t i = samples->count - 1; i; i--) {
        order[i]->next_sibling = all[order[i]->parent].first_child;
        all[order[i]->parent].first_child = (uint32_t)(order[i] - all);
    }
    free(order);
    return true;
}

bool sl_samples_build(sl_samples *samples, const struct sl_counts *counts,
                      const struct sl_image_counts *entry)
{
    struct builder builder = {
        .samples = samples, .counts = counts, .binary = sl_counts_binary(counts, entry)};
    bool ok = builder.binary && sl_heat_build(&builder.heat, entry, builder.binary) &&
              SL_APPEND(*samples, (struct sl_sample){.name = "", .kind = SL_SAMPLE_BODY});

    if (ok) {
        size_t count;
        const struct sl_function *functions = sl_binary_functions(builder.binary, &count);
        for (size_t i = 0; i < count; i++)
            if (sl_heat_peak(&builder.heat, functions[i].start, functions[i].end))
                add_function(&builder, &functions[i]);
        for (struct sl_jump_cursor at = sl_jumps_of(entry); sl_next_jump(&at);)
            add_call(&builder, &at.jump);
    }
    sl_heat_release(&builder.heat);
    sl_map_release(&builder.nodes);
    sl_map_release(&builder.bodies);
    return ok && !builder.out_of_memory && link_tree(samples);
}
