/* An address with its function and image, as listings name it. */
#ifndef SL_OUTPUT_LISTING_SITE_H
#define SL_OUTPUT_LISTING_SITE_H

#include "flow/graph.h"
#include "output/listing/listing.h"

struct sl_site {
    uint64_t address;
    struct sl_location location;
    const char *function; /* or NULL */
    const char *image;    /* the file's base name; NULL for a raw dump, whose name says little */
    bool is_selected;     /* by the filter of functions */
};

struct sl_site sl_site_at(const struct sl_listing *listing, const struct sl_view *view,
                          uint64_t address);

/* Enough for sl_put_site, and for the numbers and fixed words around it. */
size_t sl_site_room(const struct sl_site *site);

/* Goes behind the address. As text, "main+0x10 (program)"; in CSV, ",function,offset,image"; in
 * JSON, those three members, with `role` in front of their keys. */
char *sl_put_site(char *out, const struct sl_site *site, enum sl_listing_format format,
                  const char *role);

/* A name in the format's escaping. NULL is nothing, or null in JSON. */
char *sl_put_name(char *out, const char *name, enum sl_listing_format format);
size_t sl_name_room(const char *name);

#endif
