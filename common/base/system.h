/* What differs between Linux, macOS and their C libraries. The rest of the code is POSIX, and asks
 * here for anything more. Like the calls that they wrap, these fail with -1 or false, and errno. */
#pragma once

#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>
#include <sys/types.h>

/* `make PORTABLE=1` leaves out the calls that only Linux has, to test the code that a Mac runs. */
#if defined(__linux__) && !defined(PORTABLE)
#define SYSTEM_LINUX 1
#else
#define SYSTEM_LINUX 0
#endif

#ifdef __APPLE__
#include <xlocale.h>
#define SYSTEM_CHOOSE(on_linux, on_macos) on_macos
#else
#define SYSTEM_CHOOSE(on_linux, on_macos) on_linux
#endif

/* A locale that is there without being generated. */
#define SYSTEM_UTF8_LOCALE SYSTEM_CHOOSE("C.UTF-8", "UTF-8")

/* The program that opens a file in the user's choice of viewer. */
#define SYSTEM_OPENER SYSTEM_CHOOSE("xdg-open", "open")

/* Files */

/* Use instead of fsync(), which on macOS leaves the data in the drive's cache. */
int system_sync(int fd);

/* Sync every file on the file system of `fd`. Fails with ENOSYS unless SYSTEM_LINUX. */
int system_sync_file_system(int fd);

/* Hints, which do nothing where the system has no such thing. */
void system_start_writeback(int fd);
void system_widen_pipe(int fd, size_t size);

/* A new file with no name, in memory if possible, that closes on exec. */
int system_scratch_file(void);

/* Does any process have this file open for writing? False where the system cannot tell. */
bool system_is_open_for_writing(int fd);

struct timespec system_modified_time(const struct stat *status);
struct timespec system_accessed_time(const struct stat *status);

/* Processes and threads */

char **system_environment(void);

/* An absolute path to the running program, which still leads to it after an upgrade. */
bool system_program_path(char path[PATH_MAX]);

/* In a child: be killed when the parent ends. Only Linux can, so the child needs an alarm too. */
void system_die_with_parent(void);

/* When a process started, in clock ticks since boot, as /proc/PID/stat gives it. 0 if unknown. */
unsigned long long system_process_start(pid_t pid);

/* This process's PID namespace, such as "pid:[4026531836]". False if unknown. */
bool system_pid_namespace(char *name, size_t size);

/* Use instead of pthread_create(), whose stack is only 128 KB with musl and 512 KB on macOS.
 * Returns 0 or an errno value, as that does. */
int system_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* Memory for buffers. Touching megabytes of fresh 4 KB pages costs more than decoding them does, so
 * where the system has huge pages, large blocks ask for those. They also go straight back to the
 * system when freed, which keeps a server small between large messages. */

/* As realloc(), for a block that holds `old_size` bytes. `*size` is larger, and may be raised. */
void *system_grow_block(void *block, size_t old_size, size_t *size);
void system_free_block(void *block, size_t size);

/* The heap. A server lives as long as its host, and should not keep what one message needed. */

/* Call once, before any thread starts. */
void system_keep_heap_small(void);

/* Return freed memory to the system. */
void system_trim_heap(void);
