/* The code that ran: the program's mappings, and the kernel as it was patched and relocated. */
#include "input/board/session.h"

#include "util/string.h"

#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { LARGEST_LIST = 64 << 20, LARGEST_COPY = 256 << 20 };

struct mapping {
    uint64_t start, end, offset;
    const char *name;
};

typedef enum sl_status line_reader(struct sl_board_session *session, char *line, void *user);

static enum sl_status read_lines(struct sl_board_session *session, const char *path,
                                 line_reader *read_line, void *user)
{
    char *text;
    size_t size;
    SL_TRY(sl_file_read_text(path, LARGEST_LIST, &text, &size, session->error));
    enum sl_status status = SL_OK;
    for (char *rest = text; !status && rest;)
        status = read_line(session, strsep(&rest, "\n"), user);
    free(text);
    return status;
}

static const char *program_file(const struct sl_board_session *session, const char *file,
                                char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "/proc/%d/%s", session->program.id, file);
    return path;
}

/* False unless the line of /proc/PID/maps is of executable memory. */
static bool parse_mapping(const char *line, struct mapping *mapping)
{
    char access[5];
    int name_at = 0;
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &mapping->start,
               &mapping->end, access, &mapping->offset, &name_at) != 4)
        return false;
    mapping->name = name_at && line[name_at] ? line + name_at : "[anonymous]";
    return strchr(access, 'x');
}

static enum sl_status add_range(struct sl_board_session *session, char *line, void *executable)
{
    struct mapping mapping;
    if (!parse_mapping(line, &mapping) || !sl_is_same_file(mapping.name, executable) ||
        SL_APPEND(session->ranges, (struct sl_address_range){mapping.start, mapping.end}))
        return SL_OK;
    return sl_fail_memory(session->error);
}

enum sl_status sl_board_add_program_ranges(struct sl_board_session *session)
{
    char maps[PATH_MAX], executable[PATH_MAX];
    program_file(session, "exe", executable);
    return read_lines(session, program_file(session, "maps", maps), add_range, executable);
}

/* Copies a mapping from `descriptor`, as far as that can be read. */
static enum sl_status copy_memory(struct sl_board_session *session, int descriptor,
                                  struct mapping mapping)
{
    FILE *scratch;
    SL_TRY(sl_scratch_open(&scratch, session->error));
    uint8_t block[4096];
    uint64_t size = SL_MIN(mapping.end - mapping.start, LARGEST_COPY);
    for (uint64_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, block, (size_t)SL_MIN(sizeof block, size - done),
                            (off_t)(mapping.offset + done));
        if (got <= 0)
            break;
        done += fwrite(block, 1, (size_t)got, scratch) ? (uint64_t)got : size;
    }

    struct sl_file copy;
    SL_TRY(sl_scratch_map(scratch, &copy, session->error));
    struct sl_image *image = sl_capture_add_image(session->capture, mapping.name);
    if (!image) {
        sl_file_unmap(&copy);
        return sl_fail_memory(session->error);
    }
    image->bytes = copy.data;
    image->size = copy.size;
    image->state = SL_IMAGE_RAW;
    return sl_image_place(image, mapping.start, SL_SPACE_ANY, session->code, session->error);
}

/* A whole file brings its symbols along. The vDSO, generated code and deleted files have none. */
static enum sl_status save_mapping(struct sl_board_session *session, char *line, void *memory)
{
    struct mapping mapping;
    if (!parse_mapping(line, &mapping))
        return SL_OK;
    if (*mapping.name != '/' || !sl_is_regular_file(mapping.name) || access(mapping.name, R_OK)) {
        mapping.offset = mapping.start;
        return copy_memory(session, *(const int *)memory, mapping);
    }

    struct sl_image *image = sl_capture_add_image(session->capture, mapping.name);
    if (!image)
        return sl_fail_memory(session->error);
    SL_TRY(sl_image_map(image, mapping.name, session->error));
    SL_TRY(sl_image_read_elf(image, session->error));
    return sl_image_place_part(image, mapping.offset, mapping.end - mapping.start, mapping.start,
                               SL_SPACE_ANY, session->code, session->error);
}

enum sl_status sl_board_save_program(struct sl_board_session *session)
{
    char path[PATH_MAX];
    if (!session->program.id)
        return sl_capture_warn(session->capture, session->error,
                               "the command was killed before its mappings could be saved");

    int memory = open(program_file(session, "mem", path), O_RDONLY | O_CLOEXEC);
    enum sl_status status =
        read_lines(session, program_file(session, "maps", path), save_mapping, &memory);
    if (memory >= 0)
        close(memory);
    return status;
}

struct kcore {
    int descriptor;
    Elf *elf;
    struct mapping text;
};

static enum sl_status copy_kernel_memory(struct sl_board_session *session,
                                         const struct kcore *kcore, struct mapping mapping)
{
    GElf_Phdr segment;
    for (int i = 0; mapping.start && gelf_getphdr(kcore->elf, i, &segment); i++) {
        uint64_t into = mapping.start - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && into < segment.p_filesz) {
            mapping.offset = segment.p_offset + into;
            return copy_memory(session, kcore->descriptor, mapping);
        }
    }
    return sl_capture_warn(session->capture, session->error,
                           "the code of %s is not saved, because its address is hidden or not in "
                           "/proc/kcore; `sysctl kernel.kptr_restrict=1` shows addresses to root",
                           mapping.name);
}

static enum sl_status find_text(struct sl_board_session *session, char *line, void *user)
{
    (void)session;
    struct mapping *text = user;
    const char *name = strrchr(line, ' ');
    if (name && strcmp(name, " _stext") == 0)
        text->start = strtoull(line, NULL, 16);
    if (name && strcmp(name, " _etext") == 0)
        text->end = strtoull(line, NULL, 16);
    return SL_OK;
}

static enum sl_status save_module(struct sl_board_session *session, char *line, void *kcore)
{
    struct mapping module = {.name = line};
    uint64_t size;
    if (sscanf(line, "%*s %" SCNu64 " %*s %*s %*s %" SCNx64, &size, &module.start) != 2)
        return SL_OK;
    line[strcspn(line, " ")] = '\0';
    module.end = module.start + size;
    return copy_kernel_memory(session, kcore, module);
}

static enum sl_status save_kernel_code(struct sl_board_session *session, struct kcore *kcore)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/proc/kallsyms", session->sysfs.root);
    SL_TRY(read_lines(session, path, find_text, &kcore->text));
    SL_TRY(copy_kernel_memory(session, kcore, kcore->text));
    snprintf(path, sizeof path, "%s/proc/modules", session->sysfs.root);
    return sl_is_regular_file(path) ? read_lines(session, path, save_module, kcore) : SL_OK;
}

enum sl_status sl_board_save_kernel(struct sl_board_session *session)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/proc/kcore", session->sysfs.root);
    struct kcore kcore = {open(path, O_RDONLY | O_CLOEXEC), .text.name = "[kernel]"};
    if (kcore.descriptor < 0)
        return sl_capture_warn(session->capture, session->error,
                               "%s cannot be read, so the kernel's code is not saved; that needs "
                               "root and CONFIG_PROC_KCORE",
                               path);

    elf_version(EV_CURRENT);
    kcore.elf = elf_begin(kcore.descriptor, ELF_C_READ, NULL);
    enum sl_status status = save_kernel_code(session, &kcore);
    elf_end(kcore.elf);
    close(kcore.descriptor);
    return status;
}
