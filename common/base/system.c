#include "common/base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/cleanup.h"

enum {
    THREAD_STACK_SIZE = 8 << 20 /* glibc's usual size */
};

int system_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    int code = pthread_attr_init(&attributes);
    if (code)
        return code;
    pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    code = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return code;
}

struct timespec system_modified_time(const struct stat *status)
{
    return SYSTEM_CHOOSE(status->st_mtim, status->st_mtimespec);
}

struct timespec system_accessed_time(const struct stat *status)
{
    return SYSTEM_CHOOSE(status->st_atim, status->st_atimespec);
}

/* Where macOS does a thing differently. */
#ifdef __APPLE__

#include <crt_externs.h>
#include <mach-o/dyld.h>

int system_sync(int fd)
{
    if (fcntl(fd, F_FULLFSYNC) == 0)
        return 0;
    /* Some file systems lack it, and say so with various codes. A failed write must not be tried
     * again, since the second call may report success. */
    return errno == EIO || errno == ENOSPC || errno == EDQUOT ? -1 : fsync(fd);
}

static bool find_program(char path[PATH_MAX])
{
    char started_as[PATH_MAX];
    uint32_t size = sizeof started_as;
    errno = ENAMETOOLONG;
    return _NSGetExecutablePath(started_as, &size) == 0 && realpath(started_as, path);
}

#else

int system_sync(int fd)
{
    return fsync(fd);
}

static bool find_program(char path[PATH_MAX])
{
    return realpath("/proc/self/exe", path);
}

#endif

char **system_environment(void)
{
    return SYSTEM_CHOOSE(environ, *_NSGetEnviron()); /* on macOS, a library has no `environ` */
}

/* Homebrew deletes Cellar/NAME/VERSION on an upgrade, and keeps opt/NAME as a link to the newest.
 */
bool system_program_path(char path[PATH_MAX])
{
    static const char cellar[] = "/Cellar/agent-media/";
    if (!find_program(path))
        return false;
    char lasting[PATH_MAX];
    const char *start = strstr(path, cellar);
    const char *rest = start ? strchr(start + strlen(cellar), '/') : NULL;
    if (rest &&
        snprintf(lasting, sizeof lasting, "%.*s/opt/agent-media%s", (int)(start - path), path,
                 rest) > 0 &&
        access(lasting, X_OK) == 0)
        memcpy(path, lasting, strlen(lasting) + 1);
    return true;
}

/* What only Linux can do. */
#if SYSTEM_LINUX

#include <sys/prctl.h>

enum {
    START_TIME_FIELD = 20, /* of /proc/PID/stat, counting from the one after the command's name */
    HUGE_PAGE = 2 << 20,
    LARGE = HUGE_PAGE / 8, /* about where clearing one huge page becomes the cheaper */
};

int system_sync_file_system(int fd)
{
    return syncfs(fd);
}

void system_start_writeback(int fd)
{
    sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

void system_widen_pipe(int fd, size_t size)
{
    fcntl(fd, F_SETPIPE_SZ, (int)size);
}

int system_scratch_file(void)
{
    return memfd_create("agent-media", MFD_CLOEXEC);
}

/* Linux refuses a read lease on a file that is open for writing. */
bool system_is_open_for_writing(int fd)
{
    fcntl(fd, F_SETSIG, SIGURG); /* harmless, unlike SIGIO, should a writer come just now */
    if (fcntl(fd, F_SETLEASE, F_RDLCK) < 0)
        return errno == EAGAIN;
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return false;
}

void system_die_with_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

unsigned long long system_process_start(pid_t pid)
{
    char path[32];
    char status[1024] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    CLEANUP(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, status, sizeof status - 1) < 0)
        return 0;
    const char *field = strrchr(status, ')'); /* the name may hold spaces and brackets */
    for (int i = 0; field && i < START_TIME_FIELD; i++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

bool system_pid_namespace(char *name, size_t size)
{
    memset(name, 0, size);
    return readlink("/proc/self/ns/pid", name, size - 1) > 0;
}

static size_t round_up(size_t size)
{
    return (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
}

/* Only aligned memory gets huge pages, and older kernels do not align it. */
static void *map_aligned(size_t size)
{
    char *wide =
        mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED)
        return NULL;
    size_t lead = round_up((uintptr_t)wide) - (uintptr_t)wide;
    if (lead)
        munmap(wide, lead);
    munmap(wide + lead + size, HUGE_PAGE - lead);
    madvise(wide + lead, size, MADV_HUGEPAGE);
    return wide + lead;
}

void *system_grow_block(void *block, size_t old_size, size_t *size)
{
    if (*size < LARGE)
        return realloc(block, *size);
    *size = round_up(*size);
    if (old_size >= LARGE) {
        void *moved = mremap(block, old_size, *size, MREMAP_MAYMOVE);
        return moved == MAP_FAILED ? NULL : moved;
    }
    void *mapped = map_aligned(*size);
    if (mapped && block) {
        memcpy(mapped, block, old_size);
        free(block);
    }
    return mapped;
}

void system_free_block(void *block, size_t size)
{
    if (size < LARGE)
        free(block);
    else
        munmap(block, size);
}

#else

int system_sync_file_system(int fd)
{
    (void)fd;
    errno = ENOSYS;
    return -1;
}

void system_start_writeback(int fd)
{
    (void)fd;
}

void system_widen_pipe(int fd, size_t size)
{
    (void)fd;
    (void)size;
}

int system_scratch_file(void)
{
    FILE *file = tmpfile();
    if (!file)
        return -1;
    int fd = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
    fclose(file);
    return fd;
}

bool system_is_open_for_writing(int fd)
{
    (void)fd;
    return false;
}

void system_die_with_parent(void)
{
}

unsigned long long system_process_start(pid_t pid)
{
    (void)pid;
    return 0;
}

bool system_pid_namespace(char *name, size_t size)
{
    memset(name, 0, size);
    return false;
}

void *system_grow_block(void *block, size_t old_size, size_t *size)
{
    (void)old_size;
    return realloc(block, *size);
}

void system_free_block(void *block, size_t size)
{
    (void)size;
    free(block);
}

#endif

/* Other allocators return large blocks to the system unasked. */
#if SYSTEM_LINUX && defined(__GLIBC__)

#include <malloc.h>

void system_keep_heap_small(void)
{
    /* Left alone, glibc raises this after each large free, and then keeps up to 64 MB a thread. */
    mallopt(M_MMAP_THRESHOLD, 256 * 1024);
    mallopt(M_ARENA_MAX, 1);
    /* Where another allocator stands in, as under the sanitizers, glibc's own is set up by the
     * first trim. Two threads that do that at once can crash. */
    malloc_trim(0);
}

void system_trim_heap(void)
{
    malloc_trim(0);
}

#else

void system_keep_heap_small(void)
{
}

void system_trim_heap(void)
{
}

#endif
