/* What the frames of call stacks name. Each has a number, which holds across captures. */
#ifndef SL_ANALYSIS_STACKS_ROUTINES_H
#define SL_ANALYSIS_STACKS_ROUTINES_H

#include "analysis/counts.h"
#include "analysis/stacks/slots.h"

enum sl_routine_kind {
    SL_ROUTINE_FUNCTION,
    SL_ROUTINE_ADDRESS,  /* code without a symbol, by where it was entered */
    SL_ROUTINE_NAMELESS, /* an image's code without a symbol, entered nobody knows where */
    SL_ROUTINE_EXCEPTION,
    SL_ROUTINE_THREAD,
    SL_ROUTINE_MARK /* stands for frames that cannot be shown */
};

/* The routines that always exist. */
enum { SL_NO_ROUTINE, SL_UNKNOWN_CALLERS, SL_MISSING_CODE, SL_DEEPER_CALLS, SL_OTHER_STACKS };

enum { SL_ROUTINE_BITS = 21, SL_CALL_SITE_BITS = 21 };
enum { SL_MAX_ROUTINES = 1 << SL_ROUTINE_BITS, SL_MAX_CALL_SITES = 1 << SL_CALL_SITE_BITS };

struct sl_routine {
    const char *name;
    struct sl_image_counts *entry; /* this and the next two only for code */
    struct sl_binary *binary;
    uint64_t start; /* a link address */
    const struct sl_function *function;
    uint8_t kind;       /* enum sl_routine_kind */
    bool saves_context; /* one of the setjmp family */
    bool is_fragment;   /* a stub, or the cold part of a function */
};

/* A zeroed one, with its counts set, is ready for sl_routines_begin_capture. */
struct sl_routines {
    struct sl_counts *counts; /* owns the images and their symbols */
    bool numbers_sites;       /* so that calls from different places can be told apart */
    SL_ARRAY(struct sl_routine) list;
    SL_ARRAY(uint64_t) sites; /* link addresses, by number less one */
    struct sl_map by_image;   /* of the present capture, to its nameless routine */
    struct sl_map by_address, by_name;
    struct sl_slots site_slots;
    bool out_of_memory; /* sticky; the answers since then are SL_MISSING_CODE */
};

/* False if memory runs out. */
bool sl_routines_begin_capture(struct sl_routines *routines);
void sl_routines_release(struct sl_routines *routines);

/* Code without a symbol is named after its image, whose name can change when a copy of it runs.
 * False if memory runs out. */
bool sl_routines_update_names(struct sl_routines *routines);

struct sl_code_point {
    uint64_t link_address;
    uint32_t home; /* the function, or else the image's nameless routine */
    bool starts_function;
    bool starts_program;
};

/* `*span` becomes the bytes from the address that have the same home. */
struct sl_code_point sl_routines_locate(struct sl_routines *routines, const struct sl_place *place,
                                        uint64_t address, uint64_t *span);

/* The routine that a call to the point enters. */
uint32_t sl_routine_entered_at(struct sl_routines *routines, const struct sl_code_point *point);

/* The number of a place that calls are made from, or 0 if it gets none. */
uint32_t sl_call_site_at(struct sl_routines *routines, uint64_t link_address);

/* A routine that is not code. The name is copied. */
uint32_t sl_routine_named(struct sl_routines *routines, enum sl_routine_kind kind,
                          const char *name);

bool sl_filter_has_routine(const struct sl_filter *filter, const struct sl_routine *routine);

#endif
