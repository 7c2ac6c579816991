/* A file that holds code: a raw dump or an ELF file. */
#ifndef SL_INPUT_IMAGE_H
#define SL_INPUT_IMAGE_H

#include "flow/code.h"

enum sl_image_state {
    SL_IMAGE_RAW,
    SL_IMAGE_ELF,
    SL_IMAGE_MISSING,
    SL_IMAGE_WRONG_BUILD /* found at `path`, but with another build ID, so never used */
};

struct sl_build_id {
    uint8_t bytes[32];
    uint8_t size; /* 0 if there is none */
};

/* A loadable part of an ELF file, at its link-time address. */
struct sl_segment {
    uint64_t address, offset, size;
    bool executable;
};

struct sl_image {
    char *name;           /* as the capture or the user named it */
    char *path;           /* where it was found, or NULL */
    const uint8_t *bytes; /* the whole file, mapped */
    size_t size;
    struct sl_build_id build_id; /* the recorded one if there is one, else the file's */
    enum sl_image_state state;
    uint32_t index; /* in its capture's images */
    SL_ARRAY(struct sl_segment) segments;
    bool position_independent;
    bool relocatable; /* an object file, such as a kernel module */
    bool debug_only;  /* its code was stripped, so it supplies only symbols */
    bool foreign;     /* built for a processor other than Arm */
};

/* False for code that is in no file, such as the anonymous memory that perf calls //anon. */
static inline bool sl_names_file(const char *name)
{
    return strncmp(name, "//", 2) != 0;
}

/* It is SL_IMAGE_MISSING until it is mapped. Returns NULL if memory runs out. */
struct sl_image *sl_image_new(const char *name);

/* Maps the file as a raw dump. */
enum sl_status sl_image_map(struct sl_image *image, const char *path, struct sl_error *error);

/* Makes a mapped image SL_IMAGE_ELF if it is a whole ELF file. A memory dump that merely begins
 * with an ELF header stays raw. Returns SL_OK or SL_ERR_MEMORY. */
enum sl_status sl_image_read_elf(struct sl_image *image, struct sl_error *error);

/* Makes the image SL_IMAGE_MISSING again. Its name and build ID stay. */
void sl_image_unmap(struct sl_image *image);

void sl_image_free(struct sl_image *image);

/* Adds `size` bytes from `offset` in the file. What the file cannot supply becomes a region without
 * code, which still names the image. */
enum sl_status sl_image_place_part(const struct sl_image *image, uint64_t offset, uint64_t size,
                                   uint64_t address, unsigned spaces, struct sl_code *code,
                                   struct sl_error *error);

/* The same, as a region without code whatever the file holds. */
enum sl_status sl_image_place_absent(const struct sl_image *image, uint64_t offset, uint64_t size,
                                     uint64_t address, unsigned spaces, struct sl_code *code,
                                     struct sl_error *error);

struct sl_hole {
    uint64_t start, end; /* the second is just past it */
};

/* Adds what the holes leave of an image's region. They must be in order and apart. */
enum sl_status sl_image_place_around(const struct sl_region *region, const struct sl_hole *holes,
                                     size_t hole_count, struct sl_code *code,
                                     struct sl_error *error);

/* Adds a raw dump at `address`, or an ELF file's segments with `address` as the load bias. */
enum sl_status sl_image_place(const struct sl_image *image, uint64_t address, unsigned spaces,
                              struct sl_code *code, struct sl_error *error);

/* The load bias at which an ELF file's code equals a raw dump in `code`, or 0. */
uint64_t sl_image_find_bias(const struct sl_image *image, const struct sl_code *code);

enum { SL_BUILD_ID_TEXT_SIZE = 65 };

/* Writes lower-case hex, empty if there is no ID, and returns `text`. */
char *sl_build_id_text(const struct sl_build_id *id, char text[SL_BUILD_ID_TEXT_SIZE]);

#endif
