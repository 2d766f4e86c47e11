#include "common/store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/format.h"

int store_path(const struct config *config, const char *name, struct path *path, struct error *err)
{
    if (!config->dir)
        return error_set(err, -EINVAL, "the store has no folder; set HOME or AGENT_MEDIA_DIR");
    return path_format(path, err, "%s/%s", config->dir, name);
}

bool store_has_file(const struct config *config, const char *name)
{
    struct path path;
    return store_path(config, name, &path, NULL) == 0 && access(path.text, F_OK) == 0;
}

DIR *store_open_dir(const struct config *config, const char *name)
{
    struct path path;
    return store_path(config, name, &path, NULL) == 0 ? opendir(path.text) : NULL;
}

bool store_has_blobs(const struct config *config)
{
    CLEANUP(closedirp) DIR *dir = store_open_dir(config, BLOBS_DIR);
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (entry->d_name[0] != '.')
            return true;
    return false;
}

int store_spare_dir(int choice, struct path *dir, struct error *err)
{
    const char *bases[SPARE_DIRS] = {getenv("TMPDIR"), "/tmp", "/var/tmp"};
    if (!bases[choice] || *bases[choice] != '/')
        return error_set(err, -ENOENT, "TMPDIR is not an absolute path");
    TRY(path_format(dir, err, "%s/agent-media-%lu", bases[choice], (unsigned long)geteuid()));
    struct stat status;
    if ((mkdir(dir->text, 0700) < 0 && errno != EEXIST) || lstat(dir->text, &status) < 0)
        return error_errno(err, "cannot create %s", dir->text);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077))
        return error_set(err, -EPERM, "%s is not a private folder; remove it, or set TMPDIR",
                         dir->text);
    return 0;
}

int make_kept_dir(const struct config *config, struct path *dir, struct error *err)
{
    TRY(store_path(config, KEPT_DIR, dir, err));
    return file_make_dirs(dir->text, 0700, err);
}

int kept_move_in(const struct config *config, const char *path, const char *name, struct error *err)
{
    struct path dir;
    struct path target;
    TRY(make_kept_dir(config, &dir, err));
    TRY(path_format(&target, err, "%s/%s", dir.text, name));
    utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
    if (rename(path, target.text) < 0)
        return error_errno(err, "cannot move %s to %s", path, dir.text);
    return file_sync_dir(dir.text, err);
}

#define RESERVE_SIZE (512 * KB)

void reserve_make(const struct config *config)
{
    struct path path;
    if (store_path(config, RESERVE_FILE, &path, NULL) < 0 || access(path.text, F_OK) == 0)
        return;
    CLEANUP(freep) char *zeros = calloc(1, RESERVE_SIZE);
    if (zeros)
        file_write(path.text, (struct span){zeros, RESERVE_SIZE}, FILE_REPLACE | FILE_UNSYNCED,
                   NULL);
}

bool reserve_spend(const struct config *config)
{
    struct path path;
    return store_path(config, RESERVE_FILE, &path, NULL) == 0 && unlink(path.text) == 0;
}
