/* A packed posting is two bits of width for each word, and then the words. Those of the key are
 * differences from the posting before. Neither packing nor unpacking branches on a width. */
#include "analysis/ledger.h"

#include "util/sort.h"

#include <stdlib.h>

enum { WIDTH_BITS = 2, HEADER_BYTES = 2 };

/* A word is always moved whole, so there must be room for this much behind the last. */
enum { LONGEST_POSTING = HEADER_BYTES + sizeof(struct sl_posting) };

static const uint8_t bytes_of_width[] = {0, 1, 3, 8};
static const uint64_t most_of_width[] = {0, 0xff, 0xffffff, UINT64_MAX};

/* Small negative numbers become small too. */
SL_INLINE uint64_t fold_sign(uint64_t word)
{
    return word << 1 ^ -(word >> 63);
}

SL_INLINE uint64_t unfold_sign(uint64_t word)
{
    return word >> 1 ^ -(word & 1);
}

struct page_writer {
    struct sl_ledger_page page;
    uint64_t key[SL_KEY_WORDS];
};

SL_INLINE bool write_posting(struct page_writer *writer, const struct sl_posting *posting)
{
    if (!(posting->sums[0] | posting->sums[1] | posting->sums[2]))
        return true;
    if (!SL_RESERVE(writer->page.bytes, LONGEST_POSTING))
        return false;

    uint8_t *header = writer->page.bytes.items + writer->page.bytes.count;
    uint8_t *at = header + HEADER_BYTES;
    uint16_t widths = 0;

#pragma GCC unroll 7
    for (unsigned i = 0; i < SL_KEY_WORDS + SL_SUM_WORDS; i++) {
        uint64_t word = fold_sign(i < SL_KEY_WORDS ? posting->key[i] - writer->key[i]
                                                   : posting->sums[i - SL_KEY_WORDS]);
        unsigned width =
            (word > most_of_width[0]) + (word > most_of_width[1]) + (word > most_of_width[2]);

        if (i < SL_KEY_WORDS)
            writer->key[i] = posting->key[i];
        memcpy(at, &word, sizeof word);
        at += bytes_of_width[width];
        widths |= width << WIDTH_BITS * i;
    }
    memcpy(header, &widths, sizeof widths);
    writer->page.bytes.count += (size_t)(at - header);
    writer->page.count++;
    return true;
}

static struct sl_ledger_cursor begin_page(const struct sl_ledger_page *page)
{
    return (struct sl_ledger_cursor){.at = page->bytes.items, .left = page->count};
}

struct sl_ledger_cursor sl_ledger_begin(const struct sl_ledger *ledger)
{
    return ledger->pages.count ? begin_page(ledger->pages.items) : (struct sl_ledger_cursor){0};
}

SL_INLINE bool read_posting(struct sl_ledger_cursor *cursor)
{
    if (!cursor->left)
        return false;

    unsigned widths = sl_load16(cursor->at);
    const uint8_t *at = cursor->at + HEADER_BYTES;

#pragma GCC unroll 7
    for (unsigned i = 0; i < SL_KEY_WORDS + SL_SUM_WORDS; i++) {
        unsigned width = (widths >> WIDTH_BITS * i) % SL_COUNT_OF(bytes_of_width);
        uint64_t word = unfold_sign(sl_load64(at) & most_of_width[width]);

        at += bytes_of_width[width];
        if (i < SL_KEY_WORDS)
            cursor->posting.key[i] += word;
        else
            cursor->posting.sums[i - SL_KEY_WORDS] = word;
    }
    cursor->at = at;
    cursor->left--;
    return true;
}

bool sl_ledger_next(struct sl_ledger_cursor *cursor)
{
    return read_posting(cursor);
}

static inline int compare_keys(const void *left, const void *right)
{
    const struct sl_posting *a = left, *b = right;
    unsigned i = 0;

    while (i < SL_KEY_WORDS - 1 && a->key[i] == b->key[i])
        i++;
    return SL_COMPARE(a->key[i], b->key[i]);
}

static inline void add_sums(void *sum, const void *item)
{
#pragma GCC unroll 3
    for (unsigned i = 0; i < SL_SUM_WORDS; i++)
        ((struct sl_posting *)sum)->sums[i] += ((const struct sl_posting *)item)->sums[i];
}

/* Cursors as a binary heap, with the lowest key first. */
struct heap {
    struct sl_ledger_cursor **cursors;
    size_t count;
};

