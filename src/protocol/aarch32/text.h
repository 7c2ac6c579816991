/* The pieces of packet text that ETMv3 and PTM share. They work like those of util/text.h. */
#ifndef SL_PROTOCOL_AARCH32_TEXT_H
#define SL_PROTOCOL_AARCH32_TEXT_H

#include "protocol/aarch32/packet.h"
#include "protocol/text.h"

/* A value of `width` bits: question marks for digits that are not known yet, then the bits sent. */
char *sl_put_compressed(char *out, uint64_t value, unsigned width, unsigned known_bits,
                        unsigned sent_bits);

/* "Addr=", the address, and the instruction set if it changed. */
char *sl_put_branch_address(char *out, const struct sl_aarch32_address *address);

/* The security state, if the branch packet gave it. */
char *sl_put_branch_state(char *out, const struct sl_aarch32_packet *packet);

char *sl_put_exception_name(char *out, const struct sl_aarch32_packet *packet);
char *sl_put_isync(char *out, const struct sl_aarch32_packet *packet, unsigned context_id_digits);

/* "Cycles=", if the packet has a count. */
char *sl_put_cycles_field(char *out, const struct sl_aarch32_packet *packet);

#endif
