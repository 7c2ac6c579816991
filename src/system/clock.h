#ifndef SL_SYSTEM_CLOCK_H
#define SL_SYSTEM_CLOCK_H

#include <stdint.h>
#include <time.h>

/* Since some fixed moment; never goes back. */
static inline uint64_t sl_milliseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

#endif
