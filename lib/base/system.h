/* Files and commands. */
#ifndef COZ_SYSTEM_H
#define COZ_SYSTEM_H

#include "lib/base/error.h"
#include "lib/base/memory.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The whole of a small file, such as one in /proc, or NULL. The caller frees it. */
PRINTF_LIKE(1) char *read_small_file(const char *path_format, ...);

bool is_regular_file(const char *path);
/* A regular one that is not empty. */
bool is_filled_file(const char *path);
bool is_pipe(const char *path);
/* In nanoseconds since the epoch, or 0 if there is no such file. */
uint64_t modified_time(const char *path);

/* A signal handler sets it once we are asked to end. A pipe that nobody reads then fails a write.
 */
extern volatile sig_atomic_t writes_lose_patience;

/* False, with errno set, if not all of it was written. */
bool write_fully(int file, const void *data, size_t size);

/* Looks a command up as execvp does. The caller frees `*path`. */
MUST_CHECK struct error *find_command(const char *name, char **path);

/* For an exec that failed with that errno. */
MUST_CHECK struct error *command_error(const char *name, int reason);

/* $COZ_GDB, else gdb. */
MUST_CHECK struct error *find_gdb(char **path);

/* Finds one of our libraries, in the build tree or where it is installed. */
MUST_CHECK struct error *find_own_library(const char *name, char **path);

/* The status that a shell would give. */
int exit_status_of(int wait_status);

#endif
