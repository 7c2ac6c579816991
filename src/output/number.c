#include "output/number.h"

#include "util/text.h"

#include <stdio.h>

struct sl_number sl_grouped(uint64_t value)
{
    struct sl_number number = {0};
    char digits[20 + SL_TEXT_SLACK];
    size_t count = (size_t)(sl_put_decimal(digits, value) - digits);
    char *out = number.text;

    for (size_t i = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return number;
}

struct sl_number sl_byte_size(uint64_t size)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct sl_number number;
    unsigned unit = (63 - (unsigned)__builtin_clzll(size | 1)) / 10;

    snprintf(number.text, sizeof number.text, "%.*f %s", unit > 0,
             (double)size / (double)(UINT64_C(1) << 10 * unit), units[unit]);
    return number;
}

struct sl_number sl_percent(uint64_t part, uint64_t whole)
{
    struct sl_number number;
    double percent = whole ? 100.0 * (double)part / (double)whole : 0;

    if (part > 0 && percent < 0.05)
        return (struct sl_number){"<0.1%"};
    if (part < whole && percent >= 99.95)
        return (struct sl_number){">99.9%"};
    snprintf(number.text, sizeof number.text, "%.1f%%", percent);
    return number;
}
