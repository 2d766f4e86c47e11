#include "cli/shared/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "cli/shared/output.h"
#include "common/base/limits.h"

static bool is_standard_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *files_input_name(const char *path)
{
    return is_standard_stream(path) ? "the input" : path;
}

int files_read(const char *path, size_t limit, struct buf *out, struct error *err)
{
    if (is_standard_stream(path))
        return file_read_fd(STDIN_FILENO, files_input_name(path), limit, out, err);
    return file_read(path, limit, out, err);
}

int files_check_encoding(struct span start, const char *name, struct error *err)
{
    if (span_starts(start, "\xFF\xFE") || span_starts(start, "\xFE\xFF"))
        return error_set(err, -EINVAL, "%s is UTF-16; save it as UTF-8", name);
    return 0;
}

int files_read_text(const char *path, struct buf *out, struct error *err)
{
    TRY(files_read(path, EVENT_SIZE_MAX, out, err));
    return files_check_encoding(buf_span(out), files_input_name(path), err);
}

static bool is_stream(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
}

int files_check_writable(const char *path, bool force, struct error *err)
{
    struct stat status;
    if (is_standard_stream(path) || lstat(path, &status) < 0)
        return 0;
    if (files_is_dir(path))
        return error_set(err, -EISDIR, "%s is a folder; name a file in it", path);
    if (!force && !is_stream(path))
        return error_set(err, -EEXIST, "%s exists; pass --force to replace it", path);
    return 0;
}

int files_write(const char *path, struct span bytes, bool force, struct error *err)
{
    if (is_standard_stream(path)) {
        output_bytes(bytes);
        return 0;
    }
    TRY(files_check_writable(path, force, err));
    if (is_stream(path)) {
        CLEANUP(closep) int fd = open(path, O_WRONLY | O_CLOEXEC);
        return fd < 0 ? error_errno(err, "cannot write %s", path)
                      : file_write_fd(fd, path, bytes, err);
    }
    struct path real;
    if (force && realpath(path, real.text))
        path = real.text;
    TRY(file_make_dirs(path_parent(path).text, 0777, err));
    return file_write(path, bytes, FILE_SHAREABLE | (force ? FILE_REPLACE : 0), err);
}

bool files_is_dir(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool files_is_regular(const char *path)
{
    struct stat status;
    return !is_standard_stream(path) && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}
