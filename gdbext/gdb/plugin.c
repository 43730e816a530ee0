#include "gdbext/gdb/plugin.h"

#include <dlfcn.h>

const char *plugin_path(void)
{
	static const char anchor;
	Dl_info self;

	return dladdr(&anchor, &self) && self.dli_fname ? self.dli_fname : "";
}

time_t plugin_loaded_at(void)
{
	static time_t first;

	return first = first ?: time(NULL);
}
