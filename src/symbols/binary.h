/* One image's layout and functions, by link address. An image that is not an ELF file has no
 * functions, and its link addresses are its file offsets. */
#ifndef SL_SYMBOLS_BINARY_H
#define SL_SYMBOLS_BINARY_H

#include "input/image.h"
#include "symbols/spans.h"

struct sl_function {
    uint64_t start, end; /* without the Thumb bit; `end` is exclusive */
    const char *symbol;  /* the linkage name; of several aliases, the most public */
    uint32_t index;      /* among the binary's functions */
    bool is_thumb;
    bool is_stub; /* an entry of the procedure linkage table, named like "puts@plt" */
};

enum sl_symbol_origin {
    SL_SYMBOLS_NONE,
    SL_SYMBOLS_DYNAMIC, /* stripped: only exported functions have names */
    SL_SYMBOLS_FULL
};

struct sl_binary;

const struct sl_image *sl_binary_image(const struct sl_binary *binary);
enum sl_symbol_origin sl_binary_symbol_origin(const struct sl_binary *binary);

/* Whether it is an ELF file that can be run, as opposed to a library or a dump. */
bool sl_binary_is_program(const struct sl_binary *binary);

uint64_t sl_binary_link_address(const struct sl_binary *binary, uint64_t file_offset);

/* In rising order of start. */
const struct sl_function *sl_binary_functions(const struct sl_binary *binary, size_t *count);

/* The innermost function at the address, or NULL. `*end`, if given, becomes the first address
 * above for which the answer differs, or UINT64_MAX. */
const struct sl_function *sl_binary_function_at(const struct sl_binary *binary,
                                                uint64_t link_address, uint64_t *end);

/* The name to show people: demangled, if it is mangled. */
const char *sl_function_name(struct sl_binary *binary, const struct sl_function *function);

/* The same for any linkage name that came from this binary. */
const char *sl_binary_demangle(struct sl_binary *binary, const char *symbol);

/* The executable sections, less the procedure linkage tables. */
const struct sl_span *sl_binary_code_sections(const struct sl_binary *binary, size_t *count);

/* A copy of memory, such as /proc/kcore, whose offsets are not those of the program's file. */
bool sl_is_core_file(const struct sl_image *image);

/* Instructions of one kind, back to back. */
struct sl_code_extent {
    const uint8_t *bytes;
    uint64_t end;
    uint8_t isa; /* enum sl_isa */
    bool is_data;
    bool is_certain; /* false for AArch32 without mapping symbols, which may also be data */
};

/* The file's code from an address up to the next literal pool or change of instruction set.
 * Where there is data, or the file lacks the code, `bytes` is NULL and `end` is where to ask next.
 */
struct sl_code_extent sl_binary_code_at(const struct sl_binary *binary, uint64_t link_address);

#endif
