/* LLVM's text sample profile, which clang reads with -fprofile-sample-use. */
#include "analysis/samples.h"
#include "output/escape.h"
#include "output/profile.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* The reader tells an inlined call from a line's count by its first character. */
static void write_name(FILE *out, const char *name)
{
    size_t length = strlen(name);

    if (length > 4 && !strcmp(name + length - 4, "@plt"))
        length -= 4;
    if (!length)
        fputs("_", out);
    sl_write_reserving(out, name, length,
                       isdigit((unsigned char)*name) ? " :#![0123456789" : " :#![");
}

static void write_number(FILE *out, const char *before, uint64_t number)
{
    char text[24 + SL_TEXT_SLACK];
    sl_write_up_to(out, text, sl_put_decimal(sl_put(text, before), number));
}

static void write_place(FILE *out, const struct sl_sample *sample, int depth)
{
    putc_unlocked('\n', out);
    while (--depth)
        putc_unlocked(' ', out);
    write_number(out, " ", sample->line);
    if (sample->discriminator)
        write_number(out, ".", sample->discriminator);
    fputs_unlocked(": ", out);
}

static void write_children(FILE *out, const struct sl_sample *all, const struct sl_sample *body,
                           int depth)
{
    for (uint32_t i = body->first_child; i; i = all[i].next_sibling) {
        const struct sl_sample *child = &all[i];
        if (child->kind == SL_SAMPLE_CALL)
            fputc(' ', out);
        else
            write_place(out, child, depth);
        if (child->kind != SL_SAMPLE_LINE)
            write_name(out, child->name);
        write_number(out, child->kind == SL_SAMPLE_LINE ? "" : ":", child->count);
        write_children(out, all, child, depth + 1);
    }
}

bool sl_write_llvm_samples(FILE *out, const struct sl_counts *counts,
                           const struct sl_image_counts *entry)
{
    sl_samples samples = {0};
    bool ok = sl_samples_build(&samples, counts, entry);
    const struct sl_sample *all = samples.items;

    for (uint32_t i = ok ? all->first_child : 0; i; i = all[i].next_sibling) {
        write_name(out, all[i].name);
        fprintf(out, ":%" PRIu64 ":%" PRIu64, all[i].count, all[i].entries);
        write_children(out, all, &all[i], 1);
        fputc('\n', out);
    }
    free(samples.items);
    return ok;
}
