#include "lib/symbols/paths.h"

#include "lib/base/text.h"
#include "runtime/abi.h"

#include <ctype.h>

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
	static const char *const patterns[] = { "/lib/%",
						"/lib64/%",
						"/usr/lib%",
						"linux-vdso%",
						("%/" COZ_RUNTIME_FILE),
						("%/" COZ_AGENT_FILE),
						"/proc/%/fd/%" };

	return path_matches_any(patterns, COUNT_OF(patterns), path);
}

bool path_is_runtime(const char *path)
{
	return starts_with(path_base(path), COZ_RUNTIME_FILE);
}

bool path_is_musl(const char *path)
{
	return starts_with(path_base(path), "ld-musl") || matches_pattern("%musl%/libc.so", path);
}

bool is_standard_library(const char *path)
{
	static const char *const patterns[] = { "libc.so%",	  "libm.so%",	   "libdl.so%",
						"libpthread.so%", "libstdc++.so%", "libc++.so%",
						"libgcc_s.so%",	  "ld-linux%",	   "linux-vdso%" };

	return path_matches_any(patterns, COUNT_OF(patterns), path_base(path));
}

bool is_toolchain_library(const char *path)
{
	return is_standard_library(path) || path_is_musl(path) ||
	       starts_with(path_base(path), "libgomp.so") || path_is_runtime(path) ||
	       starts_with(path_base(path), COZ_AGENT_FILE);
}

bool is_installed(const char *path)
{
	static const char *const patterns[] = { "/usr/bin/%",	 "/usr/sbin/%", "/usr/lib%",
						"/usr/local/%",	 "/bin/%",	"/sbin/%",
						"/lib%",	 "/opt/%",	"%conda%/lib/%",
						"%/envs/%/lib/%" };

	return path_matches_any(patterns, COUNT_OF(patterns), path);
}

/* Two folders in common are more than /build or /home. Packagers make them relative, and then only
 * one that holds the other tells anything. */
bool folders_are_related(const char *first, const char *second)
{
	size_t size = 0, slashes = 0;

	if (!first || !second)
		return false;
	for (; first[size] && first[size] == second[size]; size++)
		slashes += first[size] == '/';
	return slashes > 2 || (size > 1 && strchr("/", first[size]) && strchr("/", second[size]));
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

/* The length of the path up to the end of `folders` more folders after `at`. */
static size_t through_folders(const char *path, const char *at, int folders)
{
	for (const char *slash; folders-- && (slash = strchr(at, '/'));)
		at = slash + 1;
	return at - path;
}

bool is_dependency(const char *path, const char *home)
{
	/* Each with the number of folders below it that name one package. */
	static const struct {
		const char *folder;
		int depth;
	} stores[] = {
		{ "registry/src/", 2 },	 { "cargo/registry/", 1 },
		{ "git/checkouts/", 1 }, { "vendor/", 1 },
		{ "vendored/", 1 },	 { "third_party/", 1 },
		{ "third-party/", 1 },	 { "thirdparty/", 1 },
		{ "3rdparty/", 1 },	 { "deps/", 1 },
		{ "_deps/", 1 },	 { "external/", 1 },
		{ "extern/", 1 },	 { "subprojects/", 1 },
		{ ".conan/", 2 },	 { ".conan2/", 2 },
		{ "vcpkg/", 1 },	 { "vcpkg_installed/", 1 },
		{ "node_modules/", 1 },	 { "site-packages/", 1 },
		{ "nix/store/", 1 },	 { "usr/local/include/", 1 },
	};

	for (const char *at = path; at; at = strchr(at, '/') ? strchr(at, '/') + 1 : NULL) {
		for (size_t i = 0; i < COUNT_OF(stores); i++) {
			if (!starts_with(at, stores[i].folder))
				continue;

			const size_t size = through_folders(path, at + strlen(stores[i].folder),
							    stores[i].depth);

			if (!home || strncmp(home, path, size) != 0)
				return true;
		}
	}
	return false;
}

bool path_is_in_package(const char *path, const char *package)
{
	for (const char *at = path; strchr(at, '/'); at = strchr(at, '/') + 1) {
		const char *rest = starts_with(at, package) ? at + strlen(package) : "";

		if (rest[0] == '/' || (rest[0] == '-' && isdigit((unsigned char)rest[1])))
			return true;
	}
	return false;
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
