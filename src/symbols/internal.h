/* The inside of a binary, for the files in this folder. */
#ifndef SL_SYMBOLS_INTERNAL_H
#define SL_SYMBOLS_INTERNAL_H

#include "input/open.h"
#include "symbols/binary.h"
#include "util/map.h"

#include <errno.h>
#include <gelf.h>
#include <pthread.h>
#include <stdatomic.h>

enum { SL_MAPPING_DATA = 0xff };

/* A mapping symbol: what the bytes are from here on. */
struct sl_mapping {
    uint64_t address;
    uint8_t isa; /* enum sl_isa, or SL_MAPPING_DATA */
};

struct sl_debug_info;

struct sl_binary {
    /* Fixed once open. */
    const struct sl_image *image;
    const struct sl_open_options *options;
    Elf *elf; /* NULL unless the image is an ELF file */
    GElf_Ehdr header;
    bool is_program;
    enum sl_symbol_origin origin;
    SL_ARRAY(struct sl_function) functions;
    SL_ARRAY(struct sl_mapping) mappings;
    sl_spans function_spans, code_sections;

    atomic_bool out_of_memory;

    /* Changed only under the lock. */
    pthread_mutex_t lock;
    struct sl_debug_info *_Atomic debug_info;
    SL_ARRAY(Elf *) other_files;
    SL_ARRAY(char *) strings;
    SL_ARRAY(const char *) sources_read; /* paths, among `strings` */
    struct sl_map demangled; /* from the address of a name to 1 + an index in `strings` */
    char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
    bool sought_demangler;
};

/* Returns NULL if memory runs out. */
struct sl_binary *sl_binary_open(const struct sl_image *image,
                                 const struct sl_open_options *options);
void sl_binary_close(struct sl_binary *binary);

/* Notes an allocation's failure, and returns `succeeded`. */
static inline bool sl_binary_allocated(struct sl_binary *binary, bool succeeded)
{
    if (!succeeded)
        binary->out_of_memory = true;
    return succeeded;
}

/* libelf and libdw fail alike for a bad file and for lack of memory; errno, if it was cleared
 * beforehand, tells which. */
static inline void sl_binary_check_errno(struct sl_binary *binary)
{
    sl_binary_allocated(binary, errno != ENOMEM);
}

/* A string that lives as long as the binary, or NULL if memory runs out. */
const char *sl_binary_format(struct sl_binary *binary, const char *format, ...) SL_PRINTF(2, 3);

/* The file's bytes at an address, and in `*size` how many follow; NULL if it has none there. */
const uint8_t *sl_binary_bytes_at(const struct sl_binary *binary, uint64_t address, uint64_t *size);

/* The section of that name, if the file holds its contents. */
Elf_Scn *sl_find_section(Elf *elf, const char *name, GElf_Shdr *header);

/* ---- Functions ---- */

/* One of perhaps several names for an address. */
struct sl_candidate {
    uint64_t start;
    uint64_t size;  /* 0 if the symbol does not say */
    uint64_t limit; /* how far it may then be taken to reach */
    const char *name;
    uint8_t binding; /* STB_* */
    uint8_t type;    /* STT_* */
    bool is_thumb, is_stub;
};

typedef SL_ARRAY(struct sl_candidate) sl_candidates;

void sl_read_symbol_tables(struct sl_binary *binary, sl_candidates *candidates);
void sl_read_kallsyms(struct sl_binary *binary, sl_candidates *candidates);
void sl_read_stubs(struct sl_binary *binary, sl_candidates *candidates);

/* Whether `a` is the better name for an address that both stand at. */
bool sl_is_better_name(const struct sl_candidate *a, const struct sl_candidate *b);

/* Fills in the binary's functions. */
void sl_choose_functions(struct sl_binary *binary, sl_candidates *candidates);

/* ---- Debug files. Each lives as long as the binary. ---- */

/* For libdw, which unpacks compressed sections in place; an image's bytes are read-only. */
Elf *sl_reopen_own_file(struct sl_binary *binary);

/* Another file of the same build that holds the section, or NULL. */
Elf *sl_open_debug_file(struct sl_binary *binary, const char *section);

/* The file of debug information that several packages share, by its recorded name and build ID. */
Elf *sl_open_shared_debug_file(struct sl_binary *binary, const char *name,
                               const struct sl_build_id *build_id);

void sl_debug_info_free(struct sl_debug_info *info);

#endif
