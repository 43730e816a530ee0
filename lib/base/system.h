/* Small questions to the operating system. */
#ifndef COZ_SYSTEM_H
#define COZ_SYSTEM_H

#include "lib/base/error.h"
#include "lib/base/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The whole of a small file, such as one in /proc, or NULL. The caller frees it. */
PRINTF_LIKE(1) char *read_small_file(const char *path_format, ...);
/* The number after `label` in /proc/PID/status, or -1. */
long process_status_field(pid_t pid, const char *label);
/* The state letter of a process or thread, or 0 if it is gone. */
char process_state(pid_t pid);

/* Fails unless it is a process with a thread that lives. */
MUST_CHECK struct error *process_check_id(pid_t pid);
/* "" if it is gone. The caller frees it. */
char *thread_name(pid_t tid);

typedef VECTOR(pid_t) pid_list;

/* The caller frees these. */
pid_list threads_of(pid_t pid);
pid_list all_processes(void);

/* The process, or another of its threads if the main one has ended and /proc shows little of it. */
pid_t living_thread(pid_t pid);

/* What a process or thread is called in its own PID namespace, or 0 if it is gone. */
pid_t innermost_id(pid_t id);
/* The namespace's inode, or 0. */
uint64_t pid_namespace_of(pid_t pid);

/* The nanoseconds that all cores together have worked since the machine started, or 0. */
uint64_t machine_busy_time(void);

bool is_regular_file(const char *path);
/* In nanoseconds since the epoch, or 0 if there is no such file. */
uint64_t modified_time(const char *path);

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
