/* Slices are written as begin and end events in order, which nest however a reader rounds. */
#include "output/element.h"
#include "output/escape.h"
#include "output/fields.h"
#include "output/stacks.h"

#include <inttypes.h>
#include <stdlib.h>

/* Tracks that the capture does not name as threads lie above the IDs that Linux gives out. */
enum { FIRST_MADE_UP_ID = 1 << 22 };

enum { EVENT_ROOM = 96 + SL_TEXT_SLACK }; /* up to its name */

struct writer {
    FILE *out;
    const struct sl_timeline *timeline;
    const char *separator;
};

const char *sl_axis_text(enum sl_axis axis)
{
    static const char *const texts[] = {
        [SL_AXIS_INSTRUCTIONS] = "instructions, not time: 1 ns is one instruction or message",
        [SL_AXIS_TICKS] = "timestamp ticks of an unknown rate: 1 ns is one tick",
        [SL_AXIS_NANOSECONDS] = "time"};
    return texts[axis];
}

static char *put_event(char *out, struct writer *writer, char phase, uint32_t index)
{
    const struct sl_timeline_track *track = &writer->timeline->tracks.items[index];
    uint32_t process = track->process > 0 ? (uint32_t)track->process : FIRST_MADE_UP_ID;
    uint32_t thread = track->thread > 0 ? (uint32_t)track->thread : FIRST_MADE_UP_ID + 1 + index;

    out = sl_put(sl_put(out, writer->separator), "{\"ph\":\"");
    *out++ = phase;
    writer->separator = ",\n";
    out = sl_put_decimal(sl_put(out, "\",\"pid\":"), process);
    return sl_put_decimal(sl_put(out, ",\"tid\":"), thread);
}

static void begin_timed_event(struct writer *writer, char phase, uint32_t track, uint64_t position,
                              const char *name)
{
    char text[EVENT_ROOM], *end = sl_put(put_event(text, writer, phase, track), ",\"ts\":");

    end = sl_put_quotient(end, sl_timeline_place(writer->timeline, track, position), 1000);
    sl_write_up_to(writer->out, text, sl_put(end, ",\"name\":"));
    sl_write_escaped(writer->out, name, SL_FOR_JSON);
}

static void write_label(struct writer *writer, uint32_t track, const char *kind, const char *name)
{
    char text[EVENT_ROOM];

    sl_write_up_to(writer->out, text, put_event(text, writer, 'M', track));
    fprintf(writer->out, ",\"name\":\"%s\",\"args\":{\"name\":", kind);
    sl_write_escaped(writer->out, name, SL_FOR_JSON);
    fputs("}}", writer->out);
}

/* Viewers have no place for a unit, so it goes in the process's name. */
static void write_names(struct writer *writer, uint32_t index)
{
    static const char *const units[] = {[SL_AXIS_INSTRUCTIONS] = " (1 ns = 1 instruction)",
                                        [SL_AXIS_TICKS] = " (1 ns = 1 tick)",
                                        [SL_AXIS_NANOSECONDS] = ""};
    const struct sl_timeline *timeline = writer->timeline;
    const struct sl_timeline_track *track = &timeline->tracks.items[index];
    const struct sl_thread *leader = sl_capture_thread(timeline->capture, track->process);
    char name[160];

    snprintf(name, sizeof name, "%.100s%s", leader && leader->name ? leader->name : "trace",
             units[timeline->axis]);
    write_label(writer, index, "process_name", name);
    snprintf(name, sizeof name, "%.130s%s", timeline->routines.list.items[track->name].name,
             timeline->axis == SL_AXIS_INSTRUCTIONS || track->anchors.count ? ""
                                                                            : " (no timestamps)");
    write_label(writer, index, "thread_name", name);
}

static void write_edge(struct writer *writer, const struct sl_slice *slice, char phase)
{
    begin_timed_event(writer, phase, slice->track, phase == 'B' ? slice->start : slice->end,
                      writer->timeline->routines.list.items[slice->routine].name);
    fputc('}', writer->out);
}

static bool write_slices(struct writer *writer)
{
    SL_ARRAY(const struct sl_slice *) open = {0};
    bool ok = true;

    SL_EACH (slice, writer->timeline->slices) {
        while (open.count &&
               (SL_LAST(open)->track != slice->track || SL_LAST(open)->end <= slice->start))
            write_edge(writer, open.items[--open.count], 'E');
        write_edge(writer, slice, 'B');
        ok = ok && SL_APPEND(open, slice);
    }
    while (open.count)
        write_edge(writer, open.items[--open.count], 'E');
    free(open.items);
    return ok;
}

static void write_instant(struct writer *writer, const struct sl_instant *instant)
{
    char text[SL_MAX_ELEMENT_TEXT];

    *sl_put_element_text(text, &instant->element) = '\0';
    begin_timed_event(writer, 'i', instant->track, instant->position, text);
    *sl_put_element_json(text, &instant->element) = '\0';
    fprintf(writer->out, ",\"s\":\"t\",\"cat\":\"%s\",\"args\":{%s}}",
            sl_element_kind_name(instant->element.kind), text);
}

bool sl_write_trace_events(FILE *out, const struct sl_timeline *timeline)
{
    struct writer writer = {out, timeline, "\n"};

    fprintf(
        out,
        "{\"displayTimeUnit\":\"ns\",\n\"otherData\":{\"axis\":\"%s\",\"shortest_call\":%" PRIu64
        ",\"events_left_out\":%" PRIu64 "},\n\"traceEvents\":[",
        sl_axis_text(timeline->axis), SL_MAX(timeline->shortest, 1), timeline->instants_left_out);
    for (uint32_t i = 0; i < timeline->tracks.count; i++)
        if (timeline->tracks.items[i].name)
            write_names(&writer, i);

    bool ok = write_slices(&writer);
    SL_EACH (instant, timeline->instants)
        write_instant(&writer, instant);
    fputs("\n]}\n", out);
    return ok;
}
