/* Elements: what the processor did, in the same terms for every protocol. */
#ifndef SIGHTLINE_ELEMENT_H
#define SIGHTLINE_ELEMENT_H

#include <sightline/status.h>
#include <stdbool.h>
#include <stdint.h>

enum sl_isa { SL_ISA_A32, SL_ISA_T32, SL_ISA_A64, SL_ISA_THUMBEE, SL_ISA_JAZELLE };

/* A waypoint is an instruction whose outcome the trace records. */
enum sl_waypoint {
    SL_WAYPOINT_NONE,
    SL_WAYPOINT_DIRECT,
    SL_WAYPOINT_INDIRECT,
    SL_WAYPOINT_ISB,
    SL_WAYPOINT_BARRIER,
    SL_WAYPOINT_WAIT,
    SL_WAYPOINT_TSTART
};

enum sl_branch_role {
    SL_ROLE_NONE,
    SL_ROLE_CALL,
    SL_ROLE_RETURN,
    SL_ROLE_EXCEPTION_RETURN,
    SL_ROLE_LIKELY_RETURN /* AArch32 has no return instruction, only idioms */
};

/* Instructions that ran in sequence. The fields from last_size on describe the last of them.
 * ETMv3 traces every instruction, so its ranges hold one each. */
struct sl_range {
    uint64_t start;
    uint64_t end; /* exclusive */
    uint32_t instructions;
    uint8_t isa; /* enum sl_isa */
    uint8_t last_size;
    uint8_t waypoint; /* enum sl_waypoint */
    uint8_t role;     /* enum sl_branch_role */
    bool conditional;
    bool executed; /* passed its condition: for a branch, taken */
};

static inline bool sl_range_ends_in_branch(const struct sl_range *range)
{
    return range->waypoint == SL_WAYPOINT_DIRECT || range->waypoint == SL_WAYPOINT_INDIRECT;
}

/* Instructions ran between two addresses, by a path that the trace does not give. */
struct sl_unknown_path {
    uint64_t start; /* 0 if unknown */
    uint64_t next;
    uint32_t instructions; /* 0 if unknown */
};

enum sl_security { SL_SECURE, SL_NON_SECURE, SL_ROOT, SL_REALM };

struct sl_context {
    uint32_t context_id;
    uint32_t vmid;
    int32_t process; /* -1 unless the capture names processes and threads */
    int32_t thread;
    uint8_t exception_level;
    uint8_t security; /* enum sl_security */
    uint8_t isa;      /* enum sl_isa */
    bool is_64bit;
    bool has_exception_level;
    bool has_context_id;
    bool has_vmid;
    bool has_security;
};

struct sl_exception {
    uint64_t return_address;
    const char *name; /* static text */
    uint16_t number;  /* as the protocol numbers it */
    bool has_return_address;
    bool at_branch_target; /* the return address is also the target of the preceding branch */
    bool tail_chained;
    bool data_marker; /* ETMv3 on M profile: the stores that follow are the exception's stacking */
};

