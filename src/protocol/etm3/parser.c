#include "protocol/etm3/parser.h"

static struct sl_atom_header run_of(unsigned executed, bool then_failed, bool counted)
{
    unsigned count = executed + then_failed;
    uint32_t atoms = UINT32_C(1) << count | (uint32_t)sl_low_mask(executed);

    return (struct sl_atom_header){atoms, counted ? (uint16_t)count : 0, 1};
}

static uint32_t atom_at(uint8_t header, unsigned bit)
{
    return sl_bit(header, bit) ? SL_ATOM_N : SL_ATOM_E;
}

struct sl_atom_header sl_etm3_atoms_of(const struct sl_aarch32_config *config, uint8_t header)
{
    bool counted = config->cycle_accurate;
    bool bit_6 = sl_bit(header, 6);

    if ((header & 0xf3) == 0x82)
        return (struct sl_atom_header){atom_at(header, 2) << 1 | (atom_at(header, 3) & 1), counted,
                                       2};
    if ((header & 0xfb) == 0x92 && counted && config->has_format_4)
        return (struct sl_atom_header){atom_at(header, 2), 0, 4};
    if (sl_bit(header, 1) || (header == 0x80 && counted && !config->has_format_0))
        return (struct sl_atom_header){0};
    if (!counted)
        return run_of(sl_bits(header, 5, 2), bit_6, false);
    if (header == 0x80)
        return (struct sl_atom_header){SL_NO_ATOMS, 1, 0};
    if (sl_bit(header, 5))
        return (struct sl_atom_header){bit_6 ? SL_ATOM_E : SL_NO_ATOMS, sl_bits(header, 4, 2) + 1,
                                       3};
    return run_of(sl_bits(header, 4, 2), bit_6, true);
}

/* The old form leaves five exceptions to be told apart by their vectors, numbered from reset. */
static uint16_t deprecated_exception(uint8_t fifth, uint32_t vector)
{
    enum { RESET = 8, DATA_ABORT_SLOT = 4, GENERIC = 13 };
    static const uint8_t numbers[] = {0, 14, 6, 7, 5, 15, 4, 1};
    unsigned type = sl_bits(fifth, 5, 3);
    unsigned slot = sl_bits(vector, 4, 2);

    if (type)
        return numbers[type];
    return slot <= DATA_ABORT_SLOT ? (uint16_t)(RESET + slot) : GENERIC;
}

static void read_branch(struct sl_aarch32_reader *reader)
{
    struct sl_aarch32_packet *packet = reader->packet;
    struct sl_branch_bytes branch =
        sl_branch_bytes_at(--reader->at, reader->config->alternative_branches);
    uint8_t fifth = branch.fifth;
    bool deprecated = branch.size == 5 && sl_bit(fifth, 7);

    reader->at += branch.size;
    if (deprecated) {
        branch.fifth = 0x08; /* the A32 form */
        branch.has_exception = false;
    } else if (branch.size == 5 && !sl_bits(fifth, 5, 3)) {
        packet->kind = SL_AARCH32_BRANCH;
        sl_aarch32_reject(packet, SL_AARCH32_BAD_SEQUENCE);
        return;
    }
    sl_aarch32_finish_branch(reader, branch);
    if (deprecated) {
        packet->has_exception = true;
        packet->exception = deprecated_exception(fifth, packet->address.value);
        packet->cancel = sl_bit(fifth, 6);
    }
}

static void read_cycles(struct sl_aarch32_reader *reader)
{
    uint64_t count;

    sl_aarch32_read_chain(reader, 32, &count);
    reader->packet->cycles = (uint32_t)count;
    reader->packet->has_cycles = true;
}

static void read_next_address(struct sl_aarch32_reader *reader)
{
    struct sl_aarch32_history *history = &reader->history;
    struct sl_branch_bytes branch =
        sl_branch_bytes_at(reader->at, reader->config->alternative_branches);
    struct sl_aarch32_address next = sl_aarch32_expand(history, branch, history->alt_isa);

    reader->at += branch.size;
    reader->packet->in_progress = true;
    reader->packet->next_address = history->address = next.value;
    reader->packet->next_isa = history->isa = next.isa;
}

static void read_isync(struct sl_aarch32_reader *reader, enum sl_aarch32_kind kind)
{
    bool has_address = !reader->config->data_only;

    reader->packet->kind = (uint8_t)kind;
    if (kind == SL_AARCH32_ISYNC_CYCLES)
        read_cycles(reader);
    sl_aarch32_read_context_id(reader);

    uint8_t information = *reader->at++;
    sl_aarch32_take_isync(reader, information, sl_aarch32_read_bytes(reader, has_address ? 4 : 0));
    if (has_address && sl_bit(information, 7))
        read_next_address(reader);
}

