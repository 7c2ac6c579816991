#include "encoder/synthetic/layout.h"

#include <stdlib.h>

/* Blocks are small, and branches cross at most two, so the narrowest offset fields suffice. */
enum { MAX_FILLERS = 10, MAX_SPAN = 2, MAX_BLOCKS = 16, KERNEL_SIZE = 4096 };

struct builder {
    struct enc_layout layout;
    const struct enc_shape *shape;
    uint64_t *seed;
    bool is_kernel;
};

/* Where in its function and group a new block goes. */
struct place {
    uint32_t function, callees;
    uint32_t blocks_left; /* after this one */
    uint32_t loop_room;   /* blocks that a loop may go back over without nesting in another */
};

static bool is_a64(const struct builder *builder)
{
    enum enc_machine machine = builder->shape->machine;

    return machine == ENC_MACHINE_A64 || (machine == ENC_MACHINE_COMPAT && builder->is_kernel);
}

static enum sl_isa pick_isa(const struct builder *builder)
{
    if (is_a64(builder))
        return SL_ISA_A64;
    switch (builder->shape->machine) {
    case ENC_MACHINE_A32: return SL_ISA_A32;
    case ENC_MACHINE_T32:
    case ENC_MACHINE_M: return SL_ISA_T32;
    default: return enc_one_in(builder->seed, 2) ? SL_ISA_A32 : SL_ISA_T32;
    }
}

static uint64_t here(const struct builder *builder)
{
    return builder->layout.address + builder->layout.bytes.count;
}

static void add_instruction(struct builder *builder, struct enc_block *block, uint32_t opcode)
{
    struct sl_range *range = &block->range;
    struct enc_layout *layout = &builder->layout;

    if (!SL_RESERVE(layout->bytes, 4))
        enc_out_of_memory();
    enc_store_opcode(layout->bytes.items + layout->bytes.count, range->isa, opcode);
    range->last_size = (uint8_t)enc_opcode_size(range->isa, opcode);
    layout->bytes.count += range->last_size;
    range->end = here(builder);
    range->instructions++;
    block->opcode = opcode;
}

static uint32_t pick_opcode(const struct builder *builder, enum sl_isa isa, enum enc_use use)
{
    return enc_pick_form(isa, use, builder->seed)->opcode;
}

/* Waits and barriers are ordinary instructions unless the trace unit says otherwise. */
static void add_fillers(struct builder *builder, struct enc_block *block)
{
    unsigned gates = builder->shape->gates;

    block->plain = (uint8_t)enc_below(builder->seed, 1 + enc_below(builder->seed, MAX_FILLERS + 1));
    block->plain += block->plain < MAX_FILLERS && !enc_one_in(builder->seed, 4);
    for (unsigned i = 0; i < block->plain; i++) {
        uint32_t roll = enc_below(builder->seed, 100);
        enum enc_use use = ENC_USE_FILLER;

        if (roll == 0 && !(gates & SL_GATE_WAIT))
            use = ENC_USE_WAIT;
        if (roll == 1 && !(gates & SL_GATE_BARRIER))
            use = ENC_USE_BARRIER;
        add_instruction(builder, block, pick_opcode(builder, block->range.isa, use));
    }
}

static uint32_t with_a32_condition(uint32_t opcode)
{
    return (opcode & 0x0fffffff) | 0x10000000;
}

/* AArch32: up to three conditional instructions, whose condition may cover the branch too. */
static void add_conditional_fillers(struct builder *builder, struct enc_block *block,
                                    bool covers_branch)
{
    enum sl_isa isa = block->range.isa;
    unsigned count = !covers_branch + enc_below(builder->seed, 3);

    if (isa == SL_ISA_T32)
        add_instruction(builder, block, 0xbf00 | 0x10 >> (count + covers_branch)); /* IT EQ */
    for (unsigned i = 0; i < count; i++) {
        uint32_t opcode = pick_opcode(builder, isa, ENC_USE_FILLER);

        add_instruction(builder, block, isa == SL_ISA_A32 ? with_a32_condition(opcode) : opcode);
    }
}

static enum sl_waypoint waypoint_of(const struct enc_form *form)
{
    switch (form->use) {
    case ENC_USE_SYSTEM_CALL: return SL_WAYPOINT_NONE;
    case ENC_USE_ISB: return SL_WAYPOINT_ISB;
    case ENC_USE_BARRIER: return SL_WAYPOINT_BARRIER;
    case ENC_USE_WAIT: return SL_WAYPOINT_WAIT;
    case ENC_USE_TSTART: return SL_WAYPOINT_TSTART;
    default: return form->aim ? SL_WAYPOINT_DIRECT : SL_WAYPOINT_INDIRECT;
    }
}

