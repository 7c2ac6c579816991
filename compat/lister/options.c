#include "lister/options.h"

#include <limits.h>
#include <stdlib.h>

enum value { NO_VALUE, FOLDER, BUFFER, TRACE_ID, WAITS, LOG_PATH, UNUSED_NUMBER };

static const struct {
    const char *name;
    const char *missing; /* the complaint if it is; NULL if that does no harm */
} values[] = {
    [NO_VALUE] = {"", NULL},
    [FOLDER] = {"DIR", "Missing directory string on -ss_dir option"},
    [BUFFER] = {"NAME", "Missing source name string on -src_name option"},
    [TRACE_ID] = {"N", "No ID number on -id option"},
    [WAITS] = {"N", "wait count value on -test_waits option"},
    [LOG_PATH] = {"FILE", "Missing file name on -logfilename option"},
    [UNUSED_NUMBER] = {"N", NULL},
};

static const struct option {
    const char *name, *help;
    enum value value;
    uint32_t modes, frame_flags, create_flags, log_flags;
} table[] = {
    {"-ss_dir", "the snapshot directory (default ./)", .value = FOLDER},
    {"-ss_verbose", "say what is read from the snapshot", .modes = LISTER_VERBOSE},
    {"-src_name", "the buffer to list (default the first)", .value = BUFFER},
    {"-multi_session", "list every buffer with the first one's decoders",
     .modes = LISTER_MULTI_SESSION},
    {"-id", "only this trace ID; may be repeated", .value = TRACE_ID},
    {"-pkt_mon", "show each packet's bytes", .modes = LISTER_MONITOR},
    {"-decode", "show packets with their bytes, and elements",
     .modes = LISTER_MONITOR | LISTER_DECODE},
    {"-decode_only", "show only elements", .modes = LISTER_DECODE | LISTER_NO_PACKETS},
    {"-o_raw_packed", "show frames as they are read", .frame_flags = OCSD_DFRMTR_PACKED_RAW_OUT},
    {"-o_raw_unpacked", "show each frame's data by ID",
     .frame_flags = OCSD_DFRMTR_UNPACKED_RAW_OUT},
    {"-tpiu", "frames come from a port, with FSYNCs", .frame_flags = OCSD_DFRMTR_HAS_FSYNCS},
    {"-tpiu_hsync", "the same, with HSYNCs too",
     .frame_flags = OCSD_DFRMTR_HAS_FSYNCS | OCSD_DFRMTR_HAS_HSYNCS},
    {"-dstream_format", "leave out the 8-byte footer of every 512 bytes", .modes = LISTER_DSTREAM},
    {"-src_addr_n", "ETE: split Source Address ranges at untaken branches",
     .create_flags = ETE_OPFLG_PKTDEC_SRCADDR_N_ATOMS},
    {"-aa64_opcode_chk", "check for undefined A64 opcodes",
     .create_flags = ETM4_OPFLG_PKTDEC_AA64_OPCODE_CHK},
    {"-direct_br_cond", "check that unconditional direct branches are taken",
     .create_flags = OCSD_OPFLG_N_UNCOND_DIR_BR_CHK},
    {"-strict_br_cond", "check that all unconditional branches are taken",
     .create_flags = OCSD_OPFLG_STRICT_N_UNCOND_BR_CHK},
    {"-range_cont", "check that execution goes on after an untaken branch",
     .create_flags = OCSD_OPFLG_CHK_RANGE_CONTINUE},
    {"-halt_err", "ETMv4 and ETE: stop at the first error",
     .create_flags = OCSD_OPFLG_PKTDEC_HALT_BAD_PKTS},
    {"-stats", "show byte and error counts", .modes = LISTER_STATISTICS},
    {"-profile", "count elements by type instead of listing anything", .modes = LISTER_PROFILE},
    {"-no_time_print", "leave out the time taken", .modes = LISTER_NO_TIME},
    {"-test_waits", "answer the first N elements or packets with WAIT", .value = WAITS},
    {"-macc_cache_disable", "no effect: there is no page cache", .value = NO_VALUE},
    {"-macc_cache_p_size", "no effect", .value = UNUSED_NUMBER},
    {"-macc_cache_p_num", "no effect", .value = UNUSED_NUMBER},
    {"-logstdout", "write to standard output (with the next, the default)",
     .log_flags = C_API_MSGLOGOUT_FLG_STDOUT},
    {"-logfile", "append to trc_pkt_lister.ppl", .log_flags = C_API_MSGLOGOUT_FLG_FILE},
    {"-logfilename", "append to this file", LOG_PATH, .log_flags = C_API_MSGLOGOUT_FLG_FILE},
    {"-logstderr", "write to standard error", .log_flags = C_API_MSGLOGOUT_FLG_STDERR},
    {"-help", "show this summary", .modes = LISTER_HELP},
    {"--help", NULL, .modes = LISTER_HELP},
    {"-h", NULL, .modes = LISTER_HELP},
};

void lister_print_help(struct dcd_output *output)
{
    dcd_output_put(output, "Trace Packet Lister - commands\n\n");
    for (const struct option *option = table; option < table + SL_COUNT_OF(table); option++)
        if (option->help)
            dcd_output_format(output, "%s %-*s %s\n", option->name, 22 - (int)strlen(option->name),
                              values[option->value].name, option->help);
}

static const struct option *find_option(const char *name)
{
    for (const struct option *option = table; option < table + SL_COUNT_OF(table); option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

static bool choose_id(struct lister_options *options, uint8_t trace_id, struct dcd_output *output)
{
    if (!sl_trace_id_is_source(trace_id)) {
        dcd_output_format(output, LISTER "Error: invalid ID number 0x%x on -id option\n", trace_id);
        return false;
    }
    options->filters = options->chosen[trace_id] = true;
    return true;
}

static bool take_value(struct lister_options *options, enum value value, const char *text,
                       struct dcd_output *output)
{
    long number = strtol(text, NULL, 0);

    switch (value) {
    case FOLDER: options->folder = text; break;
    case BUFFER: options->buffer = text; break;
    case LOG_PATH: options->log_path = text; break;
    case WAITS: options->waits = (unsigned)SL_MIN(SL_MAX(number, 0), INT_MAX); break;
    case TRACE_ID: return choose_id(options, (uint8_t)number, output);
    default: break;
    }
    return true;
}

bool lister_read_options(struct lister_options *options, char **arguments,
                         struct dcd_output *output)
{
    bool valid = true;

    *options = (struct lister_options){.folder = "./", .log_path = "trc_pkt_lister.ppl"};
    while (*arguments) {
        const char *word = *arguments++;
        const struct option *option = find_option(word);

        if (!option) {
            dcd_output_format(output, LISTER "Warning: Ignored unknown option %s.\n", word);
            continue;
        }
        options->modes |= option->modes;
        options->frame_flags |= option->frame_flags;
        options->create_flags |= option->create_flags;
        options->log_flags |= option->log_flags;
        if (option->value && *arguments) {
            valid &= take_value(options, option->value, *arguments++, output);
        } else if (values[option->value].missing) {
            dcd_output_format(output, LISTER "Error: %s\n", values[option->value].missing);
            if (option->value == LOG_PATH)
                options->log_path = NULL;
            valid = false;
        }
    }
    if (options->buffer)
        options->modes &= ~(uint32_t)LISTER_MULTI_SESSION;
    if (!options->log_flags)
        options->log_flags = C_API_MSGLOGOUT_FLG_STDOUT | C_API_MSGLOGOUT_FLG_FILE;
    return valid;
}
