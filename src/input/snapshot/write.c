/* Writes a capture as a snapshot directory. */
#include "input/snapshot/snapshot.h"

#include "system/outfile.h"
#include "util/error.h"
#include "util/map.h"
#include "util/string.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

enum { NAME_SIZE = 96, LARGEST_WHOLE_FILE = 64 << 20 };

struct writer {
    const struct sl_capture *capture;
    struct sl_outdir directory;
    struct sl_map dump_files; /* to each file's number, from a hash of where its bytes are */
    struct sl_error *error;
};

typedef enum sl_status file_filler(struct writer *writer, const void *subject,
                                   struct sl_outfile *file);

static enum sl_status write_file(struct writer *writer, const char *name, file_filler *fill,
                                 const void *subject)
{
    char *path = sl_format("%s/%s", writer->directory.draft, name);
    struct sl_outfile file;
    enum sl_status status =
        path ? sl_outfile_open(&file, path, writer->error) : sl_fail_memory(writer->error);
    if (!status) {
        file.name = writer->directory.path;
        status = sl_outfile_close(&file, fill(writer, subject, &file), writer->error);
    }
    free(path);
    return status;
}

/* Keeps only characters that every ini reader and file system takes. */
static const char *plain_name(const char *name, char plain[NAME_SIZE])
{
    size_t length = 0;
    for (; *name && length < NAME_SIZE - 1; name++)
        plain[length++] = isalnum((unsigned char)*name) || strchr(".+-", *name) ? *name : '_';
    plain[length] = '\0';
    return plain;
}

static enum sl_status fill_dump(struct writer *writer, const void *subject, struct sl_outfile *file)
{
    const struct sl_file *bytes = subject;
    SL_TRY(sl_outfile_write(file, bytes->data, bytes->size, writer->error));
    return sl_outfile_write(file, "", bytes->size & 1, writer->error);
}

/* Regions with the same bytes share a file. */
static enum sl_status write_dump_file(struct writer *writer, struct sl_file bytes,
                                      const char *image_name, char *name, size_t name_size)
{
    snprintf(name, name_size, "%p %zx", (const void *)bytes.data, bytes.size);
    uint64_t *number = sl_map_at(&writer->dump_files, sl_hash_string(name));
    if (!number)
        return sl_fail_memory(writer->error);

    bool is_written = *number;
    if (!is_written)
        *number = writer->dump_files.count;
    snprintf(name, name_size, "code_%" PRIu64 ".%s", *number, image_name);
    return is_written ? SL_OK : write_file(writer, name, fill_dump, &bytes);
}

/* An ELF file goes whole, so that its symbols go with it. */
static bool goes_whole(const struct sl_region *region)
{
    const struct sl_image *image = region->image;
    return image && image->state == SL_IMAGE_ELF && image->size <= LARGEST_WHOLE_FILE &&
           region->bytes == image->bytes + region->file_offset;
}

/* A missing file is listed too, so that whoever has it can put it in the directory. */
static enum sl_status list_dump(struct writer *writer, const struct sl_region *region, FILE *out)
{
    char plain[NAME_SIZE], name[2 * NAME_SIZE];
    plain_name(region->image ? sl_base_name(region->image->name) : "memory", plain);
    uint64_t size = region->last - region->first + 1;
    struct sl_file bytes = {region->bytes, (size_t)size};
    if (goes_whole(region))
        bytes = (struct sl_file){region->image->bytes, region->image->size};

    if (region->bytes)
        SL_TRY(write_dump_file(writer, bytes, plain, name, sizeof name));
    else
        snprintf(name, sizeof name, "missing.%s", plain);
    fprintf(out, "file=%s\naddress=0x%" PRIx64 "\n", name, region->first);
    if (region->bytes || size > 1)
        fprintf(out, "length=0x%" PRIx64 "\n", size + (size & 1));
    if (region->file_offset && (goes_whole(region) || !region->bytes))
        fprintf(out, "offset=0x%" PRIx64 "\n", region->file_offset);
    if (region->spaces != SL_SPACE_ANY && sl_snapshot_space_name(region->spaces))
        fprintf(out, "space=%s\n", sl_snapshot_space_name(region->spaces));
    return SL_OK;
}

/* False if an earlier region already serves all of it, or it has no file to name. */
static bool is_worth_listing(const struct sl_code *code, const struct sl_region *region)
{
    const struct sl_region *first = sl_code_find(code, region->first, region->spaces);
    if (first != region && first->last >= region->last && !(region->spaces & ~first->spaces))
        return false;
    return region->bytes ||
           (region->image && !region->image->bytes && region->last < UINT64_MAX - 1);
}

