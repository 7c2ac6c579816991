#include "protocol/itm/packet.h"

enum { SYNC_ZEROS = 5, MOST_ZEROS = 16 };

/* A longer run of zeros than fits in a packet is given out in pieces, as NOT_SYNC. */
static size_t read_sync(const uint8_t *bytes, size_t size, struct sl_itm_packet *packet)
{
    size_t zeros = 1;

    while (zeros < size && zeros < MOST_ZEROS && !bytes[zeros])
        zeros++;
    if (zeros == MOST_ZEROS) {
        packet->kind = SL_ITM_PACKET_NOT_SYNC;
        return MOST_ZEROS - SYNC_ZEROS;
    }
    if (zeros == size)
        return 0;
    if (zeros < SYNC_ZEROS || bytes[zeros] != 0x80)
        packet->kind = SL_ITM_PACKET_BAD_SEQUENCE;
    return zeros + 1;
}

/* Seven bits a byte, for up to `longest` bytes after the header. */
static size_t read_chain(const uint8_t *bytes, size_t size, unsigned longest,
                         struct sl_itm_packet *packet)
{
    for (unsigned at = 1; at <= longest; at++) {
        if (at == size)
            return 0;
        packet->value |= (uint64_t)(bytes[at] & 0x7f) << 7 * packet->size++;
        if (!(bytes[at] & 0x80))
            return at + 1;
    }
    if (packet->kind != SL_ITM_PACKET_RESERVED)
        packet->kind = SL_ITM_PACKET_BAD_SEQUENCE;
    return longest + 1;
}

static size_t read_source(const uint8_t *bytes, size_t size, struct sl_itm_packet *packet)
{
    packet->id = bytes[0] >> 3;
    packet->size = (uint8_t)(1U << (bytes[0] & 3) >> 1);
    if (size <= packet->size)
        return 0;
    packet->value = sl_load32(bytes + 1) & sl_low_mask(8 * packet->size);
    return 1U + packet->size;
}

static size_t read_local_time(const uint8_t *bytes, size_t size, struct sl_itm_packet *packet)
{
    if (!(bytes[0] & 0x80)) {
        packet->value = bytes[0] >> 4;
        return 1;
    }
    packet->id = (uint8_t)sl_bits(bytes[0], 5, 4);
    return read_chain(bytes, size, 4, packet);
}

static size_t read_global_low(const uint8_t *bytes, size_t size, struct sl_itm_packet *packet)
{
    size_t used = read_chain(bytes, size, 4, packet);

    packet->clock_changed = sl_bit((uint32_t)packet->value, 26);
    packet->high_changed = sl_bit((uint32_t)packet->value, 27);
    packet->value &= sl_low_mask(26);
    return used;
}

static size_t read_extension(const uint8_t *bytes, size_t size, struct sl_itm_packet *packet)
{
    size_t used = bytes[0] & 0x80 ? read_chain(bytes, size, 4, packet) : 1;

    packet->id = sl_bit(bytes[0], 2);
    packet->value = packet->value << 3 | sl_bits(bytes[0], 6, 4);
    return used;
}

static enum sl_itm_packet_kind kind_of(unsigned header)
{
    if (header & 3)
        return header & 4 ? SL_ITM_PACKET_HARDWARE : SL_ITM_PACKET_STIMULUS;
    if (header & 8)
        return SL_ITM_PACKET_EXTENSION;
    switch (header) {
    case 0x00: return SL_ITM_PACKET_ASYNC;
    case 0x70: return SL_ITM_PACKET_OVERFLOW;
    case 0x94: return SL_ITM_PACKET_GLOBAL_LOW;
    case 0xb4: return SL_ITM_PACKET_GLOBAL_HIGH;
    default:
        return header & 4 || header >> 6 == 2 ? SL_ITM_PACKET_RESERVED : SL_ITM_PACKET_LOCAL_TIME;
    }
}

size_t sl_itm_read(const uint8_t *bytes, size_t size, struct sl_itm_packet *packet)
{
    enum sl_itm_packet_kind kind = kind_of(bytes[0]);

    *packet = (struct sl_itm_packet){.kind = kind, .intended = kind};
    switch (kind) {
    case SL_ITM_PACKET_STIMULUS:
    case SL_ITM_PACKET_HARDWARE: return read_source(bytes, size, packet);
    case SL_ITM_PACKET_ASYNC: return read_sync(bytes, size, packet);
    case SL_ITM_PACKET_LOCAL_TIME: return read_local_time(bytes, size, packet);
    case SL_ITM_PACKET_GLOBAL_LOW: return read_global_low(bytes, size, packet);
    case SL_ITM_PACKET_GLOBAL_HIGH: return read_chain(bytes, size, 6, packet);
    case SL_ITM_PACKET_EXTENSION: return read_extension(bytes, size, packet);
    case SL_ITM_PACKET_RESERVED:
        return (bytes[0] & 0x84) == 0x84 ? read_chain(bytes, size, 4, packet) : 1;
    default: return 1;
    }
}
