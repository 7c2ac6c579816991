/* What a decoder must know about a trace source and the buffer it wrote to. */
#ifndef SIGHTLINE_SOURCE_H
#define SIGHTLINE_SOURCE_H

#include <sightline/status.h>
#include <stdint.h>

#define SL_PROTOCOLS(X)                                                                            \
    X(ETM3, "ETMv3")                                                                               \
    X(PTM, "PTM")                                                                                  \
    X(ETM4, "ETMv4")                                                                               \
    X(ETE, "ETE")                                                                                  \
    X(STM, "STM")                                                                                  \
    X(ITM, "ITM")                                                                                  \
    X(MTB, "MTB")

enum sl_protocol {
#define X(id, name) SL_PROTOCOL_##id,
    SL_PROTOCOLS(X)
#undef X
        SL_PROTOCOL_COUNT
};

#define SL_FRAMINGS(X)                                                                             \
    X(RAW, "raw")          /* one source's bytes, unformatted */                                   \
    X(FRAMES, "coresight") /* aligned 16-byte frames; four FSYNCs are a barrier */                 \
    X(TPIU, "tpiu")        /* frames with FSYNC and HSYNC, at any alignment */                     \
    X(DSTREAM, "dstream")  /* TPIU data with an 8-byte footer in every 512 bytes */

enum sl_framing {
#define X(id, name) SL_FRAMING_##id,
    SL_FRAMINGS(X)
#undef X
        SL_FRAMING_COUNT
};

enum sl_profile { SL_PROFILE_A, SL_PROFILE_R, SL_PROFILE_M };

#define SL_REGISTERS(X)                                                                            \
    X(TRCCONFIGR)                                                                                  \
    X(TRCIDR0)                                                                                     \
    X(TRCIDR1)                                                                                     \
    X(TRCIDR2)                                                                                     \
    X(TRCIDR8)                                                                                     \
    X(TRCIDR9)                                                                                     \
    X(TRCIDR10)                                                                                    \
    X(TRCIDR11)                                                                                    \
    X(TRCIDR12)                                                                                    \
    X(TRCIDR13)                                                                                    \
    X(TRCDEVARCH)                                                                                  \
    X(TRCAUTHSTATUS)                                                                               \
    X(ETMCR)                                                                                       \
    X(ETMIDR)                                                                                      \
    X(ETMCCER)                                                                                     \
    X(STMTCSR)                                                                                     \
    X(ITMTCR)                                                                                      \
    X(MTB_POSITION)                                                                                \
    X(MTB_MASTER)

enum sl_register {
#define X(name) SL_REG_##name,
    SL_REGISTERS(X)
#undef X
        SL_REG_COUNT
};

struct sl_source {
    enum sl_protocol protocol;
    enum sl_profile profile;
    uint8_t trace_id;
    uint32_t regs[32]; /* indexed by enum sl_register */
};

/* An A-profile source (M for ITM and MTB) with trace ID 0x10, the ID registers of a typical trace
 * unit, and no optional feature turned on. */
SL_API struct sl_source sl_source_default(enum sl_protocol protocol);

SL_API const char *sl_protocol_name(enum sl_protocol protocol);
SL_API const char *sl_framing_name(enum sl_framing framing);
SL_API const char *sl_register_name(enum sl_register reg);

#endif
