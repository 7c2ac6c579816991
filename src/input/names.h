/* Protocols, framings, registers and cores, by the names that people give them. */
#ifndef SL_INPUT_NAMES_H
#define SL_INPUT_NAMES_H

#include "util/base.h"

#include <sightline/source.h>

/* How trace bytes are carried. The first three are signals on pins. */
enum sl_wire { SL_WIRE_UART, SL_WIRE_MANCHESTER, SL_WIRE_PARALLEL, SL_WIRE_OFLOW };

const char *sl_wire_name(enum sl_wire wire);

/* Letter case never matters. Each returns false for a name that it does not know. */
bool sl_parse_protocol(const char *name, enum sl_protocol *protocol);
bool sl_parse_framing(const char *name, enum sl_framing *framing);
bool sl_parse_wire(const char *name, enum sl_wire *wire);
bool sl_parse_core(const char *name, enum sl_profile *profile);

/* Stands for TRCTRACEIDR and ETMTRACEIDR, which struct sl_source keeps as its trace ID. */
#define SL_REG_TRACE_ID SL_REG_COUNT

/* Reads `name` up to any bracket, space or equals sign. */
bool sl_parse_register(const char *name, enum sl_register *reg);

/* Also updates the trace ID, if the register holds it. */
void sl_source_set_register(struct sl_source *source, enum sl_register reg, uint32_t value);

/* The profile that the ID registers suggest, for a core whose name says nothing. */
enum sl_profile sl_infer_profile(const struct sl_source *source);

/* ETMv3 or PTM, whose registers are alike. */
static inline enum sl_protocol sl_protocol_of_etmidr(uint32_t etmidr)
{
    return sl_bits(etmidr, 11, 8) == 3 ? SL_PROTOCOL_PTM : SL_PROTOCOL_ETM3;
}

static inline bool sl_is_etm4_or_ete(enum sl_protocol protocol)
{
    return protocol == SL_PROTOCOL_ETM4 || protocol == SL_PROTOCOL_ETE;
}

static inline bool sl_traces_instructions(enum sl_protocol protocol)
{
    return protocol != SL_PROTOCOL_STM && protocol != SL_PROTOCOL_ITM;
}

#endif
