/* The few symbols that placing a kernel needs. src/symbols has the rest. */
#ifndef SL_INPUT_ELF_FILE_H
#define SL_INPUT_ELF_FILE_H

#include "input/image.h"
#include "util/map.h"

#include <gelf.h>

/* Release it with elf_end. Returns NULL if memory runs out or the bytes are not ELF. */
Elf *sl_elf_open(const struct sl_image *image);

/* Maps the hash of each symbol's name to its value; a global one wins. Returns false if memory runs
 * out. */
bool sl_elf_list_symbols(const struct sl_image *image, struct sl_map *symbols);

#endif
