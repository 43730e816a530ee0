/* glibc came here after the functions that we wrap had got their present behaviour. */
#include "runtime/glibc/real.h"

const char *real_newer_version(const char *name)
{
	(void)name;
	return NULL;
}
