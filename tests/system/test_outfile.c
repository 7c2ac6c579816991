#include "support/folder.h"
#include "support/test.h"
#include "system/outfile.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct test_text folder;

static int set_up(void **state)
{
    (void)state;
    folder = test_new_folder();
    return 0;
}

static int clean_up(void **state)
{
    (void)state;
    test_remove_folder(folder.text);
    return 0;
}

static struct test_text inside(const char *name)
{
    return test_format("%s/%s", folder.text, name);
}

static size_t count_entries(const char *path)
{
    DIR *listing = opendir(path);
    size_t count = 0;
    assert_non_null(listing);
    while (readdir(listing))
        count++;
    closedir(listing);
    return count - 2;
}

static enum sl_status write_text(const char *path, const char *text, enum sl_status outcome)
{
    struct sl_outfile file;
    assert_int_equal(sl_outfile_open(&file, path, NULL), SL_OK);
    fputs(text, file.stream);
    return sl_outfile_close(&file, outcome, NULL);
}

TEST(a_file_is_replaced_only_on_success_and_keeps_its_mode_and_links)
{
    struct test_text path = inside("file"), link = inside("link");
    test_write_file(path.text, "old");
    assert_int_equal(chmod(path.text, 0640), 0);
    assert_int_equal(symlink("file", link.text), 0);

    assert_int_equal(write_text(link.text, "broken", SL_ERR_MEMORY), SL_ERR_MEMORY);
    assert_string_equal(test_read_file(path.text).text, "old");
    assert_int_equal(write_text(link.text, "new", SL_OK), SL_OK);
    assert_string_equal(test_read_file(path.text).text, "new");

    struct stat facts;
    assert_int_equal(stat(path.text, &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0640);
    assert_int_equal(count_entries(folder.text), 2);
}

TEST(devices_and_pipes_are_written_in_place)
{
    struct test_text path = inside("fifo");
    char got[8] = "";
    assert_int_equal(mkfifo(path.text, 0600), 0);
    int reader = open(path.text, O_RDONLY | O_NONBLOCK);
    assert_int_equal(write_text(path.text, "text", SL_OK), SL_OK);
    assert_int_equal(read(reader, got, sizeof got - 1), 4);
    close(reader);

    assert_int_equal(write_text("/dev/null", "text", SL_OK), SL_OK);
    assert_int_equal(write_text("/dev/full", "text", SL_OK), SL_ERR_IO);
}

static enum sl_status write_folder(const char *path, const char *text, enum sl_status outcome)
{
    struct sl_outdir directory;
    enum sl_status status = sl_outdir_open(&directory, path, "index", NULL);
    if (status)
        return status;
    test_write_file(test_format("%s/index", directory.draft).text, text);
    test_write_file(test_format("%s/part", directory.draft).text, text);
    return sl_outdir_close(&directory, outcome, NULL);
}

TEST(a_directory_appears_only_on_success_and_spares_other_files)
{
    struct test_text path = inside("out/");
    assert_int_equal(write_folder(path.text, "first", SL_ERR_IO), SL_ERR_IO);
    assert_int_equal(count_entries(folder.text), 0);
    assert_int_equal(write_folder(path.text, "first", SL_OK), SL_OK);

    test_write_file(inside("out/notes").text, "mine");
    assert_int_equal(write_folder(path.text, "broken", SL_ERR_IO), SL_ERR_IO);
    assert_string_equal(test_read_file(inside("out/part").text).text, "first");
    assert_int_equal(write_folder(path.text, "second", SL_OK), SL_OK);
    assert_string_equal(test_read_file(inside("out/part").text).text, "second");
    assert_int_equal(count_entries(path.text), 3);

    assert_int_equal(write_folder(folder.text, "misplaced", SL_OK), SL_ERR_IO);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(
            a_file_is_replaced_only_on_success_and_keeps_its_mode_and_links, set_up, clean_up),
        cmocka_unit_test_setup_teardown(devices_and_pipes_are_written_in_place, set_up, clean_up),
        cmocka_unit_test_setup_teardown(a_directory_appears_only_on_success_and_spares_other_files,
                                        set_up, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