/* As in real programs, most branches nearly always go one way. */
static uint8_t pick_odds(uint64_t *seed, enum enc_use use)
{
    static const uint8_t odds[] = {2, 2, 8, 64, 128, 224, 250, 254};

    return use == ENC_USE_LOOP ? (uint8_t)(128 + enc_below(seed, 100))
                               : odds[enc_below(seed, SL_COUNT_OF(odds))];
}

/* `block` has its use and target. AArch32 puts some of those that `may_fail` under a condition. */
static void add_block(struct builder *builder, struct enc_block block, enum sl_isa isa,
                      bool may_fail)
{
    bool returns_as_m =
        block.use == ENC_USE_EXCEPTION_RETURN && builder->shape->machine == ENC_MACHINE_M;
    const struct enc_form *form =
        enc_pick_form(isa, returns_as_m ? ENC_USE_RETURN : block.use, builder->seed);
    bool has_conditions = isa != SL_ISA_A64 && enc_one_in(builder->seed, 4);
    bool covered = has_conditions && may_fail;

    block.range = (struct sl_range){
        .start = here(builder),
        .isa = isa,
        .waypoint = waypoint_of(form),
        .role = form->role,
        .conditional = covered || block.use == ENC_USE_SKIP || block.use == ENC_USE_LOOP,
    };
    block.aim = form->aim;
    block.odds = pick_odds(builder->seed, block.use);
    add_fillers(builder, &block);
    if (has_conditions)
        add_conditional_fillers(builder, &block, covered);
    add_instruction(builder, &block,
                    covered && isa == SL_ISA_A32 ? with_a32_condition(form->opcode) : form->opcode);
    ENC_APPEND(builder->layout.blocks, block);
}

static struct enc_block call_block(const struct builder *builder, uint32_t caller, uint32_t callee)
{
    const struct enc_function *functions = builder->layout.functions.items;
    bool exchanges = functions[caller].isa != functions[callee].isa;

    return (struct enc_block){
        .use = exchanges ? ENC_USE_CALL_EXCHANGE : ENC_USE_CALL, .target = callee, .choices = 1};
}

static enum enc_use pick_rare_use(const struct builder *builder)
{
    const struct enc_shape *shape = builder->shape;
    uint32_t roll = enc_below(builder->seed, 5);

    if (roll == 0 && (shape->gates & SL_GATE_WAIT))
        return ENC_USE_WAIT;
    if (roll == 1 && (shape->gates & SL_GATE_BARRIER))
        return ENC_USE_BARRIER;
    if (roll == 2 && shape->transactions && is_a64(builder))
        return ENC_USE_TSTART;
    return ENC_USE_ISB;
}

/* Makes about one exception in five a system call. */
static bool wants_system_call(const struct builder *builder)
{
    return !builder->is_kernel && enc_one_in(builder->seed, 4 * builder->shape->exception_period);
}

static struct enc_block pick_block(const struct builder *builder, const struct place *place)
{
    uint64_t *seed = builder->seed;
    uint32_t self = (uint32_t)builder->layout.blocks.count;
    uint32_t roll = enc_below(seed, 100);
    uint32_t span = 1 + enc_below(seed, MAX_SPAN);
    uint32_t ahead = SL_MIN(place->blocks_left - 1, span);
    uint32_t first_callee = place->function + 1;

    if (wants_system_call(builder))
        return (struct enc_block){.use = ENC_USE_SYSTEM_CALL};
    if (roll < 2)
        return (struct enc_block){.use = pick_rare_use(builder)};
    if (roll < 20 && place->callees)
        return call_block(builder, place->function, first_callee + enc_below(seed, place->callees));
    if (roll < 23 && place->callees)
        return (struct enc_block){.use = ENC_USE_CALL_POINTER,
                                  .target = first_callee,
                                  .choices = SL_MIN(place->callees, 3)};
    if (roll < 26)
        return (struct enc_block){.use = ENC_USE_JUMP_TABLE,
                                  .target = self + 1,
                                  .choices = SL_MIN(place->blocks_left, 4)};
    if (roll < 38)
        return (struct enc_block){.use = ENC_USE_LOOP,
                                  .target = self -
                                            enc_below(seed, SL_MIN(place->loop_room, MAX_SPAN) + 1),
                                  .choices = 1};
    return (struct enc_block){.use = roll < 46 || !ahead ? ENC_USE_JUMP : ENC_USE_SKIP,
                              .target = self + 1 + ahead,
                              .choices = 1};
}

