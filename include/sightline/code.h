/* The program that ran: a map from addresses to code bytes. */
#ifndef SIGHTLINE_CODE_H
#define SIGHTLINE_CODE_H

#include <sightline/status.h>
#include <stddef.h>
#include <stdint.h>

/* Memory spaces, as a mask. Code serves a fetch when the two masks share a bit. */
enum sl_space {
    SL_SPACE_EL1S = 0x01,
    SL_SPACE_EL1N = 0x02,
    SL_SPACE_EL2N = 0x04,
    SL_SPACE_EL3 = 0x08,
    SL_SPACE_EL2S = 0x10,
    SL_SPACE_EL1R = 0x20,
    SL_SPACE_EL2R = 0x40,
    SL_SPACE_ROOT = 0x80,
    SL_SPACE_SECURE = 0x19,
    SL_SPACE_NON_SECURE = 0x06,
    SL_SPACE_REALM = 0x60,
    SL_SPACE_ANY = 0xff
};

/* Where regions overlap, the one added first is used. Add them all before decoding starts; from
 * then on, any number of decoders may share the map. */
struct sl_code;

/* Copies up to `size` bytes at `address` to `out` and returns how many; 0 if there are none.
 * The answer may change after a context element: the decoder asks again before it trusts what it
 * read earlier. */
typedef size_t sl_code_reader(void *user, uint64_t address, unsigned spaces, uint8_t trace_id,
                              uint8_t *out, size_t size);

/* Returns NULL if memory runs out. */
SL_API struct sl_code *sl_code_new(void);
SL_API void sl_code_free(struct sl_code *code);

/* `bytes` is not copied, and must stay unchanged while the map is in use.
 * Returns SL_OK, SL_ERR_ARGUMENT (empty, or past the top of memory), SL_ERR_LIMIT or
 * SL_ERR_MEMORY; so do the next two. */
SL_API enum sl_status sl_code_add_memory(struct sl_code *code, uint64_t address, const void *bytes,
                                         size_t size, unsigned spaces);

/* `last` is inclusive. */
SL_API enum sl_status sl_code_add_reader(struct sl_code *code, uint64_t first, uint64_t last,
                                         unsigned spaces, sl_code_reader *read, void *user);

/* Maps a raw dump at `address`, or an ELF file's segments with `address` as the load bias.
 * Also returns SL_ERR_IO or SL_ERR_FORMAT. */
SL_API enum sl_status sl_code_add_file(struct sl_code *code, const char *path, uint64_t address,
                                       unsigned spaces, struct sl_error *error);

#endif