static enum sl_status list_dumps(struct writer *writer, const struct sl_code *top, FILE *out)
{
    unsigned count = 0;
    for (const struct sl_code *code = top; code; code = code->fallback) {
        SL_EACH (region, code->regions) {
            if (!is_worth_listing(top, region))
                continue;
            fprintf(out, "\n[dump%u]\n", ++count);
            SL_TRY(list_dump(writer, region, out));
        }
    }
    return SL_OK;
}

static size_t source_index(const struct writer *writer, const struct sl_capture_source *source)
{
    return (size_t)(source - writer->capture->sources.items);
}

/* OpenCSD knows few core names, but all of these. */
static const char *core_type(const struct sl_source *config)
{
    static const char *const version7[] = {"ARMv7-A", "ARMv7-R", "ARMv7-M"};
    static const char *const version8[] = {"ARM-AA64", "ARMv8-R", "ARMv8-M"};

    return (sl_is_etm4_or_ete(config->protocol) ? version8 : version7)[config->profile];
}

static enum sl_status fill_core(struct writer *writer, const void *subject, struct sl_outfile *file)
{
    const struct sl_capture_source *source = subject;
    fprintf(file->stream, "[device]\nname=cpu_%zu\nclass=core\ntype=%s\n",
            source_index(writer, source), core_type(&source->config));
    return list_dumps(writer, source->chooser.user, file->stream);
}

static uint32_t register_value(const struct sl_source *config, enum sl_register reg)
{
    if (reg == SL_REG_TRACE_ID)
        return config->trace_id;
    if (reg == SL_REG_STMTCSR || reg == SL_REG_ITMTCR)
        return (config->regs[reg] & ~UINT32_C(0x7f0000)) | (uint32_t)config->trace_id << 16;
    return config->regs[reg];
}

static enum sl_status fill_source(struct writer *writer, const void *subject,
                                  struct sl_outfile *file)
{
    static const char *const types[SL_PROTOCOL_COUNT] = {
        [SL_PROTOCOL_ETM3] = "ETM3", [SL_PROTOCOL_PTM] = "PTM1", [SL_PROTOCOL_ETM4] = "ETM4",
        [SL_PROTOCOL_ETE] = "ETE",   [SL_PROTOCOL_STM] = "STM",  [SL_PROTOCOL_ITM] = "ITM",
        [SL_PROTOCOL_MTB] = "MTB"};
    const struct sl_capture_source *source = subject;
    const struct sl_source *config = &source->config;

    fprintf(file->stream, "[device]\nname=source_%zu\nclass=trace_source\ntype=%s\n",
            source_index(writer, source), types[config->protocol]);
    if (source->cpu >= 0)
        fprintf(file->stream, "linux_cpu=%d\n", source->cpu);
    if (source->assume_sync)
        fputs("assume_sync=1\n", file->stream);
    fputs("\n[regs]\n", file->stream);
    for (enum sl_register reg = 0; reg <= SL_REG_TRACE_ID; reg++)
        if (sl_bit(sl_snapshot_listed_registers(config->protocol), reg))
            fprintf(file->stream, "%s=0x%08" PRIX32 "\n",
                    sl_snapshot_register_name(config->protocol, reg), register_value(config, reg));
    return SL_OK;
}

static enum sl_status fill_buffer(struct writer *writer, const void *subject,
                                  struct sl_outfile *file)
{
    const struct sl_buffer *buffer = subject;
    SL_EACH (fragment, buffer->fragments)
        SL_TRY(sl_outfile_write(file, fragment->data, fragment->size, writer->error));
    return SL_OK;
}

static void list_breaks(const struct sl_buffer *buffer, size_t index, FILE *out)
{
    uint64_t offset = 0;
    bool headed = false;

    SL_EACH (fragment, buffer->fragments) {
        if (offset && fragment->start != SL_FRAGMENT_CONTINUES) {
            if (!headed)
                fprintf(out, "\n[fragments.buffer%zu]\n", index);
            headed = true;
            fprintf(out, "%s=0x%" PRIx64 "\n",
                    fragment->start == SL_FRAGMENT_RESTARTS ? "restart" : "loss", offset);
        }
        offset += fragment->size;
    }
}

static enum sl_status fill_metadata(struct writer *writer, const void *subject,
                                    struct sl_outfile *file)
{
    static const char *const formats[SL_FRAMING_COUNT] = {[SL_FRAMING_RAW] = "source_data",
                                                          [SL_FRAMING_FRAMES] = "coresight",
                                                          [SL_FRAMING_TPIU] = "tpiu",
                                                          [SL_FRAMING_DSTREAM] =
                                                              "dstream_coresight"};
    const struct sl_capture *capture = subject;
    FILE *out = file->stream;

