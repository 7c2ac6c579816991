/* The text of source files, as this machine has them now. */
#ifndef SL_SYMBOLS_SOURCE_TEXT_H
#define SL_SYMBOLS_SOURCE_TEXT_H

#include "symbols/lines.h"
#include "system/file.h"

enum { SL_LONGEST_SOURCE_LINE = 240 };

/* Maps the file where the compiler saw it, or else beside the binary. It stays empty if it is in
 * neither place. False if memory runs out. */
bool sl_map_source(struct sl_binary *binary, const char *path, struct sl_file *file);

/* Takes the first line off `rest` and returns it, without its end and no longer than the limit. */
struct sl_file sl_take_source_line(struct sl_file *rest);

/* For one thread. */
struct sl_source_texts;

/* Returns NULL if memory runs out. */
struct sl_source_texts *sl_source_texts_new(void);
void sl_source_texts_free(struct sl_source_texts *texts);

/* The line without its indentation; empty if it is not to be had. False if memory runs out. */
bool sl_source_text(struct sl_source_texts *texts, struct sl_binary *binary, struct sl_line line,
                    char text[SL_LONGEST_SOURCE_LINE + 1]);

#endif
