/* The parsing that ETMv3 and PTM share: finding A-sync, and the fields that both have. */
#ifndef SL_PROTOCOL_AARCH32_PARSER_H
#define SL_PROTOCOL_AARCH32_PARSER_H

#include "protocol/aarch32/branch.h"
#include "protocol/aarch32/config.h"
#include "protocol/aarch32/packet.h"

enum { SL_ASYNC_ZEROS = 5 };

enum sl_alignment {
    SL_ALIGNMENT_UNKNOWN,
    SL_ALIGNMENT_DOUBTFUL, /* since a bad packet: what follows is listed, but may be misread */
    SL_ALIGNMENT_KNOWN
};

/* What compressed packets leave out. */
struct sl_aarch32_history {
    uint64_t timestamp; /* as it was sent, so perhaps in Gray code */
    uint32_t address, data_address;
    uint8_t known_bits, data_known_bits;
    uint8_t isa; /* enum sl_isa; only a guess until all address bits are known */
    bool non_secure, hyp, alt_isa, big_endian;
    uint8_t alignment; /* enum sl_alignment */
};

/* What a header of the form 1xxxxxx0 stands for; see struct sl_aarch32_packet. */
struct sl_atom_header {
    uint32_t atoms; /* 0 if the header is reserved */
    uint16_t cycles, format;
};

struct sl_aarch32_parser {
    struct sl_aarch32_history history;
    struct sl_aarch32_config config;
    struct sl_atom_header atom_headers[64]; /* by bits 6:1 */
};

SL_INLINE const struct sl_atom_header *sl_atom_header(const struct sl_aarch32_parser *parser,
                                                      uint8_t header)
{
    return &parser->atom_headers[sl_bits(header, 6, 1)];
}

static inline void sl_aarch32_take_atoms(const struct sl_aarch32_parser *parser,
                                         struct sl_aarch32_packet *packet)
{
    const struct sl_atom_header *header = sl_atom_header(parser, packet->header);

    packet->kind = header->atoms ? SL_AARCH32_ATOMS : SL_AARCH32_RESERVED;
    packet->atoms = header->atoms;
    packet->cycles = header->cycles;
    packet->format = (uint8_t)header->format;
    packet->has_cycles = header->atoms && parser->config.cycle_accurate;
}

/* One packet being read. No packet is longer than SL_PADDING, so fields are read without bounds
 * checks, and the result is thrown away if `at` has passed the end. */
struct sl_aarch32_reader {
    const uint8_t *at;
    const struct sl_aarch32_config *config;
    struct sl_aarch32_packet *packet;
    struct sl_aarch32_history history;
};

/* Reads the packet whose non-zero header is behind `at`. It is not called for atom headers that
 * are whole packets. */
typedef void sl_aarch32_read_packet(struct sl_aarch32_reader *reader);

typedef struct sl_atom_header sl_aarch32_atoms_of(const struct sl_aarch32_config *config,
                                                  uint8_t header);

void sl_aarch32_parser_init(struct sl_aarch32_parser *parser, const struct sl_source *source,
                            sl_aarch32_atoms_of *atoms_of);
void sl_aarch32_parser_reset(struct sl_aarch32_parser *parser, bool assume_sync);

/* As `parse` in struct sl_protocol_ops. */
bool sl_aarch32_parse(struct sl_aarch32_parser *parser, sl_aarch32_read_packet *read,
                      const uint8_t *bytes, size_t size, bool last, struct sl_parsed *out);

size_t sl_aarch32_find_last_sync(const uint8_t *bytes, size_t size);

/* While the alignment is unknown: skips quickly over bytes in which no A-sync can start. */
void sl_aarch32_skip_unsynced(struct sl_flow *flow, struct sl_input *input);

/* ---- Fields ---- */

/* Up to four bytes, low first. */
static inline uint32_t sl_aarch32_read_bytes(struct sl_aarch32_reader *reader, unsigned size)
{
    uint32_t value = (uint32_t)(sl_load32(reader->at) & sl_low_mask(8 * size));
    reader->at += size;
    return value;
}

/* Seven bits to a byte, of at most `width` bits in all; the last possible byte has no flag.
 * Returns how many bits were sent. */
unsigned sl_aarch32_read_chain(struct sl_aarch32_reader *reader, unsigned width, uint64_t *value);

/* Turns the packet into a report of damage. */
void sl_aarch32_reject(struct sl_aarch32_packet *packet, enum sl_aarch32_kind kind);

/* The address that `branch` gives, against the history, which is left as it is. */
struct sl_aarch32_address sl_aarch32_expand(const struct sl_aarch32_history *history,
                                            struct sl_branch_bytes branch, bool alt_isa);

/* Reads any exception bytes, and makes the branch's address the packet's and the history's. */
void sl_aarch32_finish_branch(struct sl_aarch32_reader *reader, struct sl_branch_bytes branch);

/* Takes in an I-sync's information byte and, unless there is none, its address. */
void sl_aarch32_take_isync(struct sl_aarch32_reader *reader, uint8_t information, uint32_t address);

void sl_aarch32_read_context_id(struct sl_aarch32_reader *reader);

/* Reads the packets that both protocols code alike, and marks any other as reserved. */
void sl_aarch32_read_common(struct sl_aarch32_reader *reader);

#endif
