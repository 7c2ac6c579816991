#include "protocol/etm4/fields.h"

/* Format 6: three E atoms more than the header counts, then one that bit 5 makes an N. */
#define F6(header) (((header)&0x20 ? 0x18u << ((header)&0x1f) : 0x20u << ((header)&0x1f)) - 1)
#define F6_4(header) F6(header), F6((header) + 1), F6((header) + 2), F6((header) + 3)
#define F6_21(h) F6_4(h), F6_4((h) + 4), F6_4((h) + 8), F6_4((h) + 12), F6_4((h) + 16), F6((h) + 20)

/* clang-format off */
const uint32_t sl_etm4_atoms[64] = {
    F6_21(0xc0),
    0x20, 0x2a, 0x35,       /* NNNNN, NENEN, ENENE */
    4, 5, 6, 7,             /* format 2 */
    0x1e, 0x10, 0x1a, 0x15, /* NEEE, NNNN, NENE, ENEN */
    F6_21(0xe0),
    0x3e,                   /* NEEEE */
    2, 3,                   /* format 1 */
    8, 9, 10, 11, 12, 13, 14, 15,
};
/* clang-format on */
