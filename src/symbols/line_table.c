/* Runs a unit's line-number program. libdw can too, but it sorts all rows by address, and so mixes
 * those of functions that the linker dropped, which it leaves at address 0, with the real code near
 * there. Firmware and position-independent programs both have such code. */
#include "symbols/dwarf.h"

#include <dwarf.h>
#include <stdlib.h>

enum { USUAL_ROW_BYTES = 3 }; /* of program */

struct sequence {
    uint64_t start;
    size_t first, count;
};

struct machine {
    struct sl_binary *binary;
    struct sl_unit *unit;
    struct sl_line_program program;

    struct sl_line_row row;
    SL_ARRAY(struct sl_line_row) rows;
    SL_ARRAY(struct sequence) sequences;
    size_t sequence_start;
};

static void set_file(struct machine *machine, uint64_t number)
{
    machine->row.line.file = sl_unit_file(machine->binary, machine->unit, number);
}

static void begin_sequence(struct machine *machine)
{
    machine->row = (struct sl_line_row){.line.number = 1,
                                        .is_statement = machine->program.starts_as_statement};
    machine->sequence_start = machine->rows.count;
    set_file(machine, 1);
}

/* Rows that would go back, which DWARF forbids, are left out. */
static void add_row(struct machine *machine)
{
    if (machine->rows.count == machine->sequence_start ||
        SL_LAST(machine->rows).address <= machine->row.address)
        sl_binary_allocated(machine->binary, SL_APPEND(machine->rows, machine->row));
    machine->row.line.discriminator = 0;
}

static void end_sequence(struct machine *machine)
{
    size_t first = machine->sequence_start;

    /* Rows at the very end would seem to be the next function's. */
    while (machine->rows.count > first && SL_LAST(machine->rows).address >= machine->row.address)
        machine->rows.count--;
    if (machine->rows.count > first &&
        sl_is_linked_code(machine->binary, machine->rows.items[first].address)) {
        machine->row = (struct sl_line_row){.address = machine->row.address};
        add_row(machine);
        struct sequence sequence = {machine->rows.items[first].address, first,
                                    machine->rows.count - first};
        sl_binary_allocated(machine->binary, SL_APPEND(machine->sequences, sequence));
    }
    begin_sequence(machine);
}

static void run_extended(struct machine *machine)
{
    uint64_t size = sl_read_leb128(&machine->program.code, false);
    struct sl_bytes_left operands = machine->program.code;

    sl_skip(&machine->program.code, size);
    operands.end = machine->program.code.at;
    switch (sl_read_fixed(&operands, 1)) {
    case DW_LNE_end_sequence: end_sequence(machine); break;
    case DW_LNE_set_address:
        machine->row.address = sl_read_fixed(&operands, (size_t)(operands.end - operands.at));
        break;
    case DW_LNE_set_discriminator:
        machine->row.line.discriminator = (uint32_t)sl_read_leb128(&operands, false);
        break;
    default: break;
    }
}

static void advance(struct machine *machine, uint64_t units)
{
    machine->row.address += units * machine->program.address_unit;
}

static void run_standard(struct machine *machine, unsigned opcode)
{
    struct sl_bytes_left *code = &machine->program.code, counts = machine->program.operand_counts;

    switch (opcode) {
    case 0: run_extended(machine); break;
    case DW_LNS_copy: add_row(machine); break;
    case DW_LNS_advance_pc: advance(machine, sl_read_leb128(code, false)); break;
    case DW_LNS_advance_line:
        machine->row.line.number += (uint32_t)sl_read_leb128(code, true);
        break;
    case DW_LNS_set_file: set_file(machine, sl_read_leb128(code, false)); break;
    case DW_LNS_negate_stmt: machine->row.is_statement ^= true; break;
    case DW_LNS_const_add_pc:
        advance(machine, (255U - machine->program.first_special) / machine->program.line_range);
        break;
    case DW_LNS_fixed_advance_pc: machine->row.address += sl_read_fixed(code, 2); break;
    default:
        sl_skip(&counts, opcode - 1);
        for (uint64_t count = sl_read_fixed(&counts, 1); count; count--)
            sl_read_leb128(code, false);
    }
}

static void run(struct machine *machine)
{
    begin_sequence(machine);
    while (machine->program.code.at < machine->program.code.end) {
        unsigned opcode = *machine->program.code.at++;
        if (opcode < machine->program.first_special) {
            run_standard(machine, opcode);
            continue;
        }
        opcode -= machine->program.first_special;
        advance(machine, opcode / machine->program.line_range);
        machine->row.line.number +=
            (uint32_t)machine->program.line_base + opcode % machine->program.line_range;
        add_row(machine);
    }
}

static int compare_sequences(const void *left, const void *right)
{
    const struct sequence *a = left, *b = right;
    return a->start != b->start ? SL_COMPARE(a->start, b->start) : SL_COMPARE(a->first, b->first);
}

static bool sequences_are_in_order(const struct machine *machine)
{
    for (size_t i = 1; i < machine->sequences.count; i++)
        if (compare_sequences(&machine->sequences.items[i - 1], &machine->sequences.items[i]) > 0)
            return false;
    return true;
}

/* Where the linker folded identical functions, the first keeps the addresses. Sequences that are
 * in order stay in their array, since fresh memory costs as much as making the rows. */
static void keep_sequences(struct machine *machine)
{
    struct sl_unit *unit = machine->unit;
    const struct sl_line_row *rows = machine->rows.items;

    if (sequences_are_in_order(machine)) {
        unit->rows.items = machine->rows.items;
        unit->rows.capacity = machine->rows.capacity;
        machine->rows.items = NULL;
    } else if (sl_binary_allocated(machine->binary, SL_RESERVE(unit->rows, machine->rows.count))) {
        SL_SORT(machine->sequences, compare_sequences);
    } else {
        return;
    }
    SL_EACH (sequence, machine->sequences) {
        if (unit->rows.count && SL_LAST(unit->rows).address > sequence->start)
            continue;
        memmove(unit->rows.items + unit->rows.count, rows + sequence->first,
                sequence->count * sizeof *rows);
        unit->rows.count += sequence->count;
    }
    SL_TRIM(unit->rows);
}

void sl_unit_read_rows(struct sl_binary *binary, struct sl_unit *unit)
{
    sl_unit_read_line_header(binary, unit);

    struct machine machine = {.binary = binary, .unit = unit, .program = unit->line_program};
    size_t likely_rows =
        (size_t)(machine.program.code.end - machine.program.code.at) / USUAL_ROW_BYTES;
    if (sl_binary_allocated(binary, SL_RESERVE(machine.rows, likely_rows)))
        run(&machine);
    keep_sequences(&machine);
    free(machine.rows.items);
    free(machine.sequences.items);
}
