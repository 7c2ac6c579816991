#include "protocol/itm/search.h"

#include "protocol/itm/dwt.h"

/* Random bytes read cleanly for CLEAN_BYTES about once in a thousand tries. */
enum { MOST_SKIPPED = 8, CLEAN_BYTES = 40, ALL_READINGS = (1 << SL_ITM_LONGEST) - 1 };

enum verdict { NO, YES, UNDECIDED };

static bool is_usual_dwt(const struct sl_itm_packet *packet)
{
    switch (sl_dwt_kind_of(packet->id, packet->size)) {
    case SL_DWT_COUNTERS: return packet->size == 1 && packet->value < 0x40;
    case SL_DWT_EXCEPTION: return packet->size == 2 && !(packet->value & 0xce00);
    case SL_DWT_PC_SAMPLE: return packet->size == 4;
    case SL_DWT_SLEEP_SAMPLE: return packet->value == 0;
    case SL_DWT_RESERVED: return false;
    default: return true;
    }
}

static bool is_usual(const struct sl_itm_packet *packet)
{
    switch (packet->kind) {
    case SL_ITM_PACKET_BAD_SEQUENCE:
    case SL_ITM_PACKET_RESERVED: return false;
    case SL_ITM_PACKET_EXTENSION: return sl_itm_sets_page(packet);
    case SL_ITM_PACKET_HARDWARE: return is_usual_dwt(packet);
    default: return true;
    }
}

/* Whether the packets from here on are all usual ones and, if asked, the first header recurs. */
static enum verdict reads_cleanly(const uint8_t *bytes, size_t size, bool last, bool must_recur)
{
    struct sl_itm_packet packet = {0};

    for (size_t at = 0, used; at < CLEAN_BYTES && packet.kind != SL_ITM_PACKET_ASYNC; at += used) {
        used = at < size ? sl_itm_read(bytes + at, size - at, &packet) : 0;
        if (!used && !last)
            return UNDECIDED;
        if (!used)
            return at && !must_recur ? YES : NO;
        if (!is_usual(&packet))
            return NO;
        if (at && bytes[at] == bytes[0])
            must_recur = false;
    }
    return must_recur ? NO : YES;
}

/* `packet` is how the bytes read from here, and is a usual one. */
static enum verdict is_header(const struct sl_itm_search *search,
                              const struct sl_itm_packet *packet, const uint8_t *bytes, size_t size,
                              bool last)
{
    bool is_first = sl_itm_search_is_at_start(search);

    if (packet->kind == SL_ITM_PACKET_ASYNC)
        return YES;
    if (search->needs_sync || packet->kind == SL_ITM_PACKET_NOT_SYNC)
        return NO;
    /* A local timestamp dates earlier packets, so a stream seldom starts with one. */
    if (is_first && packet->kind != SL_ITM_PACKET_LOCAL_TIME)
        return YES;
    if (is_first || search->readings == 1)
        return reads_cleanly(bytes, size, last, false);
    return search->opening ? reads_cleanly(bytes, size, last, true) : NO;
}

/* Decides on one byte, and moves past it unless it is a header. */
static enum verdict step(struct sl_itm_search *search, const uint8_t *bytes, size_t size, bool last)
{
    struct sl_itm_packet packet;
    size_t used = sl_itm_read(bytes, size, &packet);
    bool usual = used && is_usual(&packet);
    enum verdict verdict = usual ? is_header(search, &packet, bytes, size, last) : NO;

    if (!used && !last)
        return UNDECIDED;
    if (verdict != NO)
        return verdict;
    if (!search->readings)
        search->readings = ALL_READINGS;
    if (usual && search->readings & 1 && search->readings != 1 && used <= SL_ITM_LONGEST)
        search->readings |= 1U << used;
    search->readings >>= 1;
    search->opening -= search->opening > 0;
    return NO;
}

bool sl_itm_search(struct sl_itm_search *search, const uint8_t *bytes, size_t size, bool last,
                   size_t *skipped)
{
    struct sl_itm_search next = *search;
    size_t at = 0;

    for (; at < MOST_SKIPPED && !(last && at == size); at++) {
        enum verdict verdict = at < size ? step(&next, bytes + at, size - at, last) : UNDECIDED;

        if (verdict == UNDECIDED)
            return false;
        next.found = verdict == YES;
        if (next.found)
            break;
    }
    *search = next;
    *skipped = at;
    return true;
}
