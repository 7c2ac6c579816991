/* Follows one source through the code. Protocols translate their packets into these calls; the
 * results gather in the trail and, when counting, in the graph. flow/run.h is the hot-loop form. */
#ifndef SL_FLOW_FLOW_H
#define SL_FLOW_FLOW_H

#include "flow/graph.h"

/* Atoms travel as one word: oldest in bit 0, 1 for executed, and a 1 above the newest. */
enum { SL_NO_ATOMS = 1, SL_ATOM_N = 2, SL_ATOM_E = 3, SL_MAX_ATOMS = 24 };

enum { SL_MAX_JOINED = 4 }; /* packets of atoms in one step */

/* One E atom whose target the trace gives next, as a PTM branch packet does. */
#define SL_ATOM_TO_ADDRESS UINT32_C(0x80000003)

SL_INLINE unsigned sl_atom_count(uint32_t atoms)
{
    return 31 - (unsigned)__builtin_clz(atoms & 0x7fffffff);
}

#define SL_KIND_BIT(kind) (UINT32_C(1) << (kind))
#define SL_ALL_KINDS UINT32_MAX

struct sl_flow_options {
    uint32_t kinds;       /* SL_KIND_BIT of each kind, ranges aside, that the trail should keep */
    uint32_t checks;      /* enum sl_check */
    uint32_t range_limit; /* instructions in a range; 0 for the default */
    bool ordered;         /* put ranges in the trail instead of counting them in the graph */
    bool stamps;          /* ordered: also keep each range's packet offset */
    bool pairs;           /* counting: also count where each indirect branch went */
    bool sums_cycles;     /* counting: nobody reads the cycles of each block */
    bool sums_hits;       /* counting: nor the hits of each edge */
    bool split_threads;   /* counting: keep threads apart */
    bool split_source_ranges; /* ETE: end a range at each waypoint that a Source Address passes */
    bool resync_on_mismatch;  /* after a failed check, wait for a sync point, not just an address */
    bool pause_at_context;    /* no code is read until the client has seen a context or a miss */
    bool assume_sync;         /* parse from the first byte without waiting for a sync packet */
};

/* The range that a tally would give an element's cycles to. */
enum sl_payer { SL_NO_PAYER, SL_LATEST_RANGE_PAYS, SL_NEXT_RANGE_PAYS };

/* Any element but a range. It happened after the first `after` edges of its trail. */
struct sl_event {
    struct sl_element element;
    uint32_t after;
    uint8_t payer; /* enum sl_payer */
};

enum { SL_TRAIL_EDGES = 2048, SL_TRAIL_EVENTS = 256, SL_TRAIL_SLACK = 128 };

/* Output since the last sl_flow_clear_trail. It grows if one packet needs more than the limits. */
struct sl_trail {
    SL_ARRAY(uint32_t) edges;  /* graph->ranges[edge] is the range */
    SL_ARRAY(uint32_t) stamps; /* beside each edge, the low half of its packet's offset */
    SL_ARRAY(struct sl_event) events;
    struct sl_context context; /* as they stood before the first entry */
    uint64_t timestamp;
};

/* How many edges come before this event, or all of them if the events are used up. */
SL_INLINE size_t sl_edges_before(const struct sl_trail *trail, size_t event)
{
    return event < trail->events.count ? trail->events.items[event].after : trail->edges.count;
}

struct sl_totals {
    uint64_t bytes, unsynced_bytes; /* all of the source's; those skipped for want of a sync */
    uint64_t instructions, ranges, cycles;
    uint64_t atoms_lost; /* traced, but not placed in the code */
    uint64_t syncs, reserved_packets;
    uint64_t gaps;                                /* not counting those that continue another */
    uint64_t gaps_by_reason[SL_GAP_REASON_COUNT]; /* all of them */
    uint64_t elements[SL_ELEMENT_KIND_COUNT];     /* by kind, ranges aside */
};

void sl_totals_add(struct sl_totals *sum, const struct sl_totals *more);

