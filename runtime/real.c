#include "runtime/real.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <string.h>

dlsym_function *real_dlsym(void)
{
	static dlsym_function *found;

	if (!found)
		found = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
	return found;
}

/* exports.map and wrap/first_versions.c list them too. */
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

void *real_find(struct real_function *function)
{
	const int saved_errno = errno;
	const char *name = function->name, *newer = real_newer_version(name);
	void *address = function->version ? dlvsym(RTLD_NEXT, name, function->version) :
					    real_dlsym()(RTLD_NEXT, name);

	/* glibc 2.35 answers RTLD_NEXT with the oldest version of a symbol. */
	if (newer && !function->version && address == dlvsym(RTLD_NEXT, name, FIRST_VERSION))
		address = dlvsym(RTLD_NEXT, name, newer);
	function->address = address;
	errno = saved_errno;
	return address;
}

bool real_is_libc(const void *function)
{
	struct dl_find_object libc;

	/* libc's version string lies inside libc, so its address finds libc. */
	return _dl_find_object((void *)gnu_get_libc_version(), &libc) == 0 &&
	       function >= libc.dlfo_map_start && function < libc.dlfo_map_end;
}

void real_find_all(void)
{
	for (struct real_function *function = first_real; function < end_of_real; function++)
		if (!function->address)
			real_find(function);
}