#define SL_GAP_REASONS(X)                                                                          \
    X(NO_CODE, "no-code", "no code is mapped at this address")                                     \
    X(UNSUPPORTED_ISA, "unsupported-isa", "Jazelle bytecodes cannot be followed")                  \
    X(NO_ADDRESS, "no-address", "instructions ran at an unknown address")                          \
    X(OVERFLOW, "overflow", "the trace unit overflowed")                                           \
    X(DISCARD, "discard", "the trace unit discarded unresolved trace")                             \
    X(BARRIER, "barrier", "the recorder marked a loss of trace")                                   \
    X(BAD_FRAME, "bad-frame", "frame alignment was lost")                                          \
    X(RESERVED_PACKET, "reserved-packet", "reserved packet header")                                \
    X(MALFORMED_PACKET, "malformed-packet", "malformed packet")                                    \
    X(CUT_PACKET, "cut-packet", "the trace ends inside a packet")                                  \
    X(BAD_SEQUENCE, "bad-sequence", "a packet lacks the address that must follow it")              \
    X(BAD_SPECULATION, "bad-speculation", "a commit or cancel has nothing to apply to")            \
    X(UNSUPPORTED_TRACE, "unsupported-trace", "loads and stores take atoms in this configuration") \
    X(RETURN_STACK, "return-stack", "a return address is not on the return stack")                 \
    X(DIRECT_NOT_TAKEN, "direct-not-taken", "an unconditional branch is traced as not taken")      \
    X(INDIRECT_NOT_TAKEN, "indirect-not-taken",                                                    \
      "an unconditional indirect branch is traced as not taken")                                   \
    X(MISSING_TARGET, "missing-target", "the trace gives no target for an indirect branch")        \
    X(WRONG_ADDRESS, "wrong-address", "the trace continues where the code does not lead")          \
    X(BAD_OPCODE, "bad-opcode", "the code holds an undefined instruction")                         \
    X(RANGE_LIMIT, "range-limit", "too many instructions without a waypoint")

enum sl_gap_reason {
#define X(id, name, text) SL_GAP_##id,
    SL_GAP_REASONS(X)
#undef X
        SL_GAP_REASON_COUNT
};

/* Execution is unknown from here to the next range. */
struct sl_gap {
    uint64_t address;
    uint8_t reason; /* enum sl_gap_reason */
    uint8_t spaces; /* SL_GAP_NO_CODE: the memory spaces that were searched */
    bool has_address;
    bool continues; /* code is still missing: no range came since the previous such gap */
    uint8_t byte_count;
    uint8_t bytes[16]; /* the start of the offending packet */
};

enum sl_trace_on_reason { SL_TRACE_ON_ENABLED, SL_TRACE_ON_OVERFLOW, SL_TRACE_ON_DEBUG_EXIT };

/* Why the decoder is looking for a synchronisation point. */
enum sl_unsync_reason {
    SL_UNSYNC_START,
    SL_UNSYNC_RESET,
    SL_UNSYNC_OVERFLOW,
    SL_UNSYNC_DISCARD,
    SL_UNSYNC_BAD_PACKET,
    SL_UNSYNC_BAD_CODE
};

struct sl_cycles {
    uint32_t count;
    bool known;
    bool of_next; /* the trace gave the count together with the element or range that follows */
};

enum sl_transaction {
    SL_TRANSACTION_ONGOING, /* decoding began inside one */
    SL_TRANSACTION_START,
    SL_TRANSACTION_COMMIT,
    SL_TRANSACTION_FAIL /* what ran since the start had no architectural effect */
};

struct sl_instrumentation {
    uint64_t value;
    uint8_t exception_level;
};

enum sl_stm_kind {
    SL_STM_DATA,
    SL_STM_FLAG,
    SL_STM_TIME,
    SL_STM_TRIGGER,
    SL_STM_FREQUENCY,
    SL_STM_CHANNEL_ERROR,
    SL_STM_MASTER_ERROR,
    SL_STM_GLOBAL_ERROR
};

struct sl_stm {
    uint64_t value;
    uint64_t timestamp;
    uint16_t master;
    uint16_t channel;
    uint8_t kind; /* enum sl_stm_kind */
    uint8_t bits;
    bool has_master;
    bool has_timestamp;
    bool marked;
};

enum sl_itm_kind { SL_ITM_STIMULUS, SL_ITM_HARDWARE, SL_ITM_LOCAL_TIME, SL_ITM_GLOBAL_TIME };

struct sl_itm {
    uint64_t time;  /* a global timestamp, or the running total of local ones */
    uint32_t value; /* the payload, or a local timestamp's delta */
    uint16_t port;  /* stimulus port, DWT discriminator, or a local timestamp's relation */
    uint8_t kind;   /* enum sl_itm_kind */
    uint8_t size;   /* payload bytes */
    bool after_overflow;
    bool clock_changed;
};

