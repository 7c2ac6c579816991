/* Reports code that is missing, or is not what ran. */
#include "analysis/doctor/exam.h"
#include "analysis/losses.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LISTED_REGIONS = 4, FEW_VISITS = 8, PAGE_SIZE_OF_SIGNS = 1 << 16 };

/* The first contradiction in the image that no accident in the stream accounts for. */
static const struct sl_element *first_unexplained(const struct sl_exam *exam,
                                                  const struct sl_image *image)
{
    SL_EACH (sign, exam->survey.signs) {
        const struct sl_element *gap = &sign->element;
        if (sign->image == image && !sl_is_spoilt(exam, gap->source, gap->offset, gap->offset))
            return gap;
    }
    return NULL;
}

static void report_contents(struct sl_exam *exam, const struct sl_image *image,
                            const struct sl_element *gap, uint64_t contradictions)
{
    const struct sl_survey *survey = &exam->survey;
    const struct sl_image_survey *seen = &survey->images[image->index];
    struct sl_finding *finding = sl_find_in(exam, SL_CAUSE_WRONG_IMAGE, gap->source);
    uint64_t lost = sl_lost_to_faults(survey);

    sl_point_at(finding, gap->offset);
    sl_say(&finding->evidence,
           "The packets are valid, but contradict %s %" PRIu64 " time%s in %" PRIu64
           " branches; first ",
           image->name, seen->contradictions, seen->contradictions == 1 ? "" : "s", seen->branches);
    sl_say_gap(&finding->evidence, gap);
    sl_say(&finding->evidence, sl_image_is_suspect(seen)
                                   ? ". No other load address fits, so it is other code: another "
                                     "build, or a kernel that patched itself."
                                   : ". The rest of it agrees, so the code was patched at run "
                                     "time, or is of a nearly identical build.");
    sl_say(&finding->fix,
           "Supply the very binary that ran with `--image FILE[@ADDRESS]`. For code that "
           "patches itself, dump it from the running system (`perf record --kcore`).");
    finding->cost = (struct sl_cost){lost * seen->contradictions / contradictions,
                                     survey->sum.ranges + survey->sum.atoms_lost, "branches"};
}

/* Wrong code sends the flow astray into sound images, so only the worst are to blame. */
enum sl_status sl_check_image_contents(struct sl_exam *exam)
{
    const struct sl_image_survey *images = exam->survey.images;
    uint64_t contradictions = 0, most = 0;

    SL_EACH (image, exam->capture->images) {
        contradictions += images[(*image)->index].contradictions;
        most = SL_MAX(most, images[(*image)->index].contradictions);
    }
    SL_EACH (image, exam->capture->images) {
        const struct sl_image_survey *seen = &images[(*image)->index];
        const struct sl_element *gap =
            seen->contradictions * 8 > most ? first_unexplained(exam, *image) : NULL;
        if (gap)
            report_contents(exam, *image, gap, contradictions);
    }
    return SL_OK;
}

/* The first visit to the region that is more than a symptom; NULL if there is none. */
static const struct sl_element *first_visit(const struct sl_exam *exam,
                                            const struct sl_missing_region *region)
{
    const struct sl_sign *busiest = NULL, *first = NULL;

    SL_EACH (sign, exam->survey.signs) {
        const struct sl_element *gap = &sign->element;
        uint64_t page = gap->gap.address / PAGE_SIZE_OF_SIGNS;

        if (sign->kind != SL_SIGN_NEW_PAGE || page < region->first / PAGE_SIZE_OF_SIGNS ||
            page > region->last / PAGE_SIZE_OF_SIGNS ||
            sl_is_spoilt(exam, gap->source, gap->offset, sign->last_offset))
            continue;
        if (!busiest || sign->visits > busiest->visits)
            busiest = sign;
        if (!first || first->element.source != busiest->element.source)
            first = sign;
    }
    return first ? &first->element : NULL;
}

