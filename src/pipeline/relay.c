#include "pipeline/relay.h"

#include "pipeline/leg.h"
#include "util/error.h"

#include <pthread.h>
#include <stdlib.h>

enum { SLOTS_PER_THREAD = 3, STACK_BYTES = 2 << 20 };

struct slot {
    struct sl_leg leg;
    bool awaits_turn;
};

struct source {
    struct sl_baton truth; /* after its last completed piece; changed only under `lock` */
    unsigned unfinished;   /* under `lock` */
    struct sl_tail tail;   /* of its last piece read; under `reading` */
};

struct relay {
    struct sl_job job; /* with a taker that calls the given one under `taking` */
    struct sl_count_taker given_taker;
    pthread_mutex_t taking;

    struct sl_consumer consumer;
    pthread_mutex_t pooling;  /* guards these two, but for the result's sources */
    struct sl_result *result; /* its sources are the completing thread's */
    bool took_back;

    struct source *sources;
    struct slot *slots;
    size_t slot_count;

    pthread_mutex_t reading; /* taken before `lock` */
    struct sl_reader *reader;
    uint64_t taken;

    pthread_mutex_t lock;
    pthread_cond_t slot_freed;
    uint64_t completed;
    bool completing;
    unsigned working;      /* runners that have started and not retired */
    size_t graph_bytes;    /* of those */
    enum sl_status status; /* the first failure */
};

struct runner {
    struct relay *relay;
    struct sl_hand hand;
    pthread_t thread;
    size_t graph_bytes;
};

static void fail(struct relay *relay, enum sl_status status)
{
    pthread_mutex_lock(&relay->lock);
    if (relay->status == SL_OK)
        relay->status = status;
    pthread_cond_broadcast(&relay->slot_freed);
    pthread_mutex_unlock(&relay->lock);
}

/* Returns NULL after a failure. */
static struct slot *wait_for_slot(struct relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    while (relay->status == SL_OK && relay->taken - relay->completed == relay->slot_count)
        pthread_cond_wait(&relay->slot_freed, &relay->lock);
    bool go_on = relay->status == SL_OK;
    pthread_mutex_unlock(&relay->lock);
    return go_on ? &relay->slots[relay->taken % relay->slot_count] : NULL;
}

static enum sl_status fill_leg(struct runner *runner, struct sl_leg *leg)
{
    struct relay *relay = runner->relay;

    sl_job_progress(&relay->job, relay->reader);
    SL_TRY(sl_reader_next(relay->reader, &leg->piece));

    struct source *source = &relay->sources[leg->piece.source];
    struct sl_tail spare = leg->previous;
    leg->previous = source->tail;
    source->tail = spare;
    if (!sl_tail_keep(&source->tail, &leg->piece,
                      runner->hand.worker.streams[leg->piece.source]->ops))
        return SL_ERR_MEMORY;

    pthread_mutex_lock(&relay->lock);
    leg->start_is_guessed = source->unfinished++;
    bool copied = sl_baton_copy(&leg->start, &source->truth);
    pthread_mutex_unlock(&relay->lock);
    relay->taken++;
    return copied ? SL_OK : SL_ERR_MEMORY;
}

static enum sl_status take_slot(struct runner *runner, struct slot **slot)
{
    struct relay *relay = runner->relay;

    pthread_mutex_lock(&relay->reading);
    *slot = wait_for_slot(relay);
    enum sl_status status = *slot ? fill_leg(runner, &(*slot)->leg) : SL_END;
    pthread_mutex_unlock(&relay->reading);
    return status;
}

/* Called and returns with `lock` held, but does the work without it. */
static enum sl_status complete_slot(struct runner *runner, struct slot *slot)
{
    struct relay *relay = runner->relay;
    struct sl_leg *leg = &slot->leg;
    struct source *source = &relay->sources[leg->piece.source];

