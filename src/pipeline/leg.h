/* A leg of the relay: one piece, decoded out of turn.
 *
 * A thread cannot know the state that the previous piece will end in, so it guesses: it decodes
 * that piece's tail, from its last sync point, and throws the output away. The guess is compared
 * with the truth once that is known. It is nearly always right; if not, the counts are taken back
 * and the piece is decoded again. Either way the outcome is that of one thread. */
#ifndef SL_PIPELINE_LEG_H
#define SL_PIPELINE_LEG_H

#include "pipeline/consumer.h"
#include "pipeline/worker.h"
#include "protocol/checkpoint.h"

enum { SL_WRITE_BYTES = 256 << 10 };

/* The end of a piece, from a sync point on. The bytes before `from` are not kept. */
struct sl_tail {
    struct sl_piece piece;
    size_t from;
    bool exists;
};

/* All that one piece of a source passes to the next. */
struct sl_baton {
    sl_checkpoint stream;
    sl_text carried; /* by the renderer */
};

struct sl_leg {
    struct sl_piece piece;
    struct sl_tail previous;
    struct sl_baton start, end;
    bool start_is_guessed; /* `start` is only some earlier state, to warm up from */
    bool attempted;        /* `end`, `outcome` and the output hold what follows from `start` */
    bool text_is_whole;
    struct sl_source_result outcome;
    sl_text text;
    void *digest; /* if the job has a digester */
};

/* A thread's worker, and the job's consumer. */
struct sl_hand {
    struct sl_worker worker;
    struct sl_consumer consumer;
    void *cache;    /* the renderer's */
    bool took_back; /* so its counts can be negative, until they are added to the others' */
};

/* These three return false if memory runs out. */
bool sl_baton_save(struct sl_baton *baton, const struct sl_hand *hand, uint32_t source);
bool sl_baton_copy(struct sl_baton *to, const struct sl_baton *from);
bool sl_tail_keep(struct sl_tail *tail, const struct sl_piece *piece,
                  const struct sl_protocol_ops *ops);

/* Decodes the piece ahead of its turn, unless there is nothing to guess from. */
enum sl_status sl_leg_attempt(struct sl_leg *leg, struct sl_hand *hand);

/* In its turn: decodes the piece again if it did not start from `truth`, and delivers it. */
enum sl_status sl_leg_complete(struct sl_leg *leg, struct sl_hand *hand,
                               const struct sl_baton *truth);

void sl_baton_release(struct sl_baton *baton);
void sl_leg_release(struct sl_leg *leg, struct sl_consumer consumer);

/* Writes and empties the text. Returns SL_OK or SL_ERR_IO. */
enum sl_status sl_write_text(const struct sl_renderer *renderer, sl_text *text);

/* Has the digest taken, and empties it. Returns SL_OK or SL_ERR_MEMORY. */
enum sl_status sl_deliver_digest(const struct sl_digester *digester, void *digest);

/* `digest` may be NULL. */
void sl_free_digest(const struct sl_digester *digester, void *digest);

#endif
