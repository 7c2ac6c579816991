#include "arguments.h"

#include "message.h"
#include "util/string.h"

#include <assert.h>
#include <getopt.h>
#include <stdlib.h>

enum { MAX_TRACE_ID = 0x7f, FIRST_LONG_CODE = 256 };

static const char *set_ids(const struct cli_option *option, const char *text)
{
    struct sl_open_options *open = option->target;

    do {
        uint64_t id;
        text = sl_scan_number(text, &id);
        if (!text || (*text && *text != ',') || id > MAX_TRACE_ID)
            return "trace IDs up to 0x7f, such as 0x10,0x12";
        if (!SL_APPEND(open->ids, (uint8_t)id))
            return cli_no_memory;
    } while (*text++);
    return NULL;
}

static const char *set_threads(const struct cli_option *option, const char *text)
{
    uint64_t count;
    const char *end = sl_scan_number(text, &count);

    if (!end || *end || count < 1 || count > CLI_MAX_THREADS)
        return "a number from 1 to 256";
    *(unsigned *)option->target = (unsigned)count;
    return NULL;
}

static void add(struct cli_options *options, struct cli_option option)
{
    assert(options->count < CLI_MAX_OPTIONS);
    options->items[options->count++] = option;
}

static void add_table(struct cli_options *options, const struct cli_option *table)
{
    for (; table && table->name; table++)
        add(options, *table);
}

static void add_input_options(struct cli_options *options, struct sl_open_options *open)
{
    const struct cli_option table[] = {
        CLI_LIST("image", "FILE[@ADDRESS]", &open->images,
                 "code that ran: a raw dump at ADDRESS, or an ELF file, for which ADDRESS is the "
                 "load bias; may be repeated"),
        CLI_TEXT("symfs", "DIR", &open->symfs, "look for a recording's binaries under DIR"),
        CLI_TEXT("vmlinux", "FILE", &open->vmlinux, "the kernel's ELF file"),
        CLI_TEXT("buildid-dir", "DIR", &open->buildid_dir,
                 "perf's build-ID cache (default: ~/.debug)"),
        CLI_OPTION("id", "ID", set_ids, open,
                   "only the sources with these trace IDs; for a raw buffer, declares them"),
        CLI_TEXT("protocol", "etm3|ptm|etm4|ete|stm|itm|mtb", &open->protocol,
                 "the trace protocol; sources that differ are added as in etm3,0x13:ptm"),
        CLI_TEXT("framing", "raw|coresight|tpiu|dstream", &open->framing,
                 "how the buffer wraps its sources' bytes"),
        CLI_TEXT("frame-offset", "N", &open->frame_offset, "the first frame starts N bytes in"),
        CLI_TEXT("swap-bytes", "0|2|4|8", &open->swap_bytes,
                 "reverse the bytes of each word of this size"),
        CLI_FLAG("assume-sync", &open->assume_sync,
                 "best effort: parse from the first byte, without waiting for a sync packet"),
        CLI_TEXT("core", "NAME", &open->core, "the traced core, such as Cortex-M7"),
        CLI_LIST("reg", "NAME=VALUE", &open->regs,
                 "a trace unit register, such as TRCCONFIGR=0xc1, or 0x13:ETMCR=0x1000 for one "
                 "trace ID; may be repeated"),
        CLI_TEXT("wire", "uart|manchester|parallel|oflow", &open->wire,
                 "how a .sr file's pins carry trace, or that a stream is orbuculum's OFLOW"),
        CLI_TEXT("pins", "PIN[,PIN...]", &open->pins,
                 "a .sr file's SWO pin, or its TRACEDATA pins from 0 up"),
        CLI_TEXT("clock-pin", "PIN", &open->clock_pin, "a .sr file's TRACECLK pin"),
        CLI_TEXT("baud", "RATE", &open->baud,
                 "the bit rate of a serial device or an SWO pin, such as 2M"),
        {0}};

    add_table(options, table);
}

static void add_source_options(struct cli_options *options, struct cli *cli)
{
    const struct cli_option table[] = {
        CLI_LIST("source", "NAME", &cli->source_names,
                 "only the trace source of this name; may be repeated"),
        CLI_LIST("cpu", "N", &cli->cpus, "only this CPU's trace source; may be repeated"),
        {0}};

    add_table(options, table);
}

static void add_filter_options(struct cli_options *options, struct cli *cli)
{
    const struct cli_option table[] = {
        CLI_LIST("function", "NAME", &cli->filter.functions,
                 "only this function, or those that match a shell pattern; like the next two, "
                 "may be repeated"),
        CLI_LIST("thread", "THREAD", &cli->filter.threads,
                 "only this thread, by ID or name; by context ID if the capture names no threads"),
        CLI_LIST("pid", "PID", &cli->filter.processes, "only this process of a perf.data"),
        CLI_TEXT("time", "START,END", &cli->time_span,
                 "only between these times as decode shows them, in seconds or else in ticks; "
                 "either may be left out"),
        {0}};

    add_table(options, table);
}

