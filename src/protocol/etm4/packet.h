/* ETMv4 and ETE instruction trace packets. ETE is treated as ETM version 5. */
#ifndef SL_PROTOCOL_ETM4_PACKET_H
#define SL_PROTOCOL_ETM4_PACKET_H

#include "protocol/protocol.h"

/* Each row: the kind, and the name and description that listings use. */
#define SL_ETM4_KINDS(X)                                                                           \
    X(RESERVED, "I_RESERVED", "Reserved Packet Header")                                            \
    X(RESERVED_CFG, "I_RESERVED_CFG", "Reserved header for current configuration.")                \
    X(BAD_SEQUENCE, "I_BAD_SEQUENCE", "Invalid Sequence in packet.")                               \
    X(INCOMPLETE, "I_INCOMPLETE_EOT", "Incomplete packet at end of trace.")                        \
    X(NOT_SYNC, "I_NOT_SYNC", "I Stream not synchronised")                                         \
    X(EXTENSION, "I_EXTENSION", "Extension packet header.")                                        \
    X(ASYNC, "I_ASYNC", "Alignment Synchronisation.")                                              \
    X(DISCARD, "I_DISCARD", "Discard.")                                                            \
    X(OVERFLOW, "I_OVERFLOW", "Overflow.")                                                         \
    X(TRACE_INFO, "I_TRACE_INFO", "Trace Info.")                                                   \
    X(TIMESTAMP, "I_TIMESTAMP", "Timestamp.")                                                      \
    X(TRACE_ON, "I_TRACE_ON", "Trace On.")                                                         \
    X(FUNCTION_RETURN, "I_FUNC_RET", "V8M - function return.")                                     \
    X(EXCEPTION, "I_EXCEPT", "Exception.")                                                         \
    X(PE_RESET, "I_PE_RESET", "PE Reset.")                                                         \
    X(TRANSACTION_FAIL, "I_TRANS_FAIL", "Transaction Fail.")                                       \
    X(EXCEPTION_RETURN, "I_EXCEPT_RTN", "Exception Return.")                                       \
    X(INSTRUMENTATION, "I_ITE", "Instrumentation")                                                 \
    X(TRANSACTION_START, "I_TRANS_ST", "Transaction Start.")                                       \
    X(TRANSACTION_COMMIT, "I_TRANS_COMMIT", "Transaction Commit.")                                 \
    X(CYCLES_F1, "I_CCNT_F1", "Cycle Count format 1.")                                             \
    X(CYCLES_F2, "I_CCNT_F2", "Cycle Count format 2.")                                             \
    X(CYCLES_F3, "I_CCNT_F3", "Cycle Count format 3.")                                             \
    X(NUMBERED_MARKER, "I_NUM_DS_MKR", "Data Synchronisation Marker - Numbered.")                  \
    X(UNNUMBERED_MARKER, "I_UNNUM_DS_MKR", "Data Synchronisation Marker - Unnumbered.")            \
    X(COMMIT, "I_COMMIT", "Commit")                                                                \
    X(CANCEL_F1, "I_CANCEL_F1", "Cancel Format 1.")                                                \
    X(CANCEL_F1_MISPREDICT, "I_CANCEL_F1_MISPRED", "Cancel Format 1 + Mispredict.")                \
    X(MISPREDICT, "I_MISPREDICT", "Mispredict.")                                                   \
    X(CANCEL_F2, "I_CANCEL_F2", "Cancel Format 2.")                                                \
    X(CANCEL_F3, "I_CANCEL_F3", "Cancel Format 3.")                                                \
    X(CONDITIONAL_F1, "I_COND_I_F1", "Conditional Instruction, format 1.")                         \
    X(CONDITIONAL_F2, "I_COND_I_F2", "Conditional Instruction, format 2.")                         \
    X(CONDITIONAL_F3, "I_COND_I_F3", "Conditional Instruction, format 3.")                         \
    X(CONDITIONAL_FLUSH, "I_COND_FLUSH", "Conditional Flush.")                                     \
    X(RESULT_F1, "I_COND_RES_F1", "Conditional Result, format 1.")                                 \
    X(RESULT_F2, "I_COND_RES_F2", "Conditional Result, format 2.")                                 \
    X(RESULT_F3, "I_COND_RES_F3", "Conditional Result, format 3.")                                 \
    X(RESULT_F4, "I_COND_RES_F4", "Conditional Result, format 4.")                                 \
    X(IGNORE, "I_IGNORE", "Ignore.")                                                               \
    X(EVENT, "I_EVENT", "Trace Event.")                                                            \
    X(CONTEXT, "I_CTXT", "Context Packet.")                                                        \
    X(TIMESTAMP_MARKER, "I_TS_MARKER", "Timestamp Marker")                                         \
    X(CONTEXT_32_IS0, "I_ADDR_CTXT_L_32IS0", "Address & Context, Long, 32 bit, IS0.")              \
    X(CONTEXT_32_IS1, "I_ADDR_CTXT_L_32IS1", "Address & Context, Long, 32 bit, IS1.")              \
    X(CONTEXT_64_IS0, "I_ADDR_CTXT_L_64IS0", "Address & Context, Long, 64 bit, IS0.")              \
    X(CONTEXT_64_IS1, "I_ADDR_CTXT_L_64IS1", "Address & Context, Long, 64 bit, IS1.")              \
    X(ADDRESS_MATCH, "I_ADDR_MATCH", "Exact Address Match.")                                       \
    X(ADDRESS_SHORT_IS0, "I_ADDR_S_IS0", "Address, Short, IS0.")                                   \
    X(ADDRESS_SHORT_IS1, "I_ADDR_S_IS1", "Address, Short, IS1.")                                   \
    X(ADDRESS_32_IS0, "I_ADDR_L_32IS0", "Address, Long, 32 bit, IS0.")                             \
    X(ADDRESS_32_IS1, "I_ADDR_L_32IS1", "Address, Long, 32 bit, IS1.")                             \
    X(ADDRESS_64_IS0, "I_ADDR_L_64IS0", "Address, Long, 64 bit, IS0.")                             \
    X(ADDRESS_64_IS1, "I_ADDR_L_64IS1", "Address, Long, 64 bit, IS1.")                             \
    X(Q, "I_Q", "Q Packet.")                                                                       \
    X(SOURCE_MATCH, "I_SRC_ADDR_MATCH", "Exact Source Address Match.")                             \
    X(SOURCE_SHORT_IS0, "I_SRC_ADDR_S_IS0", "Source Address, Short, IS0.")                         \
    X(SOURCE_SHORT_IS1, "I_SRC_ADDR_S_IS1", "Source Address, Short, IS1.")                         \
    X(SOURCE_32_IS0, "I_SCR_ADDR_L_32IS0", "Source Address, Long, 32 bit, IS0.")                   \
    X(SOURCE_32_IS1, "I_SRC_ADDR_L_32IS1", "Source Address, Long, 32 bit, IS1.")                   \
    X(SOURCE_64_IS0, "I_SRC_ADDR_L_64IS0", "Source Address, Long, 64 bit, IS0.")                   \
    X(SOURCE_64_IS1, "I_SRC_ADDR_L_64IS1", "Source Address, Long, 64 bit, IS1.")                   \
    X(ATOM_F1, "I_ATOM_F1", "Atom format 1.")                                                      \
    X(ATOM_F2, "I_ATOM_F2", "Atom format 2.")                                                      \
    X(ATOM_F3, "I_ATOM_F3", "Atom format 3.")                                                      \
    X(ATOM_F4, "I_ATOM_F4", "Atom format 4.")                                                      \
    X(ATOM_F5, "I_ATOM_F5", "Atom format 5.")                                                      \
    X(ATOM_F6, "I_ATOM_F6", "Atom format 6.")

