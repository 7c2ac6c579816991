/* Adds up a result's repeated entries. */
#include "pipeline/result.h"

#include <stdlib.h>

enum { PREFETCHED = 32 }; /* slots that are on their way from memory at once */

struct key {
    uint64_t words[4];
};

struct kind {
    size_t size;
    struct key (*key_of)(const void *entry);
    void (*add)(void *sum, const void *entry);
    bool (*is_nothing)(const void *entry);
};

static struct key key_at(const struct sl_place *place, uint64_t first, uint64_t second)
{
    return (struct key){{first, second, (uintptr_t)place->code,
                         (uint64_t)place->spaces << 32 | (uint32_t)place->thread}};
}

static struct key key_of_miss(const void *entry)
{
    const struct sl_miss *miss = entry;
    return key_at(&miss->place, miss->address, 0);
}

static void add_miss(void *sum, const void *entry)
{
    ((struct sl_miss *)sum)->visits += ((const struct sl_miss *)entry)->visits;
    ((struct sl_miss *)sum)->atoms_lost += ((const struct sl_miss *)entry)->atoms_lost;
}

static bool is_no_miss(const void *entry)
{
    const struct sl_miss *miss = entry;
    return !miss->visits && !miss->atoms_lost;
}

static uint64_t shape_of(const struct sl_range *range)
{
    return (range->end - range->start) << 24 | (unsigned)range->waypoint << 16 |
           (unsigned)range->conditional << 8 | range->isa;
}

static struct key key_of_range(const void *entry)
{
    const struct sl_range_count *count = entry;
    return key_at(&count->place, count->range.start, shape_of(&count->range));
}

static void add_range(void *sum, const void *entry)
{
    struct sl_range_count *to = sum;
    const struct sl_range_count *from = entry;

    to->hits[0] += from->hits[0];
    to->hits[1] += from->hits[1];
    to->cycles += from->cycles;
}

static bool is_no_range(const void *entry)
{
    const struct sl_range_count *count = entry;
    return !count->hits[0] && !count->hits[1] && !count->cycles;
}

static struct key key_of_pair(const void *entry)
{
    const struct sl_pair_count *pair = entry;
    return key_at(&pair->place, pair->from, pair->to);
}

static void add_pair(void *sum, const void *entry)
{
    ((struct sl_pair_count *)sum)->hits += ((const struct sl_pair_count *)entry)->hits;
}

static bool is_no_pair(const void *entry)
{
    return !((const struct sl_pair_count *)entry)->hits;
}

/* The entries that are kept so far. A slot holds 0, or 1 + an entry's index and, in the bits that
 * this leaves, a part of its hash, which saves fetching entries only to tell them apart. */
struct table {
    char *entries;
    uint32_t *slots;
    uint32_t slot_count, index_mask, kept;
};

SL_INLINE uint32_t hash_of(struct key key)
{
    return sl_hash(key.words[0] ^ (uint64_t)sl_hash(key.words[1]) << 20 ^
                   (uint64_t)sl_hash(key.words[2] ^ sl_hash(key.words[3])) << 30);
}

SL_INLINE uint32_t home_of(const struct table *table, uint32_t hash)
{
    return (uint32_t)((uint64_t)hash * table->slot_count >> 32);
}

SL_INLINE void add_entry(struct table *table, const struct kind *kind, const char *entry,
                         uint32_t hash)
{
    uint32_t mark = __builtin_bswap32(hash) & ~table->index_mask, at = home_of(table, hash);

    for (; table->slots[at]; at = at + 1 < table->slot_count ? at + 1 : 0) {
        if ((table->slots[at] & ~table->index_mask) != mark)
            continue;

        char *kept = table->entries + ((table->slots[at] & table->index_mask) - 1) * kind->size;
        struct key found = kind->key_of(kept), key = kind->key_of(entry);
        if (!memcmp(&found, &key, sizeof key)) {
            kind->add(kept, entry);
            return;
        }
    }
    memmove(table->entries + table->kept * kind->size, entry, kind->size);
    table->slots[at] = mark | ++table->kept;
}

SL_INLINE size_t drop_nothings(char *entries, size_t count, const struct kind *kind)
{
    size_t kept = 0;

    for (char *entry = entries; entry < entries + count * kind->size; entry += kind->size)
        if (!kind->is_nothing(entry))
            memmove(entries + kept++ * kind->size, entry, kind->size);
    return kept;
}

SL_INLINE bool combine(void *items, size_t *count, const struct kind *kind)
{
    if (!*count)
        return true;

    struct table table = {.entries = items,
                          .slot_count = (uint32_t)*count * 3,
                          .index_mask = UINT32_MAX >> __builtin_clz((uint32_t)*count | 1)};
    if (*count > UINT32_MAX / 3 || !(table.slots = calloc(table.slot_count, sizeof *table.slots)))
        return false;
    for (size_t first = 0; first < *count; first += PREFETCHED) {
        const char *group = table.entries + first * kind->size;
        size_t size = SL_MIN(*count - first, PREFETCHED);
        uint32_t hashes[PREFETCHED];

        for (size_t i = 0; i < size; i++) {
            hashes[i] = hash_of(kind->key_of(group + i * kind->size));
            __builtin_prefetch(&table.slots[home_of(&table, hashes[i])]);
        }
        for (size_t i = 0; i < size; i++)
            add_entry(&table, kind, group + i * kind->size, hashes[i]);
    }
    free(table.slots);
    *count = drop_nothings(table.entries, table.kept, kind);
    return true;
}

static size_t size_of(const struct sl_result *result)
{
    return result->misses.count + result->ranges.count + result->pairs.count;
}

bool sl_result_combine(struct sl_result *result)
{
    struct kind misses = {sizeof(struct sl_miss), key_of_miss, add_miss, is_no_miss};
    struct kind ranges = {sizeof(struct sl_range_count), key_of_range, add_range, is_no_range};
    struct kind pairs = {sizeof(struct sl_pair_count), key_of_pair, add_pair, is_no_pair};

    bool ok = combine(result->misses.items, &result->misses.count, &misses) &&
              combine(result->ranges.items, &result->ranges.count, &ranges) &&
              combine(result->pairs.items, &result->pairs.count, &pairs);
    result->combined_size = size_of(result);
    return ok;
}

bool sl_result_compact(struct sl_result *result)
{
    if (size_of(result) <= result->combined_size + result->combined_size / 4)
        return true;
    return sl_result_combine(result);
}