static enum sl_isa begin_function(struct builder *builder, uint32_t index)
{
    struct enc_function *function = &builder->layout.functions.items[index];

    while (here(builder) % 4)
        ENC_APPEND(builder->layout.bytes, 0);
    function->first_block = (uint32_t)builder->layout.blocks.count;
    return function->isa;
}

static void add_function(struct builder *builder, struct place place, bool is_handler)
{
    enum sl_isa isa = begin_function(builder, place.function);

    for (place.blocks_left = enc_below(builder->seed, MAX_BLOCKS); place.blocks_left;
         place.blocks_left--) {
        struct enc_block block = pick_block(builder, &place);
        bool may_fail = block.use == ENC_USE_JUMP || block.use == ENC_USE_JUMP_TABLE ||
                        block.use == ENC_USE_CALL || block.use == ENC_USE_CALL_POINTER;

        add_block(builder, block, isa, may_fail);
        place.loop_room = block.use == ENC_USE_LOOP ? 0 : place.loop_room + 1;
    }
    add_block(builder,
              (struct enc_block){.use = is_handler ? ENC_USE_EXCEPTION_RETURN : ENC_USE_RETURN},
              isa, false);
}

/* Each function calls the next, which goes deeper than any return stack. */
static void add_chain_link(struct builder *builder, struct place place)
{
    enum sl_isa isa = begin_function(builder, place.function);

    if (place.callees)
        add_block(builder, call_block(builder, place.function, place.function + 1), isa, false);
    add_block(builder, (struct enc_block){.use = ENC_USE_RETURN}, isa, false);
}

static void add_group(struct builder *builder, uint32_t size, bool is_chain)
{
    uint32_t first = (uint32_t)builder->layout.functions.count;

    for (uint32_t i = 0; i < size; i++)
        ENC_APPEND(builder->layout.functions, (struct enc_function){.isa = pick_isa(builder)});
    for (uint32_t i = 0; i < size; i++) {
        struct place place = {.function = first + i, .callees = size - 1 - i};

        if (is_chain)
            add_chain_link(builder, place);
        else
            add_function(builder, place, builder->is_kernel && i == 0);
    }
}

static void add_application(struct builder *builder)
{
    struct enc_layout *layout = &builder->layout;
    enum sl_isa isa = pick_isa(builder);

    ENC_APPEND(layout->functions, (struct enc_function){.isa = isa});
    add_block(builder, (struct enc_block){.use = ENC_USE_CALL_POINTER, .target = 1}, isa, false);
    add_block(builder, (struct enc_block){.use = ENC_USE_JUMP, .choices = 1}, isa, false);
    add_group(builder, ENC_GROUP_SIZE, true);
    do
        add_group(builder, ENC_GROUP_SIZE, false);
    while (layout->bytes.count < builder->shape->code_size);
    layout->blocks.items[0].choices = (uint32_t)layout->functions.count - 1;
}

static void aim_branches(struct enc_layout *layout)
{
    for (size_t i = 0; i < layout->blocks.count; i++) {
        const struct enc_block *block = &layout->blocks.items[i];
        uint64_t from = block->range.end - block->range.last_size;
        uint32_t target = block->target;

        if (!block->aim)
            continue;
        if (enc_use_is_call(block->use))
            target = layout->functions.items[target].first_block;
        enc_store_opcode(layout->bytes.items + (from - layout->address), block->range.isa,
                         block->opcode |
                             block->aim(from, layout->blocks.items[target].range.start));
    }
}

struct enc_layout enc_lay_out(const struct enc_shape *shape, bool is_kernel, uint64_t *seed)
{
    struct builder builder = {.shape = shape, .seed = seed, .is_kernel = is_kernel};

    if (is_kernel) {
        builder.layout.address = is_a64(&builder) ? UINT64_C(0xffff800010080000) : 0xc0008000;
        while (builder.layout.bytes.count < KERNEL_SIZE)
            add_group(&builder, ENC_HANDLER_GROUP_SIZE, false);
    } else {
        /* Just below a boundary that short addresses cannot cross. */
        builder.layout.address = is_a64(&builder) ? UINT64_C(0xaaaabffff000) : 0x1ff000;
        add_application(&builder);
    }
    /* OpenCSD cannot read a 16-bit instruction at the very end of an image. */
    for (unsigned i = 0; i < 4; i++)
        ENC_APPEND(builder.layout.bytes, 0);
    aim_branches(&builder.layout);
    return builder.layout;
}

void enc_layout_release(struct enc_layout *layout)
{
    free(layout->bytes.items);
    free(layout->blocks.items);
    free(layout->functions.items);
}