struct cli_options cli_options_of(const struct cli_command *command, struct cli *cli)
{
    struct cli_options options = {0};

    add_table(&options, command->options);
    if (command->shared & CLI_FILTERS)
        add_filter_options(&options, cli);
    if (command->shared & CLI_SOURCES)
        add_source_options(&options, cli);
    if (command->formats)
        add(&options,
            (struct cli_option)CLI_CHOICE("format", command->formats, &cli->format,
                                          "the form of the results; the first is the default"));
    if (command->shared & CLI_OUTPUT)
        add(&options,
            (struct cli_option){"output", "FILE", "write here; replaced only once complete",
                                cli_set_text, &cli->output_path, 'o'});
    if (command->shared & CLI_THREADS)
        add(&options,
            (struct cli_option)CLI_OPTION("threads", "N", set_threads, &cli->threads,
                                          "decode on N threads (default: the usable CPUs)"));
    if (command->shared & CLI_INPUT)
        add_input_options(&options, &cli->open);
    add(&options,
        (struct cli_option){"help", NULL, "show this help", cli_set_flag, &cli->wants_help, 'h'});
    return options;
}

/* The same options in getopt_long's terms. */
struct getopt_tables {
    struct option names[CLI_MAX_OPTIONS + 1];
    char letters[2 * CLI_MAX_OPTIONS + 3];
};

static struct getopt_tables getopt_tables_of(const struct cli_options *options,
                                             bool stops_at_operand)
{
    struct getopt_tables tables = {0};
    char *letter = stpcpy(tables.letters, stops_at_operand ? "+:" : ":");

    for (size_t i = 0; i < options->count; i++) {
        const struct cli_option *option = &options->items[i];
        tables.names[i] =
            (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                            FIRST_LONG_CODE + (int)i};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->value)
            *letter++ = ':';
    }
    return tables;
}

static const struct cli_option *option_of_code(const struct cli_options *options, int code)
{
    for (size_t i = 0; code && i < options->count; i++) {
        if (code == FIRST_LONG_CODE + (int)i || code == options->items[i].letter)
            return &options->items[i];
    }
    return NULL;
}

static enum cli_status reject_option(const struct cli *cli, const struct cli_options *options,
                                     const char *word)
{
    const struct cli_option *option = option_of_code(options, optopt);

    if (option && option->value)
        return cli_bad_usage(cli, "--%s needs %s", option->name, option->value);
    if (option)
        return cli_bad_usage(cli, "--%s takes no value", option->name);
    if (optopt)
        return cli_bad_usage(cli, "unknown option '-%c'", optopt);
    return cli_bad_usage(cli, "'%s' is not an option of %s, or is short for several", word,
                         cli->command->name);
}

static enum cli_status check_operands(const struct cli *cli)
{
    const struct cli_command *command = cli->command;

    if (command->operands != CLI_ANY_OPERANDS && cli->operand_count == 0)
        return cli_bad_usage(cli, "%s needs %s", command->name,
                             command->operand_names ? command->operand_names : "a capture");
    if (command->operands <= CLI_ONE_OPERAND && cli->operand_count > 1)
        return cli_bad_usage(cli, "%s reads one input, but '%s' follows '%s'", command->name,
                             cli->operands[1], cli->operands[0]);
    return CLI_DONE;
}

enum cli_status cli_parse_arguments(struct cli *cli, int argc, char **argv)
{
    struct cli_options options = cli_options_of(cli->command, cli);
    struct getopt_tables tables =
        getopt_tables_of(&options, cli->command->operands == CLI_ANY_OPERANDS);
    int code;

    while ((code = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1) {
        const struct cli_option *option = option_of_code(&options, code);
        if (!option)
            return reject_option(cli, &options, argv[optind - 1]);

        const char *expected = option->set(option, optarg);
        if (expected == cli_no_memory)
            return cli_check(SL_ERR_MEMORY, NULL);
        if (expected)
            return cli_bad_usage(cli, "--%s '%s': expected %s", option->name, optarg, expected);
    }
    cli->operands = argv + optind;
    cli->operand_count = (size_t)(argc - optind);
    return cli->wants_help ? CLI_DONE : check_operands(cli);
}

void cli_release_arguments(struct cli *cli)
{
    struct cli_options options = cli_options_of(cli->command, cli);

    for (size_t i = 0; i < options.count; i++) {
        if (options.items[i].set == cli_set_list) {
            cli_list list;
            memcpy(&list, options.items[i].target, sizeof list);
            free(list.items);
            memset(options.items[i].target, 0, sizeof list); /* two options may share it */
        }
    }
    free(cli->open.ids.items);
}
