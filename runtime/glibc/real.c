#include "runtime/glibc/real.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>

dlsym_function *real_dlsym(void)
{
	static dlsym_function *found;

	if (!found)
		found = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
	return found;
}

void *real_find(struct real_function *function)
{
	const int saved_errno = errno;
	const char *name = function->name, *newer = real_newer_version(name);
	void *address = function->version ? dlvsym(RTLD_NEXT, name, function->version) :
					    real_dlsym()(RTLD_NEXT, name);

	/* glibc 2.35 answers RTLD_NEXT with the oldest version of a symbol. */
	if (newer && !function->version && address == dlvsym(RTLD_NEXT, name, ARCH_FIRST_GLIBC))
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
