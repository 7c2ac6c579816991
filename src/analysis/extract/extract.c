/* Assembles what the sieve kept into a capture. */
#include "analysis/extract/extract.h"

#include "analysis/extract/sieve.h"
#include "util/error.h"

#include <stdlib.h>

/* A source has one code map, so trace that ran with another goes to another buffer. */
struct destination {
    const struct sl_code *original;
    const struct sl_code *code;
    uint32_t last_source; /* of the recording */
};

struct assembly {
    const struct sl_capture *recording;
    struct sl_capture *extract;
    struct sl_sieve sieve;
    struct sl_file frames;
    bool *image_ran;                           /* by index */
    SL_ARRAY(struct destination) destinations; /* by buffer */
};

static void note_use(struct assembly *assembly, struct sl_place place, uint64_t address)
{
    if (sl_process_of_thread(assembly->recording, place.thread) != assembly->sieve.process)
        return;
    const struct sl_region *region = sl_code_find(place.code, address, place.spaces);
    if (region && region->image)
        assembly->image_ran[region->image->index] = true;
}

static const struct sl_code *code_that_ran(struct assembly *assembly,
                                           const struct sl_code *original)
{
    struct sl_code *code = sl_capture_add_code(assembly->extract);
    for (; code && original; original = original->fallback)
        SL_EACH (region, original->regions)
            if (region->image && assembly->image_ran[region->image->index] &&
                sl_code_add(code, region) == SL_ERR_MEMORY)
                return NULL;
    return code;
}

static bool has_room_for(const struct assembly *assembly, size_t buffer,
                         const struct sl_kept_run *run, uint8_t trace_id)
{
    const struct destination *destination = &assembly->destinations.items[buffer];
    if (destination->original != run->code)
        return false;
    SL_EACH (source, assembly->extract->sources)
        if (source->buffer == buffer && source->config.trace_id == trace_id)
            return destination->last_source == run->source;
    return true;
}

static bool add_source(struct assembly *assembly, size_t buffer, const struct sl_kept_run *run)
{
    const struct sl_capture_source *original = &assembly->recording->sources.items[run->source];
    struct sl_source config = original->config;
    config.trace_id = sl_sieve_trace_id(&config);

    struct destination *destination = &assembly->destinations.items[buffer];
    destination->last_source = run->source;

    struct sl_capture_source *source = sl_capture_add_source(
        assembly->extract, (uint32_t)buffer, &config, original->name, NULL, destination->code);
    if (source)
        source->cpu = original->cpu;
    return source;
}

static bool add_run(struct assembly *assembly, const struct sl_kept_run *run)
{
    struct sl_capture *extract = assembly->extract;
    uint8_t trace_id = sl_sieve_trace_id(&assembly->recording->sources.items[run->source].config);
    size_t buffer = 0;
    while (buffer < assembly->destinations.count && !has_room_for(assembly, buffer, run, trace_id))
        buffer++;

    if (buffer == assembly->destinations.count) {
        struct destination destination = {run->code, code_that_ran(assembly, run->code),
                                          UINT32_MAX};
        if (!destination.code || !SL_APPEND(assembly->destinations, destination) ||
            !sl_capture_add_buffer(extract, "trace", extract->path, SL_FRAMING_FRAMES))
            return false;
    }
    if (assembly->destinations.items[buffer].last_source != run->source &&
        !add_source(assembly, buffer, run))
        return false;

    struct sl_file bytes = sl_file_part(assembly->frames, run->offset, run->size);
    struct sl_fragment fragment = {bytes.data, bytes.size, run->offset,
                                   run->after_loss ? SL_FRAGMENT_AFTER_LOSS : SL_FRAGMENT_RESTARTS};
    return SL_APPEND(extract->buffers.items[buffer].fragments, fragment);
}

static enum sl_status sift(struct assembly *assembly, const struct sl_job *job,
                           struct sl_error *error)
{
    struct sl_sieve *sieve = &assembly->sieve;
    SL_TRY(sl_scratch_open(&sieve->scratch, error));
    for (uint32_t source = 0; source < job->capture->sources.count; source++) {
        enum sl_status status = sl_sieve_source(sieve, job, source);
        if (status) {
            fclose(sieve->scratch);
            return sl_fail(error, status, "%s", sl_status_text(status));
        }
    }
    SL_TRY(sl_scratch_map(sieve->scratch, &assembly->frames, error));
    return sl_capture_own_file(assembly->extract, assembly->frames) ? SL_OK : sl_fail_memory(error);
}

static enum sl_status assemble(struct assembly *assembly, const struct sl_job *job,
                               const struct sl_census *census, struct sl_error *error)
{
    const struct sl_sieve *sieve = &assembly->sieve;
    SL_EACH (count, census->result.ranges)
        note_use(assembly, count->place, count->range.start);
    SL_EACH (miss, census->result.misses)
        note_use(assembly, miss->place, miss->address);

    SL_TRY(sift(assembly, job, error));
    if (!sieve->runs.count)
        return sl_fail(error, SL_ERR_FORMAT, "%s: the process ran no traced instruction",
                       job->capture->path);
    SL_EACH (run, sieve->runs)
        if (!add_run(assembly, run))
            return sl_fail_memory(error);

    if (sieve->lost_own)
        SL_TRY(sl_capture_warn(assembly->extract, error,
                               "where the process reused code addresses, or its ETMv3 or PTM trace "
                               "builds on another's, it is left out up to the next sync point"));
    return SL_OK;
}

enum sl_status sl_extract_process(const struct sl_job *job, const struct sl_census *census,
                                  int32_t process, struct sl_capture **extract,
                                  struct sl_error *error)
{
    struct assembly assembly = {.recording = job->capture,
                                .extract = sl_capture_new(job->capture->path, "extract"),
                                .sieve.process = process,
                                .image_ran = calloc(job->capture->images.count + 1, sizeof(bool))};
    enum sl_status status = assembly.extract && assembly.image_ran
                                ? assemble(&assembly, job, census, error)
                                : sl_fail_memory(error);

    free(assembly.image_ran);
    free(assembly.destinations.items);
    free(assembly.sieve.runs.items);
    if (status)
        sl_capture_close(assembly.extract);
    *extract = status ? NULL : assembly.extract;
    return status;
}
