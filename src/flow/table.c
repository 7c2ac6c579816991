#include "flow/table.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, LARGEST_SMALL_TABLE = 256 << 10 };

static size_t whole_pages(size_t size)
{
    return (size + SL_HUGE_PAGE - 1) & ~(size_t)(SL_HUGE_PAGE - 1);
}

static void *map_huge_pages(size_t size)
{
    char *mapped =
        mmap(NULL, size + SL_HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;

    size_t before = -(uintptr_t)mapped % SL_HUGE_PAGE;
    if (before)
        munmap(mapped, before);
    munmap(mapped + before + size, SL_HUGE_PAGE - before);
    madvise(mapped + before, size, MADV_HUGEPAGE); /* ordinary pages will do if it is refused */
    return mapped + before;
}

void *sl_table_new(size_t slots, size_t slot_size)
{
    if (slots > SIZE_MAX / 2 / slot_size)
        return NULL;

    size_t size = slots * slot_size;
    if (size > LARGEST_SMALL_TABLE)
        return map_huge_pages(whole_pages(size));

    void *table = aligned_alloc(CACHE_LINE, size);
    return table ? memset(table, 0, size) : NULL;
}

void sl_table_free(void *table, size_t slots, size_t slot_size)
{
    if (table && slots * slot_size > LARGEST_SMALL_TABLE)
        munmap(table, whole_pages(slots * slot_size));
    else
        free(table);
}
