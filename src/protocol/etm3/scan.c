#include "protocol/etm3/scan.h"

#define LOW_BITS SL_LANES(0x01)
#define HIGH_BITS SL_LANES(0x80)

enum { PACKED_AT_ONCE = 32 };

SL_INLINE size_t outcomes_of(size_t header)
{
    return header * (SL_ETM3_HEADER_ATOMS / 2);
}

void sl_etm3_fill_tables(struct sl_etm3_tables *tables, const struct sl_aarch32_parser *parser)
{
    for (unsigned byte = 0x80; byte < 0x100; byte += 2) {
        const struct sl_atom_header *header = sl_atom_header(parser, (uint8_t)byte);
        uint16_t count = header->atoms ? (uint16_t)sl_atom_count(header->atoms) : 0;

        tables->sums[byte] =
            (union sl_etm3_sums){{count, header->cycles, header->cycles && !count, !header->atoms}};
        for (unsigned atom = 0; atom < count; atom++)
            tables->outcomes[outcomes_of(byte) + atom] = sl_bit(header->atoms, atom);
    }
}

/* Eight bytes, sorted. The masks have bit 0 of each such byte set. */
struct sorted {
    uint64_t headers; /* the P-headers, with zero in place of the rest */
    uint64_t starts;  /* of branches */
    uint64_t others;  /* packets of any other kind */
};

/* A branch starts at an odd byte, and goes on while bit 7 is set. So does the carry, if such bytes
 * are made 0xff and one is added to each odd byte. `*carry` passes it to the next word. */
SL_INLINE struct sorted sort_word(uint64_t word, uint64_t *carry)
{
    uint64_t high = word & HIGH_BITS, odd = word & LOW_BITS;
    uint64_t filled = (high << 1) - (high >> 7);
    uint64_t sum = filled + odd + *carry;
    uint64_t inside = (sum ^ filled ^ odd) & LOW_BITS;
    uint64_t headers = sum & HIGH_BITS;

    *carry = (high & ~sum) >> 63;
    return (struct sorted){.headers = word & ((headers << 1) - (headers >> 7)),
                           .starts = odd & ~inside,
                           .others = LOW_BITS & ~(high >> 7 | odd | inside)};
}

/* Each header writes as many outcomes as the longest has, and the next overwrites the surplus. */
SL_INLINE uint64_t add_headers(const struct sl_etm3_tables *tables, uint64_t headers, uint64_t sums,
                               union sl_etm3_sums *before, uint8_t *outcomes)
{
#pragma GCC unroll 8
    for (unsigned i = 0; i < 8; i++) {
        size_t header = (uint8_t)(headers >> 8 * i);

        before[i].word = sums;
        memcpy(outcomes + (uint16_t)sums, tables->outcomes + outcomes_of(header),
               SL_ETM3_HEADER_ATOMS);
        sums += tables->sums[header].word;
    }
    return sums;
}

SL_INLINE void pack(uint8_t *outcomes, size_t count, uint8_t *bits)
{
    memset(outcomes + count, 0, PACKED_AT_ONCE);
    for (size_t done = 0; done < count; done += PACKED_AT_ONCE) {
#pragma GCC unroll 4
        for (size_t i = 0; i < PACKED_AT_ONCE; i += 8)
            *bits++ = (uint8_t)sl_lane_bits(sl_load64(outcomes + done + i));
    }
}

/* Lists the atoms, and sets a bit of `starts` for each branch. Returns the size. */
SL_INLINE unsigned scan_headers(struct sl_etm3_scan *restrict scan,
                                const struct sl_etm3_tables *restrict tables, const uint8_t *bytes,
                                unsigned size, uint8_t *starts)
{
    uint8_t outcomes[SL_ETM3_SCAN_ATOMS + SL_ETM3_SCAN_SLACK];
    union sl_etm3_sums sums = {0};
    uint64_t carry = 0, others = 0;
    unsigned at = 0;

    for (; at < size && !others && sums.atoms < SL_ETM3_SCAN_ATOMS; at += 8) {
        struct sorted sorted = sort_word(sl_load64(bytes + at), &carry);

        sums.word = add_headers(tables, sorted.headers, sums.word, scan->before + at, outcomes);
        starts[at / 8] = (uint8_t)sl_lane_bits(sorted.starts);
        others = sorted.others;
    }
    scan->before[at] = sums;
    pack(outcomes, sums.atoms, scan->executed);
    memset(starts + at / 8, 0, sizeof(uint64_t));
    if (others)
        at -= 8 - (unsigned)__builtin_ctzll(others) / 8;
    scan->stopped = others && at < size;
    at = SL_MIN(at, size);
    while (scan->before[at].reserved_headers)
        at--;
    return at;
}

/* Lists the branches, and returns where the first that is not plain starts, or else `size`. */
SL_INLINE unsigned scan_branches(struct sl_etm3_scan *scan, const uint8_t *bytes, unsigned size,
                                 const uint8_t *starts, bool alternative,
                                 struct sl_plain_target target, struct sl_etm3_branch **next)
{
    unsigned atoms = 0;

    for (unsigned base = 0; base < size; base += 64) {
        for (uint64_t left = sl_load64(starts + base / 8); left; left &= left - 1) {
            unsigned index = base + (unsigned)__builtin_ctzll(left);
            unsigned branch_size = sl_read_plain_branch(bytes + index, alternative, &target);

            if (SL_UNLIKELY(!branch_size || index + branch_size > size ||
                            scan->before[index].atoms == atoms))
                return SL_MIN(index, size);
            atoms = scan->before[index].atoms;
            *(*next)++ = (struct sl_etm3_branch){target, (uint16_t)index, (uint16_t)atoms};
        }
    }
    return size;
}

void sl_etm3_scan(struct sl_etm3_scan *scan, const struct sl_etm3_tables *tables,
                  const uint8_t *bytes, size_t size, bool alternative,
                  struct sl_plain_target target)
{
    uint8_t starts[SL_ETM3_SCAN_BYTES / 8 + sizeof(uint64_t)];
    unsigned scanned =
        scan_headers(scan, tables, bytes, (unsigned)SL_MIN(size, SL_ETM3_SCAN_BYTES), starts);
    struct sl_etm3_branch *next = scan->branches;

    scan->size = scan_branches(scan, bytes, scanned, starts, alternative, target, &next);
    scan->branch_count = (unsigned)(next - scan->branches);
}
