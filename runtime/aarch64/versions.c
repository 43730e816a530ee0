/* glibc came here after the functions that we wrap had got their present behaviour. */
#include "runtime/real.h"

const char *real_newer_version(const char *name)
{
	(void)name;
	return NULL;
}
