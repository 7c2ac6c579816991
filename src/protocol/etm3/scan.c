#include "protocol/etm3/scan.h"

#define LOW_BITS UINT64_C(0x0101010101010101)
#define HIGH_BITS (LOW_BITS << 7)

void sl_etm3_fill_tables(struct sl_etm3_tables *tables, const struct sl_aarch32_parser *parser)
{
    for (unsigned byte = 0x80; byte < 0x100; byte += 2) {
        const struct sl_atom_header *header = sl_atom_header(parser, (uint8_t)byte);
        uint16_t count = header->atoms ? (uint16_t)sl_atom_count(header->atoms) : 0;

        tables->sums[byte] =
            (union sl_etm3_sums){{count, header->cycles, header->cycles && !count, !header->atoms}};
        tables->executed[byte] = header->atoms & sl_low_mask(count);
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

/* Four headers have at most 64 atoms, so rotated to their places in one word they do not meet. */
SL_INLINE void add_headers(struct sl_etm3_scan *scan, const struct sl_etm3_tables *tables,
                           uint32_t headers, union sl_etm3_sums *before, union sl_etm3_sums *sums)
{
    uint64_t *executed = &scan->executed[sums->atoms / 64];
    uint64_t unwrapped = UINT64_MAX << sums->word % 64;
    uint64_t rotated = 0;

#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; i++) {
        uint8_t header = (uint8_t)(headers >> 8 * i);
        uint64_t bits = tables->executed[header];

        before[i] = *sums;
        rotated |= bits << sums->word % 64 | bits >> -sums->word % 64;
        sums->word += tables->sums[header].word;
    }
    executed[0] |= rotated & unwrapped;
    executed[1] = rotated & ~unwrapped;
}

/* Lists the atoms, and sets a bit of `starts` for each branch. Returns the size. */
SL_INLINE unsigned scan_headers(struct sl_etm3_scan *restrict scan,
                                const struct sl_etm3_tables *restrict tables, const uint8_t *bytes,
                                unsigned size, uint8_t *starts)
{
    union sl_etm3_sums sums = {0};
    uint64_t carry = 0, others = 0;
    unsigned at = 0;

    scan->executed[0] = 0;
    for (; at < size && !others && sums.atoms < SL_ETM3_SCAN_ATOMS; at += 8) {
        struct sorted sorted = sort_word(sl_load64(bytes + at), &carry);

        add_headers(scan, tables, (uint32_t)sorted.headers, scan->before + at, &sums);
        add_headers(scan, tables, (uint32_t)(sorted.headers >> 32), scan->before + at + 4, &sums);
        starts[at / 8] = (uint8_t)sl_lane_bits(sorted.starts);
        others = sorted.others;
    }
    scan->before[at] = sums;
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
