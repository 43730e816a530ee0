#include "runtime/real.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

dlsym_function *real_dlsym(void)
{
	static dlsym_function *found;

	if (!found)
		found = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
	return found;
}

void *real_find(struct real_function *function)
{
	static const char *const two_versions[] = { "pthread_cond_wait", "pthread_cond_timedwait",
						    "pthread_cond_signal",
						    "pthread_cond_broadcast" };
	const int saved_errno = errno;
	void *address = real_dlsym()(RTLD_NEXT, function->name);

	/* glibc 2.35 answers RTLD_NEXT with the oldest version of a symbol. */
	for (size_t i = 0; i < sizeof two_versions / sizeof *two_versions; i++)
		if (strcmp(function->name, two_versions[i]) == 0 &&
		    address == dlvsym(RTLD_NEXT, function->name, "GLIBC_2.2.5"))
			address = dlvsym(RTLD_NEXT, function->name, "GLIBC_2.3.2");
	function->address = address;
	errno = saved_errno;
	return address;
}

void real_find_all(void)
{
	for (struct real_function *function = first_real; function < end_of_real; function++)
		if (!function->address)
			real_find(function);
}
