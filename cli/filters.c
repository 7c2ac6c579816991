#include "filters.h"

#include "message.h"
#include "util/string.h"

#include <ctype.h>
#include <stdlib.h>

enum { NANOSECONDS = 1000000000 };

/* Leaves `time` as it is if the text has no number. Returns the end, or NULL. */
static const char *scan_time(const char *text, bool in_seconds, uint64_t *time)
{
    if (!*text || *text == ',')
        return text;
    text = sl_scan_number(text, time);
    if (!text || !in_seconds)
        return text;
    if (*time >= UINT64_MAX / NANOSECONDS)
        return NULL;
    *time *= NANOSECONDS;
    if (*text == '.') {
        for (uint64_t unit = NANOSECONDS / 10; isdigit((unsigned char)*++text); unit /= 10)
            *time += unit * (uint64_t)(*text - '0');
    }
    return text;
}

bool cli_filters_by_moment(const struct cli *cli)
{
    return cli->time_span || cli->filter.threads.count || cli->filter.processes.count;
}

enum cli_status cli_filter_for(const struct cli *cli, struct sl_filter *filter)
{
    bool in_seconds = cli->capture->clock.known;
    uint64_t until = UINT64_MAX, number;

    *filter = cli->filter;
    SL_EACH (process, filter->processes)
        if (!sl_parse_number(*process, &number))
            return cli_bad_usage(cli, "--pid '%s': expected a number; --thread takes names",
                                 *process);
    if (!cli->time_span)
        return CLI_DONE;

    const char *end = scan_time(cli->time_span, in_seconds, &filter->from);
    end = end && *end == ',' ? scan_time(end + 1, in_seconds, &until) : NULL;
    if (!end || *end || until < filter->from)
        return cli_bad_usage(cli, "--time '%s': expected START,END in %s, the earlier first",
                             cli->time_span,
                             in_seconds ? "seconds" : "whole ticks, as this capture has no clock");
    filter->before = until + 1;
    return CLI_DONE;
}

static bool has_name(const struct sl_capture_source *source, const char *wanted)
{
    return source->name && sl_same_word(source->name, wanted);
}

static bool has_cpu(const struct sl_capture_source *source, const char *wanted)
{
    int own = source->cpu >= 0 ? source->cpu : source->core_number;
    uint64_t cpu;

    return own >= 0 && sl_parse_number(wanted, &cpu) && cpu == (uint64_t)own;
}

/* Returns the first word that matches no source, or NULL. */
static const char *mark(bool *sources, const struct sl_capture *capture, const cli_list *words,
                        bool (*matches)(const struct sl_capture_source *, const char *))
{
    for (size_t i = 0; i < words->count; i++) {
        bool found = false;
        for (size_t k = 0; k < capture->sources.count; k++) {
            if (matches(&capture->sources.items[k], words->items[i]))
                sources[k] = found = true;
        }
        if (!found)
            return words->items[i];
    }
    return NULL;
}

enum cli_status cli_choose_sources(struct cli *cli)
{
    const struct sl_capture *capture = cli->capture;

    if (cli->source_names.count + cli->cpus.count == 0)
        return CLI_DONE;
    cli->chosen_sources = calloc(capture->sources.count + 1, sizeof(bool));
    if (!cli->chosen_sources)
        return cli_check(SL_ERR_MEMORY, NULL);

    const char *name = mark(cli->chosen_sources, capture, &cli->source_names, has_name);
    const char *cpu = mark(cli->chosen_sources, capture, &cli->cpus, has_cpu);
    if (name || cpu)
        return cli_bad_usage(cli, "%s has no source %s '%s'; `sightline info` lists them",
                             capture->path, name ? "named" : "on CPU", name ? name : cpu);
    return CLI_DONE;
}
