#include "text/printer.h"

#include "text/element.h"
#include "util/text.h"

enum { INDEX_WIDTH = 7 };

static const char hex_digits[] = "0123456789abcdef";

SL_INLINE char *put_byte(char *out, uint8_t byte)
{
    out[0] = hex_digits[byte >> 4];
    out[1] = hex_digits[byte & 0xf];
    out[2] = ' ';
    return out + 3;
}

SL_INLINE char *put_three_digits(char *out, uint32_t value)
{
    uint32_t hundreds = value / 100, tens = value / 10;
    uint32_t digits =
        0x303030 + hundreds + ((tens - hundreds * 10) << 8) + ((value - tens * 10) << 16);

    memcpy(out, &digits, sizeof digits);
    return out + 3;
}

/* From line to line only the last digits change, so a batch remembers the others. */
SL_INLINE char *put_index(char *out, struct dcd_output *output, ocsd_trc_index_t index)
{
    struct sl_snippet *start = &output->thousands_text;
    uint32_t thousands = index / 1000;

    if (!thousands || !output->batch)
        return sl_put_decimal(sl_put(out, "Idx:"), index);
    if (SL_UNLIKELY(thousands != output->thousands)) {
        output->thousands = thousands;
        start->size =
            (uint8_t)(sl_put_decimal(sl_put(start->text, "Idx:"), thousands) - start->text);
    }
    return put_three_digits(sl_put_snippet(out, start), index - thousands * 1000);
}

SL_INLINE char *put_place(char *out, struct dcd_output *output, ocsd_trc_index_t index,
                          uint8_t trace_id)
{
    out = sl_put(put_index(out, output, index), "; ID:");
    *out = hex_digits[trace_id >> 4];
    out += trace_id > 0xf;
    *out++ = hex_digits[trace_id & 0xf];
    return sl_put(out, ";");
}

ocsd_datapath_resp_t dcd_print_element(const void *context, ocsd_trc_index_t index,
                                       uint8_t trace_id, const ocsd_generic_trace_elem *element)
{
    struct dcd_output *output = (struct dcd_output *)context;
    char spare[DCD_MAX_LINE];
    char *line = dcd_line_begin(output, spare);
    char *out = sl_put(put_place(line, output, index, trace_id), " ");

    dcd_line_end(output, line, dcd_put_element(out, element));
    return OCSD_RESP_CONT;
}

void dcd_print_packet(struct dcd_output *output, uint8_t trace_id,
                      const struct sl_protocol_ops *protocol, const struct sl_parsed *packet,
                      const uint8_t *bytes, size_t size)
{
    char spare[DCD_MAX_LINE];
    char *line = dcd_line_begin(output, spare);
    char *out = put_place(line, output, (ocsd_trc_index_t)packet->offset, trace_id);

    if (bytes) {
        out = sl_put(out, " [");
        for (size_t i = 0; i < size; i++)
            out = put_byte(sl_put(out, "0x"), bytes[i]);
        out = sl_put(out, "];");
    }
    dcd_line_end(output, line, protocol->text(sl_put(out, "\t"), packet));
}

void dcd_print_operation(struct dcd_output *output, uint8_t trace_id, ocsd_datapath_op_t op)
{
    static const char *const texts[] = {
        [OCSD_OP_EOT] = "END OF TRACE DATA",
        [OCSD_OP_FLUSH] = "FLUSH operation on trace decode path",
        [OCSD_OP_RESET] = "RESET operation on trace decode path",
    };
    dcd_output_format(output, "ID:%x\t%s\n", trace_id, texts[op]);
}

static char *put_frame_index(char *out, ocsd_trc_index_t index)
{
    char digits[SL_TEXT_SLACK * 2];
    size_t count = (size_t)(sl_put_decimal(digits, index) - digits);

    out = sl_put(out, "Frame Data; Index");
    memset(out, ' ', INDEX_WIDTH);
    out += INDEX_WIDTH - SL_MIN(count, INDEX_WIDTH);
    return sl_put(sl_put_bytes(out, digits, count), "; ");
}

static void print_dump(struct dcd_output *output, ocsd_trc_index_t index, const char *label,
                       const uint8_t *bytes, size_t size)
{
    size_t at = 0;

    do {
        char spare[DCD_MAX_LINE];
        char *line = dcd_line_begin(output, spare);
        char *out = at ? line : sl_put(put_frame_index(line, index), label);

        for (size_t end = SL_MIN(at + SL_FRAME_SIZE, size); at < end; at++)
            out = put_byte(out, bytes[at]);
        dcd_line_end(output, line, out);
    } while (at < size);
}

void dcd_print_frame_bytes(struct dcd_output *output, ocsd_rawframe_elem_t kind,
                           ocsd_trc_index_t index, const uint8_t *bytes, size_t size)
{
    print_dump(output, index, kind == OCSD_FRM_FSYNC ? "        FSYNC; " : "   RAW_PACKED; ", bytes,
               size);
}

void dcd_print_run(struct dcd_output *output, ocsd_trc_index_t base, const struct sl_frame_run *run)
{
    char label[SL_TEXT_SLACK * 2] = "  ID_DATA[????]; ";

    if (run->trace_id != SL_ID_UNKNOWN)
        *sl_put(sl_put_hex(sl_put(label, "  ID_DATA[0x"), run->trace_id, 2), "]; ") = '\0';
    print_dump(output, base + run->index, label, run->data, run->size);
}
