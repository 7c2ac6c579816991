/* A row each time that execution reaches another source line. */
#include "output/listing/rows.h"
#include "symbols/source_text.h"

struct place {
    const struct sl_site *site;
    struct sl_line line;
    const struct sl_scope *scope;
    const char *inlined; /* the function that the line is in, if it was inlined in the site's */
    char text[SL_LONGEST_SOURCE_LINE + 1];
};

static struct place place_of(const struct sl_listing *listing, const struct sl_site *site)
{
    const struct sl_location *location = &site->location;
    struct place place = {.site = site};
    const char *why = location->binary ? sl_binary_why_no_lines(location->binary) : NULL;

    if (why && listing->lacks_lines)
        listing->lacks_lines(listing->user, location->image, why);
    if (why || !location->binary)
        return place;
    place.line = sl_binary_line_at(location->binary, location->link_address, NULL);
    place.scope = sl_binary_scope_at(location->binary, location->link_address, NULL);
    if (place.scope && place.scope->caller)
        place.inlined = sl_binary_demangle(location->binary, place.scope->symbol);
    return place;
}

/* Code without lines gets a row for each function. */
static uint64_t key_of(const struct place *place)
{
    const struct sl_location *location = &place->site->location;
    const uint64_t parts[] = {(uintptr_t)location->image, (uintptr_t)location->function,
                              (uintptr_t)place->scope, (uintptr_t)place->line.file,
                              place->line.number};
    uint64_t key = 0;

    for (size_t i = 0; i < SL_COUNT_OF(parts); i++)
        key = ((key ^ key >> 29) + parts[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return key ? key : 1;
}

static char *put_text(char *out, const struct place *place)
{
    out = sl_put(sl_put_address(out, place->site->address), "  ");
    out = sl_put_name(out, place->line.file ? place->line.file : "?", SL_LIST_TEXT);
    if (place->line.file)
        out = sl_put_decimal(sl_put(out, ":"), place->line.number);
    if (place->inlined)
        out = sl_put(sl_put_name(sl_put(out, "  "), place->inlined, SL_LIST_TEXT), ", inlined in");
    out = sl_put_site(out, place->site, SL_LIST_TEXT, "");
    if (*place->text)
        out = sl_put_name(sl_put(out, "  | "), place->text, SL_LIST_TEXT);
    return sl_put(out, "\n");
}

static char *put_csv(char *out, const struct place *place)
{
    out = sl_put(sl_put_address(out, place->site->address), ",");
    out = sl_put(sl_put_name(out, place->line.file, SL_LIST_CSV), ",");
    out = sl_put(sl_put_decimal(out, place->line.number), ",");
    out = sl_put_name(out, place->inlined, SL_LIST_CSV);
    return sl_put(sl_put_site(out, place->site, SL_LIST_CSV, ""), "\n");
}

static char *put_json(char *out, const struct place *place)
{
    struct sl_fields fields = {sl_put(out, "\"kind\":\"line\""), true};

    sl_field_hex(&fields, "address", place->site->address);
    out = sl_put_name(sl_put(fields.at, ",\"file\":"), place->line.file, SL_LIST_JSONL);
    out = sl_put_decimal(sl_put(out, ",\"line\":"), place->line.number);
    if (place->inlined)
        out = sl_put_name(sl_put(out, ",\"inlined\":"), place->inlined, SL_LIST_JSONL);
    if (*place->text)
        out = sl_put_name(sl_put(out, ",\"text\":"), place->text, SL_LIST_JSONL);
    return sl_put(sl_put_site(out, place->site, SL_LIST_JSONL, ""), "}\n");
}

static bool is_selected(const struct sl_listing *listing, const struct place *place)
{
    return place->site->is_selected || sl_filter_has_function(&listing->filter, place->inlined);
}

static bool describe_instruction(struct sl_lister *lister,
                                 struct sl_listed_instruction *instruction)
{
    const struct sl_listing *listing = lister->listing;
    struct place place = place_of(listing, &instruction->site);
    uint64_t key = key_of(&place);

    /* Line 0 marks code that the compiler could not give to any one line. */
    if ((place.line.file && place.line.number == 0) || key == instruction->latest_key)
        return true;
    instruction->latest_key = key;
    if (listing->format != SL_LIST_CSV &&
        !sl_source_text(lister->state, place.site->location.binary, place.line, place.text))
        return false;

    char *out = sl_begin_pooled_row(lister, sl_name_room(place.text) + sl_site_room(place.site) +
                                                sl_name_room(place.inlined) +
                                                sl_name_room(place.line.file));
    if (!out)
        return false;
    if (is_selected(listing, &place)) {
        switch (listing->format) {
        case SL_LIST_TEXT: out = put_text(out, &place); break;
        case SL_LIST_CSV: out = put_csv(out, &place); break;
        case SL_LIST_JSONL: out = put_json(out, &place); break;
        }
    }
    sl_end_pooled_row(lister, out, key);
    return true;
}

static bool describe(struct sl_lister *lister, uint32_t edge)
{
    return sl_describe_instructions(lister, edge, describe_instruction);
}

static void forget_line_at_break(struct sl_lister *lister, const struct sl_element *element)
{
    if (SL_BREAK_KINDS & SL_KIND_BIT(element->kind))
        *(uint64_t *)lister->track->state = 0;
}

static void *open_texts(struct sl_lister *lister)
{
    (void)lister;
    return sl_source_texts_new();
}

static void close_texts(void *texts)
{
    sl_source_texts_free(texts);
}

const struct sl_listing_view sl_lines_view = {
    .csv_header = "trace_id,address,file,line,inlined,function,offset,image",
    .shown_kinds = SL_UNTIMED_KINDS,
    .needed_kinds = SL_BREAK_KINDS,
    .state_size = sizeof(uint64_t),
    .open = open_texts,
    .close = close_texts,
    .describe = describe,
    .ranges = sl_list_pooled_rows,
    .element = forget_line_at_break,
};
