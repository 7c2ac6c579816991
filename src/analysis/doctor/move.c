#include "analysis/doctor/move.h"

#include <inttypes.h>

const struct sl_region *sl_main_region(const struct sl_capture *capture,
                                       const struct sl_image *image)
{
    const struct sl_region *largest = NULL;

    SL_EACH (code, capture->code_maps)
        SL_EACH (region, (*code)->regions)
            if (region->image == image && region->bytes &&
                (!largest || region->last - region->first > largest->last - largest->first))
                largest = region;
    return largest;
}

static void shift_regions(struct sl_capture *capture, const struct sl_image *image, uint64_t shift)
{
    SL_EACH (code, capture->code_maps) {
        SL_EACH (region, (*code)->regions) {
            if (region->image == image && region->first + shift <= region->last + shift) {
                region->first += shift;
                region->last += shift;
                (*code)->hulls.count = 0;
            }
        }
    }
}

/* What --image takes after the @. */
static uint64_t stated_address(const struct sl_region *region)
{
    uint64_t address = region->first - region->file_offset;

    if (region->image->state == SL_IMAGE_ELF)
        SL_EACH (segment, region->image->segments)
            if (region->file_offset - segment->offset < segment->size)
                return address + segment->offset - segment->address;
    return address;
}

static void say_for_shell(struct sl_phrase *phrase, const char *word)
{
    const char *quote = strpbrk(word, " \t\n!\"#$&'()*;<>?[\\]^`{|}~") ? "'" : "";

    sl_say(phrase, "%s", quote);
    for (const char *end; (end = strchr(word, '\'')); word = end + 1)
        sl_say(phrase, "%.*s'\\''", (int)(end - word), word);
    sl_say(phrase, "%s%s", word, quote);
}

void sl_move_image(struct sl_exam *exam, struct sl_finding *finding, const struct sl_region *region,
                   uint64_t shift)
{
    const struct sl_image *image = region->image;

    sl_say(&finding->change, "%smoved %s from 0x%" PRIx64 " to 0x%" PRIx64,
           finding->change.text ? ", " : "", image->name, region->first, region->first + shift);
    shift_regions(exam->capture, image, shift);
    sl_say(&finding->fix, "%s `--image ", finding->fix.text ? " And" : "Use");
    say_for_shell(&finding->fix, image->path ? image->path : image->name);
    sl_say(&finding->fix, "@0x%" PRIx64 "`.", stated_address(region));
}

enum sl_status sl_check_odd_addresses(struct sl_exam *exam)
{
    SL_EACH (image, exam->capture->images) {
        const struct sl_region *region = sl_main_region(exam->capture, *image);
        if (!region || !((region->first ^ region->file_offset) & region->first & 1))
            continue;

        struct sl_finding *finding = sl_find(exam, SL_CAUSE_IMAGE_OFFSET, NULL);
        sl_say(&finding->evidence,
               "%s is placed at the odd address 0x%" PRIx64 ", which looks like a Thumb entry "
               "point, not a load address: bit 0 only marks the instruction set.",
               (*image)->name, region->first);
        sl_move_image(exam, finding, region, UINT64_MAX);
        SL_TRY(sl_measure_repair(exam, finding));
    }
    return SL_OK;
}
