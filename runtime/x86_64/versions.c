/* glibc keeps the first versions of these, which behave otherwise. Their callers pass through. */
#include "runtime/glibc/real.h"

#include <pthread.h>
#include <spawn.h>
#include <string.h>

#define PASS_ON(name, parameters, arguments)                            \
	EXPORT int first_##name parameters;                             \
	__asm__(".symver first_" #name "," #name "@" ARCH_FIRST_GLIBC); \
	int first_##name parameters                                     \
	{                                                               \
		return REAL_VERSION(name, ARCH_FIRST_GLIBC) arguments;  \
	}

/* clang-format off */
#define SPAWN_PARAMETERS                                                          \
	(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions, \
	 const posix_spawnattr_t *attributes, char *const words[], char *const variables[])

PASS_ON(posix_spawn, SPAWN_PARAMETERS, (pid, path, actions, attributes, words, variables))
PASS_ON(posix_spawnp, SPAWN_PARAMETERS, (pid, path, actions, attributes, words, variables))
PASS_ON(pthread_cond_signal, (pthread_cond_t *object), (object))
PASS_ON(pthread_cond_broadcast, (pthread_cond_t *object), (object))
PASS_ON(pthread_cond_wait, (pthread_cond_t *object, pthread_mutex_t *mutex), (object, mutex))
PASS_ON(pthread_cond_timedwait,
	(pthread_cond_t *object, pthread_mutex_t *mutex, const struct timespec *deadline),
	(object, mutex, deadline))
/* clang-format on */

/* exports.map lists them too. */
const char *real_newer_version(const char *name)
{
	static const char *const conditions[] = { "pthread_cond_wait", "pthread_cond_timedwait",
						  "pthread_cond_signal", "pthread_cond_broadcast" };

	for (size_t i = 0; i < sizeof conditions / sizeof *conditions; i++)
		if (strcmp(name, conditions[i]) == 0)
			return "GLIBC_2.3.2";
	return strcmp(name, "posix_spawn") == 0 || strcmp(name, "posix_spawnp") == 0 ?
		       "GLIBC_2.15" :
		       NULL;
}
