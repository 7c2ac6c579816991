#ifndef SL_OUTPUT_REPORT_ANNOTATE_H
#define SL_OUTPUT_REPORT_ANNOTATE_H

#include "analysis/flat.h"
#include "symbols/disassembler.h"

#include <stdio.h>

/* Writes a JSON array, with an object for each of the first rows. "code" has [address, count, text,
 * file, line] for each instruction that ran, and "files" has each source file's path and its lines
 * around those. False if memory runs out. */
bool sl_write_annotations(FILE *out, const struct sl_flat *flat,
                          struct sl_disassembler *disassembler);

#endif
