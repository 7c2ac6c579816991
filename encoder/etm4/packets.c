#include "encoder/etm4/packets.h"

enum { MAX_PACKET_ATOMS = 24 };

/* The header for as many of the oldest atoms as one packet holds; `*used` says how many. */
static unsigned atom_header(uint64_t atoms, unsigned count, unsigned *used)
{
    static const uint8_t format5[32] = {[0x00] = 0xd5, [0x0a] = 0xd6, [0x15] = 0xd7, [0x1e] = 0xf5};
    static const uint8_t format4[16] = {[0xe] = 0xdc, [0x0] = 0xdd, [0xa] = 0xde, [0x5] = 0xdf};
    static const uint8_t short_formats[4] = {0, 0xf6, 0xd8, 0xf8};
    unsigned leading = (unsigned)__builtin_ctzll(~atoms);

    if (count >= 4 && leading >= 3) {
        *used = SL_MIN(SL_MIN(leading + 1, count), MAX_PACKET_ATOMS);
        return (*used > leading ? 0xe0 : 0xc0) + *used - 4;
    }
    *used = 5;
    if (count >= 5 && format5[atoms & 0x1f])
        return format5[atoms & 0x1f];
    *used = 4;
    if (count >= 4 && format4[atoms & 0xf])
        return format4[atoms & 0xf];
    *used = SL_MIN(count, 3);
    return short_formats[*used] | (atoms & 7);
}

static void write_atom_packet(struct enc_etm4_writer *writer)
{
    unsigned used;

    enc_put(writer->trace, atom_header(writer->atoms, writer->atom_count, &used));
    writer->atoms >>= used;
    writer->atom_count -= used;
}

void enc_etm4_flush_atoms(struct enc_etm4_writer *writer)
{
    while (writer->atom_count)
        write_atom_packet(writer);
}

void enc_etm4_atom(struct enc_etm4_writer *writer, bool executed)
{
    writer->atoms |= (uint64_t)executed << writer->atom_count;
    enc_etm4_count_p0(writer);
    if (++writer->atom_count == MAX_PACKET_ATOMS)
        write_atom_packet(writer);
}

void enc_etm4_header(struct enc_etm4_writer *writer, unsigned header)
{
    enc_etm4_flush_atoms(writer);
    enc_put(writer->trace, header);
}

void enc_etm4_sync(struct enc_etm4_writer *writer, bool in_transaction)
{
    struct enc_trace *trace = writer->trace;
    bool cycles = enc_has(trace, ENC_CYCLES);

    enc_etm4_flush_atoms(writer);
    enc_put_async(trace, 11);
    enc_put(trace, 0x01);
    enc_put(trace, 1 | (writer->depth ? 4 : 0) | (cycles ? 8 : 0));
    enc_put(trace, cycles | in_transaction << 6);
    if (writer->depth)
        enc_put_varint(trace, writer->depth);
    if (cycles)
        enc_put_varint(trace, ENC_ETM4_CYCLE_THRESHOLD);
    memset(writer->history, 0, sizeof writer->history);
    writer->timestamp = 0;
}

enum address_form { FORM_MATCH, FORM_SHORT, FORM_32, FORM_64, FORM_COUNT };

/* Each form's header for IS0, or for history entry 0; 0 where a packet lacks the form. */
typedef uint8_t address_headers[FORM_COUNT];

static void remember(struct enc_etm4_writer *writer, struct enc_etm4_address address)
{
    writer->history[2] = writer->history[1];
    writer->history[1] = writer->history[0];
    writer->history[0] = address;
}

/* Decoders disagree on a 32-bit form's top half outside AArch64, so there it must be zero. */
static enum address_form long_form(const struct enc_etm4_writer *writer, uint64_t value)
{
    bool same_top = (value ^ writer->history[0].value) >> 32 == 0;

    return same_top && (writer->is_64bit || value >> 32 == 0) ? FORM_32 : FORM_64;
}

static void write_address_bits(struct enc_trace *trace, enum address_form form,
                               struct enc_etm4_address address, uint64_t changed)
{
    unsigned shift = address.is_t32 ? 1 : 2;
    unsigned low = (address.value >> shift) & 0x7f;
    uint8_t middle = (uint8_t)(address.value >> (shift + 7));

    if (form != FORM_SHORT) {
        enc_put(trace, low);
        enc_put(trace, address.is_t32 ? middle : middle & 0x7f);
        enc_put_le(trace, address.value >> 16, form == FORM_32 ? 2 : 6);
    } else if (changed >> (shift + 7)) {
        enc_put(trace, low | 0x80);
        enc_put(trace, middle);
    } else {
        enc_put(trace, low);
    }
}

static int find_in_history(const struct enc_etm4_writer *writer, struct enc_etm4_address address)
{
    for (int i = 0; i < 3; i++)
        if (writer->history[i].value == address.value &&
            writer->history[i].is_t32 == address.is_t32)
            return i;
    return -1;
}

/* False, with nothing written, if the packet has no form that is long enough. */
static bool write_address(struct enc_etm4_writer *writer, const address_headers headers,
                          struct enc_etm4_address address)
{
    uint64_t changed = address.value ^ writer->history[0].value;
    int entry = find_in_history(writer, address);

    if (entry >= 0 && headers[FORM_MATCH]) {
        enc_etm4_header(writer, headers[FORM_MATCH] + (unsigned)entry);
    } else {
        bool is_near = headers[FORM_SHORT] && changed >> (address.is_t32 ? 16 : 17) == 0;
        enum address_form form = is_near ? FORM_SHORT : long_form(writer, address.value);

        if (!headers[form])
            return false;
        enc_etm4_header(writer, headers[form] + address.is_t32);
        write_address_bits(writer->trace, form, address, changed);
    }
    remember(writer, address);
    return true;
}

