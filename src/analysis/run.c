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

bool sl_next_run_part(struct sl_counted_run *rest, const struct sl_binary *binary,
                      struct sl_run_part *part)
{
    const struct sl_image *image = sl_binary_image(binary);
    uint64_t end;

    if (!rest->size)
        return false;
    bool has_bytes =
        !image->debug_only && rest->start < image->size && rest->size <= image->size - rest->start;
    part->link_address = sl_binary_link_address(binary, rest->start);
    part->function = sl_binary_function_at(binary, part->link_address, &end);
    part->run =
        sl_cut_run(rest, has_bytes ? image->bytes + rest->start : NULL, end - part->link_address);
    return true;
}
