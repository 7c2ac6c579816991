/* The program that the demo capture traces. It sieves primes, sorts them by their Collatz chains,
 * and checks the order with a small stack machine. It needs no C library. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NOINLINE __attribute__((noinline))

enum { LIMIT = 1000, MAX_PRIMES = 200 };

struct prime {
    uint32_t value, steps;
};

typedef int comparison(const struct prime *, const struct prime *);

static bool composite[LIMIT];
static struct prime primes[MAX_PRIMES];

void write_text(int descriptor, const char *text, size_t size); /* in start.S */

NOINLINE static void print_number(uint32_t value)
{
    char text[12];
    size_t at = sizeof text;

    text[--at] = '\n';
    do
        text[--at] = (char)('0' + value % 10);
    while (value /= 10);
    write_text(1, text + at, sizeof text - at);
}

/* Never runs, so coverage has something to show. */
NOINLINE static void report_disorder(size_t index)
{
    write_text(2, "out of order: ", 14);
    print_number(primes[index].value);
}

NOINLINE static size_t sieve(void)
{
    size_t count = 0;

    for (uint32_t n = 2; n < LIMIT; n++) {
        if (composite[n])
            continue;
        primes[count++].value = n;
        for (uint32_t multiple = n * n; multiple < LIMIT; multiple += n)
            composite[multiple] = true;
    }
    return count;
}

static inline uint32_t collatz_next(uint32_t n)
{
    return n % 2 ? 3 * n + 1 : n / 2;
}

NOINLINE static uint32_t collatz_steps(uint32_t n)
{
    uint32_t steps = 0;

    for (; n != 1; n = collatz_next(n))
        steps++;
    return steps;
}

static int by_steps(const struct prime *a, const struct prime *b)
{
    if (a->steps != b->steps)
        return a->steps < b->steps ? -1 : 1;
    return a->value < b->value ? -1 : a->value > b->value;
}

static inline void swap(struct prime *a, struct prime *b)
{
    struct prime kept = *a;

    *a = *b;
    *b = kept;
}

NOINLINE static size_t partition(struct prime *items, size_t count, comparison *compare)
{
    size_t low = 0;

    swap(&items[count / 2], &items[count - 1]);
    for (size_t i = 0; i + 1 < count; i++)
        if (compare(&items[i], &items[count - 1]) < 0)
            swap(&items[i], &items[low++]);
    swap(&items[low], &items[count - 1]);
    return low;
}

NOINLINE static void quicksort(struct prime *items, size_t count, comparison *compare)
{
    while (count > 1) {
        size_t pivot = partition(items, count, compare);

        quicksort(items, pivot, compare);
        items += pivot + 1;
        count -= pivot + 1;
    }
}

enum operation { PUSH_INDEX, PUSH_ONE, SUBTRACT, LOAD_STEPS, AT_MOST, STOP };

NOINLINE static uint32_t interpret(const uint8_t *code, uint32_t index)
{
    uint32_t stack[4] = {0}, *top = stack;

    for (;; code++) {
        switch (*code) {
        case PUSH_INDEX: *++top = index; break;
        case PUSH_ONE: *++top = 1; break;
        case SUBTRACT: top--, top[0] -= top[1]; break;
        case LOAD_STEPS: *top = primes[*top].steps; break;
        case AT_MOST: top--, top[0] = top[0] <= top[1]; break;
        default: return *top;
        }
    }
}

NOINLINE static bool check_order(size_t count)
{
    static const uint8_t in_order[] = {PUSH_INDEX, PUSH_ONE,   SUBTRACT, LOAD_STEPS,
                                       PUSH_INDEX, LOAD_STEPS, AT_MOST,  STOP};

    for (uint32_t i = 1; i < count; i++) {
        if (!interpret(in_order, i)) {
            report_disorder(i);
            return false;
        }
    }
    return true;
}

NOINLINE int main(void)
{
    size_t count = sieve();

    for (size_t i = 0; i < count; i++)
        primes[i].steps = collatz_steps(primes[i].value);
    quicksort(primes, count, by_steps);
    print_number(primes[count - 1].value);
    return !check_order(count);
}
