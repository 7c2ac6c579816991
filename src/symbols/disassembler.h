/* Instructions as text, by LLVM, which is loaded when the first disassembler is made. */
#ifndef SL_SYMBOLS_DISASSEMBLER_H
#define SL_SYMBOLS_DISASSEMBLER_H

#include "util/base.h"

#include <sightline/element.h>

enum { SL_DISASSEMBLY_SIZE = 128 };

/* Each thread needs its own. */
struct sl_disassembler;

/* Returns SL_OK, SL_ERR_MEMORY, or SL_ERR_IO if LLVM is not installed. */
enum sl_status sl_disassembler_new(struct sl_disassembler **disassembler, struct sl_error *error);
void sl_disassembler_free(struct sl_disassembler *disassembler);

/* Writes one line without a newline, such as "b.ne 0x4005d0"; an unknown encoding reads
 * ".inst 0x...". `opcode` is as for sl_isa_classify. The text depends on the arguments alone. */
void sl_disassemble(struct sl_disassembler *disassembler, enum sl_isa isa, uint32_t opcode,
                    uint64_t address, char text[SL_DISASSEMBLY_SIZE]);

#endif
