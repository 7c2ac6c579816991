/* Cuts runs exactly, at an instruction's boundary. */
#include "analysis/counts.h"
#include "isa/isa.h"

struct sl_counted_run sl_cut_run(struct sl_counted_run *run, const uint8_t *bytes, uint64_t limit)
{
    struct sl_counted_run head = *run;

    if (limit <= run->size - run->last_size && (bytes || run->isa != SL_ISA_T32)) {
        struct sl_counted_run part = {
            .start = run->start, .count = run->count, .thread = run->thread, .isa = run->isa};
        do {
            part.last_size = run->isa == SL_ISA_T32 ? sl_t32_size(sl_load16(bytes + part.size)) : 4;
            part.size += part.last_size;
            part.instructions++;
        } while (part.size < limit);
        /* This fails only if an ELF file's code differs from the dump that was decoded. */
        if (part.size + run->last_size <= run->size && part.instructions < run->instructions)
            head = part;
    }
    run->start += head.size;
    run->size -= head.size;
    run->instructions -= head.instructions;
    return head;
}

static const uint8_t *bytes_at(const struct sl_place *place, uint64_t address, uint64_t size)
{
    const struct sl_region *region = sl_code_find(place->code, address, place->spaces);
    bool has_all = region && region->bytes && region->last - address >= size - 1;

    return has_all ? region->bytes + (address - region->first) : NULL;
}

struct sl_counted_run sl_cut_placed_run(struct sl_counted_run *run, const struct sl_place *place,
                                        uint64_t limit)
{
    uint64_t halfwords = (limit + 1) & ~UINT64_C(1);
    return sl_cut_run(run, limit < run->size ? bytes_at(place, run->start, halfwords) : NULL,
                      limit);
}

const uint8_t *sl_bytes_of_run(const struct sl_counted_run *run, const struct sl_image *image)
{
    bool has_bytes =
        !image->debug_only && run->start < image->size && run->size <= image->size - run->start;
    return has_bytes ? image->bytes + run->start : NULL;
}

bool sl_next_run_part(struct sl_counted_run *rest, const struct sl_binary *binary,
                      struct sl_run_part *part)
{
    const struct sl_image *image = sl_binary_image(binary);
    uint64_t end;

    if (!rest->size)
        return false;
    part->link_address = sl_binary_link_address(binary, rest->start);
    part->function = sl_binary_function_at(binary, part->link_address, &end);
    part->run = sl_cut_run(rest, sl_bytes_of_run(rest, image), end - part->link_address);
    return true;
}
