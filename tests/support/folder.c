#include "support/folder.h"

#include "support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

struct test_text test_format(const char *format, ...)
{
    struct test_text result;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    assert_in_range(length, 0, sizeof result.text - 1);
    return result;
}

struct test_text test_new_folder(void)
{
    const char *parent = getenv("TMPDIR");
    struct test_text path = test_format("%s/sightline-test-XXXXXX", parent ? parent : "/tmp");
    assert_non_null(mkdtemp(path.text));
    return path;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

void test_remove_folder(const char *path)
{
    assert_int_equal(nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

void test_make_parents(const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        mkdir(test_format("%.*s", (int)(slash - path), path).text, 0777);
}

void test_write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    if (!file) {
        test_make_parents(path);
        file = fopen(path, "w");
    }
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

struct test_text test_read_file(const char *path)
{
    struct test_text content;
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    content.text[fread(content.text, 1, sizeof content.text - 1, file)] = '\0';
    fclose(file);
    return content;
}