enum { SL_RETURN_STACK_SLOTS = 32 }; /* hardware keeps at most 15 entries */

/* The part of a flow's state that does not refer to the graph. Free of padding, for memcmp. */
struct sl_flow_facts {
    struct sl_context context;
    uint64_t timestamp;
    uint64_t turn;           /* see struct sl_moment */
    uint64_t interrupted_at; /* where an exception struck inside an IT block */
    uint32_t fragment;
    uint8_t interrupted_it;
    bool in_gap;           /* nothing was followed since the code last ran out */
    bool stack_incomplete; /* calls went unseen, so running out of returns is no surprise */
    bool expects_vector;   /* the next address is an exception's handler */
};

struct sl_flow {
    uint32_t block;                        /* where the next atom applies */
    uint32_t last_edge;                    /* 0 after a break in the flow */
    uint32_t stack[SL_RETURN_STACK_SLOTS]; /* blocks; a ring whose free slots are SL_BLOCK_LOST */
    uint32_t stack_top;
    uint32_t missed_block; /* where the code ran out, while the address is lost for that reason */
    uint32_t view;
    uint32_t epoch; /* reader code checked in another epoch may be stale */
    struct sl_flow_facts facts;
    uint64_t ranges_at_gap;
    uint32_t prepaid_cycles;            /* within a packet: given to `block` ahead of its atom */
    enum sl_gap_reason last_gap_reason; /* for the protocol, straight after a mismatch */

    int32_t weight; /* added to the graph's counts: 1, or 0 to warm up, or -1 to take back */
    bool paused;    /* by pause_at_context, until the trail is cleared */
    bool prompt;    /* ETMv4 with stamps: the owner drains after each packet that yields anything */
    bool code_may_change; /* it comes from a reader, or from a buffer that its owner rewrites */
    uint8_t dialect;
    uint8_t trace_id;
    uint32_t source;
    struct sl_flow_options options;
    struct sl_chooser chooser;
    struct sl_graph *graph;
    struct sl_flow *next_attached;

    struct sl_trail trail;
    struct sl_totals totals;
};

/* ---- For the owner ---- */

/* The caller has zeroed the flow and set dialect, trace_id, source, options and chooser. */
bool sl_flow_attach(struct sl_flow *flow, struct sl_graph *graph);
void sl_flow_detach(struct sl_flow *flow);

void sl_flow_clear_trail(struct sl_flow *flow);

/* Whether the trail should be drained before the next packet. */
SL_INLINE bool sl_flow_wants_drain(const struct sl_flow *flow)
{
    if (SL_UNLIKELY(flow->prompt))
        return flow->trail.edges.count || flow->trail.events.count;
    return flow->trail.edges.count >= SL_TRAIL_EDGES ||
           flow->trail.events.count >= SL_TRAIL_EVENTS || flow->paused;
}

/* The trace that follows is from this fragment of the buffer, which may be another thread's. */
void sl_flow_enter_fragment(struct sl_flow *flow, uint32_t fragment);

/* ---- For protocols. `offset` is always the capture offset of the packet concerned. ---- */

/* Records an element; the caller sets its kind, payload and offset. Use the calls below for the
 * kinds that have one. */
void sl_flow_emit(struct sl_flow *flow, const struct sl_element *element);

/* Reports a gap and loses the address. */
void sl_flow_gap(struct sl_flow *flow, struct sl_gap gap, uint64_t offset);

/* A gap that quotes the offending packet. */
void sl_flow_bad_packet(struct sl_flow *flow, enum sl_gap_reason reason, const uint8_t *bytes,
                        size_t size, uint64_t offset);

/* Reports that the protocol now waits for a sync point; loses the address and the return stack. */
void sl_flow_unsynced(struct sl_flow *flow, enum sl_unsync_reason reason, uint64_t offset);

/* Switches to the context's code and reports it. The flow fills in process and thread. */
void sl_flow_context(struct sl_flow *flow, const struct sl_context *context, uint64_t offset);
void sl_flow_context_silently(struct sl_flow *flow, const struct sl_context *context);

