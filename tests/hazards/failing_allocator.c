/* Linked around the command's allocations. The one that $SIGHTLINE_FAIL_AT numbers, from 1, fails;
 * without it, the number of allocations is printed at exit. */
#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static atomic_ulong allocations;

static bool fails(void)
{
    const char *chosen = getenv("SIGHTLINE_FAIL_AT");

    if (++allocations != (chosen ? strtoul(chosen, NULL, 10) : 0))
        return false;
    errno = ENOMEM;
    return true;
}

__attribute__((destructor)) static void print_count(void)
{
    if (!getenv("SIGHTLINE_FAIL_AT"))
        fprintf(stderr, "%lu\n", (unsigned long)allocations);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments bring their own */
#define WRAP(type, name, parameters, arguments, failure)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return fails() ? failure : __real_##name arguments;                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), NULL)
WRAP(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size), NULL)
WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), NULL)
WRAP(char *, strdup, (const char *text), (text), NULL)
WRAP(char *, strndup, (const char *text, size_t size), (text, size), NULL)
WRAP(int, vasprintf, (char **out, const char *format, va_list values), (out, format, values), -1)
