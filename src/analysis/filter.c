#include "analysis/filter.h"

#include "util/string.h"

#include <fnmatch.h>

/* A C++ name needs no parameter list, and a name may hold what a pattern would misread. */
static bool name_matches(const char *wanted, const char *name)
{
    size_t size = strlen(wanted);

    return name && ((strncmp(name, wanted, size) == 0 && (!name[size] || name[size] == '(')) ||
                    fnmatch(wanted, name, 0) == 0);
}

static bool number_matches(const char *wanted, uint64_t number)
{
    uint64_t value;
    return sl_parse_number(wanted, &value) && value == number;
}

bool sl_filter_has_function(const struct sl_filter *filter, const char *name)
{
    for (size_t i = 0; i < filter->functions.count; i++) {
        if (name_matches(filter->functions.items[i], name))
            return true;
    }
    return filter->functions.count == 0;
}

bool sl_filter_has_symbol(const struct sl_filter *filter, struct sl_binary *binary,
                          const struct sl_function *function)
{
    return sl_filter_has_function(filter, function ? function->symbol : NULL) ||
           (function && sl_filter_has_function(filter, sl_function_name(binary, function)));
}

static bool thread_matches(const char *wanted, const struct sl_capture *capture,
                           const struct sl_context *context)
{
    if (context->thread < 0)
        return context->has_context_id && number_matches(wanted, context->context_id);

    const struct sl_thread *thread = sl_capture_thread(capture, context->thread);
    return number_matches(wanted, (uint64_t)context->thread) ||
           (thread && name_matches(wanted, thread->name));
}

bool sl_filter_has_thread(const struct sl_filter *filter, const struct sl_capture *capture,
                          const struct sl_context *context)
{
    bool thread = filter->threads.count == 0;
    bool process = filter->processes.count == 0;

    for (size_t i = 0; i < filter->threads.count; i++)
        thread = thread || thread_matches(filter->threads.items[i], capture, context);
    for (size_t i = 0; i < filter->processes.count && context->process >= 0; i++)
        process = process || number_matches(filter->processes.items[i], (uint64_t)context->process);
    return thread && process;
}

bool sl_filter_has_time(const struct sl_filter *filter, const struct sl_capture *capture,
                        uint64_t timestamp)
{
    uint64_t time = timestamp ? sl_clock_nanoseconds(&capture->clock, timestamp) : 0;
    return time >= filter->from && (!filter->before || time < filter->before);
}
