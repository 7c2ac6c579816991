/* The packets of ETMv3 and PTM. The two share their fields, but not their headers or their text. */
#ifndef SL_PROTOCOL_AARCH32_PACKET_H
#define SL_PROTOCOL_AARCH32_PACKET_H

#include "protocol/protocol.h"

enum sl_aarch32_kind {
    SL_AARCH32_RESERVED,
    SL_AARCH32_BAD_SEQUENCE,
    SL_AARCH32_BAD_MODE, /* ETMv3: a data packet that the configuration rules out */
    SL_AARCH32_INCOMPLETE,
    SL_AARCH32_NOT_SYNC,
    SL_AARCH32_ASYNC,
    SL_AARCH32_ISYNC,
    SL_AARCH32_ATOMS, /* ETMv3 calls it a P-header */
    SL_AARCH32_BRANCH,
    SL_AARCH32_TIMESTAMP,
    SL_AARCH32_CONTEXT_ID,
    SL_AARCH32_VMID,
    SL_AARCH32_TRIGGER,
    SL_AARCH32_IGNORE,
    SL_AARCH32_EXCEPTION_RETURN,
    SL_AARCH32_WAYPOINT_UPDATE, /* PTM only; the rest are ETMv3 only */
    SL_AARCH32_ISYNC_CYCLES,
    SL_AARCH32_CYCLES,
    SL_AARCH32_EXCEPTION_ENTRY,
    SL_AARCH32_DATA,
    SL_AARCH32_PLACEHOLDER,
    SL_AARCH32_LATE_DATA, /* the value for a placeholder */
    SL_AARCH32_VALUE_NOT_TRACED,
    SL_AARCH32_STORE_FAILED,
    SL_AARCH32_DATA_SUPPRESSED,
    SL_AARCH32_KIND_COUNT
};

enum sl_isync_reason {
    SL_ISYNC_PERIODIC,
    SL_ISYNC_ENABLED,
    SL_ISYNC_OVERFLOW,
    SL_ISYNC_DEBUG_EXIT
};

enum { SL_AARCH32_DEBUG_HALT = 1 }; /* an exception number of the A and R profiles */

struct sl_aarch32_address {
    uint32_t value;
    uint8_t isa;        /* enum sl_isa */
    uint8_t sent_bits;  /* by this packet, alignment zeros included */
    uint8_t known_bits; /* by all packets so far */
    bool isa_changed;   /* from the last one that was traced */
};

/* Members that the kind lacks are zero. */
struct SL_FIELDS sl_aarch32_packet {
    uint64_t timestamp;                /* whole, and in binary */
    struct sl_aarch32_address address; /* of an instruction, or for data packets of the data */
    uint32_t value;                    /* a context ID, a VMID or traced data */
    uint32_t atoms;
    uint32_t cycles;       /* for a P-header, its W atoms */
    uint32_t next_address; /* with `in_progress`: where atoms resume */
    uint16_t exception;    /* its number; 0 for a mere change of state */
    uint8_t kind;          /* enum sl_aarch32_kind */
    uint8_t intended;      /* for the kinds that report damage, what it would have been */
    uint8_t header;
    uint8_t reason;         /* enum sl_isync_reason */
    uint8_t format;         /* of a P-header: 0 to 4, as the manual numbers them */
    uint8_t timestamp_bits; /* sent by this packet */
    uint8_t resume;         /* the last transfer that an interrupted load or store multiple made */
    uint8_t tag;            /* pairs a placeholder with its value */
    uint8_t next_isa;
    bool has_address, has_value, has_cycles;
    bool has_exception; /* even with number 0 */
    bool has_state;     /* the packet itself gave `non_secure` and `alt_isa` */
    bool non_secure, hyp, alt_isa;
    bool cancel;
    bool in_progress; /* I-sync: `address` is a load or store that has already begun */
    bool big_endian;
    bool m_profile;
    bool realigns; /* a bad sequence that looks like the tail of an A-sync */
};

_Static_assert(sizeof(struct sl_aarch32_packet) <= sizeof((struct sl_parsed *)0)->fields, "fits");

static inline const struct sl_aarch32_packet *sl_aarch32_packet_of(const struct sl_parsed *parsed)
{
    return (const struct sl_aarch32_packet *)parsed->fields;
}

/* The W atoms directly before atom `index` of a P-header. */
static inline uint32_t sl_etm3_cycles_before(const struct sl_aarch32_packet *packet, unsigned index)
{
    if (packet->format == 1)
        return packet->has_cycles;
    return index ? 0 : packet->cycles;
}

char *sl_etm3_text(char *out, const struct sl_parsed *parsed);
char *sl_ptm_text(char *out, const struct sl_parsed *parsed);

/* Static text. Listings show an M-profile interrupt from number 24 on as "IRQ" and number - 16. */
const char *sl_aarch32_exception_name(unsigned number, bool m_profile);

#endif
