/* Loads and unloads a library that lies beside it, by $ORIGIN. */
#include "hazard.h"

#include <dlfcn.h>

int main(void)
{
	for (int i = 0; i < 40; i++) {
		void *handle = dlopen(i % 2 ? "$ORIGIN/plugin.so" : "plugin.so", RTLD_NOW);

		MUST(handle);
		((void (*)(void))dlsym(handle, "library_work"))();
		MUST(dlclose(handle) == 0 && !dlopen("plugin.so", RTLD_NOW | RTLD_NOLOAD));
		make_rounds(10);
	}
	return 0;
}
