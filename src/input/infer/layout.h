/* How trace lies in a file: the framing, where frames start, and the order of bytes. */
#ifndef SL_INPUT_INFER_LAYOUT_H
#define SL_INPUT_INFER_LAYOUT_H

#include "input/infer/parsing.h"
#include "input/settings.h"

struct sl_layout {
    enum sl_framing framing;
    unsigned frame_offset; /* bytes before the first frame */
    unsigned swap_size;    /* the bytes of each word of this size are reversed; 0 if they are not */
};

struct sl_layout_fit {
    struct sl_layout layout;
    struct sl_parsing parsing;
    struct sl_parsing as_held; /* the same bytes under the layout that was held before */
    struct sl_fragment window; /* the bytes in question */
    bool is_marked;            /* by a port's FSYNCs, so it holds however badly the bytes parse */
};

/* Judges the layouts by a window that begins at `start` in the bytes, or at their first trace. It
 * keeps to `held` unless another is better. `stated` may be NULL; what it holds is not questioned.
 */
struct sl_layout_fit sl_find_layout(struct sl_parser_set *parsers, struct sl_fragment bytes,
                                    size_t start, struct sl_layout held,
                                    const struct sl_settings *stated);

/* For a whole dump, which may have lost bytes. Leaves `*layout` as it is, and returns false, if the
 * bytes are not trace under any that `stated` allows. */
bool sl_infer_layout(struct sl_parser_set *parsers, struct sl_fragment bytes,
                     const struct sl_settings *stated, struct sl_layout *layout);

/* Whether the window is trace, under the best layout. */
bool sl_layout_is_plausible(const struct sl_layout_fit *fit);

/* Whether the best layout is so much better than the held one that the held one must be wrong. */
bool sl_layout_wins_clearly(const struct sl_layout_fit *fit);

/* Snapshots have no standard word for what a trace port sends. If a buffer that is declared as
 * another kind of frames is clearly that, this changes its framing and says so in
 * capture->inferred. Returns false if memory runs out. */
bool sl_recognise_port(struct sl_capture *capture, struct sl_buffer *buffer);

/* Gives the buffer this layout. Swapped bytes are copied to a scratch file. */
enum sl_status sl_apply_layout(struct sl_capture *capture, struct sl_buffer *buffer,
                               struct sl_layout layout, struct sl_error *error);

#endif
