#include "binaries.h"

#include "counts.h"
#include "message.h"
#include "output/number.h"
#include "util/string.h"

enum { SHOWN_IMAGES = 10, SHORTEST_ID = 6 };

static uint64_t instructions_in(const struct sl_image_counts *entry)
{
    uint64_t instructions = 0;

    for (struct sl_run_cursor at = sl_runs_of(entry); sl_next_run(&at);)
        instructions += at.run.count * at.run.instructions;
    return instructions;
}

bool cli_binary_matches(struct sl_image_counts *entry, const char *wanted)
{
    const struct sl_image *image = entry->image;
    char id[SL_BUILD_ID_TEXT_SIZE];

    return !strcmp(wanted, image->name) || !strcmp(wanted, sl_base_name(image->name)) ||
           (image->path && strchr(wanted, '/') && sl_is_same_file(wanted, image->path)) ||
           (strlen(wanted) >= SHORTEST_ID && sl_starts_with(sl_counts_identity(entry, id), wanted));
}

enum cli_status cli_require_binary(const struct sl_counts *counts, const char *wanted)
{
    char id[SL_BUILD_ID_TEXT_SIZE];

    SL_EACH (entry, counts->images)
        if (cli_binary_matches(*entry, wanted))
            return CLI_DONE;
    SL_EACH (entry, counts->images)
        if ((*entry)->runs.count)
            cli_note("ran: %s (%s)", (*entry)->image->name, sl_counts_identity(*entry, id));
    return cli_fail("--binary %s: no image has that name or build ID", wanted);
}

enum cli_status cli_refuse_two_builds(struct sl_image_counts *one, struct sl_image_counts *other)
{
    char one_id[SL_BUILD_ID_TEXT_SIZE], other_id[SL_BUILD_ID_TEXT_SIZE];

    return cli_fail("%s and %s are different builds, which are never added together; choose with "
                    "--binary %s or --binary %s",
                    one->image->name, other->image->name, sl_counts_identity(one, one_id),
                    sl_counts_identity(other, other_id));
}

/* Any program that ran comes before every library. */
static struct sl_image_counts *hottest_program(const struct sl_counts *counts)
{
    struct sl_image_counts *best = NULL;
    uint64_t best_rank = 0;

    SL_EACH (entry, counts->images) {
        const struct sl_binary *binary =
            (*entry)->runs.count ? sl_counts_binary(counts, *entry) : NULL;
        uint64_t rank =
            binary ? (uint64_t)sl_binary_is_program(binary) << 63 | instructions_in(*entry) : 0;
        if (rank > best_rank) {
            best = *entry;
            best_rank = rank;
        }
    }
    return best;
}

static struct sl_image_counts *only_match(const struct sl_counts *counts, const char *wanted)
{
    struct sl_image_counts *found = NULL;

    if (cli_require_binary(counts, wanted) != CLI_DONE)
        return NULL;
    SL_EACH (entry, counts->images) {
        if (!(*entry)->runs.count || !cli_binary_matches(*entry, wanted))
            continue;
        if (found) {
            cli_refuse_two_builds(found, *entry);
            return NULL;
        }
        found = *entry;
    }
    if (!found)
        cli_fail("--binary %s: none of its code ran", wanted);
    return found;
}

const struct sl_image_counts *cli_choose_binary(const struct sl_counts *counts, const char *wanted)
{
    if (wanted)
        return only_match(counts, wanted);

    struct sl_image_counts *chosen = hottest_program(counts);
    size_t others = 0;
    if (cli_check_memory(counts, true) != CLI_DONE)
        return NULL;
    if (!chosen) {
        cli_fail("no code ran, so there is no profile to write");
        return NULL;
    }
    if (!only_match(counts, sl_base_name(chosen->image->name)))
        return NULL;
    SL_EACH (entry, counts->images)
        others += *entry != chosen && (*entry)->runs.count;
    if (others)
        cli_note("this profile is of %s; %zu other image%s ran, which --binary NAME selects",
                 chosen->image->name, others, sl_plural(others));
    return chosen;
}

static const char *what_is_missing(const struct sl_binary *binary)
{
    if (sl_binary_image(binary)->state == SL_IMAGE_MISSING)
        return "no file of this build was found";
    if (sl_binary_image(binary)->state == SL_IMAGE_RAW)
        return "it is a raw dump, with no symbols";
    switch (sl_binary_symbol_origin(binary)) {
    case SL_SYMBOLS_NONE: return "it is stripped of all symbols";
    case SL_SYMBOLS_DYNAMIC: return "it is stripped, and names only the functions that it exports";
    case SL_SYMBOLS_FULL: break;
    }
    return NULL;
}

void cli_note_binary(const struct sl_binary *binary, size_t *lacking)
{
    const struct sl_image *image = sl_binary_image(binary);
    const char *missing = what_is_missing(binary);
    char id[SL_BUILD_ID_TEXT_SIZE];

    if (!missing || ++*lacking > SHOWN_IMAGES)
        return;
    if (image->build_id.size)
        cli_note("%s (build ID %s): %s", image->name, sl_build_id_text(&image->build_id, id),
                 missing);
    else
        cli_note("%s: %s", image->name, missing);
}

void cli_end_notes_on_binaries(size_t lacking)
{
    if (lacking > SHOWN_IMAGES)
        cli_note("and %zu more without symbols", lacking - SHOWN_IMAGES);
    if (lacking)
        cli_note("code without a symbol is shown by address; supply ELF or debug files with "
                 "--image FILE or --symfs DIR");
}

void cli_note_missing_symbols(const struct sl_counts *counts)
{
    size_t lacking = 0;

    SL_EACH (entry, counts->images) {
        const struct sl_binary *binary =
            (*entry)->runs.count ? sl_counts_binary(counts, *entry) : NULL;
        if (binary)
            cli_note_binary(binary, &lacking);
    }
    cli_end_notes_on_binaries(lacking);
}
