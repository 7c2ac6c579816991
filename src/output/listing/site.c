#include "output/listing/site.h"

#include "output/escape.h"
#include "output/fields.h"

enum { FIXED_ROOM = 320 };

struct sl_site sl_site_at(const struct sl_listing *listing, const struct sl_view *view,
                          uint64_t address)
{
    struct sl_location location = sl_locate(listing->symbols, view->code, view->spaces, address);
    struct sl_site site = {.address = address, .location = location};

    if (location.function)
        site.function = sl_function_name(location.binary, location.function);
    if (location.image && (location.image->state != SL_IMAGE_RAW || location.function))
        site.image = sl_base_name(location.image->name);
    site.is_selected = sl_filter_has_symbol(&listing->filter, location.binary, location.function);
    return site;
}

size_t sl_name_room(const char *name)
{
    return sl_escaped_room(name ? strlen(name) : 0);
}

size_t sl_site_room(const struct sl_site *site)
{
    return sl_name_room(site->function) + sl_name_room(site->image) + FIXED_ROOM;
}

char *sl_put_name(char *out, const char *name, enum sl_listing_format format)
{
    static const enum sl_escaping escapings[] = {[SL_LIST_TEXT] = SL_FOR_TERMINAL,
                                                 [SL_LIST_CSV] = SL_FOR_CSV,
                                                 [SL_LIST_JSONL] = SL_FOR_JSON};

    if (!name)
        return format == SL_LIST_JSONL ? sl_put(out, "null") : out;
    return sl_put_escaped(out, name, strlen(name), escapings[format]);
}

/* From the function's start, or without one, the address in the file. */
static uint64_t offset_of(const struct sl_site *site)
{
    const struct sl_location *location = &site->location;
    return location->link_address - (location->function ? location->function->start : 0);
}

static char *put_text(char *out, const struct sl_site *site)
{
    const char *base = site->function ? site->function : site->image;

    if (!base)
        return out;
    out = sl_put_name(sl_put(out, "  "), base, SL_LIST_TEXT);
    out = sl_put_address(sl_put(out, "+"), offset_of(site));
    if (site->function)
        out = sl_put(sl_put_name(sl_put(out, " ("), site->image, SL_LIST_TEXT), ")");
    return out;
}

static char *put_csv(char *out, const struct sl_site *site)
{
    out = sl_put(sl_put_name(sl_put(out, ","), site->function, SL_LIST_CSV), ",");
    if (site->image)
        out = sl_put_address(out, offset_of(site));
    return sl_put_name(sl_put(out, ","), site->image, SL_LIST_CSV);
}

static char *put_key(char *out, const char *role, const char *key)
{
    return sl_put(sl_put(sl_put(sl_put(out, ",\""), role), key), "\":");
}

static char *put_json(char *out, const struct sl_site *site, const char *role)
{
    if (!site->image)
        return out;
    out = sl_put_name(put_key(out, role, "function"), site->function, SL_LIST_JSONL);
    out = sl_put_decimal(put_key(out, role, "offset"), offset_of(site));
    return sl_put_name(put_key(out, role, "image"), site->image, SL_LIST_JSONL);
}

char *sl_put_site(char *out, const struct sl_site *site, enum sl_listing_format format,
                  const char *role)
{
    if (format == SL_LIST_JSONL)
        return put_json(out, site, role);
    return format == SL_LIST_CSV ? put_csv(out, site) : put_text(out, site);
}
