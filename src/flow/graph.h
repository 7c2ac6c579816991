/* The lazy block graph. A block is the code from one address to the next waypoint; it is read once,
 * when an atom first reaches it. An edge is a block with one outcome: block * 2 + executed.
 *
 * The sources that one thread decodes share a graph. It is not safe to share between threads. */
#ifndef SL_FLOW_GRAPH_H
#define SL_FLOW_GRAPH_H

#include "flow/code.h"
#include "flow/memo.h"
#include "flow/windows.h"
#include "util/map.h"

/* Two indices that stand for no address. */
enum {
    SL_BLOCK_LOST,    /* the address is unknown */
    SL_BLOCK_AWAITED, /* an indirect branch was taken, and its target is still to come */
    SL_BLOCK_FIRST_REAL
};

/* What a trace unit takes to be a waypoint, beyond enum sl_isa_gate. */
enum sl_dialect {
    SL_DIALECT_EVERY_INSTRUCTION = 4, /* ETMv3: each instruction takes an atom */
    SL_DIALECT_RETURN_STACK = 8,
    SL_DIALECT_POP_AT_ONCE = 16,   /* PTM: an E atom on an indirect branch always means a pop */
    SL_DIALECT_ERET_ELEMENT = 32,  /* ETE: no packet marks an exception return */
    SL_DIALECT_IT_CONDITIONS = 64, /* ranges that end inside an IT block are flagged conditional */
    SL_DIALECT_REVISES_TARGETS = 128 /* an indirect branch's target may be sent again, corrected */
};

/* Checks of the trace against the code. Each yields the gap of the same name. */
enum sl_check {
    SL_CHECK_DIRECT_NOT_TAKEN = 1, /* unless the target is the next instruction */
    SL_CHECK_ANY_NOT_TAKEN = 2,    /* direct, whatever the target, and indirect */
    SL_CHECK_INDIRECT_NOT_TAKEN = 4,
    SL_CHECK_SKIP_T32 = 8, /* exempts T32 from the three above */
    SL_CHECK_MISSING_TARGET = 16,
    SL_CHECK_WRONG_ADDRESS = 32,
    SL_CHECK_WRONG_ADDRESS_AFTER_N = 64, /* only after a branch that was not taken */
    SL_CHECK_BAD_OPCODE = 128,
    SL_CHECK_DEFAULT = SL_CHECK_DIRECT_NOT_TAKEN | SL_CHECK_INDIRECT_NOT_TAKEN |
                       SL_CHECK_MISSING_TARGET | SL_CHECK_WRONG_ADDRESS | SL_CHECK_BAD_OPCODE
};

/* Everything but the address that decides what a block is. Blocks never link across views. */
struct sl_view {
    const struct sl_code *code;
    uint64_t owner; /* keeps apart the processes behind a code reader */
    int32_t thread; /* -1 unless counts are split by thread */
    uint32_t range_limit;
    uint16_t checks;
    uint8_t spaces;
    uint8_t dialect;
};

enum sl_block_end {
    SL_END_UNREAD,
    SL_END_WAYPOINT, /* or, for ETMv3 and for spans, any instruction */
    SL_END_NO_CODE,  /* at the range's end, which may be its start */
    SL_END_UNSUPPORTED_ISA,
    SL_END_BAD_OPCODE,
    SL_END_RANGE_LIMIT,
    SL_END_CONTRADICTION /* a span would pass a branch that cannot be passed */
};

struct sl_block {
    uint64_t target; /* of a direct branch */
    uint32_t view;
    uint32_t window; /* code from a reader: the one window that holds it, or 0 */
    uint8_t end;     /* enum sl_block_end */
    uint8_t target_isa;
    uint8_t it_before, it_after; /* instructions left in an IT block */
    bool must_execute;           /* a not-executed atom here fails a check */
    bool from_reader;
};

enum sl_link_flag {
    SL_LINK_PUSHES = 1,
    SL_LINK_POPS_FIRST = 2,
    SL_LINK_FROM_READER = 4,
    SL_LINK_TO_ANY_ADDRESS = 8
};

