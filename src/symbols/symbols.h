/* From a run-time address to an image and a function. symbols/lines.h goes on to source lines.
 *
 * Files are read when first needed, and once. Any number of threads may share every object here,
 * and all that they return lives until sl_symbols_free. Names are as the files hold them, so the
 * caller escapes them. */
#ifndef SL_SYMBOLS_SYMBOLS_H
#define SL_SYMBOLS_SYMBOLS_H

#include "input/open.h"
#include "symbols/binary.h"

struct sl_symbols;

/* The options say where debug files are. They, and every image that is looked up, must outlive
 * it. Returns NULL if memory runs out. */
struct sl_symbols *sl_symbols_new(const struct sl_open_options *options);
void sl_symbols_free(struct sl_symbols *symbols);

/* Whether some answer so far lacks a name or a line only because memory ran out. */
bool sl_symbols_ran_out_of_memory(struct sl_symbols *symbols);

/* Whether the file has been read as some binary's source text. Not while other threads read more.
 */
bool sl_symbols_read_source(const struct sl_symbols *symbols, const char *path);

/* Returns NULL if memory runs out. */
struct sl_binary *sl_symbols_binary(struct sl_symbols *symbols, const struct sl_image *image);

/* Where a run-time address lies in a file. */
struct sl_file_place {
    const struct sl_image *image; /* NULL if no file is mapped there */
    uint64_t offset;              /* in the image; without one, the address itself */
    uint64_t span;                /* bytes from here that stay in the same region; at least 1 */
};

/* An ELF file that covers a raw dump or a core file stands in for it. `code` may be NULL. */
struct sl_file_place sl_file_place_of(const struct sl_code *code, unsigned spaces,
                                      uint64_t address);

struct sl_location {
    const struct sl_image *image;       /* NULL if no file is mapped there */
    struct sl_binary *binary;           /* NULL if `image` is */
    const struct sl_function *function; /* NULL outside every symbol */
    uint64_t link_address; /* the offset into the function is link_address - function->start */
};

/* Costs a scan of the code map, a lock and a binary search: cache it for each block. */
struct sl_location sl_locate(struct sl_symbols *symbols, const struct sl_code *code,
                             unsigned spaces, uint64_t address);

#endif
