#include "fuzz.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static char folder[PATH_MAX / 2];

static void remove_folder(void)
{
    rmdir(folder);
}

const char *fuzz_folder(void)
{
    const char *parent = getenv("TMPDIR");

    if (!*folder) {
        snprintf(folder, sizeof folder, "%s/sightline-fuzz-XXXXXX", parent ? parent : "/tmp");
        assert_non_null(mkdtemp(folder));
        atexit(remove_folder);
    }
    return folder;
}

void fuzz_empty_folder(void)
{
    DIR *listing = *folder ? opendir(folder) : NULL;

    if (!listing)
        return;
    for (struct dirent *entry; (entry = readdir(listing));)
        unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}

const char *fuzz_write_file(const char *name, struct sl_file content)
{
    static char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", fuzz_folder(), name);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(content.data, 1, content.size, file), content.size);
    assert_int_equal(fclose(file), 0);
    return path;
}