enum sl_etm4_kind {
#define X(id, name, description) SL_ETM4_##id,
    SL_ETM4_KINDS(X)
#undef X
        SL_ETM4_KIND_COUNT
};

static inline bool sl_etm4_is_target_address(enum sl_etm4_kind kind)
{
    return kind >= SL_ETM4_CONTEXT_32_IS0 && kind <= SL_ETM4_ADDRESS_64_IS1;
}

struct sl_etm4_address {
    uint64_t value;
    uint8_t is1;        /* 1 for T32 */
    uint8_t sent_bits;  /* that its form supplied: 8, 9, 16, 17, 32 or 64; 0 for a match */
    uint8_t known_bits; /* 64 from the first Trace Info on */
    uint8_t width;      /* 32 or 64 */
};

struct sl_etm4_context {
    uint32_t context_id, vmid;
    uint8_t exception_level;
    uint8_t security; /* enum sl_security */
    bool is_64bit;
    bool has_context_id, has_vmid; /* in this packet */
    bool has_payload;              /* false for "same as before" */
};

struct sl_etm4_trace_info {
    uint32_t info, key, speculation, threshold;
    bool has_speculation;
    bool is_first; /* since the start or a reset */
};

struct sl_etm4_exception {
    uint16_t type;
    uint8_t address_kind; /* 1: a return address follows; 2: it is also the last branch's target */
    bool fault_pending;
};

/* Only the members that the kind has are set. */
struct SL_FIELDS sl_etm4_packet {
    uint8_t kind;     /* enum sl_etm4_kind */
    uint8_t intended; /* for the kinds that report damage, what it would have been */
    uint8_t header;
    uint8_t version; /* major << 4 | minor */
    bool m_profile;
    bool has_address; /* Q */
    bool has_count;   /* Q, cycle counts and timestamps */
    bool has_commit;  /* cycle counts */
    bool mispredict;
    uint8_t level; /* instrumentation */
    uint32_t atoms;
    uint32_t count; /* of a Q's instructions, or of cycles */
    uint32_t commit, cancel;
    uint64_t value; /* a whole timestamp, or an instrumentation payload */
    struct sl_etm4_address address;
    struct sl_etm4_context context;
    struct sl_etm4_trace_info trace_info;
    struct sl_etm4_exception exception;
};

_Static_assert(sizeof(struct sl_etm4_packet) <= sizeof((struct sl_parsed *)0)->fields, "fits");

static inline const struct sl_etm4_packet *sl_etm4_packet_of(const struct sl_parsed *parsed)
{
    return (const struct sl_etm4_packet *)parsed->fields;
}

char *sl_etm4_text(char *out, const struct sl_parsed *parsed);

/* Static text. Listings show an M-profile interrupt from type 0x208 on as "IRQ" and its number. */
const char *sl_etm4_exception_name(unsigned type, bool m_profile);

#endif
