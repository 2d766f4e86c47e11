#include "common/engine/relay.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/format.h"
#include "common/engine/call_record.h"
#include "common/store/folder.h"

static int open_in_store(const struct config *config, const char *name, int flags)
{
    struct path path;
    if (store_path(config, name, &path, NULL) < 0)
        return -1;
    if (flags & O_CREAT)
        call_record_enable(config);
    return open(path.text, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
}

/* A host's hooks and servers share its process group, so each group locks its own byte of one
 * file. The system drops the lock however the server ends. */
static struct flock lock_of_group(short type)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = getpgrp(), .l_len = 1};
}

void relay_announce(const struct config *config)
{
    struct flock lock = lock_of_group(F_RDLCK);
    int kept_open = open_in_store(config, "relay.lock", O_RDONLY | O_CREAT);
    if (kept_open >= 0)
        fcntl(kept_open, F_SETLK, &lock);
}

/* The length of this file is the number of subagents that are running. */
static int open_counter(const struct config *config, const char *conversation, int flags)
{
    struct path name;
    path_format(&name, NULL, CALL_FILE_PREFIX "subagents-%s",
                format_sha256(span_of(conversation)).text);
    return open_in_store(config, name.text, flags);
}

void relay_count_subagent(const struct config *config, const char *conversation, bool starts)
{
    CLEANUP(closep) int fd = open_counter(config, conversation, O_RDWR | O_CREAT);
    struct stat status;
    if (fd >= 0 && lockf(fd, F_LOCK, 0) == 0 && fstat(fd, &status) == 0)
        (void)!ftruncate(fd, status.st_size + (starts ? 1 : -1));
}

void relay_forget_subagents(const struct config *config, const char *conversation)
{
    CLEANUP(closep) int fd = open_counter(config, conversation, O_WRONLY);
    if (fd >= 0)
        (void)!ftruncate(fd, 0);
}

bool relay_is_reachable(const struct config *config, const char *conversation)
{
    CLEANUP(closep) int fd = open_in_store(config, "relay.lock", O_RDONLY);
    CLEANUP(closep) int counter = open_counter(config, conversation, O_RDONLY);
    struct flock lock = lock_of_group(F_WRLCK);
    return fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK &&
           (counter < 0 || lseek(counter, 0, SEEK_END) == 0);
}
