/* The fields and small packets that ETMv3 and PTM code alike. */
#include "isa/isa.h"
#include "protocol/aarch32/parser.h"

unsigned sl_aarch32_read_chain(struct sl_aarch32_reader *reader, unsigned width, uint64_t *value)
{
    *value = 0;
    for (unsigned sent = 0;; sent += 7) {
        uint8_t byte = *reader->at++;
        if (width - sent <= 8) {
            *value |= (byte & sl_low_mask(width - sent)) << sent;
            return width;
        }
        *value |= (uint64_t)(byte & 0x7f) << sent;
        if (!(byte & 0x80))
            return sent + 7;
    }
}

void sl_aarch32_reject(struct sl_aarch32_packet *packet, enum sl_aarch32_kind kind)
{
    *packet = (struct sl_aarch32_packet){
        .kind = (uint8_t)kind, .intended = packet->kind, .header = packet->header};
}

static enum sl_isa thumb(bool alt_isa)
{
    return alt_isa ? SL_ISA_THUMBEE : SL_ISA_T32;
}

static enum sl_isa isa_of(const struct sl_aarch32_history *history, struct sl_branch_bytes branch,
                          bool alt_isa)
{
    if (branch.size < 5)
        return sl_isa_is_thumb(history->isa) ? thumb(alt_isa) : history->isa;
    if (sl_bit(branch.fifth, 5))
        return SL_ISA_JAZELLE;
    return sl_bit(branch.fifth, 4) ? thumb(alt_isa) : SL_ISA_A32;
}

struct sl_aarch32_address sl_aarch32_expand(const struct sl_aarch32_history *history,
                                            struct sl_branch_bytes branch, bool alt_isa)
{
    enum sl_isa isa = isa_of(history, branch, alt_isa);
    unsigned alignment_bits = sl_alignment_bits(isa);
    unsigned sent_bits = SL_MIN(branch.payload_bits + alignment_bits, 32);
    bool isa_was_known = history->known_bits == 32;

    return (struct sl_aarch32_address){
        .value = sl_branch_target(branch, history->address, alignment_bits),
        .isa = (uint8_t)isa,
        .sent_bits = (uint8_t)sent_bits,
        .known_bits = (uint8_t)SL_MAX(sent_bits, history->known_bits),
        .isa_changed = isa_was_known ? isa != history->isa : sent_bits == 32};
}

static void take_address(struct sl_aarch32_reader *reader, struct sl_aarch32_address address)
{
    reader->packet->address = address;
    reader->packet->has_address = true;
    reader->history.address = address.value;
    reader->history.isa = address.isa;
    reader->history.known_bits = address.known_bits;
}

static void report_state(struct sl_aarch32_reader *reader)
{
    reader->packet->non_secure = reader->history.non_secure;
    reader->packet->hyp = reader->history.hyp;
    reader->packet->alt_isa = reader->history.alt_isa;
}

static void read_exception(struct sl_aarch32_reader *reader)
{
    struct sl_aarch32_packet *packet = reader->packet;
    bool is_ptm = reader->config->is_ptm;
    uint8_t byte = *reader->at++;

    packet->has_exception = packet->has_state = true;
    packet->exception = (uint16_t)sl_bits(byte, 4, 1);
    packet->cancel = !is_ptm && sl_bit(byte, 5);
    reader->history.non_secure = sl_bit(byte, 0);
    reader->history.alt_isa = sl_bit(byte, 6);

    for (unsigned left = is_ptm ? 1 : 2; left && sl_bit(byte, 7); left--) {
        byte = *reader->at++;
        if (!is_ptm && sl_bit(byte, 6)) {
            packet->resume = (uint8_t)sl_bits(byte, 3, 0);
            break;
        }
        packet->exception |= (uint16_t)(sl_bits(byte, 4, 0) << 4);
        reader->history.hyp = sl_bit(byte, 5);
    }
}

void sl_aarch32_finish_branch(struct sl_aarch32_reader *reader, struct sl_branch_bytes branch)
{
    reader->packet->kind = SL_AARCH32_BRANCH;
    if (branch.has_exception)
        read_exception(reader);
    take_address(reader, sl_aarch32_expand(&reader->history, branch, reader->history.alt_isa));
    report_state(reader);
}

void sl_aarch32_take_isync(struct sl_aarch32_reader *reader, uint8_t information, uint32_t address)
{
    struct sl_aarch32_history *history = &reader->history;
    bool is_jazelle = !reader->config->is_ptm && sl_bit(information, 4);

    reader->packet->reason = (uint8_t)sl_bits(information, 6, 5);
    reader->packet->has_state = true;
    history->non_secure = sl_bit(information, 3);
    history->alt_isa = sl_bit(information, 2);
    history->hyp = sl_bit(information, 1);
    report_state(reader);
    if (reader->config->data_only)
        return;

    enum sl_isa isa = sl_bit(address, 0) ? thumb(history->alt_isa) : SL_ISA_A32;
    if (is_jazelle)
        isa = SL_ISA_JAZELLE;
    take_address(reader, (struct sl_aarch32_address){
                             .value = is_jazelle ? address : address & ~UINT32_C(1),
                             .isa = (uint8_t)isa,
                             .sent_bits = 32,
                             .known_bits = 32,
                             .isa_changed = history->known_bits < 32 || isa != history->isa});
}

void sl_aarch32_read_context_id(struct sl_aarch32_reader *reader)
{
    reader->packet->value = sl_aarch32_read_bytes(reader, reader->config->context_id_size);
    reader->packet->has_value = reader->config->context_id_size != 0;
}

static void read_timestamp(struct sl_aarch32_reader *reader)
{
    uint64_t sent;
    unsigned bits = sl_aarch32_read_chain(reader, reader->config->timestamp_bits, &sent);
    uint64_t merged = sl_replace_low(reader->history.timestamp, sent, bits);

    reader->history.timestamp = merged;
    reader->packet->kind = SL_AARCH32_TIMESTAMP;
    reader->packet->timestamp = reader->config->gray_timestamps ? sl_from_gray(merged) : merged;
    reader->packet->timestamp_bits = (uint8_t)bits;
}

void sl_aarch32_read_common(struct sl_aarch32_reader *reader)
{
    struct sl_aarch32_packet *packet = reader->packet;

    switch (packet->header) {
    case 0x0c: packet->kind = SL_AARCH32_TRIGGER; break;
    case 0x3c:
        packet->kind = SL_AARCH32_VMID;
        packet->value = *reader->at++;
        packet->has_value = true;
        break;
    case 0x42:
    case 0x46: read_timestamp(reader); break;
    case 0x66: packet->kind = SL_AARCH32_IGNORE; break;
    case 0x6e:
        packet->kind = SL_AARCH32_CONTEXT_ID;
        sl_aarch32_read_context_id(reader);
        break;
    case 0x76: packet->kind = SL_AARCH32_EXCEPTION_RETURN; break;
    default: packet->kind = SL_AARCH32_RESERVED; break;
    }
}
