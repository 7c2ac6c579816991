#include "arguments.h"
#include "help.h"
#include "job.h"
#include "output.h"
#include "signals.h"

#include <malloc.h>

/* Left alone, glibc raises this to 32 MiB, and then large tables leave holes in the heap that still
 * count as data memory. */
enum { OWN_MAPPING_BYTES = 1 << 20 };

static enum cli_status run(struct cli *cli)
{
    if (cli->wants_help) {
        cli->output_path = NULL;
        FILE *out = cli_output(cli);
        if (out)
            cli_write_help(out, cli->command);
        return out ? CLI_DONE : CLI_FAILED;
    }
    if (cli_check_output_path(cli) != CLI_DONE)
        return CLI_BAD_USAGE;
    if (cli->command->operands == CLI_CAPTURE)
        return cli_run_on_capture(cli, cli->command->run);
    return cli->command->run(cli);
}

static enum cli_status run_named(const char *name, int argc, char **argv)
{
    struct cli cli = {.command = cli_find_command(name)};

    if (!cli.command)
        return CLI_BAD_USAGE;

    enum cli_status status = cli_parse_arguments(&cli, argc, argv);
    if (status == CLI_DONE)
        status = run(&cli);
    cli_release_arguments(&cli);
    return status;
}

static enum cli_status write_version(void)
{
    FILE *out = cli_output(&(struct cli){0});

    if (out)
        fputs("sightline " SL_VERSION "\n", out);
    return out ? CLI_DONE : CLI_FAILED;
}

static enum cli_status dispatch(int argc, char **argv)
{
    if (argc < 2) {
        cli_write_overview(stderr);
        return CLI_BAD_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0)
        return write_version();

    bool asks_for_help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
    return run_named(asks_for_help ? "help" : argv[1], argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * OWN_MAPPING_BYTES);
    setvbuf(stderr, NULL, _IOLBF, 0);
    cli_install_signal_handlers();

    enum cli_status status = cli_close_output(dispatch(argc, argv));
    return status == CLI_FOUND_FAULT ? CLI_FAILED : (int)status;
}
