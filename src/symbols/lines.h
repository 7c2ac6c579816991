/* Source lines and inlined frames, by link address. The first call loads libdw, and each
 * compilation unit is read when an address first falls in it. Safe from any thread. */
#ifndef SL_SYMBOLS_LINES_H
#define SL_SYMBOLS_LINES_H

#include "symbols/binary.h"

struct sl_line {
    const char *file; /* NULL if unknown; a binary has one pointer for each path */
    uint32_t number;  /* 0 if unknown */
    uint32_t discriminator;
};

/* Why the binary has no source lines, as a phrase; NULL if it has them. */
const char *sl_binary_why_no_lines(struct sl_binary *binary);

/* The line of the innermost inlined code. `*end`, if given, becomes an address above up to which
 * the answer holds, or UINT64_MAX. */
struct sl_line sl_binary_line_at(struct sl_binary *binary, uint64_t link_address, uint64_t *end);

/* A function, or one copy of a function inlined in another. */
struct sl_scope {
    const struct sl_scope *caller; /* what it is inlined in, or NULL */
    const char *symbol;            /* the linkage name, or ""; see sl_binary_demangle */
    struct sl_line declaration;
    struct sl_line call; /* the place in `caller` */
    uint32_t index;      /* unique in the binary, but dependent on the order of the questions */
    bool is_from_gcc;
};

/* The innermost scope, or NULL; `end` is as above. The frames at an address are this scope at
 * sl_binary_line_at, then each `caller` at the `call` of the one before. */
const struct sl_scope *sl_binary_scope_at(struct sl_binary *binary, uint64_t link_address,
                                          uint64_t *end);

/* The function that the compiler emitted there, or NULL. */
const struct sl_scope *sl_binary_outermost_scope_at(struct sl_binary *binary,
                                                    uint64_t link_address);

/* Where the function that starts there is declared, or else the line of that address, which can
 * belong to something that was inlined. */
struct sl_line sl_binary_function_line(struct sl_binary *binary, uint64_t start);

/* A row of a line table. Several can share an address, and then all but the last are empty. */
struct sl_line_row {
    uint64_t address;
    struct sl_line line; /* zeroed where a run of code ends */
    bool is_statement;
};

/* The rows from `start` up to `end`, as far as the unit at `start` has them. */
const struct sl_line_row *sl_binary_line_rows(struct sl_binary *binary, uint64_t start,
                                              uint64_t end, size_t *count);

#endif