void enc_etm4_target(struct enc_etm4_writer *writer, struct enc_etm4_address address)
{
    write_address(writer, (address_headers){0x90, 0x95, 0x9a, 0x9d}, address);
}

void enc_etm4_source(struct enc_etm4_writer *writer, struct enc_etm4_address address)
{
    write_address(writer, (address_headers){0xb0, 0xb4, 0xb6, 0xb8}, address);
    enc_etm4_count_p0(writer);
}

void enc_etm4_q(struct enc_etm4_writer *writer, uint32_t count, struct enc_etm4_address next)
{
    if (write_address(writer, (address_headers){0xa0, 0xa5, 0xaa, 0}, next)) {
        enc_put_varint(writer->trace, count);
    } else {
        enc_etm4_header(writer, 0xac);
        enc_put_varint(writer->trace, count);
        enc_etm4_target(writer, next);
    }
    enc_etm4_count_p0(writer);
}

static void write_context(struct enc_etm4_writer *writer, const struct sl_context *context)
{
    struct enc_trace *trace = writer->trace;

    enc_put(trace, context->has_context_id << 7 | context->has_vmid << 6 |
                       (context->security == SL_NON_SECURE) << 5 | context->is_64bit << 4 |
                       context->exception_level);
    if (context->has_vmid)
        enc_put_le(trace, context->vmid, sl_bits(trace->source.regs[SL_REG_TRCIDR2], 14, 10));
    if (context->has_context_id)
        enc_put_le(trace, context->context_id, 4);
    writer->is_64bit = context->is_64bit;
}

void enc_etm4_context(struct enc_etm4_writer *writer, const struct sl_context *context)
{
    enc_etm4_header(writer, 0x81);
    write_context(writer, context);
}

void enc_etm4_target_with_context(struct enc_etm4_writer *writer, struct enc_etm4_address address,
                                  const struct sl_context *context)
{
    write_address(writer, (address_headers){0, 0, 0x82, 0x85}, address);
    write_context(writer, context);
}

void enc_etm4_exception(struct enc_etm4_writer *writer, unsigned type, bool at_branch_target,
                        struct enc_etm4_address preferred_return)
{
    enc_etm4_header(writer, 0x06);
    enc_put(writer->trace, (type > 31) << 7 | (type & 31) << 1 | (at_branch_target ? 0x40 : 1));
    if (type > 31)
        enc_put(writer->trace, type >> 5);
    enc_etm4_target(writer, preferred_return);
    enc_etm4_count_p0(writer);
}

void enc_etm4_transaction_fail(struct enc_etm4_writer *writer)
{
    enc_etm4_header(writer, 0x06);
    enc_put(writer->trace, 0x18 << 1 | 1);
    enc_put(writer->trace, 0x70); /* the address is unknown */
    remember(writer, (struct enc_etm4_address){0});
}

void enc_etm4_timestamp(struct enc_etm4_writer *writer, uint64_t value, const uint32_t *cycles)
{
    enc_etm4_header(writer, cycles ? 0x03 : 0x02);
    enc_put_changed(writer->trace, value, value ^ writer->timestamp, 64);
    if (cycles)
        enc_put_varint(writer->trace, *cycles);
    writer->timestamp = value;
}

void enc_etm4_cycles(struct enc_etm4_writer *writer, uint32_t count, unsigned commit)
{
    uint32_t excess = count - ENC_ETM4_CYCLE_THRESHOLD;
    unsigned low = writer->max_depth ? commit - 1 : 0;
    unsigned high = commit + 15 - writer->max_depth;

    if (excess < 4 && low < 4) {
        enc_etm4_header(writer, 0x10 | low << 2 | excess);
    } else if (excess < 16 && (low < 16 || high < 16)) {
        enc_etm4_header(writer, low < 16 ? 0x0c : 0x0d);
        enc_put(writer->trace, (low < 16 ? low : high) << 4 | excess);
    } else {
        enc_etm4_header(writer, 0x0e);
        if (writer->max_depth)
            enc_put_varint(writer->trace, commit);
        enc_put_varint(writer->trace, excess);
    }
    writer->depth -= commit;
}

void enc_etm4_commit(struct enc_etm4_writer *writer, unsigned count)
{
    if (!count)
        return;
    enc_etm4_header(writer, 0x2d);
    enc_put_varint(writer->trace, count);
    writer->depth -= count;
}

/* Takes the waiting atoms into a Mispredict or Cancel header's low bits, if they fit there. */
static unsigned take_atoms(struct enc_etm4_writer *writer, unsigned highest_code)
{
    static const uint8_t codes[8] = {[0x3] = 1 /* E */, [0x7] = 2 /* EE */, [0x2] = 3 /* N */};
    unsigned code = writer->atom_count > 2 ? 0 : codes[writer->atoms | 1 << writer->atom_count];

    if (!code || code > highest_code)
        return 0;
    writer->atoms = writer->atom_count = 0;
    return code;
}

void enc_etm4_cancel(struct enc_etm4_writer *writer, unsigned count, bool mispredict)
{
    if (mispredict && count < 2) {
        enc_etm4_header(writer, 0x30 | count << 2 | take_atoms(writer, 3));
    } else if (mispredict && count < 6) {
        enc_etm4_header(writer, 0x38 | (count - 2) << 1 | take_atoms(writer, 1));
    } else {
        enc_etm4_header(writer, 0x2e | mispredict);
        enc_put_varint(writer->trace, count);
    }
    writer->depth -= count;
}
