/* Nearly every traced address is a return address, a function or a case of a switch, and so comes
 * straight after a call or an unconditional jump. About one instruction in eight does. Each pair of
 * a traced address and such a landing place votes for the shift that would make them meet. */
#include "analysis/doctor/locate.h"

#include "isa/isa.h"

#include <stdlib.h>

enum {
    MOST_VOTERS = 200,
    FEWEST_VOTERS = 24,
    VOTE_BUDGET = 6 << 20,
    LARGEST_SEARCH = 48 << 20, /* bytes of a region */
    PAGE = 4096
};

typedef SL_ARRAY(uint32_t) offset_list;

struct group {
    const struct sl_target *targets;
    size_t count;
};

struct election {
    const struct sl_region *region;
    size_t size;
    unsigned grain; /* log2 of the smallest shift */
    offset_list landings;
    struct sl_placement *best;
};

static bool list_landings(struct election *election, enum sl_isa isa)
{
    const uint8_t *bytes = election->region->bytes;

    for (size_t at = 0; at + 4 <= election->size; at += isa == SL_ISA_T32 ? 2 : 4) {
        uint32_t opcode = sl_load32(bytes + at);
        if (isa == SL_ISA_A64 && !sl_a64_may_be_waypoint(opcode))
            continue;

        struct sl_instruction instruction = sl_isa_classify(isa, opcode, 0, 0);
        bool branches = instruction.waypoint == SL_WAYPOINT_DIRECT ||
                        instruction.waypoint == SL_WAYPOINT_INDIRECT;
        if (branches && (!instruction.conditional || instruction.role == SL_ROLE_CALL) &&
            !SL_APPEND(election->landings, (uint32_t)(at + instruction.size)))
            return false;
    }
    return true;
}

/* The first half of `best` is for shifts of whole pages. */
static void nominate(struct election *election, uint64_t shift, unsigned votes)
{
    struct sl_placement *best = election->best + (shift % PAGE ? SL_PLACEMENTS / 2 : 0);
    struct sl_placement next = {.shift = shift, .votes = votes};

    for (size_t i = 0; i < SL_PLACEMENTS / 2; i++) {
        if (next.votes > best[i].votes) {
            struct sl_placement displaced = best[i];
            best[i] = next;
            next = displaced;
        }
    }
}

static size_t voter_step(const struct election *election, struct group group)
{
    size_t wanted = VOTE_BUDGET / (election->landings.count + 1);

    return (group.count - 1) / SL_MIN(SL_MAX(wanted, FEWEST_VOTERS), MOST_VOTERS) + 1;
}

static unsigned count_voters(const struct election *election, struct group group, uint64_t shift)
{
    unsigned voters = 0;

    for (size_t i = 0; i < group.count; i += voter_step(election, group))
        voters += group.targets[i].address - shift - election->region->first < election->size;
    return voters;
}

/* Slot n stands for the region's last byte lying n grains above the group's first address. */
static bool vote(struct election *election, struct group group)
{
    unsigned grain = election->grain;
    uint64_t low = group.targets[0].address;
    size_t slots =
        ((size_t)(group.targets[group.count - 1].address - low + election->size) >> grain) + 2;
    uint8_t *votes = calloc(slots, 1);

    if (!votes)
        return false;
    for (size_t i = 0; i < group.count; i += voter_step(election, group)) {
        size_t base = (size_t)(group.targets[i].address - low) + election->size;
        SL_EACH (landing, election->landings)
            votes[(base - *landing) >> grain]++;
    }

    uint64_t origin = low - election->size - election->region->first;
    for (size_t slot = 0; slot < slots; slot++) {
        uint64_t shift = origin + (slot << grain);
        if (votes[slot] >
            election->best[(shift % PAGE ? SL_PLACEMENTS : SL_PLACEMENTS / 2) - 1].votes)
            nominate(election, shift, votes[slot]);
    }
    for (size_t i = 0; i < SL_PLACEMENTS; i++)
        election->best[i].voters = count_voters(election, group, election->best[i].shift);
    free(votes);
    return true;
}

/* Addresses further from the anchor than the region is long cannot share it. */
static struct group near(uint64_t anchor, size_t size, const struct sl_target *targets,
                         size_t count)
{
    struct group group = {targets, 0};

    for (size_t i = 0; i < count; i++)
        if (SL_MAX(targets[i].address, anchor) - SL_MIN(targets[i].address, anchor) < size &&
            !group.count++)
            group.targets = targets + i;
    return group;
}

bool sl_locate_region(const struct sl_region *region, uint64_t anchor,
                      const struct sl_target *targets, size_t count,
                      struct sl_placement best[SL_PLACEMENTS])
{
    struct election election = {
        .region = region,
        .size = (size_t)SL_MIN(region->last - region->first + 1, LARGEST_SEARCH) & ~(size_t)3,
        .best = best};
    struct group group = near(anchor, election.size, targets, count);
    size_t by_isa[SL_ISA_JAZELLE + 1] = {0};
    enum sl_isa isa = SL_ISA_A64;

    memset(best, 0, SL_PLACEMENTS * sizeof *best);
    if (group.count < 2)
        return true;
    for (const struct sl_target *target = group.targets; target < group.targets + group.count;
         target++)
        if (++by_isa[target->isa] > by_isa[isa] && target->isa <= SL_ISA_A64)
            isa = target->isa;
    election.grain = isa == SL_ISA_T32 ? 1 : 2;

    bool done = list_landings(&election, isa) && vote(&election, group);
    free(election.landings.items);
    return done;
}