SL_INLINE bool comes_before(const struct sl_ledger_cursor *a, const struct sl_ledger_cursor *b)
{
    return compare_keys(&a->posting, &b->posting) < 0;
}

SL_INLINE void sift_down(struct heap heap, size_t at)
{
    struct sl_ledger_cursor *moving = heap.cursors[at];

    for (size_t child; (child = 2 * at + 1) < heap.count; at = child) {
        child +=
            child + 1 < heap.count && comes_before(heap.cursors[child + 1], heap.cursors[child]);
        if (!comes_before(heap.cursors[child], moving))
            break;
        heap.cursors[at] = heap.cursors[child];
    }
    heap.cursors[at] = moving;
}

static bool write_merged(struct page_writer *writer, struct heap heap)
{
    struct sl_posting sum = {0};

    for (size_t at = heap.count / 2; at-- > 0;)
        sift_down(heap, at);
    while (heap.count) {
        struct sl_ledger_cursor *lowest = heap.cursors[0];

        if (!compare_keys(&sum, &lowest->posting))
            add_sums(&sum, &lowest->posting);
        else if (write_posting(writer, &sum))
            sum = lowest->posting;
        else
            return false;
        if (!read_posting(lowest))
            heap.cursors[0] = heap.cursors[--heap.count];
        sift_down(heap, 0);
    }
    return write_posting(writer, &sum);
}

static void free_pages(struct sl_ledger *ledger)
{
    SL_EACH (page, ledger->pages)
        free(page->bytes.items);
    ledger->pages.count = 0;
}

static bool merge_pages(struct sl_ledger *ledger)
{
    size_t count = ledger->pages.count;
    struct sl_ledger_cursor *cursors = calloc(count, sizeof *cursors);
    struct heap heap = {.cursors = calloc(count, sizeof(void *))};
    struct page_writer writer = {0};
    bool ok =
        cursors && heap.cursors && SL_RESERVE(writer.page.bytes, ledger->pages.items->bytes.count);

    for (size_t i = 0; ok && i < count; i++) {
        cursors[i] = begin_page(&ledger->pages.items[i]);
        heap.cursors[heap.count] = &cursors[i];
        heap.count += read_posting(&cursors[i]);
    }
    ok = ok && write_merged(&writer, heap);
    if (ok) {
        free_pages(ledger);
        ledger->pages.items[ledger->pages.count++] = writer.page;
    } else {
        free(writer.page.bytes.items);
    }
    free(cursors);
    free(heap.cursors);
    return ok;
}

/* Later pages may only repeat the first, so they are kept to half of its length. */
static bool is_due_for_merging(const struct sl_ledger *ledger)
{
    size_t later = 0;

    for (size_t i = 1; i < ledger->pages.count; i++)
        later += ledger->pages.items[i].count;
    return 2 * later > ledger->pages.items->count;
}

bool sl_ledger_pack(struct sl_ledger *ledger)
{
    struct page_writer writer = {0};
    bool ok = true;

    if (!ledger->loose.count)
        return true;
    SL_ADD_UP_BY_KEY(ledger->loose, compare_keys, add_sums);
    SL_EACH (posting, ledger->loose)
        ok = ok && write_posting(&writer, posting);
    sl_array_trim(&writer.page.bytes.items, writer.page.bytes.count + sizeof(uint64_t),
                  &writer.page.bytes.capacity, 1);
    if (!ok || !SL_APPEND(ledger->pages, writer.page)) {
        free(writer.page.bytes.items);
        return false;
    }
    free(ledger->loose.items);
    memset(&ledger->loose, 0, sizeof ledger->loose);
    return !is_due_for_merging(ledger) || merge_pages(ledger);
}

bool sl_ledger_close(struct sl_ledger *ledger)
{
    bool ok = sl_ledger_pack(ledger) && (ledger->pages.count < 2 || merge_pages(ledger));

    ledger->count = sl_ledger_begin(ledger).left;
    return ok;
}

bool sl_ledger_absorb(struct sl_ledger *ledger, struct sl_ledger *emptied)
{
    if (!sl_ledger_close(emptied))
        return false;
    if (!emptied->count)
        return true;
    if (!SL_APPEND(ledger->pages, emptied->pages.items[0]))
        return false;
    emptied->pages.count = emptied->count = 0;
    return !is_due_for_merging(ledger) || merge_pages(ledger);
}

void sl_ledger_release(struct sl_ledger *ledger)
{
    free_pages(ledger);
    free(ledger->pages.items);
    free(ledger->loose.items);
    *ledger = (struct sl_ledger){0};
}
