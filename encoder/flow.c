#include "encoder/flow.h"

bool enc_program_fetch(const struct enc_program *program, uint64_t address, uint32_t *opcode)
{
    for (size_t i = 0; i < program->count; i++) {
        const struct enc_segment *segment = &program->segments[i];
        uint64_t offset = address - segment->address;

        if (offset < segment->size) {
            *opcode = 0;
            memcpy(opcode, segment->bytes + offset, SL_MIN(segment->size - (size_t)offset, 4));
            return true;
        }
    }
    return false;
}

struct sl_instruction enc_program_instruction(const struct enc_program *program, uint64_t address,
                                              enum sl_isa isa, unsigned gates)
{
    uint32_t opcode;

    if (!enc_program_fetch(program, address, &opcode))
        return (struct sl_instruction){0};
    return sl_isa_classify(isa, opcode, address, gates);
}

struct sl_code *enc_program_code(const struct enc_program *program)
{
    struct sl_code *code = sl_code_new();

    if (!code)
        enc_out_of_memory();
    for (size_t i = 0; i < program->count; i++) {
        const struct enc_segment *segment = &program->segments[i];

        if (sl_code_add_memory(code, segment->address, segment->bytes, segment->size, SL_SPACE_ANY))
            enc_out_of_memory();
    }
    return code;
}

size_t enc_read_segment(void *user, uint64_t address, unsigned spaces, uint8_t trace_id,
                        uint8_t *out, size_t size)
{
    const struct enc_segment *segment = user;
    size_t offset = (size_t)(address - segment->address);

    (void)spaces, (void)trace_id;
    size = SL_MIN(size, segment->size - offset);
    memcpy(out, segment->bytes + offset, size);
    return size;
}