    pthread_mutex_unlock(&relay->lock);
    enum sl_status status = sl_leg_complete(leg, &runner->hand, &source->truth);
    sl_result_add_source(&relay->result->sources[leg->piece.source], &leg->outcome);
    pthread_mutex_lock(&relay->lock);
    if (status != SL_OK)
        return status;

    struct sl_baton superseded = source->truth;
    source->truth = leg->end;
    leg->end = superseded;
    source->unfinished--;
    slot->awaits_turn = false;
    relay->completed++;
    pthread_cond_broadcast(&relay->slot_freed);
    return SL_OK;
}

/* Whoever finds the oldest piece decoded completes it, and all that are ready behind it. */
static enum sl_status hand_in(struct runner *runner, struct slot *slot)
{
    struct relay *relay = runner->relay;
    enum sl_status status = SL_OK;

    pthread_mutex_lock(&relay->lock);
    slot->awaits_turn = true;
    if (!relay->completing) {
        relay->completing = true;
        while (status == SL_OK && relay->slots[relay->completed % relay->slot_count].awaits_turn)
            status = complete_slot(runner, &relay->slots[relay->completed % relay->slot_count]);
        relay->completing = status != SL_OK; /* after a failure, nobody may go on */
    }
    pthread_mutex_unlock(&relay->lock);
    return status;
}

static bool must_retire(struct runner *runner)
{
    struct relay *relay = runner->relay;
    size_t now = sl_graph_bytes(runner->hand.worker.graph);

    pthread_mutex_lock(&relay->lock);
    relay->working += !runner->graph_bytes;
    relay->graph_bytes += now - runner->graph_bytes;
    runner->graph_bytes = now;

    bool retires = relay->working > 1 && relay->graph_bytes > relay->job.graph_bytes;
    if (retires) {
        relay->working--;
        relay->graph_bytes -= now;
    }
    pthread_mutex_unlock(&relay->lock);
    return retires;
}

static bool take_in_turn(void *user, struct sl_result *result)
{
    struct relay *relay = user;

    pthread_mutex_lock(&relay->taking);
    bool taken = sl_result_offer(result, relay->given_taker);
    pthread_mutex_unlock(&relay->taking);
    return taken;
}

/* Counts that have left a full graph join the others at once, so that no range is held twice. */
static enum sl_status pool_harvest(struct runner *runner)
{
    struct relay *relay = runner->relay;

    if (!runner->hand.worker.has_harvest)
        return SL_OK;
    pthread_mutex_lock(&relay->pooling);
    bool moved = sl_worker_pool(&runner->hand.worker, relay->result);
    pthread_mutex_unlock(&relay->pooling);
    return moved ? SL_OK : SL_ERR_MEMORY;
}

static enum sl_status work(struct runner *runner)
{
    do {
        struct slot *slot;

        SL_TRY(take_slot(runner, &slot));
        SL_TRY(sl_leg_attempt(&slot->leg, &runner->hand));
        SL_TRY(hand_in(runner, slot));
        SL_TRY(pool_harvest(runner));
    } while (!must_retire(runner));
    return SL_END;
}

static enum sl_status hand_over_counts(struct runner *runner)
{
    struct relay *relay = runner->relay;

    pthread_mutex_lock(&relay->pooling);
    bool moved = sl_worker_hand_over(&runner->hand.worker, relay->result);
    relay->took_back |= runner->hand.took_back;
    pthread_mutex_unlock(&relay->pooling);
    return moved ? SL_OK : SL_ERR_MEMORY;
}

static void release_hand(struct sl_hand *hand)
{
    if (hand->cache)
        hand->consumer.renderer->close(hand->cache);
    sl_worker_release(&hand->worker);
    *hand = (struct sl_hand){0};
}

static void *run(void *argument)
{
    struct runner *runner = argument;
    enum sl_status status = work(runner);

    if (status == SL_END)
        status = hand_over_counts(runner);
    if (status != SL_OK)
        fail(runner->relay, status);
    release_hand(&runner->hand);
    return NULL;
}

