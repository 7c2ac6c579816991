/* Fields that the packets of several protocols have. */
#ifndef SL_OCSD_PACKET_H
#define SL_OCSD_PACKET_H

#include "processor.h"

typedef enum _ocsd_pkt_va_size { VA_32BIT, VA_64BIT } ocsd_pkt_va_size;

typedef struct _ocsd_pkt_vaddr {
    ocsd_pkt_va_size size;
    ocsd_vaddr_t val;
    uint8_t pkt_bits;   /* low bits that this packet gave */
    uint8_t valid_bits; /* low bits that are known */
} ocsd_pkt_vaddr;

typedef enum _ocsd_atm_val { ATOM_N, ATOM_E } ocsd_atm_val;
typedef enum _ocsd_pkt_atm_type { ATOM_PATTERN, ATOM_REPEAT } ocsd_pkt_atm_type;

typedef struct _ocsd_pkt_atom {
    uint32_t En_bits; /* the oldest is bit 0 */
    uint8_t num;
} ocsd_pkt_atom;

typedef struct _ocsd_pkt_byte_sz_val {
    uint32_t val;
    uint8_t size_bytes, valid_bytes;
} ocsd_pkt_byte_sz_val;

#endif
