/* Starting another program. An environment without our variables is the program's own
 * choice, so it stays as it is, and the report tells of it. */
#include "runtime/exec.h"
#include "runtime/signal/memory.h"
#include "runtime/signal/paths.h"
#include "runtime/wrap/wrapper.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool has_variable(char *const *environment, const char *start)
{
	for (; environment && *environment; environment++)
		if (strncmp(*environment, start, strlen(start)) == 0)
			return true;
	return false;
}

static bool is_lost(char *const *environment)
{
	return runtime.shared && !runtime.is_load && !runtime.is_attached &&
	       !(has_variable(environment, COZ_SESSION_VARIABLE "=") &&
		 has_variable(environment, "LD_PRELOAD="));
}

static void count_start(const char *path, char *const *environment, int step)
{
	struct coz_program *program =
		runtime.signals && !runtime.is_load && !runtime.is_attached && path &&
				memory_is_readable(&(struct memory_reader){ 0 }, (uintptr_t)path,
						   1) ?
			path_of_program(path) :
			NULL;

	if (program)
		program->starts += step;
	if (is_lost(environment))
		runtime.shared->troubles[COZ_TROUBLE_ENVIRONMENT] += step;
}

enum { SPAWNS = 1 << 0, SEARCHES = 1 << 1 };

static void foresee_along_path(const char *name, char *const *environment, bool spawns)
{
	char path[COZ_MAX_PATH];

	for (const char *folder = getenv("PATH") ?: "/bin:/usr/bin", *end; *folder;
	     folder = *end ? end + 1 : end) {
		end = strchr(folder, ':') ?: strchr(folder, '\0');
		if (end - folder + strlen(name) + sizeof "./" > sizeof path)
			continue;
		stpcpy(stpcpy(mempcpy(path, folder, end - folder), end > folder ? "/" : "./"),
		       name);
		if (exec_foresee(path, environment, spawns))
			return;
	}
}

static void foresee(const char *path, char *const *environment, int manner)
{
	if (!runtime.signals ||
	    !memory_is_readable(&(struct memory_reader){ 0 }, (uintptr_t)path, 1))
		return;
	if ((manner & SEARCHES) && !strchr(path, '/'))
		foresee_along_path(path, environment, manner & SPAWNS);
	else
		exec_foresee(path, environment, manner & SPAWNS);
}

/* It is counted first, as an exec that succeeds does not return. */
#define WRAP_EXEC(name, parameters, arguments, path, environment, manner) \
	EXPORT int name parameters                                        \
	{                                                                 \
		if ((manner)&SPAWNS)                                      \
			WAKE(0);                                          \
		foresee(path, environment, manner);                       \
		count_start(path, environment, 1);                        \
                                                                          \
		const int result = REAL(name) arguments;                  \
                                                                          \
		if (result != 0)                                          \
			count_start(path, environment, -1);               \
		return result;                                            \
	}

/* clang-format off */
#define WORDS char *const words[]
#define VARIABLES char *const variables[]
#define SPAWN_PARAMETERS                                                          \
	(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions, \
	 const posix_spawnattr_t *attributes, WORDS, VARIABLES)
#define SPAWN_ARGUMENTS (pid, path, actions, attributes, words, variables)

WRAP_EXEC(execv, (const char *path, WORDS), (path, words), path, environ, 0)
WRAP_EXEC(execvp, (const char *path, WORDS), (path, words), path, environ, SEARCHES)
WRAP_EXEC(execve, (const char *path, WORDS, VARIABLES),
	  (path, words, variables), path, variables, 0)
WRAP_EXEC(execvpe, (const char *path, WORDS, VARIABLES),
	  (path, words, variables), path, variables, SEARCHES)
WRAP_EXEC(fexecve, (int file, WORDS, VARIABLES),
	  (file, words, variables), NULL, variables, 0)
WRAP_EXEC(posix_spawn, SPAWN_PARAMETERS, SPAWN_ARGUMENTS, path, variables, SPAWNS)
WRAP_EXEC(posix_spawnp, SPAWN_PARAMETERS, SPAWN_ARGUMENTS, path, variables, SPAWNS | SEARCHES)
/* clang-format on */
