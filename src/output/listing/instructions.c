/* A row for each instruction, with its disassembly. */
#include "isa/isa.h"
#include "output/listing/rows.h"

enum { OPCODE_WIDTH = 10, DISASSEMBLY_WIDTH = 32 };

/* As the manuals write it: a 32-bit T32 instruction's first halfword comes first. */
static char *put_opcode(char *out, const struct sl_listed_instruction *instruction)
{
    uint32_t opcode = instruction->opcode;
    enum sl_isa isa = instruction->range->isa;

    if (instruction->size == 4 && isa != SL_ISA_A64 && isa != SL_ISA_A32)
        opcode = opcode << 16 | opcode >> 16;
    return sl_put_hex(out, opcode, 2 * instruction->size);
}

static bool is_branch(const struct sl_listed_instruction *instruction)
{
    struct sl_instruction decoded =
        sl_isa_classify(instruction->range->isa, instruction->opcode, instruction->site.address, 0);

    return decoded.waypoint == SL_WAYPOINT_DIRECT || decoded.waypoint == SL_WAYPOINT_INDIRECT;
}

/* The trace gives an outcome only for the last instruction of a range. But one that ends at an ETE
 * Source Address can pass branches, none of them taken. */
static bool failed_condition(const struct sl_listed_instruction *instruction)
{
    const struct sl_range *range = instruction->range;
    bool is_last = instruction->site.address + instruction->size == range->end;

    return is_last ? !range->executed : is_branch(instruction);
}

static char *put_text(char *out, const struct sl_listed_instruction *instruction, const char *text)
{
    out = sl_put(sl_put_address(out, instruction->site.address), "  ");
    out = sl_pad(out, put_opcode(out, instruction), OPCODE_WIDTH);

    char *end = sl_put(out, text);
    if (failed_condition(instruction))
        end = sl_put(end, is_branch(instruction) ? " (not taken)" : " (skipped)");
    if (instruction->site.image)
        end =
            sl_put_site(sl_pad(out, end, DISASSEMBLY_WIDTH), &instruction->site, SL_LIST_TEXT, "");
    return sl_put(end, "\n");
}

static char *put_csv(char *out, const struct sl_listed_instruction *instruction, const char *text)
{
    out = put_opcode(sl_put(sl_put_address(out, instruction->site.address), ",0x"), instruction);
    out = sl_put_name(sl_put(out, ","), text, SL_LIST_CSV);
    out = sl_put(out, failed_condition(instruction) ? ",1" : ",0");
    return sl_put(sl_put_site(out, &instruction->site, SL_LIST_CSV, ""), "\n");
}

static char *put_json(char *out, const struct sl_listed_instruction *instruction, const char *text)
{
    struct sl_fields fields = {sl_put(out, "\"kind\":\"instruction\""), true};

    sl_field_hex(&fields, "address", instruction->site.address);
    sl_field_word(&fields, "isa", sl_isa_name(instruction->range->isa));
    sl_field_flag(&fields, "failed_condition", failed_condition(instruction));
    out = put_opcode(sl_put(fields.at, ",\"opcode\":\"0x"), instruction);
    out = sl_put_name(sl_put(out, "\",\"text\":"), text, SL_LIST_JSONL);
    return sl_put(sl_put_site(out, &instruction->site, SL_LIST_JSONL, ""), "}\n");
}

static bool describe_instruction(struct sl_lister *lister,
                                 struct sl_listed_instruction *instruction)
{
    const struct sl_listing *listing = lister->listing;
    char text[SL_DISASSEMBLY_SIZE] = "";

    if (!instruction->site.is_selected)
        return true;
    if (listing->disassembler)
        sl_disassemble(listing->disassembler, instruction->range->isa, instruction->opcode,
                       instruction->site.address, text);

    char *out = sl_begin_pooled_row(lister, sl_site_room(&instruction->site) + sl_name_room(text));
    if (!out)
        return false;
    switch (listing->format) {
    case SL_LIST_TEXT: out = put_text(out, instruction, text); break;
    case SL_LIST_CSV: out = put_csv(out, instruction, text); break;
    case SL_LIST_JSONL: out = put_json(out, instruction, text); break;
    }
    sl_end_pooled_row(lister, out, 0);
    return true;
}

static bool describe(struct sl_lister *lister, uint32_t edge)
{
    return sl_describe_instructions(lister, edge, describe_instruction);
}

const struct sl_listing_view sl_instructions_view = {
    .csv_header = "trace_id,address,opcode,text,failed_condition,function,offset,image",
    .shown_kinds = SL_ALL_KINDS,
    .describe = describe,
    .ranges = sl_list_pooled_rows,
};
