/* A copy of /proc/kcore has no symbols, but `perf record --kcore` saves kallsyms beside it. */
#include "symbols/internal.h"
#include "system/file.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* A line is "ADDRESS TYPE NAME", perhaps followed by a module's name. */
static void add_line(struct sl_binary *binary, sl_candidates *candidates, const char *line)
{
    char *rest;
    uint64_t address = strtoull(line, &rest, 16), size;

    if (rest[0] != ' ' || !rest[1] || !strchr("TtWw", rest[1]) || rest[2] != ' ' ||
        rest[3] == '$' || !sl_binary_bytes_at(binary, address, &size))
        return;

    const char *name =
        sl_binary_format(binary, "%.*s", (int)strcspn(rest + 3, " \t\r\n"), rest + 3);
    struct sl_candidate candidate = {.start = address,
                                     .limit = address + size,
                                     .name = name,
                                     .binding = isupper(rest[1]) ? STB_GLOBAL : STB_LOCAL,
                                     .type = STT_FUNC};
    if (name)
        sl_binary_allocated(binary, SL_APPEND(*candidates, candidate));
}

void sl_read_kallsyms(struct sl_binary *binary, sl_candidates *candidates)
{
    const char *core = binary->image->path;
    char path[PATH_MAX], line[1024];

    snprintf(path, sizeof path, "%.*skallsyms", (int)(sl_base_name(core) - core), core);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    while (fgets(line, sizeof line, file))
        add_line(binary, candidates, line);
    fclose(file);
    if (candidates->count)
        binary->origin = SL_SYMBOLS_FULL;
}