void sl_flow_timestamp(struct sl_flow *flow, uint64_t timestamp, uint64_t offset);

/* When counting, the cycles go to the latest range, or with `of_next` to the coming one. */
void sl_flow_cycles(struct sl_flow *flow, struct sl_cycles cycles, uint64_t offset);

/* The same for cycles that go elsewhere than `of_next` tells the reader. */
void sl_flow_cycles_of(struct sl_flow *flow, enum sl_payer payer, struct sl_cycles cycles,
                       uint64_t offset);

/* For an ordered flow: cycles that came after the first `after` edges of the trail, and after all
 * of its events. */
void sl_flow_list_cycles(struct sl_flow *flow, size_t after, enum sl_payer payer,
                         struct sl_cycles cycles, uint64_t offset);

SL_INLINE bool sl_flow_lists_cycles(const struct sl_flow *flow)
{
    return flow->options.kinds & SL_KIND_BIT(SL_ELEMENT_CYCLES);
}

/* Reports the exception and loses the address; the next one is reported as its vector. */
void sl_flow_exception(struct sl_flow *flow, const struct sl_exception *exception, uint64_t offset);

/* The same, but atoms that come before any address continue from where the exception struck. */
void sl_flow_exception_in_place(struct sl_flow *flow, const struct sl_exception *exception,
                                uint64_t offset);

/* Counts atoms as lost. */
void sl_flow_drop_atoms(struct sl_flow *flow, uint64_t count);

/* Forgets the address without reporting anything. Call it before an address that need not follow
 * from the code, such as the first after tracing was off. */
void sl_flow_lose_address(struct sl_flow *flow);
void sl_flow_clear_returns(struct sl_flow *flow);

/* The calls that return bool give false when the trace contradicts the code and
 * options.resync_on_mismatch asks the protocol to wait for a sync point. The gap has been reported
 * in any case. */

/* Execution continues here. If the code led somewhere else, that is SL_GAP_WRONG_ADDRESS. */
bool sl_flow_address(struct sl_flow *flow, uint64_t address, enum sl_isa isa, uint64_t offset);

/* One range for each atom. Atoms are dropped, and counted as lost, while the address is unknown. */
bool sl_flow_atoms(struct sl_flow *flow, uint32_t atoms, uint64_t offset);

/* If a branch target is awaited and there is a return stack, takes the target from it. */
bool sl_flow_take_return(struct sl_flow *flow, uint64_t offset);

/* One range from the current address up to the first instruction boundary at or past `end`, through
 * any waypoints; execution continues behind it. Nothing if the address is unknown. */
bool sl_flow_run_to(struct sl_flow *flow, uint64_t end, uint64_t offset);

/* No branch was taken before `end`: one range for each waypoint that lies wholly before it. */
bool sl_flow_run_straight(struct sl_flow *flow, uint64_t end, uint64_t offset);

/* If code is missing below `end`, reports that the instructions up to there are lost with it. */
void sl_flow_miss_until(struct sl_flow *flow, uint64_t end, uint64_t offset);

/* The instruction at `address` was a taken waypoint, and none before it was. If the current address
 * is unknown, the range is that instruction alone, in `isa`. */
bool sl_flow_run_through(struct sl_flow *flow, uint64_t address, enum sl_isa isa, uint64_t offset);

/* `count` instructions ran and led to `next`: a range if the code leaves no doubt, otherwise
 * SL_ELEMENT_UNKNOWN_PATH. Loses the address. */
void sl_flow_run_count(struct sl_flow *flow, uint32_t count, uint64_t next, uint64_t offset);

SL_INLINE bool sl_flow_knows_address(const struct sl_flow *flow)
{
    return flow->block >= SL_BLOCK_FIRST_REAL;
}

/* Only `start` and `isa` are meaningful, and only if the address is known. */
SL_INLINE const struct sl_range *sl_flow_position(const struct sl_flow *flow)
{
    return &flow->graph->ranges[(size_t)flow->block * 2];
}

#endif