    fputs("[trace_buffers]\nbuffers=", out);
    for (size_t i = 0; i < capture->buffers.count; i++)
        fprintf(out, "buffer%zu%c", i, i + 1 < capture->buffers.count ? ',' : '\n');
    for (size_t i = 0; i < capture->buffers.count; i++)
        fprintf(out, "\n[buffer%zu]\nname=sink_%zu\nfile=trace_%zu.bin\nformat=%s\n", i, i, i,
                formats[capture->buffers.items[i].framing]);

    fputs("\n[source_buffers]\n", out);
    SL_EACH (source, capture->sources)
        fprintf(out, "source_%zu=sink_%" PRIu32 "\n", source_index(writer, source), source->buffer);
    fputs("\n[core_trace_sources]\n", out);
    for (size_t i = 0; i < capture->sources.count; i++)
        if (sl_traces_instructions(capture->sources.items[i].config.protocol))
            fprintf(out, "cpu_%zu=source_%zu\n", i, i);

    for (size_t i = 0; i < capture->buffers.count; i++)
        list_breaks(&capture->buffers.items[i], i, out);
    return SL_OK;
}

static enum sl_status fill_index(struct writer *writer, const void *subject,
                                 struct sl_outfile *file)
{
    const struct sl_capture *capture = subject;
    size_t count = 0;

    fputs("[snapshot]\nversion=1.0\n\n[device_list]\n", file->stream);
    SL_EACH (source, capture->sources) {
        size_t index = source_index(writer, source);
        if (sl_traces_instructions(source->config.protocol))
            fprintf(file->stream, "device%zu=cpu_%zu.ini\n", count++, index);
        fprintf(file->stream, "device%zu=source_%zu.ini\n", count++, index);
    }
    fputs("\n[trace]\nmetadata=trace.ini\n", file->stream);
    return SL_OK;
}

static enum sl_status write_files(struct writer *writer)
{
    const struct sl_capture *capture = writer->capture;
    char name[NAME_SIZE];

    for (size_t i = 0; i < capture->buffers.count; i++) {
        snprintf(name, sizeof name, "trace_%zu.bin", i);
        SL_TRY(write_file(writer, name, fill_buffer, &capture->buffers.items[i]));
    }
    SL_EACH (source, capture->sources) {
        snprintf(name, sizeof name, "source_%zu.ini", source_index(writer, source));
        SL_TRY(write_file(writer, name, fill_source, source));
        snprintf(name, sizeof name, "cpu_%zu.ini", source_index(writer, source));
        if (sl_traces_instructions(source->config.protocol))
            SL_TRY(write_file(writer, name, fill_core, source));
    }
    SL_TRY(write_file(writer, "trace.ini", fill_metadata, capture));
    return write_file(writer, "snapshot.ini", fill_index, capture);
}

static bool lies_in(const char *folder, const char *file)
{
    char *parent = file ? sl_format("%.*s.", (int)(sl_base_name(file) - file), file) : NULL;
    bool inside = parent && sl_is_regular_file(file) && sl_is_same_file(parent, folder);
    free(parent);
    return inside;
}

/* The file itself, or what it links to. */
static bool leads_into(const char *folder, const char *file)
{
    char target[PATH_MAX];

    return lies_in(folder, file) || (file && realpath(file, target) && lies_in(folder, target));
}

static bool holds_input(const char *path, const struct sl_capture *capture)
{
    bool holds = capture->snapshot && sl_is_same_file(path, capture->snapshot->folder);
    SL_EACH (buffer, capture->buffers)
        holds |= leads_into(path, buffer->path);
    SL_EACH (image, capture->images)
        holds |= leads_into(path, (*image)->path);
    return holds;
}

enum sl_status sl_snapshot_write(const struct sl_capture *capture, const char *path,
                                 struct sl_error *error)
{
    SL_EACH (source, capture->sources)
        if (source->chooser.choose)
            return sl_fail(error, SL_ERR_ARGUMENT,
                           "%s: a snapshot holds one process; use `sightline convert`",
                           capture->path);
    if (holds_input(path, capture))
        return sl_fail(error, SL_ERR_ARGUMENT, "%s: holds the input; name another directory", path);

    struct writer writer = {.capture = capture, .error = error};
    SL_TRY(sl_outdir_open(&writer.directory, path, "snapshot.ini", error));
    enum sl_status status = write_files(&writer);
    sl_map_release(&writer.dump_files);
    return sl_outdir_close(&writer.directory, status, error);
}
