/* Runs a synthetic program by throwing dice at each branch. */
#include "encoder/synthetic/layout.h"

#include <stdlib.h>

struct thread {
    const struct enc_layout *layout;
    uint32_t returns[ENC_GROUP_SIZE];
    uint32_t depth;
    uint32_t block;
    uint32_t done, done_bytes; /* of the block, before an interrupt */
};

struct machine {
    struct enc_flow flow;
    struct enc_shape shape;
    struct enc_layout application, kernel;
    uint64_t seed;
    uint32_t until_interrupt;
    uint32_t process;
    struct thread *running; /* NULL before the first step */
    struct thread handler;
    struct thread processes[];
};

static const struct enc_block *block_of(const struct thread *thread)
{
    return &thread->layout->blocks.items[thread->block];
}

static void set_next(const struct machine *machine, struct enc_step *step)
{
    const struct sl_range *range = &block_of(machine->running)->range;

    step->next = range->start + machine->running->done_bytes;
    step->context.isa = range->isa;
}

static void switch_to(struct machine *machine, struct thread *thread, struct enc_step *step)
{
    bool is_m = machine->shape.machine == ENC_MACHINE_M;

    machine->running = thread;
    step->context_changed = true;
    step->context = (struct sl_context){
        .context_id = 1000 + machine->process,
        .vmid = 1 + machine->process / 4 % 200,
        .exception_level = thread == &machine->handler,
        .security = is_m ? SL_SECURE : SL_NON_SECURE,
        .is_64bit = block_of(thread)->range.isa == SL_ISA_A64,
    };
}

static void take_exception(struct machine *machine, enum enc_exception cause, struct enc_step *step)
{
    const struct enc_layout *kernel = &machine->kernel;
    uint32_t handlers = (uint32_t)kernel->functions.count / ENC_HANDLER_GROUP_SIZE;
    uint32_t function = enc_below(&machine->seed, handlers) * ENC_HANDLER_GROUP_SIZE;

    step->kind = ENC_STEP_EXCEPTION;
    step->exception = cause;
    machine->handler.block = kernel->functions.items[function].first_block;
    switch_to(machine, &machine->handler, step);
}

/* Runs some of the block's plain instructions, perhaps none. */
static void interrupt(struct machine *machine, struct enc_step *step)
{
    struct thread *thread = machine->running;
    const struct enc_layout *layout = thread->layout;
    uint32_t count = enc_below(&machine->seed, block_of(thread)->plain - thread->done + 1);
    struct sl_range *range = &step->range;

    *range = (struct sl_range){.start = range->start,
                               .end = range->start,
                               .instructions = count,
                               .isa = range->isa,
                               .executed = true};
    for (uint32_t i = 0; i < count; i++) {
        uint16_t first = sl_load16(layout->bytes.items + (range->end - layout->address));

        range->last_size = range->isa == SL_ISA_T32 ? (uint8_t)sl_t32_size(first) : 4;
        range->end += range->last_size;
    }
    thread->done += count;
    thread->done_bytes += (uint32_t)(range->end - range->start);
    machine->until_interrupt = 1 + enc_below(&machine->seed, 2 * machine->shape.exception_period);
    take_exception(machine, enc_one_in(&machine->seed, 4) ? ENC_DATA_FAULT : ENC_INTERRUPT, step);
}

/* The thread already stands at the next block. */
static void take_branch(struct machine *machine, const struct enc_block *block,
                        struct enc_step *step)
{
    struct thread *thread = machine->running;
    uint32_t target = block->target;

    if (block->choices > 1)
        target += enc_below(&machine->seed, block->choices);
    if (enc_use_is_call(block->use)) {
        thread->returns[thread->depth++] = thread->block;
        thread->block = thread->layout->functions.items[target].first_block;
    } else if (block->choices) {
        thread->block = target;
    } else if (block->use == ENC_USE_RETURN) {
        thread->block = thread->returns[--thread->depth];
    } else if (block->use == ENC_USE_SYSTEM_CALL) {
        take_exception(machine, ENC_SYSTEM_CALL, step);
    } else if (block->use == ENC_USE_EXCEPTION_RETURN) {
        machine->process = enc_below(&machine->seed, machine->shape.processes);
        step->exception_return = true;
        switch_to(machine, &machine->processes[machine->process], step);
    }
}

static void run_block(struct machine *machine, struct enc_step *step)
{
    struct thread *thread = machine->running;
    const struct enc_block *block = block_of(thread);

    step->kind = ENC_STEP_WAYPOINT;
    step->context_changed = step->exception_return = false;
    step->range = block->range;
    step->range.start += thread->done_bytes;
    step->range.instructions -= thread->done;
    if (machine->shape.exception_period && thread != &machine->handler &&
        !--machine->until_interrupt) {
        interrupt(machine, step);
        return;
    }
    thread->done = thread->done_bytes = 0;
    thread->block++;
    step->range.executed =
        !block->range.conditional || enc_below(&machine->seed, 256) < block->odds;
    if (step->range.executed)
        take_branch(machine, block, step);
}

static bool next_step(struct enc_flow *flow, struct enc_step *step)
{
    struct machine *machine = (struct machine *)flow;

    if (machine->running) {
        run_block(machine, step);
    } else {
        step->kind = ENC_STEP_TRACE_ON;
        switch_to(machine, &machine->processes[0], step);
    }
    set_next(machine, step);
    return true;
}

static void free_machine(struct enc_flow *flow)
{
    struct machine *machine = (struct machine *)flow;

    enc_layout_release(&machine->application);
    enc_layout_release(&machine->kernel);
    free(machine);
}

static struct enc_segment segment_of(const struct enc_layout *layout)
{
    return (struct enc_segment){layout->address, layout->bytes.items, layout->bytes.count};
}

struct enc_flow *enc_synthetic_flow(const struct enc_shape *shape)
{
    uint32_t processes = SL_MAX(shape->processes, 1);
    struct machine *machine = enc_allocate(sizeof *machine + processes * sizeof(struct thread));

    machine->shape = *shape;
    machine->shape.processes = processes;
    machine->seed = shape->seed;
    machine->application = enc_lay_out(shape, false, &machine->seed);
    machine->kernel = enc_lay_out(shape, true, &machine->seed);
    machine->seed += shape->run;
    machine->until_interrupt = shape->exception_period;
    machine->handler.layout = &machine->kernel;
    for (uint32_t i = 0; i < processes; i++)
        machine->processes[i].layout = &machine->application;
    machine->flow = (struct enc_flow){
        .program = {{segment_of(&machine->application), segment_of(&machine->kernel)}, 2},
        .next = next_step,
        .free = free_machine,
    };
    return &machine->flow;
}