static void read_data_address(struct sl_aarch32_reader *reader)
{
    enum { WITH_ENDIANNESS = 33 };
    struct sl_aarch32_history *history = &reader->history;
    uint64_t sent;
    unsigned bits = sl_aarch32_read_chain(reader, WITH_ENDIANNESS, &sent);

    if (bits == WITH_ENDIANNESS) {
        history->big_endian = sent >> 32;
        bits = 32;
    }
    history->data_address = (uint32_t)sl_replace_low(history->data_address, sent, bits);
    history->data_known_bits = (uint8_t)SL_MAX(history->data_known_bits, bits);
    reader->packet->address = (struct sl_aarch32_address){.value = history->data_address,
                                                          .sent_bits = (uint8_t)bits,
                                                          .known_bits = history->data_known_bits};
    reader->packet->has_address = true;
}

/* SL_AARCH32_RESERVED if it is no data packet. */
static enum sl_aarch32_kind data_kind_of(uint8_t header)
{
    if ((header & 0xd3) == 0x02)
        return SL_AARCH32_DATA;
    if ((header & 0xd3) == 0x50 && (header & 0x0c))
        return SL_AARCH32_PLACEHOLDER;
    if ((header & 0x93) == 0x00 && (header & 0x60))
        return SL_AARCH32_LATE_DATA;
    if ((header & 0xef) == 0x6a)
        return SL_AARCH32_VALUE_NOT_TRACED;
    if (header == 0x50)
        return SL_AARCH32_STORE_FAILED;
    return header == 0x62 ? SL_AARCH32_DATA_SUPPRESSED : SL_AARCH32_RESERVED;
}

static void read_data(struct sl_aarch32_reader *reader, enum sl_aarch32_kind kind)
{
    static const uint8_t value_sizes[] = {0, 1, 2, 4};
    const struct sl_aarch32_config *config = reader->config;
    struct sl_aarch32_packet *packet = reader->packet;
    uint8_t header = packet->header;
    bool needs_values = kind == SL_AARCH32_LATE_DATA || kind == SL_AARCH32_STORE_FAILED;
    bool may_address = !needs_values && kind != SL_AARCH32_DATA_SUPPRESSED;

    packet->kind = (uint8_t)kind;
    if (needs_values ? !config->data_values : !sl_etm3_traces_data(config)) {
        sl_aarch32_reject(packet, SL_AARCH32_BAD_MODE);
        return;
    }
    if (may_address && config->data_addresses &&
        sl_bit(header, kind == SL_AARCH32_VALUE_NOT_TRACED ? 4 : 5))
        read_data_address(reader);
    packet->big_endian = reader->history.big_endian;
    if (config->data_values && (kind == SL_AARCH32_DATA || kind == SL_AARCH32_LATE_DATA)) {
        packet->value = sl_aarch32_read_bytes(reader, value_sizes[sl_bits(header, 3, 2)]);
        packet->has_value = true;
    }
    if (kind == SL_AARCH32_PLACEHOLDER)
        packet->tag = (uint8_t)sl_bits(header, 3, 2);
    else if (kind == SL_AARCH32_LATE_DATA)
        packet->tag = (uint8_t)sl_bits(header, 6, 5);
}

static void read_other(struct sl_aarch32_reader *reader)
{
    struct sl_aarch32_packet *packet = reader->packet;
    enum sl_aarch32_kind data_kind = data_kind_of(packet->header);

    if (data_kind != SL_AARCH32_RESERVED) {
        read_data(reader, data_kind);
        return;
    }
    sl_aarch32_read_common(reader);
    if (packet->kind == SL_AARCH32_CONTEXT_ID && !packet->has_value)
        sl_aarch32_reject(packet, SL_AARCH32_BAD_SEQUENCE);
}

void sl_etm3_read_packet(struct sl_aarch32_reader *reader)
{
    struct sl_aarch32_packet *packet = reader->packet;

    if (packet->header & 1) {
        read_branch(reader);
        return;
    }
    switch (packet->header) {
    case 0x04:
        packet->kind = SL_AARCH32_CYCLES;
        read_cycles(reader);
        break;
    case 0x08: read_isync(reader, SL_AARCH32_ISYNC); break;
    case SL_ETM3_ISYNC_CYCLES_HEADER: read_isync(reader, SL_AARCH32_ISYNC_CYCLES); break;
    case 0x7e: packet->kind = SL_AARCH32_EXCEPTION_ENTRY; break;
    default: read_other(reader); break;
    }
}