static void say_what_is_missing(const struct sl_exam *exam, struct sl_finding *finding,
                                const struct sl_missing_region *region,
                                const struct sl_element *visit)
{
    const struct sl_image *image = region->image;
    const struct sl_image *elsewhere =
        sl_image_at(exam->capture, visit->source, visit->gap.address);
    struct sl_phrase *evidence = &finding->evidence;
    bool names_file = image && sl_names_file(image->name);
    char build_id[SL_BUILD_ID_TEXT_SIZE];

    if (image && image->state == SL_IMAGE_WRONG_BUILD) {
        finding->cause = SL_CAUSE_WRONG_IMAGE;
        sl_say(evidence, ", where %s was mapped with build ID %s, but %s is another build.",
               image->name, sl_build_id_text(&image->build_id, build_id), image->path);
    } else if (image && !names_file) {
        sl_say(evidence, ", which is %s, so no file holds what ran there.", image->name);
    } else if (image) {
        sl_say(evidence, ", where %s was mapped, but that file is not at hand.", image->name);
    } else if (elsewhere && !exam->capture->sources.items[visit->source].chooser.choose) {
        sl_say(evidence, ". %s covers that address, but in another memory space.", elsewhere->name);
        sl_say(&finding->fix, "Remove the dump's `space=` line. ");
    } else {
        sl_say(evidence, ", where no image lies.");
        SL_EACH (absent, exam->capture->images)
            if (exam->capture->snapshot && (*absent)->state == SL_IMAGE_MISSING)
                sl_say(evidence, " The listed file %s is absent.", (*absent)->name);
    }
    if (names_file && !exam->capture->snapshot)
        sl_say(
            &finding->fix,
            "Supply it with `--symfs DIR`, `--image FILE` or, for the kernel, `--vmlinux FILE`.");
    else
        sl_say(&finding->fix, "Supply the code with `--image FILE.elf` or `--image FILE@ADDRESS`.");
}

static void report_missing(struct sl_exam *exam, const struct sl_missing_region *region,
                           const struct sl_element *visit)
{
    struct sl_finding *finding = sl_find_in(exam, SL_CAUSE_MISSING_IMAGE, visit->source);
    const struct sl_totals *sum = &exam->survey.sum;

    sl_point_at(finding, visit->offset);
    sl_say(&finding->evidence, "The trace goes %" PRIu64 " time%s to 0x%" PRIx64, region->visits,
           region->visits == 1 ? "" : "s", region->first);
    if (region->last > region->first)
        sl_say(&finding->evidence, "-0x%" PRIx64, region->last);
    say_what_is_missing(exam, finding, region, visit);
    if (!region->image && region->visits <= FEW_VISITS &&
        exam->survey.result.misses.count <= FEW_VISITS)
        finding->alternatives = 1 << SL_CAUSE_BYTES_LOST; /* a torn address leads there too */
    finding->cost = (struct sl_cost){region->atoms_lost, sum->ranges + sum->atoms_lost, "branches"};
}

static bool has_wrong_code(const struct sl_diagnosis *diagnosis)
{
    SL_EACH (finding, diagnosis->findings)
        if (finding->cause == SL_CAUSE_WRONG_IMAGE)
            return true;
    return false;
}

enum sl_status sl_check_missing_code(struct sl_exam *exam)
{
    const struct sl_totals *sum = &exam->survey.sum;
    uint64_t least = has_wrong_code(exam->diagnosis) ? (sum->ranges + sum->atoms_lost) / 20 : 1;
    sl_missing_regions regions = {0};
    size_t reported = 0;

    if (!sl_find_missing_regions(&exam->survey.result, &regions))
        return SL_ERR_MEMORY;
    SL_EACH (region, regions) {
        const struct sl_element *visit = region->atoms_lost >= least && reported <= LISTED_REGIONS
                                             ? first_visit(exam, region)
                                             : NULL;
        if (visit && reported++ < LISTED_REGIONS)
            report_missing(exam, region, visit);
    }
    if (reported > LISTED_REGIONS && !exam->out_of_memory)
        sl_say(&SL_LAST(exam->diagnosis->findings).evidence,
               " More is missing; `sightline stats --format json` lists it all.");
    free(regions.items);
    return SL_OK;
}