/* Where an edge leads, and all else that a step needs of it. Building one so touches a quarter of a
 * cache line for each block. */
struct sl_link {
    uint32_t next;         /* SL_BLOCK_LOST until first followed */
    uint16_t instructions; /* 0, and no flags, until a step has passed the edge */
    uint8_t flags;         /* enum sl_link_flag */
};

struct sl_block_counts {
    uint64_t hits[2];    /* by outcome; kept only when counting */
    uint64_t cycles;     /* counts that the trace gave with or straight after this block */
    uint64_t misses;     /* times that following stopped here for lack of code */
    uint64_t atoms_lost; /* from then until the next address */
};

struct sl_address_slot {
    uint64_t address;
    uint32_t tag;
    uint32_t block;
};

enum { SL_TIDY_BYTES = 64 << 10 };

struct sl_flow;

struct sl_graph {
    struct sl_range *ranges; /* by edge */
    struct sl_link *links;   /* by edge */
    struct sl_block *blocks;
    struct sl_block_counts *counts;
    uint32_t block_count, block_capacity;

    struct sl_address_slot *index;
    uint32_t index_mask;

    struct sl_memo memo;
    struct sl_windows windows;
    struct sl_map pairs;     /* edge << 32 | target block: times an indirect branch went there */
    struct sl_map stretches; /* for flow/stretch.h */

    SL_ARRAY(struct sl_view) views;
    struct sl_map view_index;

    size_t untidied_bytes, unsettled_bytes; /* of trace */
    struct sl_flow *flows;                  /* those attached, as a list */
    uint32_t generation;                    /* changes when edge numbers lose their meaning */
    bool out_of_memory;                     /* sticky: results since then are incomplete */
};

/* Returns NULL if memory runs out. */
struct sl_graph *sl_graph_new(void);
void sl_graph_free(struct sl_graph *graph);

/* Forgets all code and counts. Attached flows keep their place and their trails. */
void sl_graph_clear(struct sl_graph *graph);

/* Whether it is time to harvest the counts and clear, to bound memory. */
bool sl_graph_is_full(const struct sl_graph *graph);

/* About how much memory its tables take. */
size_t sl_graph_bytes(const struct sl_graph *graph);

/* Moves one step's hits to the counts of its edges. */
SL_INLINE void sl_graph_settle_step(struct sl_graph *graph, struct sl_step *step)
{
    const uint32_t *edges = graph->memo.pool.items + step->edges;
    uint64_t hits = (uint64_t)(int64_t)step->hits;

    for (unsigned i = 0; hits && i < step->edge_count; i++)
        graph->counts[edges[i] / 2].hits[edges[i] % 2] += hits;
    step->hits = 0;
}

/* Brings `counts` up to date with the memo's hits. */
void sl_graph_settle_counts(struct sl_graph *graph);

/* Housekeeping that falls due as trace goes by. Not during a run. */
void sl_graph_tidy(struct sl_graph *graph);

SL_INLINE void sl_graph_count_bytes(struct sl_graph *graph, size_t bytes)
{
    graph->untidied_bytes += bytes;
    if (SL_UNLIKELY(graph->untidied_bytes >= SL_TIDY_BYTES))
        sl_graph_tidy(graph);
}

/* Whether paths through the code repeat enough for long steps to be used again. Real programs need
 * about one step for each block; branches that depend on random data need many more. */
SL_INLINE bool sl_graph_paths_repeat(const struct sl_graph *graph)
{
    return !graph->memo.rest_bytes && graph->memo.count < 2 * graph->block_count;
}

/* The block with this key, or SL_BLOCK_LOST. It moves to its home slot, where the hot loop looks.
 */
uint32_t sl_graph_find_target(struct sl_graph *graph, uint64_t address, uint32_t tag);

static inline const struct sl_view *sl_graph_view_of(const struct sl_graph *graph, uint32_t edge)
{
    return &graph->views.items[graph->blocks[edge / 2].view];
}

#endif
