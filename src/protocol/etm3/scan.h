/* The first half of the hot loop: turns a stretch of P-headers and plain branches into a row of
 * atoms and a list of targets.
 *
 * What the next packet is cannot be predicted, and a wrong guess costs more than twenty bytes of
 * work. So the scan never asks: it tells P-headers from address bytes by arithmetic on whole words,
 * and gives every byte the same few table lookups. */
#ifndef SL_PROTOCOL_ETM3_SCAN_H
#define SL_PROTOCOL_ETM3_SCAN_H

#include "protocol/aarch32/parser.h"

enum {
    SL_ETM3_HEADER_ATOMS = 16,
    SL_ETM3_SCAN_BYTES = 2048,
    SL_ETM3_SCAN_ATOMS = 2048, /* a scan ends with the word that takes it past this many */
    SL_ETM3_SCAN_SLACK = 12 * SL_ETM3_HEADER_ATOMS
};

/* Sums over P-headers, which can be added and subtracted as one word. */
union sl_etm3_sums {
    struct {
        uint16_t atoms, cycles;
        uint16_t stalls; /* headers with cycles but no atom */
        uint16_t reserved_headers;
    };
    uint64_t word;
};

/* By header; zero for all but P-headers. */
struct sl_etm3_tables {
    union sl_etm3_sums sums[256];
    uint8_t outcomes[256 / 2 * SL_ETM3_HEADER_ATOMS]; /* a byte for each atom; no header is odd */
};

SL_INLINE bool sl_etm3_has_atoms(const struct sl_etm3_tables *tables, uint8_t header)
{
    return tables->sums[header].atoms;
}

struct sl_etm3_branch {
    struct sl_plain_target target;
    uint16_t index; /* of its first byte */
    uint16_t atoms_before;
};

struct sl_etm3_scan {
    unsigned size, branch_count;
    bool stopped;                                      /* at a packet of another kind */
    union sl_etm3_sums before[SL_ETM3_SCAN_BYTES + 1]; /* each byte, and the end */
    uint8_t executed[(SL_ETM3_SCAN_ATOMS + SL_ETM3_SCAN_SLACK) / 8]; /* a bit for each atom */
    struct sl_etm3_branch branches[SL_ETM3_SCAN_BYTES / 2];
};

void sl_etm3_fill_tables(struct sl_etm3_tables *tables, const struct sl_aarch32_parser *parser);

/* The bytes start with a P-header that has atoms, and are padded. The scan ends at the latest
 * before a packet of any other kind, or a branch that no atom parts from the one before. */
void sl_etm3_scan(struct sl_etm3_scan *scan, const struct sl_etm3_tables *tables,
                  const uint8_t *bytes, size_t size, bool alternative,
                  struct sl_plain_target target);

/* At least 25 bits of `executed`. */
SL_INLINE uint32_t sl_etm3_executed_from(const struct sl_etm3_scan *scan, unsigned atom)
{
    return sl_load32(scan->executed + atom / 8) >> atom % 8;
}

#endif
