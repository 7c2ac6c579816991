#include "flow/stretch.h"

static struct sl_stretch scan(const uint8_t *bytes, size_t size, enum sl_isa isa, unsigned gates,
                              unsigned it_before)
{
    struct sl_stretch stretch = {.it_after = (uint8_t)it_before};

    while (stretch.size < size) {
        uint32_t opcode = sl_load32(bytes + stretch.size);
        struct sl_instruction instruction = sl_isa_classify(isa, opcode, 0, gates);

        if (instruction.waypoint || (isa == SL_ISA_A64 && sl_a64_is_undefined(opcode)))
            return (struct sl_stretch){0};
        stretch.size += instruction.size;
        stretch.instructions++;
        stretch.it_after = stretch.it_after ? stretch.it_after - 1 : instruction.it_length;
    }
    return stretch;
}

struct sl_stretch sl_stretch_at(struct sl_map *known, const uint8_t *bytes, unsigned late,
                                enum sl_isa isa, unsigned gates, unsigned it_before)
{
    /* User-space pointers have 52 bits at most. */
    uint64_t key = (uint64_t)(uintptr_t)bytes << 10 | late << 8 | isa << 5 | it_before << 2 |
                   (gates & (SL_GATE_WAIT | SL_GATE_BARRIER));
    uint64_t *slot = sl_map_find(known, key);
    struct sl_stretch stretch;

    if (slot) {
        memcpy(&stretch, slot, sizeof stretch);
        return stretch;
    }
    stretch = scan(bytes, SL_STRETCH_BYTES - late, isa, gates, it_before);
    slot = sl_map_at(known, key);
    if (slot)
        memcpy(slot, &stretch, sizeof stretch);
    return stretch;
}