enum sl_transfer_kind {
    SL_TRANSFER_UNKNOWN, /* the instruction is not known, or does not say */
    SL_TRANSFER_LOAD,
    SL_TRANSFER_STORE,
    SL_TRANSFER_FAILED_STORE, /* an exclusive one */
    SL_TRANSFER_FROM_COPROCESSOR,
    SL_TRANSFER_TO_COPROCESSOR,
    SL_TRANSFER_SUPPRESSED /* the trace unit left out transfers from here on, to avoid overflow */
};

/* ETMv3 data trace: up to a word that an instruction moved. It follows the instruction's range,
 * though later ranges may come between. */
struct sl_transfer {
    uint32_t instruction; /* its address */
    uint32_t address;
    uint32_t value; /* as the register holds it, before any sign extension */
    uint8_t kind;   /* enum sl_transfer_kind */
    uint8_t size;   /* in bytes; 0 if unknown */
    bool has_instruction, has_address, has_value;
    bool big_endian;
    bool stacking;     /* by M-profile exception entry or return, not by an instruction */
    bool out_of_order; /* the value was traced later than the instruction */
};

/* Each row: the kind, its name, and in the comment the member of struct sl_element that it fills.
 */
#define SL_ELEMENT_KINDS(X)                                                                        \
    X(RANGE, "range")                       /* range */                                            \
    X(UNKNOWN_PATH, "unknown-path")         /* unknown_path */                                     \
    X(GAP, "gap")                           /* gap */                                              \
    X(UNSYNCED, "unsynced")                 /* unsync_reason */                                    \
    X(TRACE_ON, "trace-on")                 /* trace_on_reason */                                  \
    X(CONTEXT, "context")                   /* context */                                          \
    X(EXCEPTION, "exception")               /* exception */                                        \
    X(VECTOR, "vector")                     /* address: where the last exception's handler is */   \
    X(EXCEPTION_RETURN, "exception-return") /* none */                                             \
    X(TIMESTAMP, "timestamp")               /* timestamp */                                        \
    X(TIMESTAMP_MARKER, "timestamp-marker") /* none */                                             \
    X(CYCLES, "cycles")                     /* cycles */                                           \
    X(EVENT, "event")                       /* events: bit n is event n */                         \
    X(TRIGGER, "trigger")                   /* none */                                             \
    X(TRANSACTION, "transaction")           /* transaction */                                      \
    X(INSTRUMENTATION, "instrumentation")   /* instrumentation */                                  \
    X(STM, "stm")                           /* stm */                                              \
    X(ITM, "itm")                           /* itm */                                              \
    X(TRANSFER, "transfer")                 /* transfer */                                         \
    X(END, "end")                           /* overflow_pending: the source has no more trace */

enum sl_element_kind {
#define X(id, name) SL_ELEMENT_##id,
    SL_ELEMENT_KINDS(X)
#undef X
        SL_ELEMENT_KIND_COUNT
};

struct sl_element {
    uint16_t kind; /* enum sl_element_kind */
    uint16_t trace_id;
    uint32_t source; /* index among the decoder's sources */
    union {
        struct sl_range range;
        struct sl_unknown_path unknown_path;
        struct sl_gap gap;
        enum sl_unsync_reason unsync_reason;
        enum sl_trace_on_reason trace_on_reason;
        struct sl_context context;
        struct sl_exception exception;
        uint64_t address;
        uint64_t timestamp;
        struct sl_cycles cycles;
        uint32_t events;
        enum sl_transaction transaction;
        struct sl_instrumentation instrumentation;
        struct sl_stm stm;
        struct sl_itm itm;
        struct sl_transfer transfer;
        bool overflow_pending;
    };
    uint64_t offset; /* of the packet in the capture; not set for ranges */
};

SL_API const char *sl_element_kind_name(enum sl_element_kind kind);
SL_API const char *sl_gap_reason_name(enum sl_gap_reason reason);
SL_API const char *sl_gap_reason_text(enum sl_gap_reason reason);
SL_API const char *sl_isa_name(enum sl_isa isa);

#endif