static enum sl_status prepare(struct relay *relay, struct runner *runners, unsigned threads)
{
    const struct sl_renderer *renderer = relay->consumer.renderer;
    const struct sl_digester *digester = relay->consumer.digester;
    size_t source_count = relay->job.capture->sources.count;

    if (!runners || !relay->sources || !relay->slots || !relay->reader ||
        !sl_result_init(relay->result, source_count))
        return SL_ERR_MEMORY;
    for (struct runner *runner = runners; runner < runners + threads; runner++) {
        runner->relay = relay;
        runner->hand.consumer = relay->consumer;
        SL_TRY(sl_worker_init(&runner->hand.worker, &relay->job));
        if (renderer && !(runner->hand.cache = renderer->open(renderer->user)))
            return SL_ERR_MEMORY;
    }
    for (size_t i = 0; digester && i < relay->slot_count; i++)
        if (!(relay->slots[i].leg.digest = calloc(1, digester->size)))
            return SL_ERR_MEMORY;
    for (uint32_t i = 0; i < source_count; i++)
        if (sl_job_selects(&relay->job, i) &&
            !sl_baton_save(&relay->sources[i].truth, &runners->hand, i))
            return SL_ERR_MEMORY;
    return SL_OK;
}

/* If the system grants fewer threads than asked for, those do all the work. */
static enum sl_status run_all(struct relay *relay, struct runner *runners, unsigned threads)
{
    unsigned started = 1;
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    while (started < threads &&
           pthread_create(&runners[started].thread, &attributes, run, &runners[started]) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    run(runners);
    for (unsigned i = 1; i < started; i++)
        pthread_join(runners[i].thread, NULL);

    if (relay->status == SL_OK && relay->took_back && !sl_result_combine(relay->result))
        return SL_ERR_MEMORY;
    return relay->status;
}

static void release(struct relay *relay, struct runner *runners, unsigned threads)
{
    for (unsigned i = 0; runners && i < threads; i++)
        release_hand(&runners[i].hand);
    for (size_t i = 0; relay->slots && i < relay->slot_count; i++)
        sl_leg_release(&relay->slots[i].leg, relay->consumer);
    for (size_t i = 0; relay->sources && i < relay->job.capture->sources.count; i++) {
        sl_baton_release(&relay->sources[i].truth);
        sl_bytes_release(&relay->sources[i].tail.piece.bytes);
    }
    sl_reader_free(relay->reader);
    free(runners);
    free(relay->slots);
    free(relay->sources);
}

enum sl_status sl_relay(const struct sl_job *job, struct sl_consumer consumer,
                        struct sl_result *result)
{
    unsigned threads = job->threads;
    struct runner *runners = calloc(threads, sizeof *runners);
    struct relay relay = {.job = *job,
                          .given_taker = job->taker,
                          .taking = PTHREAD_MUTEX_INITIALIZER,
                          .consumer = consumer,
                          .result = result,
                          .pooling = PTHREAD_MUTEX_INITIALIZER,
                          .sources = calloc(job->capture->sources.count, sizeof *relay.sources),
                          .slots = calloc((size_t)threads * SLOTS_PER_THREAD, sizeof *relay.slots),
                          .slot_count = (size_t)threads * SLOTS_PER_THREAD,
                          .reading = PTHREAD_MUTEX_INITIALIZER,
                          .reader =
                              sl_reader_new(job->capture, job->selection, sl_job_piece_bytes(job)),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .slot_freed = PTHREAD_COND_INITIALIZER};

    if (job->taker.take)
        relay.job.taker = (struct sl_count_taker){take_in_turn, &relay};

    enum sl_status status = prepare(&relay, runners, threads);

    if (status == SL_OK)
        status = run_all(&relay, runners, threads);
    release(&relay, runners, threads);
    return status;
}
