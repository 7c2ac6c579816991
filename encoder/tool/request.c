#include "encoder/tool/request.h"

#include "input/names.h"
#include "util/string.h"

#include <getopt.h>
#include <stdlib.h>

#define X(id, name) " " name
static const char help[] =
    "Usage: sightline-encode [OPTIONS] -o DIR\n"
    "Writes a snapshot of a known flow, with what a decoder must find in DIR/truth.json.\n\n"
    "The trace:\n"
    "  --protocol NAME       default: etm4\n"
    "  --features A,B        from:" ENC_FEATURES(X)
"\n"
    "  --framing NAME        raw, coresight (default), tpiu or dstream\n"
    "  --sync-period BYTES   default: 4096; 0 for one sync only\n"
    "  --size BYTES          for each core; default: 65536, or all of a real program\n"
    "  --seed N\n\n"
    "A synthetic program:\n"
    "  --machine NAME        from:" ENC_MACHINES(X)
"\n"
    "  --code-size BYTES     default: 65536\n"
    "  --exception-period N  ranges between exceptions; default: 2000; 0 for none\n"
    "  --processes N         exceptions switch among this many\n"
    "  --cores N             1 to 8\n\n"
    "Or a real one, statically linked:\n"
    "  --program ELF --log FILE\n"
    "      after: qemu-aarch64 -singlestep -d exec,nochain -D FILE ELF   (or qemu-arm)\n";
#undef X

static const struct option long_options[] = {
    {"protocol", required_argument, NULL, 'p'},
    {"features", required_argument, NULL, 'f'},
    {"framing", required_argument, NULL, 'F'},
    {"sync-period", required_argument, NULL, 'y'},
    {"size", required_argument, NULL, 's'},
    {"seed", required_argument, NULL, 'S'},
    {"machine", required_argument, NULL, 'm'},
    {"code-size", required_argument, NULL, 'c'},
    {"exception-period", required_argument, NULL, 'e'},
    {"processes", required_argument, NULL, 'P'},
    {"cores", required_argument, NULL, 'C'},
    {"program", required_argument, NULL, 'r'},
    {"log", required_argument, NULL, 'l'},
    {"help", no_argument, NULL, 'h'},
    {NULL, 0, NULL, 0},
};

static void require(bool condition, const char *complaint, const char *subject)
{
    if (condition)
        return;
    fprintf(stderr, "sightline-encode: %s%s; see --help\n", complaint, subject);
    exit(2);
}

static uint32_t number_up_to(uint32_t limit, const char *text)
{
    uint64_t value = 0;

    require(sl_parse_number(text, &value) && value <= limit, "not a number, or too large: ", text);
    return (uint32_t)value;
}

static unsigned index_of(const char *const *names, const char *name)
{
    unsigned index = 0;

    while (names[index] && !sl_same_word(name, names[index]))
        index++;
    require(names[index], "unknown name: ", name);
    return index;
}

static uint32_t feature_mask(char *list)
{
    uint32_t mask = 0;

    for (char *name = strtok(list, ","); name; name = strtok(NULL, ","))
        mask |= UINT32_C(1) << index_of(enc_feature_names, name);
    return mask;
}

static void set_option(struct request *request, int letter, char *text)
{
    struct enc_scenario *scenario = &request->scenario;
    struct enc_options *options = &scenario->options;
    struct enc_shape *shape = &scenario->shape;

    switch (letter) {
    case 'p':
        require(sl_parse_protocol(text, &options->protocol), "unknown protocol: ", text);
        break;
    case 'F': require(sl_parse_framing(text, &scenario->framing), "unknown framing: ", text); break;
    case 'f': options->features = feature_mask(text); break;
    case 'y': options->sync_period = number_up_to(UINT32_MAX, text); break;
    case 's': options->size = number_up_to(1 << 30, text); break;
    case 'S': options->seed = shape->seed = number_up_to(UINT32_MAX, text); break;
    case 'm': shape->machine = index_of(enc_machine_names, text); break;
    case 'c': shape->code_size = number_up_to(1 << 28, text); break;
    case 'e': shape->exception_period = number_up_to(1 << 28, text); break;
    case 'P': shape->processes = number_up_to(1 << 16, text); break;
    case 'C': scenario->cores = number_up_to(ENC_MAX_CORES, text); break;
    case 'r': request->program = text; break;
    case 'l': request->log = text; break;
    case 'o': request->output = text; break;
    case 'h': fputs(help, stdout); exit(EXIT_SUCCESS);
    default: exit(2);
    }
}

struct request read_request(int argc, char **argv)
{
    struct request request = {
        .scenario = {
            .shape = {.machine = ENC_MACHINE_COUNT, .code_size = 65536, .exception_period = 2000},
            .options = {.protocol = SL_PROTOCOL_ETM4, .sync_period = 4096},
            .framing = SL_FRAMING_FRAMES}};
    struct enc_scenario *scenario = &request.scenario;

    for (int letter; (letter = getopt_long(argc, argv, "ho:", long_options, NULL)) != -1;)
        set_option(&request, letter, optarg);
    require(optind == argc, "unexpected argument: ", argv[optind]);
    require(request.output, "-o DIR is missing", "");
    require(!request.program == !request.log, "--program and --log go together", "");
    require(scenario->cores <= 1 || (scenario->framing != SL_FRAMING_RAW && !request.program),
            "several cores need frames and a synthetic program", "");
    if (scenario->shape.machine == ENC_MACHINE_COUNT)
        scenario->shape.machine = enc_usual_machine(scenario->options.protocol);
    if (!request.program && !scenario->options.size)
        scenario->options.size = 65536;
    return request;
}
