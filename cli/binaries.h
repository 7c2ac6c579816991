/* Chooses among the images of some counts, as --binary asks, and says what they lack. */
#ifndef CLI_BINARIES_H
#define CLI_BINARIES_H

#include "analysis/counts.h"
#include "command.h"

/* `wanted` is the image's name, its file's name or path, or the start of its build ID. */
bool cli_binary_matches(struct sl_image_counts *entry, const char *wanted);

/* Fails, listing the images, if none matches. */
enum cli_status cli_require_binary(const struct sl_counts *counts, const char *wanted);

/* Fails, saying how to tell them apart. */
enum cli_status cli_refuse_two_builds(struct sl_image_counts *one, struct sl_image_counts *other);

/* The one image that matches; without `wanted`, the program that ran most. NULL after an error. */
const struct sl_image_counts *cli_choose_binary(const struct sl_counts *counts, const char *wanted);

/* Says which of the images that ran lack symbols or a file. */
void cli_note_missing_symbols(const struct sl_counts *counts);

/* The same, one binary at a time. `lacking` starts at 0. */
void cli_note_binary(const struct sl_binary *binary, size_t *lacking);
void cli_end_notes_on_binaries(size_t lacking);

#endif
