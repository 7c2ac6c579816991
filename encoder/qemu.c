#include "encoder/qemu.h"

#include <stdlib.h>

struct position {
    uint64_t address;
    enum sl_isa isa;
};

struct log_flow {
    struct enc_flow flow;
    FILE *log;
    char *line;
    size_t line_capacity;
    unsigned gates;
    bool is_64bit;

    struct position at; /* the next instruction */
    bool has_ended;
    bool is_tracing;
    unsigned it_left;
};

/* Lines read "Trace 0: HOST [FLAGS/PC/MORE/MORE] SYMBOL", one for each instruction. */
static void advance(struct log_flow *flow)
{
    enum { THUMB_FLAG = 23 };

    while (getline(&flow->line, &flow->line_capacity, flow->log) > 0) {
        char *field = strchr(flow->line, '[');

        if (!field || strncmp(flow->line, "Trace ", 6) != 0)
            continue;
        uint32_t flags = (uint32_t)strtoull(field + 1, &field, 16);
        if (*field != '/')
            continue;
        flow->at.address = strtoull(field + 1, NULL, 16);
        flow->at.isa = flow->is_64bit              ? SL_ISA_A64
                       : sl_bit(flags, THUMB_FLAG) ? SL_ISA_T32
                                                   : SL_ISA_A32;
        return;
    }
    flow->has_ended = true;
}

static struct sl_instruction instruction_here(const struct log_flow *flow)
{
    return enc_program_instruction(&flow->flow.program, flow->at.address, flow->at.isa,
                                   flow->gates);
}

static bool is_system_call(const struct log_flow *flow)
{
    uint32_t opcode = 0;

    enc_program_fetch(&flow->flow.program, flow->at.address, &opcode);
    switch (flow->at.isa) {
    case SL_ISA_A64: return (opcode & 0xffe0001f) == 0xd4000001;
    case SL_ISA_T32: return (opcode & 0xff00) == 0xdf00;
    default: return opcode >> 24 == 0xef;
    }
}

static void add_instruction(struct log_flow *flow, const struct sl_instruction *instruction,
                            struct sl_range *range)
{
    range->end += instruction->size;
    range->instructions++;
    range->last_size = instruction->size;
    range->waypoint = instruction->waypoint;
    range->role = instruction->role;
    range->conditional = instruction->conditional || flow->it_left;
    flow->it_left = flow->it_left ? flow->it_left - 1 : instruction->it_length;
}

static void leave_trace(struct log_flow *flow, enum enc_exception cause, struct enc_step *step)
{
    step->kind = ENC_STEP_EXCEPTION;
    step->exception = cause;
    step->leaves_trace = true;
    flow->is_tracing = false;
}

static void read_range(struct log_flow *flow, struct enc_step *step)
{
    struct sl_range *range = &step->range;

    *range = (struct sl_range){
        .start = flow->at.address, .end = flow->at.address, .isa = flow->at.isa, .executed = true};
    for (;;) {
        struct sl_instruction instruction = instruction_here(flow);
        bool calls_kernel = is_system_call(flow);

        add_instruction(flow, &instruction, range);
        advance(flow);
        bool falls_through = !flow->has_ended && flow->at.address == range->end;
        if (range->waypoint) {
            step->kind = ENC_STEP_WAYPOINT;
            range->executed =
                !(range->conditional && falls_through && sl_range_ends_in_branch(range));
            flow->is_tracing = instruction_here(flow).size != 0;
            return;
        }
        if (calls_kernel || !falls_through) {
            leave_trace(flow, calls_kernel ? ENC_SYSTEM_CALL : ENC_INTERRUPT, step);
            return;
        }
    }
}

static bool next_step(struct enc_flow *base, struct enc_step *step)
{
    struct log_flow *flow = (struct log_flow *)base;

    while (!flow->is_tracing && !flow->has_ended && !instruction_here(flow).size)
        advance(flow);
    if (flow->has_ended)
        return false;

    *step = (struct enc_step){.kind = ENC_STEP_TRACE_ON, .context_changed = !flow->is_tracing};
    if (flow->is_tracing) {
        read_range(flow, step);
    } else {
        flow->is_tracing = true;
        flow->it_left = 0;
    }
    step->next = flow->at.address;
    step->context = (struct sl_context){.context_id = 1000,
                                        .security = SL_NON_SECURE,
                                        .isa = flow->at.isa,
                                        .is_64bit = flow->is_64bit};
    return true;
}

static void free_flow(struct enc_flow *base)
{
    free(((struct log_flow *)base)->line);
    free(base);
}

struct enc_flow *enc_qemu_flow(FILE *log, const struct enc_program *program, bool is_64bit,
                               unsigned gates)
{
    struct log_flow *flow = enc_allocate(sizeof *flow);

    *flow = (struct log_flow){
        .flow = {*program, next_step, free_flow}, .log = log, .gates = gates, .is_64bit = is_64bit};
    advance(flow);
    return &flow->flow;
}
