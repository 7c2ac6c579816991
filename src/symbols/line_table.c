/* Runs a unit's line-number program. libdw can too, but it sorts all rows by address, and so mixes
 * those of functions that the linker dropped, which it leaves at address 0, with the real code near
 * there. Firmware and position-independent programs both have such code. */
#include "symbols/dwarf.h"

#include <dwarf.h>
#include <stdlib.h>

/* Reads as zeros past the end. */
struct cursor {
    const uint8_t *at, *end;
};

static void skip(struct cursor *cursor, uint64_t size)
{
    cursor->at += SL_MIN(size, (uint64_t)(cursor->end - cursor->at));
}

static uint64_t read_fixed(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;

    if (size <= sizeof value && size <= (size_t)(cursor->end - cursor->at))
        memcpy(&value, cursor->at, size);
    skip(cursor, size);
    return value;
}

static uint64_t read_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    unsigned shift = 0;

    for (; byte & 0x80 && shift < 64; shift += 7) {
        byte = read_fixed(cursor, 1);
        value |= (byte & 0x7f) << shift;
    }
    return is_signed && byte & 0x40 ? value | ~sl_low_mask(shift) : value;
}

struct sequence {
    uint64_t start;
    size_t first, count;
};

struct machine {
    struct sl_binary *binary;
    struct sl_unit *unit;
    Dwarf_Files *files;

    struct cursor program, operand_counts;
    uint8_t address_unit, line_range, first_special;
    int8_t line_base;
    bool starts_as_statement;

    struct sl_line_row row;
    SL_ARRAY(struct sl_line_row) rows;
    SL_ARRAY(struct sequence) sequences;
    size_t sequence_start;
};

/* Leaves the program empty if the header makes no sense. */
static void read_header(struct machine *machine, struct cursor table)
{
    uint64_t length = read_fixed(&table, 4);
    size_t offset_size = length == UINT32_MAX ? 8 : 4;

    if (offset_size == 8)
        length = read_fixed(&table, 8);
    table.end = table.at + SL_MIN(length, (uint64_t)(table.end - table.at));

    uint64_t version = read_fixed(&table, 2);
    skip(&table, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
    uint64_t header_size = read_fixed(&table, offset_size);
    machine->program = table;
    machine->address_unit = (uint8_t)read_fixed(&table, 1);
    skip(&table, version >= 4 ? 1 : 0); /* operations in a VLIW instruction */
    machine->starts_as_statement = read_fixed(&table, 1);
    machine->line_base = (int8_t)read_fixed(&table, 1);
    machine->line_range = (uint8_t)read_fixed(&table, 1);
    machine->first_special = (uint8_t)read_fixed(&table, 1);
    machine->operand_counts = table;
    skip(&machine->program, machine->line_range ? header_size : UINT64_MAX);
}

static void set_file(struct machine *machine, uint64_t index)
{
    const char *name =
        machine->binary->debug_info->dw.dwarf_filesrc(machine->files, (size_t)index, NULL, NULL);
    machine->row.line.file = sl_unit_path(machine->binary, machine->unit, name);
}

static void begin_sequence(struct machine *machine)
{
    machine->row =
        (struct sl_line_row){.line.number = 1, .is_statement = machine->starts_as_statement};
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
    uint64_t size = read_leb128(&machine->program, false);
    struct cursor operands = machine->program;

    skip(&machine->program, size);
    operands.end = machine->program.at;
    switch (read_fixed(&operands, 1)) {
    case DW_LNE_end_sequence: end_sequence(machine); break;
    case DW_LNE_set_address:
        machine->row.address = read_fixed(&operands, (size_t)(operands.end - operands.at));
        break;
    case DW_LNE_set_discriminator:
        machine->row.line.discriminator = (uint32_t)read_leb128(&operands, false);
        break;
    default: break;
    }
}

static void advance(struct machine *machine, uint64_t units)
{
    machine->row.address += units * machine->address_unit;
}

static void run_standard(struct machine *machine, unsigned opcode)
{
    struct cursor *program = &machine->program, counts = machine->operand_counts;

    switch (opcode) {
    case 0: run_extended(machine); break;
    case DW_LNS_copy: add_row(machine); break;
    case DW_LNS_advance_pc: advance(machine, read_leb128(program, false)); break;
    case DW_LNS_advance_line:
        machine->row.line.number += (uint32_t)read_leb128(program, true);
        break;
    case DW_LNS_set_file: set_file(machine, read_leb128(program, false)); break;
    case DW_LNS_negate_stmt: machine->row.is_statement ^= true; break;
    case DW_LNS_const_add_pc:
        advance(machine, (255U - machine->first_special) / machine->line_range);
        break;
    case DW_LNS_fixed_advance_pc: machine->row.address += read_fixed(program, 2); break;
    default:
        skip(&counts, opcode - 1);
        for (uint64_t count = read_fixed(&counts, 1); count; count--)
            read_leb128(program, false);
    }
}

static void run(struct machine *machine)
{
    begin_sequence(machine);
    while (machine->program.at < machine->program.end) {
        unsigned opcode = *machine->program.at++;
        if (opcode < machine->first_special) {
            run_standard(machine, opcode);
            continue;
        }
        opcode -= machine->first_special;
        advance(machine, opcode / machine->line_range);
        machine->row.line.number += (uint32_t)machine->line_base + opcode % machine->line_range;
        add_row(machine);
    }
}

static int compare_sequences(const void *left, const void *right)
{
    const struct sequence *a = left, *b = right;
    return a->start != b->start ? SL_COMPARE(a->start, b->start) : SL_COMPARE(a->first, b->first);
}

/* Where the linker folded identical functions, the first keeps the addresses. */
static void keep_sequences(struct machine *machine)
{
    struct sl_unit *unit = machine->unit;

    if (!sl_binary_allocated(machine->binary, SL_RESERVE(unit->rows, machine->rows.count)))
        return;
    SL_SORT(machine->sequences, compare_sequences);
    SL_EACH (sequence, machine->sequences) {
        if (unit->rows.count && SL_LAST(unit->rows).address > sequence->start)
            continue;
        memcpy(unit->rows.items + unit->rows.count, machine->rows.items + sequence->first,
               sequence->count * sizeof *unit->rows.items);
        unit->rows.count += sequence->count;
    }
}

void sl_unit_read_rows(struct sl_binary *binary, struct sl_unit *unit)
{
    const struct sl_debug_info *info = binary->debug_info;
    struct machine machine = {.binary = binary, .unit = unit};
    Dwarf_Attribute attribute;
    Dwarf_Word offset;

    if (!info->dw.dwarf_formudata(info->dw.dwarf_attr(&unit->root, DW_AT_stmt_list, &attribute),
                                  &offset) &&
        !info->dw.dwarf_getsrcfiles(&unit->root, &machine.files, NULL)) {
        const uint8_t *tables = info->line_tables->d_buf;
        struct cursor table = {tables, tables + info->line_tables->d_size};

        skip(&table, offset);
        read_header(&machine, table);
        run(&machine);
        keep_sequences(&machine);
    }
    free(machine.rows.items);
    free(machine.sequences.items);
}
