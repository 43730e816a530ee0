#include "lib/symbols/paths.h"

#include "lib/base/text.h"
#include "runtime/abi.h"

bool path_matches_any(const char *const *patterns, size_t count, const char *path)
{
	for (size_t i = 0; i < count; i++) {
		for (const char *tail = path; tail; tail = strchr(tail, '/')) {
			if (matches_pattern(patterns[i], tail) ||
			    (*tail == '/' && matches_pattern(patterns[i], ++tail)))
				return true;
			if (patterns[i][0] == '/' || patterns[i][0] == '%')
				break;
		}
	}
	return false;
}

bool is_system_library(const char *path)
{
	static const char *const patterns[] = {
		"/lib/%",      "/lib64/%", "/usr/lib%", "linux-vdso%", ("%/" COZ_RUNTIME_FILE),
		"/proc/%/fd/%"
	};

	return path_matches_any(patterns, COUNT_OF(patterns), path);
}

bool path_is_runtime(const char *path)
{
	return starts_with(path_base(path), COZ_RUNTIME_FILE);
}

bool is_toolchain_source(const char *path)
{
	static const char *const patterns[] = {
		"/usr/include/%", "%/sysroot/usr/include/%", "%/include/c++/%",
		"%/lib/gcc/%",	  "%/lib/clang/%",	     "/rustc/%",
		"/rust/deps/%",	  "%/lib/rustlib/%",	     "%/coz.h",
	};

	return path_matches_any(patterns, COUNT_OF(patterns), path);
}

static bool is_library_named(const char *base, const char *name)
{
	return starts_with(base, name) && base[strlen(name)] == '.';
}

bool binary_is_named(const char *path, const name_list *names)
{
	const char *base = path_base(path);

	EACH (name, names) {
		/* A link, or a path from the current folder. */
		AUTO_FREE char *real = realpath(*name, NULL);

		if ((real && strcmp(real, path) == 0) || is_library_named(base, *name) ||
		    (starts_with(base, "lib") && is_library_named(base + strlen("lib"), *name)))
			return true;
	}
	return path_matches_any(names->items, names->count, path);
}
